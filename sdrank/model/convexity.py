"""The check that a user's own penalty is convex wherever a solver may evaluate it."""

import numpy as np

from sdrank.data.errors import InputError
from sdrank.model.model import Model
from sdrank.model.penalties import Custom, Penalty

SAMPLES = 2**16 + 1


def check_convex(model: Model, width: float) -> None:
    """Sample each penalty that is not convex by construction, on scores `width` apart."""
    for term, reach in (("deviation", width), ("separation", 2 * width)):
        penalties = [getattr(model, term), *(rule.penalty for rule in model.rules_for(term))]
        for part in (part for penalty in penalties if penalty for part in penalty.parts):
            if isinstance(part, Custom) or type(part).__module__ != Penalty.__module__:
                _check(part, term, reach)


def _check(penalty: Penalty, term: str, reach: float) -> None:
    d = np.linspace(-reach, reach, SAMPLES)
    try:
        with np.errstate(all="ignore"):
            values = penalty(d.copy())
    except (TypeError, ValueError) as error:
        raise InputError(
            f"The {term} penalty must take an array of residuals: {error}", code="bad-penalty"
        ) from error
    if np.shape(values) != d.shape:
        raise InputError(
            f"The {term} penalty must return one value for each residual.", code="bad-penalty"
        )
    if not np.isfinite(values).all():
        raise InputError(
            f"The {term} penalty is not finite at d = {d[~np.isfinite(values)][0]:g}.",
            code="bad-penalty",
        )
    # Rounding hides a gentle bend at close spacing, so look at wider ones too.
    for spacing in (1, 64, 4096):
        sample = values[::spacing]
        noise = 1e-11 * (np.abs(sample[1:-1]) + np.median(np.abs(sample)))
        bends = np.flatnonzero(np.diff(sample, 2) < -noise)
        if len(bends):
            where = d[::spacing][bends[0] + 1]
            raise InputError(
                f"The {term} penalty is not convex: its slope falls at d = {where:.4g}.",
                code="bad-penalty",
            )
