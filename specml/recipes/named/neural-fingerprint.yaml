description: A neural fingerprint, as compared in the PAH paper
base: attentivefp
encoder: {name: neural-fingerprint, hidden: 128, steps: 3}
