"""Fit the factor model by Gauss-Newton steps on everything that items share.

Alternating between items and judges crawls when panels are barely linked, since a whole panel
must move at once. A step with the items' factors eliminated makes that move, and its inverse
Hessian says how well the panels are tied together.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import cholesky, lapack
from scipy.sparse import csr_array, hstack

from sdrank.arrays import Floats, Ints
from sdrank.budget.cutoff import priors
from sdrank.budget.cutoff.factors import FactorModel, ItemFit, by_judge, fit_items, judge_moments
from sdrank.ratings import Ratings

# Above this share of non-zeros, a dense product is faster than a sparse one.
_DENSE_ENOUGH = 0.04


def refine(ratings: Ratings, model: FactorModel, items: ItemFit) -> tuple[FactorModel, Floats]:
    """One step: a better model, and the covariance of its shared vector."""
    known, unsure = judge_moments(items)
    hessian = _information(ratings, model, items)
    _add_priors(hessian, model, unsure)
    covariance = _inverse(hessian)
    model = model.moved(covariance @ _gradient(ratings, model, items, unsure))
    step, covariance = priors.average_over_seeding(model, covariance)

    doubt, free = np.zeros_like(known), slice(model.joint)
    doubt[:, free, free] = np.linalg.inv((known + unsure + np.diag(1 / model.spread))[:, free, free])
    model = replace(model.moved(step), doubt=doubt)
    noise = priors.revised_noise(ratings, model, fit_items(ratings, model))
    return replace(model, noise=noise, spread=priors.revised_spread(model, covariance)), covariance


def step_cost(model: FactorModel) -> float:
    """Roughly the arithmetic in one step."""
    factors = model.heats.shape[0] * model.loadings.shape[1]
    return float(model.unknowns) ** 2 * (model.unknowns + factors)


def _gradient(ratings: Ratings, model: FactorModel, items: ItemFit, unsure: Floats) -> Floats:
    errors = by_judge(ratings, items.precision.data * items.residual)
    judges = errors @ items.terms - np.einsum("jab,jb->ja", unsure, model.judges)
    judges -= priors.departures(model) / model.spread
    levels = errors.sum(axis=0) @ model.heats - model.levels / priors.LEVEL_VARIANCE
    return np.concatenate([judges.T[: model.joint].ravel(), levels])


def _information(ratings: Ratings, model: FactorModel, items: ItemFit) -> Floats:
    """What the reviews say of the shared vector, less what the items' own factors absorb."""
    (judge, item), root = (ratings.judge, ratings.item), np.sqrt(items.precision.data)[:, None]
    count, rank = model.loadings.shape
    own = _rows(
        items.terms[item, : model.joint], judge[:, None] + count * np.arange(model.joint), count
    )
    design = csr_array(hstack([own, model.heats[item]], format="csr"))
    design.data *= np.repeat(root, np.diff(design.indptr))
    roots = np.linalg.cholesky(items.covariance)[item]
    whitened = root * np.einsum("rab,ra->rb", roots, model.loadings[judge])
    factors = _rows(whitened, rank * item[:, None] + np.arange(rank), len(ratings.items))
    absorbed = csr_array(factors.T) @ design
    return _gram(design) - _gram(absorbed)


def _rows(values: Floats, columns: Ints, owners: int) -> csr_array:
    """A sparse matrix with equally many entries in each row."""
    rows, width = values.shape
    starts = np.arange(rows + 1) * width
    return csr_array((values.ravel(), columns.ravel(), starts), (rows, owners * width))


def _gram(matrix: csr_array) -> Floats:
    if matrix.nnz > _DENSE_ENOUGH * matrix.shape[0] * matrix.shape[1]:
        dense = matrix.toarray()
        return dense.T @ dense
    return (matrix.T @ matrix).toarray()


def _add_priors(hessian: Floats, model: FactorModel, unsure: Floats) -> None:
    count, free = len(model.judges), slice(model.joint)
    place = np.arange(model.joint * count).reshape(-1, count).T
    blocks = unsure + np.diag(1 / model.spread)
    hessian[place[:, :, None], place[:, None, :]] += blocks[:, free, free]
    for column, pooled in enumerate((priors.pooling(model) / model.spread)[free]):
        span = slice(column * count, (column + 1) * count)
        hessian[span, span] -= pooled / count
    levels = np.arange(place.size, model.unknowns)
    hessian[levels, levels] += 1 / priors.LEVEL_VARIANCE


def _inverse(hessian: Floats) -> Floats:
    """By Cholesky and in place, which takes half the time of a general inverse."""
    root = cholesky(hessian.T, lower=True, overwrite_a=True, check_finite=False)
    lower = lapack.dpotri(root, lower=1, overwrite_c=1)[0]
    return lower + np.tril(lower, -1).T
