description: A perceptron on chromophore fingerprints, for a few hundred measured spectra
representation: {name: fingerprint}
encoder: {name: fingerprint-mlp, hidden: 240, dropout: 0.5}
head: {name: softmax, hidden: [256], stride: 3}
training: {loss: mae, epochs: 60, patience: 60, learning_rate: 2.0e-3, weight_decay: 0.1, scale_weight: 0.05}
