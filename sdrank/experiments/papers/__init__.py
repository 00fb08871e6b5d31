"""The two papers' experiments, each with a check of its claims."""

from os import PathLike
from pathlib import Path

import pandas as pd

from sdrank.data.errors import require_known, require_whole
from sdrank.data.notices import Notice
from sdrank.experiments.folders import save_outputs
from sdrank.experiments.papers import goel, phule
from sdrank.experiments.results import run_studies

COLUMNS = ["claim", "paper", "ours", "holds"]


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
    require_known("paper", paper, ("goel", "phule", "both"))
    require_whole("The seed", seed, least=0)
    studies = {}
    if paper != "phule":
        studies["goel"] = goel.studies(quick, seed), goel.report
    if paper != "goel":
        studies["phule"] = phule.studies(quick, seed, mit), phule.report
    rows, notices = list[tuple[object, ...]](), list[Notice]()
    for name, (planned, report) in studies.items():
        inside = Path(folder, name)
        claims, outputs = report(run_studies(planned, inside, workers=workers, cluster=cluster))
        own = [(*claim, bool(holds)) for *claim, holds in claims]
        outputs["claims.csv"] = pd.DataFrame(own, columns=COLUMNS)
        notices += save_outputs(inside, "reproduce", outputs)
        rows += [(name, *claim) for claim in own]
    table = pd.DataFrame(rows, columns=["source", *COLUMNS])
    table.attrs["notices"] = notices
    return table
