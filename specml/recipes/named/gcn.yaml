description: A graph convolutional network, as compared in the PAH paper
base: attentivefp
encoder: {name: gcn, hidden: 128, steps: 3}
