"""Which reviews a live competition should ask for next."""

from sdrank.assignment.suggesting.advice import suggest

__all__ = ["suggest"]
