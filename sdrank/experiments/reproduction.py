"""Both papers' experiments in one call."""

from __future__ import annotations

from os import PathLike
from pathlib import Path

import pandas as pd

from sdrank.data.errors import InputError, require_known, require_whole
from sdrank.experiments.folders import make_folder
from sdrank.io.output import write_table

PAPERS = ("goel", "phule")


def reproduce(
    paper: str = "both",
    folder: str | PathLike[str] = "reproduction",
    *,
    quick: bool = False,
    mit: str | PathLike[str] | None = None,
    workers: int | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Rerun "goel", "phule" or "both", with each paper's figures and tables in `folder`/PAPER.

    Returns a row a claim: its `source`, the `claim`, the `paper`'s figure, `ours`, and whether it
    `holds`. `quick` runs too few trials to judge the claims by. `mit` is the path of the MIT
    interview scores, without which that part of Phule et al. is left out.
    """
    require_known("paper", paper, (*PAPERS, "both"))
    require_whole("The seed", seed, least=0)
    if mit is not None and not Path(mit).exists():
        raise InputError(f"There is no {mit}. Give the path of the MIT data, or leave it out.")
    tables = []
    for name in PAPERS if paper == "both" else [paper]:
        inside = make_folder(Path(folder, name))
        if name == "goel":
            from sdrank.experiments.goel import reproduce_goel

            claims = reproduce_goel(inside, quick=quick, workers=workers, seed=seed)
        else:
            from sdrank.experiments.phule import reproduce_phule

            claims = reproduce_phule(inside, quick=quick, mit=mit, workers=workers, seed=seed)
        write_table(claims, inside / "claims.csv")
        tables.append(claims.assign(source=name)[["source", *claims.columns]])
    return pd.concat(tables, ignore_index=True)
