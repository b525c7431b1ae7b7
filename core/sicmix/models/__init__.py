"""A trained ensemble: its networks, the inputs that they expect, and its stored form."""
