"""Trial designs: what they say, where they stop, and how they behave."""
