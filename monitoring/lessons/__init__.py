"""The statistics behind the lecture pages, one module a topic."""
