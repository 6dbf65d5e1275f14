"""LightGBM: boosting on histograms, here called histogram boosting. Start at boosting.py.

Ke et al. (2017), "LightGBM: A Highly Efficient Gradient Boosting Decision Tree".
"""
