"""What a solver sees: convex terms on single scores and on differences, with no labels."""

from sdrank.model.problem.cliques import Cliques
from sdrank.model.problem.grid import Grid
from sdrank.model.problem.orders import ZERO, Conflict, Orders
from sdrank.model.problem.problem import Problem
from sdrank.model.problem.term_sums import Links, Terms, TermSums

__all__ = ["ZERO", "Cliques", "Conflict", "Grid", "Links", "Orders", "Problem", "TermSums", "Terms"]
