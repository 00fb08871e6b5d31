"""Pages and workbooks for a committee and its entrants. They show results, and decide nothing."""

from sdrank.reporting.page import report

__all__ = ["report"]
