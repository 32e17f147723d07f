description: Our best for the full electronic spectrum, a sum of spectra of atoms
representation: {name: uff-geometry, cutoff: 5.0, conformers: 1}  # these bins hardly tell conformers apart
encoder: {name: painn, hidden: 64, interactions: 3}
head: {name: atom-sum, blur: 1.0}
target: {units: {spectrum: shares of the whole in each bin}}
split: {val: 0.05}
training: {loss: phi, metrics: [phi], epochs: 40, patience: 40, batch_size: 16, learning_rate: 4.0e-3, weight_decay: 0.5, scale_weight: 0.05}
