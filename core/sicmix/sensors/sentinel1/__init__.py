"""Sentinel-1 GRD products, from digital numbers to denoised σ⁰."""
