"""Grids, projections and GeoTIFFs, through rasterio and pyproj."""
