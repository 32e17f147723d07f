description: A message-passing network with edge matrices, as compared in the PAH paper
base: attentivefp
encoder: {name: mpnn, hidden: 32, steps: 3}
head: {name: softmax, hidden: [128]}
