"""Time `select` and the maximin lottery, and set the line lottery beside a real funding round.

python benchmarks/selection.py DATA_FOLDER
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import fastest, show_machine

import sdrank
from sdrank.selection.maximin import maximin_chances


def timed(label, function):
    print(f"{label:66} {fastest(function):6.2f} s", flush=True)


def grants(data, rng):
    """The NIH proposals, with invented costs, schools and regions."""
    result = sdrank.solve(data / "nih_grants.csv", scale=(1, 9), lower_is_better=True)
    size = len(result.table)
    roster = result.table[["item"]].assign(
        cost=rng.integers(150_000, 900_000, size),
        school=rng.zipf(1.3, size) % 150,
        region=rng.choice(40, size, p=np.arange(3, 43) / 900),
    )
    base = {"funds": 100e6, "at_most": {"school": 8}}
    cases = {
        "200 places": {"top": 200},
        "funds and a cap on each school": base,
        "the same, with a minimum for one small region": base | {"at_least": {("region", 5): 8}},
        "the same, with a minimum for each of 40 regions": base | {"at_least": {"region": 1}},
        "the same funds and caps, filling all of 200 places": base | {"top": 200, "fill": "all"},
        "the same funds and caps, with most total merit": base | {"prefer": "merit"},
    }
    for label, rules in cases.items():
        select = partial(sdrank.select, result, items=roster, **rules)
        timed(f"nih_grants: {label}", lambda select=select: select().table)


def lotteries(rng):
    for size in (1_000, 10_000, 100_000):
        for label, widths in (("equal", 1), ("varied", rng.uniform(0.5, 1.5, size))):
            for share in (0.05, 0.3):
                middle = rng.normal(size=size)
                ends = middle - 0.6 * widths, middle + 0.6 * widths
                timed(
                    f"maximin: {size:,} items, {label} widths, top {share:.0%}",
                    partial(maximin_chances, *ends, int(share * size)),
                )


def funding_round(data):
    """Each panel has as many places as it really funded."""
    rows = []
    for panel, reviews in pd.read_csv(data / "snsf_mint.csv").groupby("panel"):
        funded = reviews.groupby("item")["funded"].first() > 0
        result = sdrank.solve(reviews[["item", "judge", "score"]], scale=(1, 6))
        table = sdrank.select(result, top=int(funded.sum()), lottery="line").table
        chance = table.set_index("item")["chance"]
        parts = {
            "sure": chance == 1,
            "lottery": chance.between(0, 1, "neither"),
            "out": chance == 0,
        }
        counts = {name: f"{funded[part].sum()} of {part.sum()}" for name, part in parts.items()}
        rows.append({"panel": panel, "places": funded.sum()} | counts)
    print("Really funded, by the line lottery's verdict:")
    print(pd.DataFrame(rows).to_string(index=False))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    show_machine()
    generator = np.random.default_rng(arguments.seed)
    funding_round(arguments.data)
    grants(arguments.data, generator)
    lotteries(generator)
