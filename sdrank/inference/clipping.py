"""What the ends of the scale hide: a score at an end stands for any score beyond it."""

import numpy as np

from sdrank.data.arrays import Floats
from sdrank.inference.block import Block
from sdrank.inference.design import Role

_STEPS = 6


def unclipped(block: Block, scale: tuple[float, float] | None) -> tuple[Floats, Floats]:
    """For each item: the points by which clipping hid its merit, and how it widens its error.

    This is Tobin's (1958) censored regression, by expectation-maximisation. Each step replaces a
    score at an end by its expected value beyond that end, and solves the same equations again.
    """
    from scipy.special import log_ndtr

    score, items = block.ratings.score, len(block.ratings.items)
    side = np.zeros(0) if scale is None else (score >= scale[1]) * 1.0 - (score <= scale[0])
    ends = np.flatnonzero(side)
    if not len(ends):
        return np.zeros(items), np.ones(items)
    fitted = block.likeliest
    design, system, side = fitted.design, fitted.system, side[ends]
    item, weight = design[Role.ITEM], design.weight
    effects, noise, latent = fitted.effects, fitted.noise, design.score.copy()
    hidden = np.zeros(len(score))
    for _ in range(_STEPS):
        expected, error = (design.matrix @ effects)[ends], np.sqrt(noise / weight[ends])
        beyond = side * (expected - design.score[ends]) / error
        mills = np.exp(-(beyond**2) / 2 - log_ndtr(beyond)) / np.sqrt(2 * np.pi)
        latent[ends] = expected + side * error * mills
        hidden[ends] = np.clip(1 - mills * (beyond + mills), 0, 1)
        effects = system.solve(design.matrix.T @ (weight * latent), effects, 1e-3)
        misfit = weight @ (latent - design.matrix @ effects) ** 2 + system.ridge @ effects**2
        noise = max((misfit + noise * hidden.sum()) / design.freedom, fitted.noise)
    bias = [role for role in design.span if role not in design.merit]
    moved = latent - design.score - design.part(effects - fitted.effects, *bias)
    total = item.totals(weight)
    kept = np.maximum(item.totals(weight * (1 - hidden)) / total, 0.25)
    return block.unit * item.totals(weight * moved) / total, np.sqrt(noise / fitted.noise / kept)
