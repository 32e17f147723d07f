"""Reference calculations, which add densities and targets to samples."""
