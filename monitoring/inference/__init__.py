"""Distributions, conjugate updates and the summary engine."""
