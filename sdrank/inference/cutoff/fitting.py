"""Fit the factor model by Gauss-Newton steps on everything that items share.

Alternating between items and judges crawls when panels are barely linked, since a whole panel
must move at once. A step with the items' factors eliminated makes that move, and its inverse
Hessian says how well the panels are tied together.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import cholesky, lapack
from scipy.sparse import csr_array

from sdrank.data.arrays import Floats
from sdrank.inference.cutoff import priors
from sdrank.inference.cutoff.factors import (
    FactorModel,
    ItemFit,
    JudgeSums,
    coupling,
    fit_items,
    judge_sums,
    summed,
)
from sdrank.inference.cutoff.table import Table

# Above this share of non-zeros, a dense product is faster than a sparse one.
_DENSE_ENOUGH = 0.02
_NUMBERS_AT_ONCE = 16_000_000


def refine(table: Table, model: FactorModel, items: ItemFit) -> tuple[FactorModel, Floats]:
    """One step: a better model, and the covariance of its shared vector."""
    sums, free = judge_sums(table, model, items), slice(model.joint)
    pull, between = priors.judge_prior(model)
    blocks = (sums.known + sums.unsure + np.diag(1 / model.spread))[:, free, free]
    covariance = _inverse(_hessian(table, model, items, blocks, between[free]))
    model = model.moved(covariance @ _gradient(table, model, items, sums, pull))
    step, covariance = priors.average_over_seeding(model, covariance)

    doubt = np.zeros_like(model.doubt)
    doubt[:, free, free] = np.linalg.inv(blocks)
    model = replace(model.moved(step), doubt=doubt)
    sums = judge_sums(table, model, fit_items(table, model))
    noise = priors.revised_noise(model, sums, table.load)
    return replace(model, noise=noise, spread=priors.revised_spread(model, covariance)), covariance


def step_cost(model: FactorModel) -> float:
    """Roughly the arithmetic in one step."""
    factors = model.heats.shape[0] * model.loadings.shape[1]
    return float(model.unknowns) ** 2 * (model.unknowns + factors)


def _gradient(
    table: Table, model: FactorModel, items: ItemFit, sums: JudgeSums, prior: Floats
) -> Floats:
    judges = prior + sums.scores - np.einsum("jab,jb->ja", sums.known + sums.unsure, model.judges)
    precision = 1 / model.noise
    fitted = (table.weight @ (model.judges * precision[:, None]) * items.terms).sum(axis=1)
    errors = table.weighted @ precision - table.weight @ precision * items.level - fitted
    levels = errors @ model.heats - model.levels / priors.LEVEL_VARIANCE
    return np.concatenate([judges.T[: model.joint].ravel(), levels])


def _hessian(
    table: Table, model: FactorModel, items: ItemFit, blocks: Floats, between: Floats
) -> Floats:
    """The curvature in the shared vector, less what the items' own factors absorb."""
    count, place, heats = len(model.judges), model.places, model.heats
    hessian, split = np.zeros((model.unknowns, model.unknowns)), place.size
    for column, curvature in enumerate(between):
        hessian[column * count :, column * count :][:count, :count] = curvature
    hessian[place[:, :, None], place[:, None, :]] += blocks

    across = summed(table.weight.T, items.terms[:, : model.joint, None] * heats[:, None])
    hessian[place, split:] = across / model.noise[:, None, None]
    hessian[split:, :split] = hessian[:split, split:].T
    hessian[split:, split:] = heats.T * (table.weight @ (1 / model.noise)) @ heats
    hessian[split:, split:] += np.eye(len(model.levels)) / priors.LEVEL_VARIANCE

    roots = np.asarray(np.linalg.cholesky(items.covariance, upper=True), float)
    parts = 1 + roots[:, 0].size * model.unknowns // _NUMBERS_AT_ONCE
    for rows in np.array_split(np.arange(len(roots)), parts):
        absorbed = coupling(table, model, items, rows, roots[rows]).reshape(-1, model.unknowns)
        if table.load.sum() > _DENSE_ENOUGH * table.weight.size:
            hessian -= absorbed.T @ absorbed
        else:
            sparse = csr_array(absorbed)
            product = (sparse.T @ sparse).tocoo()
            hessian[product.row, product.col] -= product.data
    return hessian


def _inverse(hessian: Floats) -> Floats:
    """By Cholesky and in place, which takes half the time of a general inverse."""
    root = cholesky(hessian.T, lower=True, overwrite_a=True, check_finite=False)
    lower = lapack.dpotri(root, lower=1, overwrite_c=1)[0]
    return lower + np.tril(lower, -1).T
