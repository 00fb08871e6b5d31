"""Experiments. Each is a configuration of `runner.run`: cases × methods × seeds."""
