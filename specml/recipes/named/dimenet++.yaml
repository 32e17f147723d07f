description: DimeNet++ at the best size of Dhanpal and others
representation: {name: geometry, cutoff: 6.0}
encoder: {name: dimenet++, hidden: 256, blocks: 6, radial: 24}
training: {loss: kl, epochs: 100, learning_rate: 1.11e-4}
