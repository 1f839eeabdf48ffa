"""Sequential Bayesian monitoring with exact operating characteristics."""

from monitoring.frequentist import GroupSequential
from monitoring.inference.summary import summarize
from monitoring.outcomes import read_outcomes
from monitoring.trials.design import Design, example_names, load_design, load_example
from monitoring.trials.fields import DesignError

__all__ = [
    "Design",
    "DesignError",
    "GroupSequential",
    "example_names",
    "load_design",
    "load_example",
    "read_outcomes",
    "summarize",
]
