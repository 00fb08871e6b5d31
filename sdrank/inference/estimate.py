"""The mixed model at one setting of its variances."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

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
    residual: Floats
    noise: float
    covariance: Floats | None = None
    evidence: float = 0.0

    @classmethod
    def of(cls, system: System, log_ratios: Floats, effects: Floats) -> Estimate:
        design = system.equations.design
        residual = design.score - design.part(effects, *design.span)
        misfit = design.weight @ residual**2 + system.ridge @ effects**2
        noise = max(float(misfit) / design.freedom, _LEAST_NOISE)
        return cls(system, log_ratios, effects, residual, noise)

    @property
    def design(self) -> Design:
        return self.system.equations.design

    def __getitem__(self, role: Role) -> Floats:
        return self.effects[self.design.span[role]]

    @property
    def offsets(self) -> Floats:
        """Each judge's own effect, with those of the judge's group and panel."""
        roles = {Role.JUDGE, Role.JUDGE_GROUP, Role.HEAT}.difference(self.design.merit)
        judge = self.design[Role.JUDGE]
        return judge.by_level(self.design.part(self.effects, *roles) / judge.value)

    def ridge(self, role: Role) -> float:
        """The prior precision of a factor's effects, in units of the noise's."""
        return self.noise / self.variance(role)

    def information(self, role: Role) -> Floats:
        """The precision that its own reviews give each of a factor's effects, in those units."""
        return self.system.equations.diagonal[self.design.span[role]]

    @cached_property
    def trust(self) -> Floats:
        """How much of its reviews' departure from its heat each item's expected merit follows."""
        information = self.information(Role.ITEM)
        return information / (information + self.ridge(Role.ITEM))

    def at(self, log_ratios: Floats) -> Estimate:
        """The effects under other variances."""
        equations = self.system.equations
        system = equations.at(log_ratios)
        return Estimate.of(system, log_ratios, system.solve(equations.totals, self.effects, 1e-6))

    def variance(self, role: Role) -> float:
        """The variance of a factor's effects."""
        return float(self.noise * np.exp(self.log_ratios[self.design.random.index(role)]))
