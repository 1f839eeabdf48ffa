"""Charts of a design and its results."""
