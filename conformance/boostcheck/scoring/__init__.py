"""The inputs for testing an inference engine: model files, and rows that probe their splits."""
