"""The JSON format of CatBoost."""
