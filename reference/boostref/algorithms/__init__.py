"""The algorithms, arranged by paper. Each numbered algorithm is one function that cites it."""
