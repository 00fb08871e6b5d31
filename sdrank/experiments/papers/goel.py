"""Sections 4 to 7 of Goel's paper on the Separation-Deviation model, and a check of its claims."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sdrank.assignment.sample_size import reviews_needed
from sdrank.experiments.cases import ALL, TRUTH, Runs
from sdrank.experiments.paired import paired_table
from sdrank.experiments.results import StudyResult
from sdrank.experiments.significance import anova, tukey
from sdrank.experiments.study import Study
from sdrank.metrics import percentage_error
from sdrank.model import PROTECTED, Exponential, Model, Rule
from sdrank.simulation.draw import load_scenario

TRIALS, QUICK_TRIALS = 40, 4
LOADS, TESTED_LOADS = (5, 20, 37), (5, 20)
LEVEL = 0.05
MINORITY = "minority"
GROUPS = "majority", MINORITY
MEAN, QUADRATIC, ADJUSTED, AS_PRINTED = "mean", "quadratic", "adjusted", "adjusted, rate +1"
LAMBDAS = {f"λ = {weight}": weight for weight in (0.1, 0.05, 0.01)}
METHODS = {5: [MEAN, QUADRATIC, *LAMBDAS], 6: [MEAN, QUADRATIC, ADJUSTED]}
"""The methods that each section compares."""
# Tukey's p for λ = 0.1 and 0.05, 0.1 and 0.01, and 0.05 and 0.01, in the order of SETTINGS.
PUBLISHED_P = [
    (0, 0, 0), (0.865, 0.018, 0.320),
    (0, 0, 0), (0.141, 0, 0), (0.515, 0.035, 0), (0.619, 0.197, 0.979),
]  # fmt: skip
Claims = Iterator[tuple[str, str, str, object]]


class Setting(NamedTuple):
    """The scores that one of the paper's tests is about."""

    section: int
    scenario: int
    f: int
    group: str


SETTINGS = [Setting(5, 1, f, ALL) for f in LOADS]
SETTINGS += [Setting(section, 2, f, g) for section, f, g in product(METHODS, LOADS, GROUPS)]


def studies(quick: bool, seed: int) -> list[Study]:
    """Both scenarios, and the first with papers dealt at random, on a grid of hundredths."""
    plain: dict[str, Any] = {MEAN: MEAN, QUADRATIC: "quadratic"}
    section5 = plain | {name: Model(deviation=Exponential(w)) for name, w in LAMBDAS.items()}
    printed = Model(rules=(Rule("deviation", Exponential(0.01, rate=1.0), item_group=PROTECTED),))
    section6 = {ADJUSTED: "group-adjusted", AS_PRINTED: printed, "favouritism": "favouritism"}
    # The paper keeps a panel of protected papers alone, which rises to the top of the scale.
    trials = QUICK_TRIALS if quick else TRIALS
    study = partial(Study, trials=trials, seed=seed, step=0.01, allow_unanchored=True)
    first, second = ({f"{n}": lambda f, n=n: load_scenario(f"scenario{n}", load=f)} for n in (1, 2))
    return [
        study(first, section5, {"f": LOADS}),
        study(second, section5 | section6, {"f": LOADS}, protect=(MINORITY,)),
        study({"at random": load_scenario("scenario1", assignment="random")}, plain),
    ]


def case(result: StudyResult, scenario: int, f: int) -> Runs:
    return result.cases[(scenario - 1) * len(LOADS) + LOADS.index(f)]


def report(result: StudyResult) -> tuple[Claims, dict[str, Any]]:
    """The claims in the order of the paper's sections, and its tables and figures by file name."""
    from sdrank.experiments.plots.papers import goel_figures

    both = replace(result, cases=result.cases[:-1])
    errors = both.errors.assign(scenario=both.errors["generator"].astype(int))
    columns = ["scenario", "f", "group", "method", "bias", "bias_low", "bias_high", "rmse", "mae"]
    tests = {}
    for test in (anova, tukey):
        found = {
            s: test(case(result, s.scenario, s.f).samples(s.group)[[*METHODS[s.section], TRUTH]])
            for s in SETTINGS
        }
        tests[test] = pd.concat(found, names=list(Setting._fields)).droplevel(-1).reset_index()
    first = case(result, 1, 37).samples()[[MEAN, QUADRATIC]].round(2).rename_axis("item")
    first = first[~first.index.duplicated()].reset_index()
    figure_15 = first.assign(difference=(first[QUADRATIC] - first[MEAN]).round(2) + 0.0)
    tables = {"errors.csv": errors[columns], "figure-15.csv": figure_15}
    tables |= {f"{test.__name__}.csv": table for test, table in tests.items()}
    parts = _section_4(), _tests(tests[anova], tests[tukey]), _errors(both, errors)
    claims = (claim for part in (*parts, _section_7(result, figure_15)) for claim in part)
    return claims, tables | dict(goel_figures(partial(case, result), LOADS, METHODS))


def _section_4() -> Claims:
    plan = reviews_needed(2, bound="paper", items=58, judges=63)
    reviews, load = plan["reviews"][0], plan["load"][0]
    yield "§4.8 Reviews a paper, with v = 5", "37", str(reviews), reviews == 37
    yield "§4.8 Papers a judge, for that", "34", str(load), load == 34


def _tests(anovas: pd.DataFrame, tukeys: pd.DataFrame) -> Claims:
    p = anovas.loc[anovas["f"].isin(TESTED_LOADS), "p"]
    yield "§5, 6 ANOVA finds a difference each time", "p = 0.00", _p(p), p.max() < LEVEL

    def truth(*methods: str) -> list[tuple[str, str]]:
        return [(method, TRUTH) for method in methods]

    tested = [setting for setting in SETTINGS if setting.f in TESTED_LOADS]
    one, two, six = ([s for s in tested if s[:2] == part] for part in ((5, 1), (5, 2), (6, 2)))
    exact, (high, *lower) = (MEAN, QUADRATIC), LAMBDAS
    # Each has the published p, whose side of the level says whether the pairs differ or agree.
    claims: list[tuple[str, str, list[Setting], Iterable[tuple[str, str]]]] = [
        ("§5, 6 Quadratic SD and the mean agree", "= 1.00", tested, [exact]),
        ("§5 Each exponential g differs from both", "= 0.00", one + two, product(exact, LAMBDAS)),
        ("§5 Scenario 1: both agree with the truth", "≥ 0.989", one, truth(*exact)),
        ("§5 Scenario 1: no exponential g does", "= 0.00", one, truth(*LAMBDAS)),
    ]
    for setting, published in zip(one + two, PUBLISHED_P, strict=True):
        place = f"§5 Scenario {setting.scenario}, f = {setting.f}, {setting.group}"
        for pair, value in zip(combinations(LAMBDAS, 2), published, strict=True):
            text = f"{place}: {pair[0]} and {pair[1]} {'differ' if value < LEVEL else 'agree'}"
            claims.append((text, f"= {value:.3f}", [setting], [pair]))
    claims += [
        ("§5 There, λ = 0.05 and 0.01 agree with the truth", "≥ 0.082", two[-1:], truth(*lower)),
        ("§5 There, no other method does", "= 0.00", two[-1:], truth(high, *exact)),
        ("§5 Scenario 2, elsewhere: no method does", "= 0.00", two[:-1], truth(*METHODS[5])),
        ("§6 The adjusted model differs from the mean", "= 0.000", six, [(MEAN, ADJUSTED)]),
        ("§6 It agrees with the minority's truth at f = 20", "= 0.964", six[-1:], truth(ADJUSTED)),
        ("§6 It differs from the truth elsewhere", "= 0.000", six[:-1], truth(ADJUSTED)),
    ]
    by_pair = tukeys.set_index([*Setting._fields, "first", "second"])["p"].to_dict()
    for text, paper, settings, pairs in claims:
        ours = [by_pair[*setting, *pair] for pair in pairs for setting in settings]
        differ = float(paper[2:]) < LEVEL
        yield text, f"p {paper}", _p(ours), all((value < LEVEL) == differ for value in ours)


def _errors(result: StudyResult, errors: pd.DataFrame) -> Claims:
    rmse = errors.set_index(["group", "method", "scenario", "f"]).loc[ALL]["rmse"]
    falling = [rmse[MEAN, 1, f] for f in LOADS]
    ours = "scenario 1, RMSE {:.2f}, {:.2f}, {:.2f} at f = 5, 20, 37".format(*falling)
    yield "§5 More reviews give smaller errors", "Figures 2, 3", ours, max(np.diff(falling)) < 0

    text = "§6 The mean and quadratic SD beat each exponential g"
    excess = pd.concat([rmse[name] - rmse[MEAN] for name in LAMBDAS])
    ours = f"its RMSE is higher by {excess.min():.2f} to {excess.max():.2f}"
    yield text, "Figures 2, 3, 7, 8", ours, excess.min() > 0
    for f in TESTED_LOADS:
        text = f"§6 For the minority at f = {f}, λ = 0.01 beats the mean"
        *scores, truth = (
            case(result, 2, f).samples(MINORITY)[["λ = 0.01", MEAN, TRUTH]].to_numpy().T
        )
        lifted, plain = (np.median(percentage_error(each, truth)) for each in scores)
        ours = f"median error {lifted:+.0f}% against {plain:+.0f}%"
        yield text, "Figures 7, 8", ours, abs(lifted) < abs(plain)

    trials = result.trials.query(f"generator == '2' and f == 20 and group == {MINORITY!r}")
    bias = trials.groupby("method")["bias"].mean()
    for method, name in ((ADJUSTED, "exp(−d)"), (AS_PRINTED, "exp(+d), as printed,")):
        text = f"§6 With {name} it removes most of the minority's bias"
        ours = f"mean error {bias[method]:+.2f} against {bias[MEAN]:+.2f}"
        yield text, "Figure 12", ours, abs(bias[method]) < abs(bias[MEAN]) / 2
    gains = paired_table(trials, ["case"], ["rmse"], MEAN).set_index("method")
    change = gains.filter(like="difference").loc[ADJUSTED].to_numpy()
    ours = "RMSE changes by {:+.3f} ({:+.3f} to {:+.3f})".format(*change)
    yield "§6 With exp(−d) it beats the mean there, by any amount", "Figure 12", ours, change[2] < 0


def _section_7(result: StudyResult, figure_15: pd.DataFrame) -> Claims:
    def largest_gap(runs: Runs) -> float:
        return (runs.samples()[QUADRATIC] - runs.samples()[MEAN]).abs().max()

    crossed = max(largest_gap(case(result, n, f)) for n in (1, 2) for f in TESTED_LOADS)
    ours = f"largest difference {crossed:.3f}, on a grid of 0.01"
    yield "§7 Quadratic SD is the mean at f = 5 and 20", "equal", ours, crossed <= 0.02
    dealt = largest_gap(result.cases[-1])
    ours = f"largest difference {dealt:.2f} with papers dealt at random"
    yield "§7.1 The separation term always cancels", "equal", ours, dealt <= 0.02
    apart = figure_15["difference"].abs().max()
    text = "Figure 15 At f = 37 they differ by a few hundredths"
    yield text, "up to 0.06", f"up to {apart:.2f}", 0 < apart < 0.1


def _p(values: Iterable[float]) -> str:
    texts = sorted({f"{value:.3f}" for value in values})
    return f"p = {texts[0]}" + (f" to {texts[-1]}" if len(texts) > 1 else "")
