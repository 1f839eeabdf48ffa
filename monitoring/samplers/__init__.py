"""Samplers for any log density, and the diagnostics that say whether to trust them."""
