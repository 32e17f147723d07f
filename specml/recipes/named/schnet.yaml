description: SchNet at the best size of Dhanpal and others
representation: {name: geometry, cutoff: 5.0}
encoder: {name: schnet, hidden: 64, interactions: 6, gaussians: 50}
training: {loss: kl, epochs: 40, batch_size: 64, learning_rate: 4.0e-3, weight_decay: 0.1}
