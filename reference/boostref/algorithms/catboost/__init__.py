"""CatBoost: ordered boosting with categorical features. Start at boosting.py.

Prokhorenkova et al. (2018), "CatBoost: unbiased boosting with categorical features",
arXiv:1706.09516.
"""
