description: Our best for water, the energy of each pair from the pair and its surroundings
representation: {name: water-pairs}
encoder: {name: water-pairs, hidden: 64, layers: 2}
training: {epochs: 200, patience: 200, batch_size: 32, learning_rate: 3.0e-3, weight_decay: 0.1, huber: 0.1, scalar_weight: 1}
