"""Made-up scenes with a known truth, written as ordinary input files and marked as simulated."""
