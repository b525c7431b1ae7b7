"""From a model and a scene to distributions, pixel by pixel."""
