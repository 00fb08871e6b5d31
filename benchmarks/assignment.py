"""`assign` against the plain LP handed to HiGHS: total affinity, the floor, overlap and time.

    python benchmarks/assignment.py [--part NAME]... [--kind NAME]... [--method NAME]...

The plain LP has a column for each listed affinity, an equation for each item and a capacity for
each judge. Its time counts only HiGHS's own run, and that of `assign` counts from the tables of
names to the table of names. The part `suggest` times that command beside `solve --top`.
"""

import argparse
import resource
import subprocess
import sys
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

import highspy
import numpy as np
import pandas as pd
from harness import competition, show, show_machine
from scipy.sparse import csc_array, csr_array
from scipy.sparse.csgraph import connected_components, laplacian

import sdrank
from sdrank.assignment.plan import Assignment

KINDS = ("uniform", "topics", "bids", "tracks")
REVIEWS = 4
METHODS = {
    "default": {},
    "simplex": {"presolve": "off"},
    "ipm": {"solver": "ipm", "presolve": "off"},
}


class Instance(NamedTuple):
    items: int
    judges: int
    capacity: int
    item: np.ndarray
    judge: np.ndarray
    affinity: np.ndarray


def draw(kind: str, items: int, judges: int, listed: int, seed: int) -> Instance:
    """`listed` affinities an item, and capacities an eighth above the mean load.

    With "topics" they are the greatest cosines of topic mixtures, and some judges suit everyone
    better, so that capacities bind. With "bids" a tenth are 1 or 2 and the rest 0. With
    "tracks", of about 100 items each, a judge has a half more at home, so that the plain optimum
    falls into panels.
    """
    rng = np.random.default_rng(seed)
    item = np.repeat(np.arange(items), listed)
    if kind in ("topics", "tracks"):
        mixes = [rng.dirichlet(np.full(30, 0.1), size).astype("f4") for size in (items, judges)]
        theirs, ours = (mix / np.linalg.norm(mix, axis=1)[:, None] for mix in mixes)
        fit = theirs @ (ours.T * rng.uniform(0.6, 1, judges).astype("f4"))
        if kind == "tracks":
            count = max(items // 100, 3)
            fit[:] = 0.4 + 0.5 * (np.arange(items)[:, None] % count == np.arange(judges) % count)
        fit += 0.1 * rng.random(fit.shape, dtype="f4")
        judge = np.concatenate([np.argpartition(-row, listed - 1)[:listed].copy() for row in fit])
        affinity = fit[item, judge].astype(float)
    else:
        judge = np.concatenate([rng.choice(judges, listed, replace=False) for _ in range(items)])
        bids = rng.choice([0.0, 1.0, 2.0], len(item), p=[0.9, 0.08, 0.02])
        affinity = bids if kind == "bids" else rng.random(len(item))
    capacity = int(np.ceil(1.125 * REVIEWS * items / judges))
    return Instance(items, judges, capacity, item, judge, affinity)


def plain_lp(one: Instance, method: str = "simplex") -> tuple[np.ndarray, float]:
    """Which listed pairs the optimum takes, and HiGHS's seconds."""
    count = len(one.item)
    rows = np.column_stack([one.item, one.items + one.judge]).ravel()
    matrix = csc_array((np.ones(2 * count), rows, np.arange(0, 2 * count + 1, 2)))
    low = np.append(np.full(one.items, REVIEWS), np.zeros(one.judges))
    high = np.append(np.full(one.items, REVIEWS), np.full(one.judges, one.capacity))
    highs = highspy.Highs()
    for name, value in {"output_flag": False, **METHODS[method]}.items():
        highs.setOptionValue(name, value)
    highs.addRows(len(low), low, high, 0, [], [], [])
    entries = matrix.nnz, matrix.indptr[:-1], matrix.indices, matrix.data
    highs.addCols(count, -one.affinity, np.zeros(count), np.ones(count), *entries)
    began = perf_counter()
    highs.run()
    return np.array(highs.getSolution().col_value) > 0.5, perf_counter() - began


def with_sdrank(one: Instance) -> tuple[Assignment, float]:
    items, judges = (
        np.array([f"{letter}{number:05}" for number in range(size)], dtype=object)
        for letter, size in (("P", one.items), ("J", one.judges))
    )
    table = {"item": items[one.item], "judge": judges[one.judge], "affinity": one.affinity}
    affinity, roster = (
        pd.DataFrame(table),
        pd.DataFrame({"judge": judges, "capacity": one.capacity}),
    )
    began = perf_counter()
    plan = sdrank.assign(items, roster, REVIEWS, affinity=affinity)
    return plan, perf_counter() - began


def describe(one: Instance, item: np.ndarray, judge: np.ndarray) -> dict[str, float]:
    """Measures of a plan that share no code with sdrank.

    `error` is the root mean variance of an item's least-squares estimate, over what it would be
    if every judge's severity were known. It is infinite if the plan is not linked.
    """
    values = csr_array((one.affinity, (one.item, one.judge)), (one.items, one.judges))[item, judge]
    loads, working = (
        np.bincount(judge, minlength=one.judges),
        np.unique(judge, return_inverse=True)[1],
    )
    size = one.items + working.max() + 1
    graph = csr_array((np.ones(len(item)), (item, one.items + working)), (size, size))
    error = np.inf
    if connected_components(graph, directed=False)[0] == 1:
        inverse = np.linalg.inv(laplacian(graph + graph.T).toarray() + 1 / size)
        block = inverse[: one.items, : one.items]
        error = np.sqrt(REVIEWS * (np.diag(block).mean() - block.mean()))
    floor = np.bincount(item, values).min()
    return {"total": values.sum(), "floor": floor, "load range": np.ptp(loads), "error": error}


def quality(given: argparse.Namespace) -> None:
    rows = []
    for kind in given.kind or KINDS:
        for items, judges in ((120, 35), (600, 200)):
            trials = []
            for seed in range(given.trials):
                one = draw(kind, items, judges, judges, seed)
                taken = plain_lp(one)[0]
                table = with_sdrank(one)[0].table
                ours = describe(
                    one, *(table[name].str[1:].astype(int).to_numpy() for name in table)
                )
                plain = describe(one, one.item[taken], one.judge[taken])
                row = {"loss %": 100 * (1 - ours.pop("total") / plain.pop("total"))}
                trials.append(row | ours | {f"LP {name}": value for name, value in plain.items()})
            frame = pd.DataFrame(trials)
            worst = {"worst loss %": round(frame["loss %"].max(), 2)}
            rows.append({"kind": kind, "items": items} | frame.mean().round(2).to_dict() | worst)
    show(f"Means of {given.trials} instances, with every affinity listed", rows)


def speed(given: argparse.Namespace) -> None:
    instances = {kind: draw(kind, 10_000, 3_000, 100, seed=0) for kind in given.kind or KINDS}
    ours = {kind: with_sdrank(one) for kind, one in instances.items()}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    rows = []
    for kind, one in instances.items():
        plan, seconds = ours[kind]
        row = {"kind": kind, "sdrank s": round(seconds, 2)}
        for method in given.method or METHODS:
            taken, took = plain_lp(one, method)
            row[f"HiGHS {method} s"] = round(took, 2)
        loss = 100 * (1 - plan.affinity.total / one.affinity[taken].sum())
        rows.append(row | {"loss %": round(loss, 2), "panels": plan.panels})
    show_machine()
    show(f"10,000 items, 3,000 judges, a million affinities; sdrank's peak {peak:.2f} GB", rows)


def suggest(given: argparse.Namespace) -> None:
    rows = []
    with TemporaryDirectory() as folder:
        reviews = competition(200_000, 1_000_000, 25, seed=0)[["item", "judge", "score"]]
        reviews.to_csv(f"{folder}/scores.csv", index=False)
        for words in (["solve"], ["suggest", "--budget", "1000"]):
            command = [sys.executable, "-m", "sdrank", *words, "scores.csv", "--top", "20000"]
            began = perf_counter()
            subprocess.run([*command, "-o", "out.csv"], cwd=folder, check=True, capture_output=True)
            seconds = round(perf_counter() - began, 2)
            peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
            rows.append({"command": words[0], "s": seconds, "peak GB so far": round(peak, 2)})
    show("A million reviews of 200,000 items by 40,000 judges, from the file to the file", rows)


def main() -> None:
    parts = {part.__name__: part for part in (speed, quality, suggest)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", action="append", choices=parts)
    parser.add_argument("--kind", action="append", choices=KINDS)
    parser.add_argument("--method", action="append", choices=METHODS)
    parser.add_argument("--trials", type=int, default=10)
    given = parser.parse_args()
    for name in given.part or parts:
        parts[name](given)


if __name__ == "__main__":
    main()
