"""Generated cases: covering arrays over the parameters and data traits of each algorithm."""
