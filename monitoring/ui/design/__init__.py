"""The results on the Design page."""
