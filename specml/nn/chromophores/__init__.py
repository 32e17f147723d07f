"""Absorption and emission bands from a learned π-electron model."""
