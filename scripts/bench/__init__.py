"""Benchmarks. Their inputs are simulated."""
