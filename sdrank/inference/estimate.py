"""The mixed model at one setting of its variances."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from sdrank.data.arrays import Floats
from sdrank.inference.design import Design, Role
from sdrank.inference.equations import System

_LEAST_NOISE = 1e-14


@dataclass(frozen=True, eq=False)
class Estimate:
    """The effects and the noise variance that go with given ratios of variance to noise.

    Where the ratios were fitted by likelihood, `covariance` is their posterior's and `evidence`
    is the log marginal likelihood, both by Laplace's approximation.
    """

    system: System
    log_ratios: Floats
    effects: Floats
    noise: float
    covariance: Floats | None = None
    evidence: float = 0.0

    @classmethod
    def of(cls, system: System, log_ratios: Floats, effects: Floats) -> Estimate:
        design = system.equations.design
        residual = design.score - design.matrix @ effects
        misfit = design.weight @ residual**2 + system.ridge @ effects**2
        return cls(system, log_ratios, effects, max(misfit / design.freedom, _LEAST_NOISE))

    @property
    def design(self) -> Design:
        return self.system.equations.design

    def __getitem__(self, role: Role) -> Floats:
        return self.effects[self.design.span[role]]

    @property
    def offsets(self) -> Floats:
        """Each judge's own effect, with those of the judge's group and panel."""
        roles = {Role.JUDGE, Role.JUDGE_GROUP, Role.HEAT}.difference(self.design.merit)
        offsets = np.empty(len(self[Role.JUDGE]))
        offsets[self.design[Role.JUDGE].level] = self.design.part(self.effects, *roles)
        return offsets

    def variance(self, role: Role) -> float:
        """The variance of a factor's effects."""
        return float(self.noise * np.exp(self.log_ratios[self.design.random.index(role)]))
