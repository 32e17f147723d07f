# The ranges that Dhanpal and others report.
encoder.hidden: [32, 64, 128]
encoder.interactions: [3, 4, 6, 8]
encoder.gaussians: [25, 50, 75]
representation.cutoff: [3.0, 5.0, 6.0]
training.learning_rate: {low: 1.0e-5, high: 1.0e-3, log: true}
training.loss: [kl, js, mae, cosine, wasserstein]
