description: SOAP and a perceptron for each water, as in Tahmasbi and others
representation: {name: soap, cutoff: 5.0, n_max: 8, l_max: 6, sigma: 0.1}
encoder: {name: soap-mlp, hidden: 50, layers: 2, activation: tanh}
readout: []
target: {logarithmic: [all]}
training: {epochs: 200, batch_size: 128, learning_rate: 1.0e-4, weight_decay: 1.0e-3, huber: 100}
