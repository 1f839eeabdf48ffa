"""The design form."""
