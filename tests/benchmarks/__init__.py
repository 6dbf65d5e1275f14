"""Speed and memory, as ratios within one run. See `python -m tests.benchmarks --help`."""
