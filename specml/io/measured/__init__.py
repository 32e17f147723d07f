"""Measured spectra in any format: what their axes mean, and which molecule each belongs to."""
