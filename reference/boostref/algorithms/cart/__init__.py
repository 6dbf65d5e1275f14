"""CART: classification and regression trees. Start at decision_tree.py.

Breiman, Friedman, Olshen and Stone (1984), "Classification and Regression Trees".
"""
