"""The JSON format of XGBoost."""
