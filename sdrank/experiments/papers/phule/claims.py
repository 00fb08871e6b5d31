"""What the paper says, what we measure, and whether the two agree.

One method beats another if the paired 95% interval of its gain lies above zero.
"""

from collections.abc import Iterable, Iterator
from itertools import product

import pandas as pd

from sdrank.experiments.paired import mean_interval
from sdrank.experiments.papers.claim import Claim
from sdrank.experiments.papers.phule.experiment import (
    AUTHORS,
    AUTHORS_RANDOM,
    BASELINES,
    BFLP,
    COMPLETED,
    LARGE,
    MEAN,
    MIT,
    OPLP,
    RANDOM,
    SYNTHETIC,
    TOP,
    Experiment,
)
from sdrank.experiments.papers.phule.outputs import table_2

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
PUBLISHED_IN_TOP_TEN = {MEAN: 3, MEAN + COMPLETED: 3, OPLP: 5, BFLP: 7, AUTHORS: 7}
# Table 2: how many of the true top ten each method puts beyond which place.
PUBLISHED_BEYOND = dict(
    zip(
        [*BASELINES, OPLP],
        [(5, 40), (4, 60), (4, 60), (4, 70), (3, 100), (4, 25), (3, 40), (4, 25), (2, 25)],
        strict=True,
    )
)


def check_claims(experiment: Experiment) -> pd.DataFrame:
    """A row a claim, in the order of the paper's figures and tables."""
    present = set(experiment.finals["file"])
    files = [file for file in (*SYNTHETIC, MIT) if file in present]
    parts = [
        *(_figure_2(experiment, file) for file in files),
        *(_figure_3(experiment, file) for file in SYNTHETIC),
        *(_figure_4(experiment, file) for file in files),
        *([_section_6_4(experiment), _mit_top_ten(experiment)] if MIT in present else []),
        (_both_win(experiment, "Table 1", file, top) for top, file in product((20, 50), SYNTHETIC)),
        (_both_win(experiment, "§6.5", file, TOP) for file in LARGE),
    ]
    return pd.DataFrame([claim for part in parts for claim in part])


def _figure_2(experiment: Experiment, file: str) -> Iterator[Claim]:
    ndcg, quality = (_trials(experiment, file, measure) for measure in ("ndcg", "quality"))
    oplp, bflp, baseline = PUBLISHED[file, TOP]
    best = _best_baseline(ndcg)
    for method, published in ((OPLP, oplp), (BFLP, bflp)):
        doubt = _doubt(ndcg, quality, [method])
        yield Claim(
            f"Fig. 2 {file}: {method} beats all eight baselines",
            f"NDCG {published} against {baseline}",
            _against(ndcg, method, best) + doubt,
            not doubt,
        )
    yield Claim(
        f"Fig. 2 {file}: BFLP beats OPLP",
        f"NDCG {bflp} against {oplp}",
        _against(ndcg, BFLP, OPLP),
        _beats(ndcg, [BFLP], [OPLP]),
    )
    yield Claim(
        f"Fig. 2 {file}: completion with no budget does not beat the mean",
        "it fails",
        _against(ndcg, MEAN + COMPLETED, MEAN),
        not _beats(ndcg, [MEAN + COMPLETED], [MEAN]),
    )
    if file != MIT:
        yield Claim(
            f"§6.3 {file}: random extra reviews alone do not beat the mean",
            "no help",
            _against(ndcg, RANDOM, MEAN),
            not _beats(ndcg, [RANDOM], [MEAN]),
        )


def _figure_3(experiment: Experiment, file: str) -> Iterator[Claim]:
    error = _trials(experiment, file, "rank_error")
    yield Claim(
        f"Fig. 3 {file}: both place all items nearer their true ranks than Blk-SA",
        "much nearer",
        f"off by {_means(error, [OPLP, BFLP], 1)} against {_means(error, [MEAN], 1)}",
        _beats(-error, [OPLP, BFLP], [MEAN]),
    )


def _figure_4(experiment: Experiment, file: str) -> Iterator[Claim]:
    rows = experiment.curves.query("file == @file and budget > 0")
    area = rows.pivot_table(index="trial", columns="method", values="ndcg")
    others = [*BASELINES, OPLP]
    yield Claim(
        f"Fig. 4 {file}: BFLP gains fastest (NDCG averaged over the budgets)",
        "fastest",
        _against(area, BFLP, str(area[others].mean().idxmax())),
        _beats(area, [BFLP], others),
    )


def _mit_top_ten(experiment: Experiment) -> Iterator[Claim]:
    """The paper shows one run. A count holds if our mean is within one item of it."""
    places = table_2(experiment.ranks)
    for method, published in PUBLISHED_IN_TOP_TEN.items():
        found = places["in the top 10"][method]
        yield Claim(
            f"Fig. 5 MIT: true top ten that {method} puts in its top ten",
            str(published),
            f"{found:.1f}",
            bool(abs(found - published) <= 1),
        )
    for method in (MEAN, MEAN + COMPLETED):
        found = places["beyond 50"][method]
        text = f"§6.4 MIT: {method} puts some of the true top ten beyond 50th"
        yield Claim(text, "it does", f"{found:.1f}", bool(found >= 1))
    found = 10 - places["beyond 20"][OPLP]
    text = "§6.4 MIT: OPLP puts most of the true top ten in its top 20"
    yield Claim(text, "8", f"{found:.1f}", bool(found > 5))
    for method, (published, place) in PUBLISHED_BEYOND.items():
        found = places[f"beyond {place}"][method]
        text = f"Table 2 MIT: true top ten that {method} puts beyond {place}th"
        yield Claim(text, str(published), f"{found:.1f}", bool(abs(found - published) <= 1))
    for method in (BFLP, AUTHORS):
        share = places["share of trials with all in the top 20"][method]
        text = f"Table 2 MIT: {method} puts all the true top ten in its top 20"
        yield Claim(text, "it does", f"in {share:.0%} of trials", bool(share > 0.5))


def _section_6_4(experiment: Experiment) -> Iterator[Claim]:
    ndcg, quality = (_trials(experiment, MIT, measure) for measure in ("ndcg", "quality"))
    unpaid = [MEAN, MEAN + COMPLETED]
    yield Claim(
        "§6.4 MIT: OPLP and BFLP beat the two baselines that have no budget",
        "clearly",
        f"{_means(ndcg, [OPLP, BFLP])} against {_means(ndcg, unpaid)}",
        _beats(ndcg, [OPLP, BFLP], unpaid) and _beats(quality, [OPLP, BFLP], unpaid),
    )
    best = _best_baseline(ndcg)
    yield Claim(
        "§6.4 MIT: OPLP's mean is above that of every baseline with a budget",
        "marginally",
        _against(ndcg, OPLP, best),
        bool(ndcg[OPLP].mean() > ndcg[best].mean()),
    )
    # Their figure is the mean of three runs, so it is compared with the spread of such means.
    published, runs = PUBLISHED[MIT, TOP][1], ndcg[AUTHORS]
    reach = 1.96 * runs.std() / 3**0.5
    yield Claim(
        "Fig. 2 MIT: three runs of the authors' BFLP could give their figure",
        f"NDCG {published}",
        f"{runs.mean():.3f}; 95% of three-run means are within {reach:.3f} of that",
        bool(abs(runs.mean() - published) <= reach),
    )
    yield Claim(
        "Fig. 2 MIT: the authors' BFLP beats random requests with their completion",
        f"NDCG {published} against {PUBLISHED[MIT, TOP][2]}",
        _against(ndcg, AUTHORS, AUTHORS_RANDOM),
        _beats(ndcg, [AUTHORS], [AUTHORS_RANDOM]),
    )


def _both_win(experiment: Experiment, place: str, file: str, top: int) -> Claim:
    ndcg, quality = (_trials(experiment, file, measure, top) for measure in ("ndcg", "quality"))
    published, doubt = PUBLISHED.get((file, top)), _doubt(ndcg, quality, [OPLP, BFLP])
    return Claim(
        f"{place} {file}, k = {top}: OPLP and BFLP beat all eight baselines",
        "NDCG {:.3f}, {:.3f} against {:.3f}".format(*published) if published else "they do",
        f"{_means(ndcg, [OPLP, BFLP])} against {_means(ndcg, [_best_baseline(ndcg)])}{doubt}",
        not doubt,
    )


def _trials(experiment: Experiment, file: str, measure: str, top: int = TOP) -> pd.DataFrame:
    """Trials × methods."""
    finals = experiment.finals
    rows = finals[(finals["file"] == file) & (finals["top"] == top)]
    return rows.pivot(index="trial", columns="method", values=measure)


def _beats(trials: pd.DataFrame, winners: Iterable[str], losers: Iterable[str]) -> bool:
    pairs = product(winners, losers)
    return all(mean_interval(trials[one] - trials[other]).low > 0 for one, other in pairs)


def _doubt(ndcg: pd.DataFrame, quality: pd.DataFrame, methods: list[str]) -> str:
    """Which methods do not beat every baseline in both measures; empty if all do."""
    doubts = []
    for method in methods:
        measures = (("NDCG", ndcg), ("Quality", quality))
        if unproven := [
            name for name, trials in measures if not _beats(trials, [method], BASELINES)
        ]:
            doubts.append(f"; no clear win for {method} in {' or '.join(unproven)}")
    return "".join(doubts)


def _best_baseline(trials: pd.DataFrame) -> str:
    return str(trials[list(BASELINES)].mean().idxmax())


def _means(trials: pd.DataFrame, methods: list[str], decimals: int = 3) -> str:
    return ", ".join(f"{trials[method].mean():.{decimals}f}" for method in methods)


def _against(trials: pd.DataFrame, method: str, other: str) -> str:
    gain = mean_interval(trials[method] - trials[other])
    return (
        f"{_means(trials, [method])} against {_means(trials, [other])} "
        f"(gain {gain.low:+.3f} to {gain.high:+.3f})"
    )
