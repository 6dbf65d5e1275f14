"""Stored vectors: small inputs with every correct output, from a solver in exact arithmetic."""
