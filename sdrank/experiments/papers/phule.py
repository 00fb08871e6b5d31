"""Section 6 of Phule, Vashishtha and Rajkumar (2023), and a check of its claims.

One method beats another if the paired 95% interval of its gain lies above zero.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from math import ceil
from os import PathLike
from typing import Any

import pandas as pd

from sdrank.budget import STRATEGIES
from sdrank.data.errors import InputError
from sdrank.experiments.comparison import at_full_budget, by_file, mean_table
from sdrank.experiments.datasets import Dataset
from sdrank.experiments.methods import Method, as_method
from sdrank.experiments.paired import mean_interval
from sdrank.experiments.results import StudyResult
from sdrank.experiments.study import Study
from sdrank.io.reading import read_ratings
from sdrank.simulation.draw import load_scenario
from sdrank.simulation.masks import block_panels

TRIALS, QUICK_TRIALS = 100, 2
TOP, OTHER_TOPS, PANELS = 25, (20, 50), 5
MIT, MIT_ITEMS, MIT_JUDGES = "MIT", (34, 34, 35, 35), (2, 3, 2, 2)
MEASURES = ("ndcg", "quality")
SYNTHETIC = ("synthetic 1", "synthetic 2")
LARGE = ("synthetic 1, 500 items", "synthetic 2, 500 items")

MEAN, RANDOM, OPLP, BFLP, COMPLETED = "Blk-SA", "Blk-rand-Bgt", "OPLP", "BFLP", " + NNC"
_PLAIN = {MEAN: "none", RANDOM: "random", "Blk-Lc-Bgt": "coherence"}
_PLAIN["Blk-rand-Lc-Bgt"] = "random-coherence"
BASELINES = _PLAIN | {name + COMPLETED: f"{text}+nuclear" for name, text in _PLAIN.items()}
METHODS = BASELINES | {OPLP: "oplp", BFLP: "bflp-paper"}
# The authors' code differs from the paper in two ways. Each is also tried without the other.
AUTHORS, AUTHORS_RANDOM = "BFLP, authors' code", f"{RANDOM} + penalised NNC"
_CODE: Any = STRATEGIES["bflp-authors"]
VARIANTS = {
    "BFLP, quick": "bflp",
    AUTHORS: "bflp-authors",
    "BFLP, only zero-filled": Method(replace(_CODE, penalty=0.0)),
    "BFLP, only penalised": Method(replace(_CODE, zero_fill=False)),
    "OPLP + penalised NNC": "oplp+nuclear-authors",
    AUTHORS_RANDOM: "random+nuclear-authors",
}

# NDCG of OPLP, BFLP and the best baseline. Those at k = 25 are read by eye from Figure 2.
PUBLISHED = {
    (SYNTHETIC[0], 25): (0.92, 0.96, 0.88),
    (SYNTHETIC[1], 25): (0.85, 0.93, 0.83),
    (MIT, 25): (0.68, 0.78, 0.67),
    (SYNTHETIC[0], 20): (0.658, 0.665, 0.609),
    (SYNTHETIC[1], 20): (0.580, 0.602, 0.525),
    (SYNTHETIC[0], 50): (0.917, 0.923, 0.884),
    (SYNTHETIC[1], 50): (0.855, 0.927, 0.837),
}
# Of the MIT data's true top ten, how many each method puts in its top ten, or beyond a place.
PUBLISHED_IN_TOP_TEN = {MEAN: 3, MEAN + COMPLETED: 3, OPLP: 5, BFLP: 7, AUTHORS: 7}
PUBLISHED_BEYOND = [
    (5, 40),
    (4, 60),
    (4, 60),
    (4, 70),
    (3, 100),
    (4, 25),
    (3, 40),
    (4, 25),
    (2, 25),
]
Claims = Iterator[tuple[str, str, str, object]]


def studies(quick: bool, seed: int, mit: str | PathLike[str] | None) -> list[Study]:
    """With 500 items there are a quarter as many trials; the paper does not say."""

    def study(files: Any, methods: Mapping[str, Any], budgets: list[int], share: int = 1) -> Study:
        models = {name: as_method(method).within for name, method in methods.items()}
        trials = ceil((QUICK_TRIALS if quick else TRIALS) / share)
        measures = "quality", "ndcg", "rank_error"
        return Study(
            files, models, {"budget": budgets}, trials, seed << 32, top=TOP, measures=measures
        )

    def synthetic(names: Sequence[str], items: int) -> dict[str, Dataset]:
        scenarios = {
            name: load_scenario(f"synthetic{n}", items=items) for n, name in enumerate(names, 1)
        }
        return {
            n: Dataset(s, mask="ordered-panels", panel_count=PANELS) for n, s in scenarios.items()
        }

    planned = [study(synthetic(SYNTHETIC, 200), METHODS, [0, 25, 50, 75, 100])]
    if mit is not None:
        ratings, panels = read_ratings(mit), block_panels(MIT_ITEMS, MIT_JUDGES)
        if (len(ratings.items), len(ratings.judges), len(ratings)) != (*panels.shape, panels.size):
            text = f"{mit} is not the MIT data, in which 9 judges score all of 138 interviews."
            raise InputError(text, "Give that table.", code="not-mit", place=str(mit))
        files = {MIT: Dataset(ratings, mask=panels)}
        planned.append(study(files, METHODS | VARIANTS, [0, 10, 30, 50, 70]))
    return [*planned, study(synthetic(LARGE, 500), METHODS, [100], share=4)]


def report(result: StudyResult) -> tuple[Claims, dict[str, Any]]:
    """The claims in the paper's order, and each figure with the table that it is drawn from."""
    from sdrank.experiments.plots.papers import phule_figures

    # No method of the paper depends on k, so one ranking serves each of them.
    final = at_full_budget(result)
    finals = pd.concat(by_file(final.at_top(top)).assign(top=top) for top in (TOP, *OTHER_TOPS))
    curves, ranks = by_file(result.measures), by_file(final.scores)
    means = pd.concat(mean_table(finals[finals["top"] == TOP], one) for one in MEASURES)
    first = ranks.loc[ranks["trial"] == 0, ["file", "method", "item", "rank", "true_rank"]]
    table_1: Any = finals[(finals["top"] != TOP) & finals["file"].isin(SYNTHETIC)].pivot_table(
        ["quality", "ndcg"], "method", ["top", "file"], sort=False
    )
    tables = {
        "trials": finals,
        "table-1": table_1.set_axis(
            ["{}@{}, {}".format(*c) for c in table_1], axis=1
        ).reset_index(),
        "figure-2": means.query("file not in @LARGE and method in @METHODS"),
        "figure-3": first.query("file in @SYNTHETIC and method in [@MEAN, @OPLP, @BFLP]"),
        "figure-4": mean_table(curves.query("file not in @LARGE and method in @METHODS"), "ndcg"),
        "500-candidates": means.query("file in @LARGE"),
    }
    if MIT in set(means["file"]):
        tables["bflp-variants"] = means.query("file == @MIT and method not in @BASELINES")
        tables["table-2"] = table_2(ranks).reset_index()
        shown = first["method"].isin([MEAN, MEAN + COMPLETED, OPLP, BFLP])
        tables["figure-5"] = first[shown].query("file == @MIT and true_rank <= 10")
    files = {f"{name}.csv": table for name, table in tables.items()}
    return check_claims(finals, curves, ranks), files | dict(phule_figures(tables, TOP))


def table_2(ranks: pd.DataFrame) -> pd.DataFrame:
    """By method, where the MIT data's true top ten are placed, as means over the trials."""
    rows = ranks[(ranks["file"] == MIT) & (ranks["true_rank"] <= 10)]
    places = {"in the top 10": rows["rank"] <= 10}
    places |= {f"beyond {place}": rows["rank"] > place for place in (20, 25, 40, 50, 60, 70, 100)}
    counts = pd.DataFrame(places).groupby([rows["method"], rows["trial"]], sort=False).sum()
    counts["share of trials with all in the top 20"] = counts["beyond 20"] == 0
    return counts.groupby("method", sort=False).mean()


def check_claims(finals: pd.DataFrame, curves: pd.DataFrame, ranks: pd.DataFrame) -> Claims:
    def trials(file: str, top: int = TOP) -> Any:
        """Trials × measures and methods."""
        rows = finals[(finals["file"] == file) & (finals["top"] == top)]
        return rows.pivot(index="trial", columns="method", values=["ndcg", "quality", "rank_error"])

    files = [file for file in (*SYNTHETIC, MIT) if file in set(finals["file"])]
    for file in files:
        yield from _figure_2(file, trials(file))
    for file in SYNTHETIC:
        text = f"Fig. 3 {file}: both place all items nearer their true ranks than Blk-SA"
        error = trials(file)["rank_error"]
        ours = f"off by {_means(error, [OPLP, BFLP], 1)} against {_means(error, [MEAN], 1)}"
        yield text, "much nearer", ours, _beats(-error, [OPLP, BFLP], [MEAN])
    for file in files:
        text = f"Fig. 4 {file}: BFLP gains fastest (NDCG averaged over the budgets)"
        area = curves.query("file == @file and budget > 0").pivot_table("ndcg", "trial", "method")
        others = [*BASELINES, OPLP]
        yield text, "fastest", _against(area, BFLP, others), _beats(area, [BFLP], others)
    if MIT in files:
        yield from _section_6_4(trials(MIT))
        yield from _top_ten(table_2(ranks))
    for top, file in [*product(OTHER_TOPS, SYNTHETIC), *product([TOP], LARGE)]:
        text = f"{'§6.5' if top == TOP else 'Table 1'} {file}, k = {top}: both beat all baselines"
        published, found = PUBLISHED.get((file, top)), trials(file, top)
        paper = "NDCG {:.3f}, {:.3f} against {:.3f}".format(*published) if published else "they do"
        best, doubt = found["ndcg"][[*BASELINES]].mean().max(), _doubt(found, OPLP, BFLP)
        ours = f"{_means(found['ndcg'], [OPLP, BFLP])} against {best:.3f}{doubt}"
        yield text, paper, ours, not doubt


def _figure_2(file: str, trials: Any) -> Claims:
    ndcg, (oplp, bflp, baseline) = trials["ndcg"], PUBLISHED[file, TOP]
    for method, published in ((OPLP, oplp), (BFLP, bflp)):
        text, doubt = f"Fig. 2 {file}: {method} beats all eight baselines", _doubt(trials, method)
        ours = _against(ndcg, method, BASELINES) + doubt
        yield text, f"NDCG {published} against {baseline}", ours, not doubt
    text, paper = f"Fig. 2 {file}: BFLP beats OPLP", f"NDCG {bflp} against {oplp}"
    yield text, paper, _against(ndcg, BFLP, [OPLP]), _beats(ndcg, [BFLP], [OPLP])
    useless = {MEAN + COMPLETED: f"Fig. 2 {file}: completion with no budget does not beat the mean"}
    if file != MIT:
        useless[RANDOM] = f"§6.3 {file}: random extra reviews alone do not beat the mean"
    for method, text in useless.items():
        yield text, "no help", _against(ndcg, method, [MEAN]), not _beats(ndcg, [method], [MEAN])


def _section_6_4(trials: Any) -> Claims:
    ndcg, both, unpaid = trials["ndcg"], [OPLP, BFLP], [MEAN, MEAN + COMPLETED]
    text = "§6.4 MIT: OPLP and BFLP beat the two baselines that have no budget"
    holds = all(_beats(trials[name], both, unpaid) for name in MEASURES)
    each = (f"{_means(trials[n], both)} against {_means(trials[n], unpaid)}" for n in MEASURES)
    yield text, "clearly", "NDCG {}; Quality {}".format(*each), holds
    text = "§6.4 MIT: OPLP's mean is above that of every baseline"
    holds = ndcg[OPLP].mean() > ndcg[[*BASELINES]].mean().max()
    yield text, "marginally", _against(ndcg, OPLP, BASELINES), holds

    # Their figure is the mean of three runs, so it is compared with the spread of such means.
    _, published, baseline = PUBLISHED[MIT, TOP]
    mean, reach = ndcg[AUTHORS].mean(), 1.96 * ndcg[AUTHORS].std() / 3**0.5
    text = "Fig. 2 MIT: three runs of the authors' BFLP could give their figure"
    ours = f"{mean:.3f}; 95% of three-run means are within {reach:.3f} of that"
    yield text, f"NDCG {published}", ours, abs(mean - published) <= reach
    text = "Fig. 2 MIT: the authors' BFLP beats random requests with their completion"
    ours, holds = (
        _against(ndcg, AUTHORS, [AUTHORS_RANDOM]),
        _beats(ndcg, [AUTHORS], [AUTHORS_RANDOM]),
    )
    yield text, f"NDCG {published} against {baseline}", ours, holds


def _top_ten(places: pd.DataFrame) -> Claims:
    """The paper shows one run. A count holds if our mean is within one item of it."""
    counts = [("Fig. 5", method, n, "in the top 10") for method, n in PUBLISHED_IN_TOP_TEN.items()]
    for method, (count, beyond) in zip([*BASELINES, OPLP], PUBLISHED_BEYOND, strict=True):
        counts.append(("Table 2", method, count, f"beyond {beyond}"))
    for source, method, published, place in counts:
        text, found = (
            f"{source} MIT: true top ten that {method} puts {place}",
            places[place][method],
        )
        yield text, str(published), f"{found:.1f}", abs(found - published) <= 1
    for method in (BFLP, AUTHORS):
        text = f"Table 2 MIT: {method} puts all the true top ten in its top 20"
        share = places["share of trials with all in the top 20"][method]
        yield text, "it does", f"in {share:.0%} of trials", share > 0.5
    for method in (MEAN, MEAN + COMPLETED):
        text, found = f"§6.4 MIT: {method} puts some beyond 50", places["beyond 50"][method]
        yield text, "it does", f"{found:.1f}", found >= 1
    found = 10 - places["beyond 20"][OPLP]
    yield "§6.4 MIT: OPLP puts most of them in its top 20", "8", f"{found:.1f}", found > 5


def _beats(trials: pd.DataFrame, winners: Iterable[str], losers: Iterable[str]) -> bool:
    return all(mean_interval(trials[a] - trials[b]).low > 0 for a, b in product(winners, losers))


def _doubt(trials: Any, *methods: str) -> str:
    """Which methods do not beat every baseline in both measures; empty if all do."""
    doubts = ""
    for method in methods:
        unproven = [
            n for n in ("NDCG", "Quality") if not _beats(trials[n.lower()], [method], BASELINES)
        ]
        doubts += f"; no clear win for {method} in {' or '.join(unproven)}" if unproven else ""
    return doubts


def _means(trials: pd.DataFrame, methods: list[str], decimals: int = 3) -> str:
    return ", ".join(f"{trials[method].mean():.{decimals}f}" for method in methods)


def _against(trials: pd.DataFrame, method: str, rivals: Iterable[str]) -> str:
    best = trials[trials[[*rivals]].mean().idxmax()]
    _, low, high = mean_interval(trials[method] - best)
    return f"{trials[method].mean():.3f} against {best.mean():.3f} (gain {low:+.3f} to {high:+.3f})"
