"""Time `read_ratings` on a million reviews, beside pandas, which only parses the file.

    python benchmarks/reading.py FOLDER

The files are written to FOLDER if they are not there, so two releases can read the same ones.
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from harness import fastest

import sdrank

ITEMS, JUDGES, EACH = 200_000, 20_000, 5


def tables() -> dict[str, pd.DataFrame]:
    random = np.random.default_rng(0)
    item = np.repeat(np.arange(ITEMS), EACH)
    judge = (random.integers(JUDGES, size=ITEMS)[item] + np.tile(np.arange(EACH), ITEMS)) % JUDGES
    score = random.integers(1, 11, len(item))
    tidy = pd.DataFrame({"item": item, "judge": judge, "score": score})
    tidy = tidy.assign(item="P" + tidy["item"].astype(str), judge="J" + tidy["judge"].astype(str))
    named = tidy.set_axis(["Paper", "Reviewer", "Rating"], axis=1).sample(frac=1, random_state=0)
    named = named.assign(Paper="Paper " + named["Paper"], Reviewer="Dr " + named["Reviewer"])
    seconds = pd.to_timedelta(np.arange(len(tidy)), unit="s")
    export = tidy.assign(
        title="On " + tidy["item"],
        time=(pd.Timestamp("2026-03-01") + seconds).astype(str),
        comments="Remark " + tidy.index.astype(str),
    )
    wide = pd.DataFrame(score.reshape(-1, 20), columns=[f"Judge {at}" for at in range(20)])
    wide.insert(0, "Entry", "E" + wide.index.astype(str))
    return {"tidy": tidy, "named": named, "export": export, "wide": wide}


def main(folder: Path) -> None:
    if not (folder / "wide.csv").exists():
        folder.mkdir(parents=True, exist_ok=True)
        for name, table in tables().items():
            table.to_csv(folder / f"{name}.csv", index=False)
    print("| file | read_ratings, s | pandas.read_csv, s |\n|---|---|---|")
    for name in ("tidy", "named", "export", "wide"):
        path = folder / f"{name}.csv"
        ours, theirs = (
            fastest(partial(read, path), budget=np.inf, most=3)
            for read in (sdrank.read_ratings, pd.read_csv)
        )
        print(f"| {name} | {ours:.2f} | {theirs:.2f} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
