description: Our flagship, a learned Kohn–Sham Hamiltonian with screened response
representation: {name: geometry, cutoff: 4.5}
encoder: {name: painn, hidden: 64, interactions: 3}
head: {name: hamiltonian}
target: {tensor: true, levels: true}
training: {loss: kl, epochs: 30, batch_size: 8, learning_rate: 2.0e-3}
