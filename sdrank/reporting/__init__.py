"""One self-contained page that tells a committee who is in, and how sure that is."""

from sdrank.reporting.page import report

__all__ = ["report"]
