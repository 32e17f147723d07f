"""A small differentiable Kohn–Sham model: Gaussian integrals, orbitals and linear response."""
