"""Small competitions in which a committee could not defend a wrong winner.

python benchmarks/defensible.py [--trials N] [--seed N]
"""

import click
import numpy as np
import pandas as pd
from harness import show
from numpy.random import Generator

import sdrank
from sdrank.data.arrays import Floats


def long_table(scores: Floats, prefix: str = "") -> pd.DataFrame:
    item, judge = np.nonzero(~np.isnan(scores))
    names = {"item": [f"{prefix}P{i:02}" for i in item], "judge": [f"{prefix}J{j}" for j in judge]}
    return pd.DataFrame(names | {"score": scores[item, judge]})


def solved(scores: Floats) -> sdrank.Result:
    return sdrank.solve(long_table(scores), scale=(1, 10))


def small_table(rng: Generator) -> Floats:
    """8 to 14 items and 4 to 6 judges, from those who agree well to those who hardly do."""
    shape = rng.integers(8, 15), rng.integers(4, 7)
    merit = rng.normal(6.5, rng.uniform(0.7, 1.8), (shape[0], 1))
    scores = merit + rng.normal(0, 0.6, shape[1]) + rng.normal(0, rng.uniform(0.5, 1.2), shape)
    return scores.round().clip(1, 10)


def overtaken(rng: Generator) -> bool:
    """Whether a rival ever gains on an item as one of its scores goes from 1 to 10."""
    scores = small_table(rng)
    item = rng.choice([scores.mean(axis=1).argmax(), rng.integers(len(scores))])
    judge, leads = rng.integers(scores.shape[1]), []
    for scores[item, judge] in range(1, 11):
        ranks = solved(scores).ranking.ranks
        leads.append(np.sign(ranks - ranks[item]))
    return bool((np.diff(leads, axis=0) < 0).any())


def wide_judge(rng: Generator, items: int, noise: float) -> tuple[float, float, float]:
    """Our error, the mean's, and the weight of one wide judge among three narrow ones."""
    merit = rng.normal(size=items)
    narrow = 7.5 + 0.7 * merit[:, None] + rng.normal(0, 0.5, (items, 3))
    scores = np.column_stack([5.5 + 2.5 * merit + rng.normal(0, noise, items), narrow])
    result = solved(scores.round().clip(1, 10))
    found = np.corrcoef([merit, result.ranking.scores, result.ranking.ratings.means])[0, 1:]
    return *(1 - found**2), result.judges["reliability"][0]


def other_category(rng: Generator) -> pd.Series:
    """The greatest changes in a category when another, on another scale, joins the file."""
    own, other = (small_table(rng) for _ in range(2))
    own[rng.random(own.shape) < 0.3] = np.nan
    parts = [long_table(own).assign(cat="a"), long_table(10 * other, "b").assign(cat="b")]
    alone, both = (
        sdrank.solve(sdrank.read_ratings(table, category="cat"), top=2).table.set_index("item")
        for table in (parts[0], pd.concat(parts))
    )
    columns = ["score", "low", "high", "p_top"]
    return (alone[columns] - both[columns]).abs().max()


@click.command(help=__doc__)
@click.option("--trials", default=100, show_default=True)
@click.option("--seed", default=100, show_default=True)
def main(trials: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    count = sum(overtaken(rng) for _ in range(3 * trials))
    show("Sweeping one score", [{"tables": 3 * trials, "a rival overtakes": count}])
    rows = []
    for items, noise in ((15, 0.5), (15, 1.5), (60, 0.5), (60, 1.5)):
        ours, mean, weight = np.array([wide_judge(rng, items, noise) for _ in range(trials)]).T
        rows.append(
            {"items": items, "wide judge's noise": noise}
            | {"error over the mean's": f"{ours.sum() / mean.sum():.3f}"}
            | {"least weight": f"{weight.min():.2f}"}
        )
    show("One wide judge among three narrow ones", rows)
    changes = pd.DataFrame(other_category(rng) for _ in range(trials // 2)).max()
    show("The greatest change that an unrelated category makes", [changes.round(4).to_dict()])


if __name__ == "__main__":
    main()
