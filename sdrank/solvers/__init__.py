"""From a Problem to its scores, with a proof that trusts no solver."""

from sdrank.solvers.catalogue import SOLVERS, UserSolver
from sdrank.solvers.formulation import Formulation
from sdrank.solvers.solution import Solution, solve_problem

__all__ = ["SOLVERS", "Formulation", "Solution", "UserSolver", "solve_problem"]
