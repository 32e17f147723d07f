# The ranges that Dhanpal and others report.
encoder.layers: {low: 4, high: 10}
encoder.kernel: [5, 7, 9, 15]
encoder.base: [4, 6, 8]
encoder.dropout: [0.1, 0.2, 0.3]
