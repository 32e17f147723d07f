description: The 3D CNN of Dhanpal and others, with 383 million parameters, for a GPU
representation: {name: density, shape: [155, 147, 143], spacing: 0.15, smoothing: 0, round: false}
encoder: {name: density-cnn-paper, layers: 7, kernel: 15, base: 8, dropout: 0.2}
head: {name: softmax, dropout: 0.2}
target: {component: xx}
training: {loss: kl, epochs: 100, batch_size: 4, learning_rate: 1.0e-4}
