"""Trained models: their file, their predictions, their domain and their scores."""
