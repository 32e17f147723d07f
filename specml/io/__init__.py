"""Files to samples, and samples and predictions to files."""
