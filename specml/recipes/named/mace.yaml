description: MACE at the best size of Dhanpal and others
representation: {name: geometry, cutoff: 5.0}
encoder: {name: mace, irreps: 192x0e + 192x1o, interactions: 2, max_ell: 3, bessel: 8}
head: {name: softmax, dropout: 0.1}
training: {loss: kl, epochs: 100, learning_rate: 8.0e-5}
