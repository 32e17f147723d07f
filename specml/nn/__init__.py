"""Plain torch.nn: encoders, pooling, heads, and the distances between spectra."""
