"""Run many jobs: here and in turn, or on the workers of a Dask scheduler."""
