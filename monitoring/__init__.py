"""Sequential Bayesian monitoring with exact operating characteristics."""

from monitoring.choices import ChoiceNeededError
from monitoring.frequentist import GroupSequential
from monitoring.inference.summary import summarize
from monitoring.outcomes import read_outcomes
from monitoring.search.assurance import assurance
from monitoring.search.compare import compare
from monitoring.search.optimal import find_optimum, optimal_design
from monitoring.search.size import smallest_size
from monitoring.search.threshold_map import threshold_map
from monitoring.trials.calibrate import UnattainableError
from monitoring.trials.design import Design, example_names, load_design, load_example
from monitoring.trials.fields import DesignError

__version__ = "0.1.0"

__all__ = [
    "ChoiceNeededError",
    "Design",
    "DesignError",
    "GroupSequential",
    "UnattainableError",
    "assurance",
    "compare",
    "example_names",
    "find_optimum",
    "load_design",
    "load_example",
    "optimal_design",
    "read_outcomes",
    "smallest_size",
    "summarize",
    "threshold_map",
]
