description: A learned π-electron model of ε and emission in solution, from spectra, maxima and computed states
representation: {name: bond-graph+pi, solvent: ethanol}
encoder: {name: pi-network, hidden: 96, steps: 4, dropout: 0.1, pooling: [mean, max]}
head: {name: chromophores, hidden: 96, orbitals: 6, states: 20, dropout: 0.05, computed: [computed-peaks, metabolites, qm8]}
readout: [16]
landmarks: 3500
training:
  optimiser: muon
  learning_rate: 4.0e-3
  weight_decay: 0.08
  gradient_clip: 1
  batch_size: 64
  scalar_weights: {lambda_max: 0, log_epsilon: 0, lambda_emission: 0, stokes_shift: 0, quantum_yield: 0}
fine_tuning: {optimiser: adamw, learning_rate: 1.0e-3, weight_decay: 0, epochs: 15, batch_size: 8, landmarks: 0, ensemble: 1}
