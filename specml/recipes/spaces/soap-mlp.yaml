# As in Tahmasbi and others.
training.learning_rate: {low: 1.0e-6, high: 1.0e-2, log: true}
training.weight_decay: {low: 1.0e-5, high: 1.0e-2, log: true}
training.batch_size: [16, 32, 64, 128, 256]
training.epochs: [50]
encoder.layers: {low: 1, high: 40}
encoder.hidden: {low: 50, high: 400}
encoder.activation: [relu, tanh, sigmoid, leaky-relu]
encoder.batch_norm: [false, true]
encoder.dropout: {low: 0.0, high: 0.9}
