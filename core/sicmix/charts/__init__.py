"""Ice charts: reading them, and drawing them on a grid."""
