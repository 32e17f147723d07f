"""From a sample to the arrays that an encoder reads."""
