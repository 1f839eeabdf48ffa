"""Searches over designs, and comparisons between them."""
