# The settings that Dhanpal and others report.
encoder.irreps: [128x0e, 128x0e + 128x1o, 192x0e + 192x1o, 96x0e + 96x1o + 96x2e]
encoder.interactions: [2, 3, 4]
head.dropout: [0.1, 0.2]
training.learning_rate: [5.0e-5, 8.0e-5]
