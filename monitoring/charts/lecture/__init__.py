"""Charts of the lecture pages."""
