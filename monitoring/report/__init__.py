"""A design, or a design with its data, written up as one HTML file or as a workbook."""

from monitoring.report.build import build_report, write_report
from monitoring.report.html import to_html
from monitoring.report.model import Report
from monitoring.report.workbook import to_workbook

__all__ = ["Report", "build_report", "to_html", "to_workbook", "write_report"]
