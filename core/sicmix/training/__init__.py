"""From scenes to a trained ensemble."""
