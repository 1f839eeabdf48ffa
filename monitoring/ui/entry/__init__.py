"""The data that are entered on the Monitor page. They stay in the visitor's session and nowhere else."""

from monitoring.ui.entry.state import current_monitoring

__all__ = ["current_monitoring"]
