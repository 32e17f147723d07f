description: SchNet with mean, sum, max and attention pooling
base: schnet
encoder: {name: schnet-attention, hidden: 64, interactions: 6, gaussians: 50}
