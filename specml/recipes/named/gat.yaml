description: A graph attention network, as compared in the PAH paper
base: attentivefp
encoder: {name: gat, hidden: 128, steps: 3}
