"""Predictive distributions in plain NumPy, so that QGIS can evaluate them."""
