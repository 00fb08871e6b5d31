"""What a solver sees: convex terms on single scores and on differences, with no labels."""

from sdrank.model.problem.cliques import Cliques
from sdrank.model.problem.grid import Grid
from sdrank.model.problem.problem import Problem
from sdrank.model.problem.term_sums import Links, Terms, TermSums

__all__ = ["Cliques", "Grid", "Links", "Problem", "TermSums", "Terms"]
