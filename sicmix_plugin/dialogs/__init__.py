"""The windows that the menu opens. Their buttons run the Processing algorithms."""
