"""The Processing provider. Each algorithm runs one command of the core."""
