"""The layout of what SICMix stores. docs/formats.md is the specification."""
