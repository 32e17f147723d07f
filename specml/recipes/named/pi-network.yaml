description: Our best for scalars of conjugated molecules, in any solvent
representation: {name: bond-graph, huckel: true, strip_salts: true}
encoder: {name: pi-network, hidden: 128, steps: 6, shared: true, dropout: 0.1, pooling: [mean, max, attention]}
readout: [256]
training: {epochs: 40, batch_size: 64, learning_rate: 2.0e-3, weight_decay: 0.05, huber: 0.03, scalar_weight: 1}
