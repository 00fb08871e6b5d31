"""The two papers' experiments, each with a check of its claims."""

from __future__ import annotations

from os import PathLike
from pathlib import Path

import pandas as pd

from sdrank.data.errors import require_known, require_whole
from sdrank.data.notices import Notice
from sdrank.experiments.folders import save_outputs
from sdrank.experiments.results import run_studies

PAPERS = ("goel", "phule")


def reproduce(
    paper: str = "both",
    folder: str | PathLike[str] = "reproduction",
    *,
    quick: bool = False,
    mit: str | PathLike[str] | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Rerun "goel", "phule" or "both", with each paper's figures and tables in `folder`/PAPER.

    Returns a row a claim: its `source`, the `claim`, the `paper`'s figure, `ours`, and whether it
    `holds`. `quick` runs too few trials to judge the claims by. `mit` is the path of the MIT
    interview scores, without which that part of Phule et al. is left out. A second run in the same
    folder solves only what is missing. The table's `attrs["notices"]` names any file kept there.
    """
    from sdrank.experiments.papers import goel, phule

    require_known("paper", paper, (*PAPERS, "both"))
    require_whole("The seed", seed, least=0)
    studies = {}
    if paper != "phule":
        studies["goel"] = goel.studies(quick, seed), goel.report
    if paper != "goel":
        studies["phule"] = phule.studies(quick, seed, mit), phule.report
    tables, notices = [], list[Notice]()
    for name, (planned, report) in studies.items():
        inside = Path(folder, name)
        claims, outputs = report(run_studies(planned, inside, workers=workers, cluster=cluster))
        notices += save_outputs(inside, "reproduce", outputs | {"claims.csv": claims})
        tables.append(claims.assign(source=name)[["source", *claims.columns]])
    table = pd.concat(tables, ignore_index=True)
    table.attrs["notices"] = notices
    return table
