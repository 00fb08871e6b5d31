"""`solve`, its result, and the diagnostics of a ranking."""
