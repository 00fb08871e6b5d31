"""Experiments that sit on top of the solvers and the rankers."""
