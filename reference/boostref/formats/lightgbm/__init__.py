"""The text format of LightGBM."""
