"""Spend reviews where they are most likely to change who is in the top k."""

from sdrank.budget.cutoff.strategy import Cutoff, full_panel_means

__all__ = ["Cutoff", "full_panel_means"]
