description: Our flagship, a learned Kohn–Sham Hamiltonian with screened response
representation: {name: geometry, cutoff: 4.0}
encoder: {name: painn, hidden: 80, interactions: 3}
head: {name: hamiltonian}
target: {tensor: true, levels: true}
training:
  loss: kl
  epochs: 28
  batch_size: 8
  learning_rate: 4.0e-3
  conformers: 0.33
  level_weight: 0.2
  scalar_weight: 0.15
  scale_weight: 0.3
