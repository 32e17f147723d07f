description: AttentiveFP with the JSD loss, the best model of the PAH paper
representation: {name: bond-graph, hydrogens: true}
encoder: {name: attentivefp, hidden: 128, steps: 3, timesteps: 2}
training: {loss: js, epochs: 60, batch_size: 16, learning_rate: 2.0e-3, scale_weight: 0.05}
