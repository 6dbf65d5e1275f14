"""XGBoost: regularized second-order boosting, here called Newton boosting. Start at boosting.py.

Chen and Guestrin (2016), "XGBoost: A Scalable Tree Boosting System", arXiv:1603.02754.
"""
