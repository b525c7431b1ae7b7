"""The pixel inspector. It reads through QGIS and computes with NumPy, so it needs no worker."""
