"""What a solver sees: convex terms on single scores and on differences, with no labels."""

from sdrank.problem.cliques import Cliques
from sdrank.problem.grid import Grid
from sdrank.problem.problem import Problem
from sdrank.problem.terms import Links, Terms, TermSums

__all__ = ["Cliques", "Grid", "Links", "Problem", "TermSums", "Terms"]
