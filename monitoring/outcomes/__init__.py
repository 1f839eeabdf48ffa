"""The one place that reads trial data: files, typed text and Python values."""

from monitoring.outcomes.record import Outcomes

__all__ = ["Outcomes"]
