"""Matplotlib figures, kept apart so that solving never imports matplotlib."""
