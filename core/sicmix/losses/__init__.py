"""Losses for interval labels from several raters. They know nothing of ice or files."""
