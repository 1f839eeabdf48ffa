"""Sequential Bayesian monitoring with exact operating characteristics."""
