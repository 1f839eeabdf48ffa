"""Exact recursions over the looks of a trial, on plain arrays."""
