"""Time and extra memory of every public feature, at two sizes."""
