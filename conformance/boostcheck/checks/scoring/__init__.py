"""Cases for inference engines, which read the libraries' model files."""
