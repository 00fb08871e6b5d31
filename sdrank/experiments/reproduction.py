"""Both papers in one call."""

from sdrank.experiments.papers import reproduce

__all__ = ["reproduce"]
