"""Scenes of the AI4Arctic challenge: SAR, AMSR2 and one chart in a netCDF file."""
