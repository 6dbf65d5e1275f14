"""Run the suite: options, case collection and selection, execution, and results."""
