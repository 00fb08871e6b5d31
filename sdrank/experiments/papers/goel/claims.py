"""What the paper says, what we measure, and whether the two agree."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, product

import numpy as np
import pandas as pd

from sdrank.assignment.sample_size import reviews_needed
from sdrank.experiments.cases import CaseScores
from sdrank.experiments.measures import ALL, TRUTH
from sdrank.experiments.paired import paired_table
from sdrank.experiments.papers.claim import Claim
from sdrank.experiments.papers.goel.experiment import (
    ADJUSTED,
    AS_PRINTED,
    LAMBDAS,
    LOADS,
    MEAN,
    MINORITY,
    QUADRATIC,
    SETTINGS,
    Experiment,
    Setting,
)

LEVEL = 0.05
TESTED_LOADS = (5, 20)
HIGH, MIDDLE, LOW = LAMBDAS
# Tukey's p for λ = 0.1 and 0.05, 0.1 and 0.01, and 0.05 and 0.01, in the order of SETTINGS.
PUBLISHED_P = (
    (0, 0, 0),
    (0.865, 0.018, 0.320),
    (0, 0, 0),
    (0.141, 0, 0),
    (0.515, 0.035, 0),
    (0.619, 0.197, 0.979),
)
Pair = tuple[str, str]


def check_claims(experiment: Experiment) -> pd.DataFrame:
    """A row a claim, in the order of the paper's sections."""
    sections = (_section_5_tests(experiment), _section_5_errors(experiment))
    parts = (_section_4(), *sections, _section_6(experiment), _section_7(experiment))
    return pd.DataFrame([claim for part in parts for claim in part])


def _section_4() -> Iterator[Claim]:
    plan = reviews_needed(2, bound="paper", items=58, judges=63)
    reviews, load = plan["reviews"][0], plan["load"][0]
    yield Claim("§4.8 Reviews a paper, with v = 5", "37", str(reviews), bool(reviews == 37))
    yield Claim("§4.8 Papers a judge, for that", "34", str(load), bool(load == 34))


def _section_5_tests(experiment: Experiment) -> Iterator[Claim]:
    tested = [setting for setting in SETTINGS if setting.f in TESTED_LOADS]
    one, two = ([s for s in tested if s[:2] == (5, scenario)] for scenario in (1, 2))
    p = experiment.anova.loc[experiment.anova["f"].isin(TESTED_LOADS), "p"]
    yield Claim("§5, 6 ANOVA finds a difference each time", "p = 0.00", _p(p), p.max() < LEVEL)

    tukey = _Tukey(experiment.tukey)
    exact, lifted = (MEAN, QUADRATIC), list(product((MEAN, QUADRATIC), LAMBDAS))
    yield tukey.claim("§5, 6 Quadratic SD and the mean agree", "p = 1.00", tested, same=[exact])
    yield tukey.claim("§5 Each exponential g differs from both", "p = 0.00", one + two, lifted)
    yield tukey.claim(
        "§5 Scenario 1: both agree with the truth", "p ≥ 0.989", one, same=_with_truth(exact)
    )
    yield tukey.claim("§5 Scenario 1: no exponential g does", "p = 0.00", one, _with_truth(LAMBDAS))
    for setting, published in zip(one + two, PUBLISHED_P, strict=True):
        group = "" if setting.group == ALL else f", {setting.group}"
        for pair, value in zip(combinations(LAMBDAS, 2), published, strict=True):
            verb, kind = ("differ", "differ") if value < LEVEL else ("agree", "same")
            text = f"§5 Scenario {setting.scenario}{group}, f = {setting.f}: "
            text += f"{pair[0]} and {pair[1].removeprefix('λ = ')} {verb}"
            yield tukey.claim(text, _p([value]), [setting], **{kind: [pair]})
    *biased, minority = two
    yield tukey.claim(
        "§5 Scenario 2, minority, f = 20: λ = 0.05 and 0.01 agree with the truth",
        "p ≥ 0.082",
        [minority],
        same=_with_truth([MIDDLE, LOW]),
    )
    yield tukey.claim(
        "§5 There, λ = 0.1, the mean and quadratic SD do not",
        "p = 0.00",
        [minority],
        _with_truth([HIGH, *exact]),
    )
    yield tukey.claim(
        "§5 Scenario 2, elsewhere: no method does",
        "p = 0.00",
        biased,
        _with_truth([*exact, *LAMBDAS]),
    )


def _section_5_errors(experiment: Experiment) -> Iterator[Claim]:
    rmse = experiment.errors.set_index(["group", "method", "scenario", "f"]).loc[ALL]["rmse"]
    falling = [rmse[MEAN, 1, f] for f in LOADS]
    yield Claim(
        "§5 More reviews give smaller errors",
        "Figures 2, 3",
        f"scenario 1, RMSE {_numbers(falling)} at f = 5, 20, 37",
        falling == sorted(falling, reverse=True),
    )
    excess = pd.concat([rmse[name] - rmse[MEAN] for name in LAMBDAS])
    yield Claim(
        "§6 The mean and quadratic SD beat each exponential g",
        "Figures 2, 3, 7, 8",
        f"its RMSE is higher by {excess.min():.2f} to {excess.max():.2f}",
        excess.min() > 0,
    )
    for f in TESTED_LOADS:
        errors = experiment.percent_errors(2, f, MINORITY)
        lifted, plain = np.median(errors[LOW]), np.median(errors[MEAN])
        yield Claim(
            f"§6 For the minority at f = {f}, λ = 0.01 beats the mean",
            "Figures 7, 8",
            f"median error {lifted:+.0f}% against {plain:+.0f}%",
            bool(abs(lifted) < abs(plain)),
        )


def _section_6(experiment: Experiment) -> Iterator[Claim]:
    *others, minority = settings = [s for s in SETTINGS if s.section == 6 and s.f in TESTED_LOADS]
    tukey, to_truth = _Tukey(experiment.tukey), _with_truth([ADJUSTED])
    yield tukey.claim(
        "§6 The adjusted model differs from the mean", "p = 0.000", settings, [(MEAN, ADJUSTED)]
    )
    yield tukey.claim(
        "§6 It agrees with the minority's truth at f = 20", "p = 0.964", [minority], same=to_truth
    )
    yield tukey.claim("§6 It differs from the truth elsewhere", "p = 0.000", others, to_truth)
    trials = experiment.scenarios[2].trials.query(f"f == 20 and group == {MINORITY!r}")
    gain, bias = (
        paired_table(trials, ["case"], ["rmse"], MEAN)
        .set_index("method")
        .filter(like="difference"),
        trials.groupby("method")["bias"].mean(),
    )
    for method, name in ((ADJUSTED, "exp(−d)"), (AS_PRINTED, "exp(+d), as printed,")):
        yield Claim(
            f"§6 With {name} it removes most of the minority's bias",
            "Figure 12",
            f"mean error {bias[method]:+.2f} against {bias[MEAN]:+.2f}",
            bool(abs(bias[method]) < abs(bias[MEAN]) / 2),
        )
    change, low, high = gain.loc[ADJUSTED].to_numpy(dtype=float)
    yield Claim(
        "§6 With exp(−d) it beats the mean there, by any amount",
        "Figure 12",
        f"RMSE changes by {change:+.3f} ({low:+.3f} to {high:+.3f})",
        bool(high < 0),
    )


def _section_7(experiment: Experiment) -> Iterator[Claim]:
    crossed = max(_largest_gap(experiment.case(n, f)) for n in (1, 2) for f in TESTED_LOADS)
    yield Claim(
        "§7 Quadratic SD is the mean at f = 5 and 20",
        "equal",
        f"largest difference {crossed:.3f}, on a grid of 0.01",
        crossed <= 0.02,
    )
    dealt = _largest_gap(experiment.at_random.cases[0])
    yield Claim(
        "§7.1 The separation term always cancels",
        "equal",
        f"largest difference {dealt:.2f} with papers dealt at random",
        dealt <= 0.02,
    )
    apart = float(experiment.figure_15["difference"].abs().max())
    yield Claim(
        "Figure 15 At f = 37 they differ by a few hundredths",
        "up to 0.06",
        f"up to {apart:.2f}",
        0 < apart < 0.1,
    )


class _Tukey:
    def __init__(self, table: pd.DataFrame) -> None:
        self.p = table.set_index([*Setting._fields, "first", "second"])["p"].to_dict()

    def claim(
        self,
        text: str,
        paper: str,
        settings: Sequence[Setting],
        differ: Sequence[Pair] = (),
        same: Sequence[Pair] = (),
    ) -> Claim:
        """That in every setting some pairs `differ` significantly, or are the `same`."""
        p = [self.p[*setting, *pair] for setting in settings for pair in differ or same]
        return Claim(text, paper, _p(p), max(p) < LEVEL if differ else min(p) >= LEVEL)


def _with_truth(methods: Iterable[str]) -> list[Pair]:
    return [(method, TRUTH) for method in methods]


def _largest_gap(case: CaseScores) -> float:
    mean, quadratic = case.scores[:2]
    return float(np.abs(quadratic - mean).max())


def _p(values: Iterable[float]) -> str:
    texts = sorted({f"{value:.3f}" for value in values})
    return f"p = {texts[0]}" + (f" to {texts[-1]}" if len(texts) > 1 else "")


def _numbers(values: Iterable[float]) -> str:
    return ", ".join(f"{value:.2f}" for value in values)
