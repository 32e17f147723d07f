description: Our best for water, the energy of each pair from the pair and its surroundings
representation: {name: water-pairs}
encoder: {name: water-pairs, hidden: 128, layers: 1}
head: {name: strongest-pairs}
training: {epochs: 100, patience: 100, batch_size: 32, learning_rate: 1.0e-2, weight_decay: 0.5, huber: 0.1, scalar_weight: 1}
