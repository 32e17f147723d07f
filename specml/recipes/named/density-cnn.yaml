description: A small 3D CNN on the valence density, trained on turned copies
representation: {name: density, shape: [28, 28, 28], spacing: 0.5, smoothing: 0.3}
encoder: {name: density-cnn, channels: [32, 48, 80]}
head: {name: softmax, hidden: [256], stride: 4}
target: {tensor: true}
training: {loss: kl, epochs: 30, weight_decay: 0.05, rotate: true}
