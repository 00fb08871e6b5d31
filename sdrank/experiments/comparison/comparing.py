"""`compare`: deal, play and measure every trial of every file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from sdrank.budget.rankers import check_ranker
from sdrank.data.errors import InputError, counted, require_known, require_whole, some
from sdrank.data.limits import TRIALS
from sdrank.experiments.comparison.cases import Case, Subjects, fully_rated, load_cases
from sdrank.experiments.comparison.dealing import Deal, Masking, deal
from sdrank.experiments.comparison.measuring import agreement, measure, rank_table
from sdrank.experiments.comparison.methods import DEFAULT_METHODS, Methods, Player, find_players
from sdrank.experiments.comparison.playing import play
from sdrank.experiments.comparison.summary import MEASURES, Comparison
from sdrank.experiments.parallel import run_jobs
from sdrank.model.model import as_names
from sdrank.ranking.settings import Settings


@dataclass(frozen=True)
class _Contest:
    """All that the trials of one file share."""

    case: Case
    players: list[Player]
    masking: Masking
    budgets: list[int]
    top: int
    seed: int

    def dealt(self, trial: int) -> Deal:
        rng = np.random.default_rng([self.seed, trial, 0])
        return deal(self.case, self.masking, self.budgets[-1], rng)


class _Tables(NamedTuple):
    trials: pd.DataFrame
    agreement: pd.DataFrame
    ranks: pd.DataFrame | None


def compare(
    files: Subjects,
    budget: int,
    top: int,
    *,
    methods: Methods | None = None,
    trials: int = 10,
    budgets: Sequence[int] = (),
    baseline: str | None = None,
    measure: str = "quality",
    mask: str = "random-panels",
    panel_count: int | None = None,
    reviews: int | None = None,
    lower_is_better: bool = False,
    scale: tuple[float, float] | None = None,
    protect: str | Sequence[str] = (),
    seed: int = 0,
    workers: int | None = None,
    cluster: str | None = None,
) -> Comparison:
    """Hide part of each file, and see how well each method ranks from the rest.

    Args:
        files: One or several of: a path, an instance's name, a DataFrame, `Ratings`, or a
            `Simulation` with its truth. A dictionary names them.
        budget: How many hidden reviews a strategy may ask for.
        top: How many items will be chosen.
        methods: Texts such as "mean", "huber", "oplp" or "random+calibrated", or a dictionary
            from names to texts, models, rankers and `Method`s.
        trials: How many masks are drawn. Every method meets the same ones.
        budgets: Smaller budgets to measure too, for the plot of quality against budget.
        baseline: The method that gains are measured from; by default the first.
        measure: What the gains are in: "quality", "ndcg" or "tau".
        mask: What is seen of a fully rated file: "random-panels", "ordered-panels",
            "seeded-panels" or "random-reviews".
        panel_count: How many panels; by default up to five, with two judges or more each.
        reviews: How many reviews an item under "random-reviews"; by default three.
        lower_is_better, scale, protect: As in `solve`.
        seed: Seeds the masks and the strategies.
        workers: How many processes; by default all cores, once the run is long enough.
        cluster: The address of a Dask scheduler to run on.
    """
    all_budgets = _checked_budgets(budget, budgets)
    require_whole("top", top, least=1)
    require_whole("The number of trials", trials, least=1)
    TRIALS.check(trials, "Ask for fewer.")
    require_known("measure", measure, MEASURES)
    masking = Masking(mask, panel_count, reviews)
    groups = as_names("protect", protect or ())
    settings = Settings(scale=scale, protect=groups, lower_is_better=lower_is_better, seed=seed)
    players = find_players(DEFAULT_METHODS if methods is None else methods, settings)
    if not players:
        raise InputError("Name at least one method, or leave `methods` out for the usual ones.")
    baseline = players[0].name if baseline is None else baseline
    require_known("baseline", baseline, [player.name for player in players])

    jobs, notes = [], []
    for case in load_cases(files, settings):
        quick = [p for p in players if p.quick_on(case.ratings) or p.name == baseline]
        chosen = quick if methods is None else players
        contest = _Contest(case, chosen, masking, all_budgets, top, seed)
        first = _checked_first_deal(contest)
        notes += _notes(contest, first, [p.name for p in players if p not in chosen])
        # With nothing hidden every trial is the same, and repeats would feign a narrow interval.
        repeats = trials if len(first.seen) < len(case.ratings) else 1
        jobs += [(contest, trial) for trial in range(repeats)]

    finished = run_jobs(_run, jobs, workers=workers, cluster=cluster, progress="Comparing")
    by_job = {(contest.case.name, trial): tables for (contest, trial), tables in finished}
    tables = [by_job[contest.case.name, trial] for contest, trial in jobs]
    return Comparison(
        trials=pd.concat([part.trials for part in tables], ignore_index=True),
        agreements=pd.concat([part.agreement for part in tables]),
        ranks=pd.concat([p.ranks for p in tables if p.ranks is not None], ignore_index=True),
        budget=budget,
        top=top,
        baseline=baseline,
        measure=measure,
        notes=tuple(notes),
    )


def _run(job: tuple[_Contest, int]) -> _Tables:
    contest, trial = job
    case, dealt = contest.case, contest.dealt(trial)
    seed = np.random.SeedSequence([contest.seed, trial, 1])
    outcomes = play(dealt, contest.players, contest.budgets, contest.top, seed)
    last = [outcome for outcome in outcomes if outcome.budget == contest.budgets[-1]]
    measured = measure(outcomes, case.truth, dealt.held_out, contest.top)
    measured.insert(0, "trial", trial)
    measured.insert(0, "file", case.name)
    ranks = rank_table(last, case.truth, case.ratings) if trial == 0 else None
    if ranks is not None:
        ranks.insert(0, "file", case.name)
    return _Tables(measured, pd.concat({case.name: agreement(last)}, names=["file"]), ranks)


def _checked_budgets(budget: int, smaller: Sequence[int]) -> list[int]:
    for each in (budget, *smaller):
        require_whole("The budget", each, least=0)
        if each > budget:
            raise InputError(f"budgets lists {each}, above the budget of {budget}. Lower it.")
    return sorted({budget, *smaller})


def _checked_first_deal(contest: _Contest) -> Deal:
    """Find what a file cannot do before any long run starts, and name the file."""
    case = contest.case
    try:
        if contest.top >= (items := np.count_nonzero(case.ratings.reviews)):
            raise InputError(
                f"The top {contest.top} takes in all {items} items. Choose a smaller top."
            )
        first = contest.dealt(0)
        for player in contest.players:
            check_ranker(player.ranker, first.seen)
    except InputError as error:
        raise type(error)(f"{case.name}: {error}") from error
    return first


def _notes(contest: _Contest, first: Deal, skipped: list[str]) -> list[str]:
    case = contest.case
    note = (
        f"{case.name}: each trial shows {len(first.seen):,} of "
        f"{counted(len(case.ratings), 'review')}, and {len(first.askable):,} can be asked for."
    )
    if case.truth is None:
        note += f" With no truth, the rankings are tested on {len(first.held_out):,} held out."
        if first.held_out.load.max() < 2:
            note += " That takes two from one judge, so here only the agreement may be known."
    if 0 < len(first.askable) <= contest.budgets[-1]:
        note += " The budget covers all that can be asked for, so only the rankers differ."
    if contest.masking != Masking() and not fully_rated(case.ratings):
        note += " It is not fully rated, so the mask does not apply."
    if skipped:
        note += f" Left out as slow at this size, unless named: {some(skipped, 9)}."
    return [note]
