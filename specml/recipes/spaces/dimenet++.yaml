# The ranges that Dhanpal and others report.
encoder.hidden: [64, 128, 256]
encoder.blocks: [2, 3, 4, 6]
encoder.radial: [6, 12, 24]
representation.cutoff: [3.0, 5.0, 6.0]
training.learning_rate: {low: 1.0e-5, high: 1.0e-3, log: true}
training.loss: [kl, js, mae, cosine]
