"""The worked examples: their exact values, their printed figures and the reference's results."""

from boostcheck.worked.examples import PrintedFigure, WorkedExample, load_worked_examples

__all__ = ["PrintedFigure", "WorkedExample", "load_worked_examples"]
