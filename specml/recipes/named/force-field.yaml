description: Our best for infrared spectra of PAHs, a learned harmonic force field
representation: {name: bond-graph, sheet: true}
encoder: {name: pi-network, hidden: 64, steps: 4}
head: {name: force-field}
target: {one_family: true}
training: {loss: js, epochs: 80, batch_size: 8, learning_rate: 3.0e-3, weight_decay: 0.05, scale_weight: 0.02, region_weights: [1, 4]}
