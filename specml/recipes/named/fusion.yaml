description: The small CNN and SchNet together, on density and geometry
base: density-cnn
representation: {name: density+geometry, shape: [28, 28, 28], spacing: 0.5, smoothing: 0.3}
encoder: {name: fusion, channels: [32, 48, 80], hidden: 64, interactions: 6}
