description: MACE, shrunk to train on a CPU in minutes
base: mace
representation: {cutoff: 4.0}
encoder: {irreps: 32x0e + 32x1o, max_ell: 2}
head: {dropout: 0.0}
training: {learning_rate: 1.0e-2, weight_decay: 0.01}
