"""Nuclear-norm completion: Equation 2 of Phule, Vashishtha and Rajkumar (2023).

With A the known scores, the equality form finds the matrix Z of least nuclear norm that agrees
with A. With a penalty λ > 0, it minimises ‖Z‖* + Σ(Z − A)²/2λ over the known cells instead.
Centring takes the mean of the known scores off first, and adds it back afterwards.
"""

from sdrank.budget.completion.problem import Completion
from sdrank.budget.completion.reference import complete_with_cvxpy
from sdrank.budget.completion.splitting import complete

__all__ = ["Completion", "complete", "complete_with_cvxpy"]
