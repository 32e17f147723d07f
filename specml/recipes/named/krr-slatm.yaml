description: Kernel ridge on SLATM at the settings of Kayastha and others
base: krr
representation: {name: slatm, force_field: uff}
regressor: {name: krr, kernel: laplacian, regularisation: 1.0e-4, centre: false, non_negative: false}
