"""Charts and sensors brought onto one grid."""
