"""Where an experiment's reviews and true scores come from, and which reviews a trial hides."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sdrank.budget import Query, oriented
from sdrank.data.arrays import Floats, Mask
from sdrank.data.errors import InputError, counted, require_known, require_whole, some
from sdrank.data.notices import Notice, Use
from sdrank.data.options import Options, declared, option
from sdrank.data.ratings import Comparisons, Ratings
from sdrank.experiments.store import described
from sdrank.io.reading import Source
from sdrank.ranking.settings import Settings, prepare
from sdrank.simulation import masks
from sdrank.simulation.draw import Simulation, simulate
from sdrank.simulation.library import instance_path, instances, read_truth, truth_path
from sdrank.simulation.planting import PLANTING, plant_bias
from sdrank.simulation.scenario import LowRank, Scenario

MASKS = ("random-panels", "ordered-panels", "seeded-panels", "random-reviews", "none")
MOST_PANELS = 5
REVIEWS = 3
HELD_OUT_SHARE = 0.25
# A strategy needs several reviews to choose from for each one that it asks for.
CHOICES_A_REQUEST = 5
SETTINGS = ("scale", "lower_is_better", "protect")


@dataclass(frozen=True, eq=False)
class Split:
    """One trial: a table's reviews in three parts, and the truth, turned so that high is best."""

    seen: Ratings
    askable: Ratings
    held_out: Ratings
    truth: Floats | None
    seed: int
    requests: dict[int, dict[int, tuple[list[Query], float]]] = field(default_factory=dict)
    """By strategy and budget: what was asked in this trial, and the seconds that it took."""

    @classmethod
    def of(cls, table: Ratings, seen: Mask, askable: Mask, truth: Any, seed: int) -> Split:
        """The reviews that are neither seen nor askable are held out."""
        held_out = table.select(~seen & ~askable)
        return cls(table.select(seen), table.select(askable), held_out, truth, seed)

    @property
    def identity(self) -> object:
        """All that a method can see or ask for."""
        seen, askable = self.seen, self.askable
        names = seen.items, seen.judges, seen.item_group, seen.judge_group, seen.withdrawn
        reviews = [(part.item, part.judge, part.score, part.confidence) for part in (seen, askable)]
        return described((names, reviews, sorted(seen.conflicts)))


class Loaded(NamedTuple):
    ratings: Ratings
    truth: Floats | None
    settings: Settings


def _as_in_solve(name: str) -> Any:
    one = declared(Settings)[name]
    return option(one.default, one.help, metavar=one.metavar)


@dataclass(frozen=True, eq=False, kw_only=True)
class Masking(Options):
    """How a table's scores are meant, and how many of them the methods see at first."""

    mask: str | Mask | None = option(
        None,
        f"What is seen of a table: {', '.join(MASKS)}. The default is the first.",
        metavar="NAME",
    )
    panel_count: int | None = option(
        None, f"How many panels. The default is up to {MOST_PANELS}.", metavar="N"
    )
    reviews: int | None = option(
        None, f"Reviews an item under random-reviews. The default is {REVIEWS}.", metavar="N"
    )
    scale: tuple[float, float] | None = _as_in_solve("scale")
    lower_is_better: bool | None = _as_in_solve("lower_is_better")
    protect: str | Sequence[str] = option(
        (), "A protected item group. Adds the measures of fairness.", metavar="GROUP"
    )

    def __post_init__(self) -> None:
        if self.mask is not None and not isinstance(self.mask, np.ndarray):
            require_known("mask", self.mask, MASKS)
        for name, kind in (("panel_count", "-panels"), ("reviews", "-reviews")):
            if getattr(self, name) is not None:
                require_whole(name, getattr(self, name), least=1)
                if not self.mask_name.endswith(kind):
                    fitting = Use(mask=f"random{kind}")
                    text = f"{name} does not apply to the mask {self.mask_name}."
                    raise InputError(text, "Add ", fitting, ".", code="wrong-mask")

    @property
    def mask_name(self) -> str:
        return "given" if isinstance(self.mask, np.ndarray) else self.mask or MASKS[0]


@dataclass(frozen=True, eq=False)
class Dataset(Masking):
    """Reviews with their truth, for a `Study` or `compare`.

    The `source` is a score file, a competition file, a named instance, a DataFrame, `Ratings`,
    what `simulate` returns, a scenario, or a function from a seed to ratings and their truth.
    A `mask` is a name, or an array of items × judges that is true where a review is seen.
    """

    source: Source | Simulation | Scenario | LowRank | Callable[[int], Any]
    _: KW_ONLY
    truth: str | PathLike[str] | ArrayLike | None = None
    """A Series by item, a file with `item` and `truth`, or "means" for the table's own means."""
    plant: Mapping[str, Any] = field(default_factory=dict)
    """Keywords of `plant_bias`. The bias is planted after the truth is taken, before the mask."""
    top: int | str | None = None
    """In place of the study's."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in self.plant:
            require_known("key of plant", name, PLANTING)

    @property
    def drawn(self) -> bool:
        """Whether each trial has a table of its own."""
        return callable(self.source) or isinstance(self.source, Scenario | LowRank)

    def notices(self, trial: Split, budget: int, name: str) -> list[Notice]:
        """What a trial hides, and what follows from that."""
        seen, askable, held_out = len(trial.seen), len(trial.askable), len(trial.held_out)
        if self.drawn and not askable and not held_out and not self._chosen:
            return []
        total = counted(seen + askable + held_out, "review")
        text = f"{name}: each trial shows {seen:,} of {total}, and {askable:,} can be asked for."
        if trial.truth is None:
            text += f" With no truth, the rankings are tested on {held_out:,} held out."
            if trial.held_out.load.max() < 2:
                text += " That takes two from one judge, so here only the agreement may be known."
        if 0 < askable <= budget:
            text += " The budget covers all that can be asked for, so only the rankers differ."
        panels = self._chosen and self.mask_name.endswith("-panels")
        if panels and not fully_rated(self.first.ratings):
            text += " It is not fully rated, so the mask does not apply."
        return [Notice(text, code="hidden-reviews", place=name)]

    def split(self, budget: int, seed: int) -> Split:
        """The trial with this seed, where the most that any method may ask for is `budget`."""
        ratings, truth, settings = self._load(seed) if self.drawn else self.first
        if self.plant:
            ratings = plant_bias(ratings, **self.plant, seed=seed, scale=settings.scale)
        ratings, rng = oriented(ratings, settings), np.random.default_rng(random_stream(seed, 0))
        seen = self._seen(ratings, budget, rng)
        if seen is None:
            return Split.of(ratings, *_spare(ratings, truth is None, budget, rng), truth, seed)
        # Without a truth the hidden reviews test the rankings, but for half if any are asked for.
        share = 1 if truth is not None else 0.5 * (budget > 0)
        return Split.of(ratings, seen, ~seen & (rng.random(len(seen)) < share), truth, seed)

    @property
    def _chosen(self) -> bool:
        return self.mask is not None or self.panel_count is not None

    @cached_property
    def first(self) -> Loaded:
        """The only table, or else the one drawn with seed 0."""
        return self._load(0)

    def _load(self, seed: int) -> Loaded:
        source = self.source
        truth: Any = None
        given = {name: value for name in SETTINGS if (value := getattr(self, name))}
        if isinstance(source, Scenario) and source.clip:
            given.setdefault("scale", source.scale)
        if isinstance(source, Scenario | LowRank):
            source = simulate(source, seed=seed)
        elif callable(source):
            source = source(seed)
            source = Simulation(*source) if isinstance(source, tuple) else source
        if isinstance(source, Simulation):
            source, truth = source
        elif isinstance(source, str | PathLike):
            truth = truth_beside(source)
        ratings, settings = prepare(source, **given)
        if np.count_nonzero(ratings.reviews) < 2:
            raise InputError("Fewer than two items have a score.", code="nothing-to-rank")
        truth = truth if self.truth is None else self.truth
        files = *ratings.files, *(str(p) for p in (source, truth) if isinstance(p, str | PathLike))
        # A judge's own ranking, or the round reached, would give away the reviews that are hidden.
        ratings = replace(ratings, comparisons=Comparisons(), category=None, reached=None)
        ratings, truth = replace(ratings, files=files, locate=None), true_scores(truth, ratings)
        truth = None if truth is None else ratings.standing(settings.sign * truth)
        return Loaded(ratings, truth, settings)

    def _seen(self, ratings: Ratings, budget: int, rng: np.random.Generator) -> Mask | None:
        """Which reviews the mask shows; None if it does not apply."""
        if self.mask_name == "none" or (self.drawn and not self._chosen and not budget):
            return np.ones(len(ratings), dtype=bool)
        if isinstance(self.mask, np.ndarray):
            if self.mask.shape != (shape := (len(ratings.items), len(ratings.judges))):
                text = f"The mask has the shape {self.mask.shape}, and the table {shape}."
                raise InputError(text, "Give it as items × judges.", code="wrong-mask")
            return self.mask.astype(bool)[ratings.item, ratings.judge]
        if not fully_rated(ratings):
            if self.mask != "random-reviews":
                return None
            place = pd.Series(rng.random(len(ratings))).groupby(ratings.item).rank()
            return place.to_numpy() <= (self.reviews or REVIEWS)
        shape = int(np.count_nonzero(ratings.reviews)), int(np.count_nonzero(ratings.load))
        panels = self.panel_count or max(min(MOST_PANELS, min(shape) // 2), min(2, *shape))
        match self.mask_name:
            case "random-panels":
                seen = masks.random_panels(shape, panels, rng)
            case "ordered-panels":
                seen = masks.ordered_panels(shape, panels)
            case "seeded-panels":
                strength = ratings.means[ratings.reviews > 0]
                seen = masks.seeded_panels(strength, shape[1], panels, rng)
            case _:
                usual = max(min(REVIEWS, shape[1] - 1), 1)
                seen = masks.random_reviews(shape, self.reviews or usual, rng)
        # Reviews are sorted by judge and then by item.
        return seen.T.ravel()


def random_stream(seed: int, purpose: int) -> np.random.SeedSequence:
    """A trial has one stream for its mask and another for its strategies."""
    return np.random.SeedSequence([*divmod(seed, 2**32), purpose])


def fully_rated(ratings: Ratings) -> bool:
    """Whether every judge scored every item, leaving aside the names with no score at all."""
    return len(ratings) == np.count_nonzero(ratings.reviews) * np.count_nonzero(ratings.load)


def truth_beside(file: str | PathLike[str]) -> Path | None:
    """NAME.truth.csv, if that lies beside a file or a named instance."""
    named = file in instances().index and not Path(file).exists()
    path = instance_path(str(file)) if named else Path(file)
    return truth_path(path) if path.is_file() and truth_path(path).is_file() else None


def _spare(
    ratings: Ratings, hold_out: bool, budget: int, rng: np.random.Generator
) -> tuple[Mask, Mask]:
    """The seen and the askable reviews of an incomplete table, in which each item keeps one."""
    order = rng.permutation(len(ratings))
    spare = np.delete(order, np.unique(ratings.item[order], return_index=True)[1])
    # Removing each item's first review leaves the much-reviewed items early in the order.
    rng.shuffle(spare)
    held = min(len(spare), round(HELD_OUT_SHARE * len(ratings))) if hold_out else 0
    hidden = min(CHOICES_A_REQUEST * budget, (len(spare) - held) // 2)
    seen, askable = np.ones(len(ratings), dtype=bool), np.zeros(len(ratings), dtype=bool)
    seen[spare[: held + hidden]] = False
    askable[spare[held : held + hidden]] = True
    return seen, askable


def true_scores(truth: Any, ratings: Ratings) -> Floats | None:
    """One for each of `ratings.items`, from any form that `Dataset.truth` takes."""
    if truth is None:
        return ratings.means if fully_rated(ratings) else None
    if isinstance(truth, str) and truth == "means":
        return ratings.means
    try:
        if isinstance(truth, str | PathLike):
            given = read_truth(Path(truth))
        else:
            given = pd.Series(truth, None if hasattr(truth, "keys") else ratings.items)
        # A long table repeats an item's truth on each of its reviews.
        by_item = given.astype(float).groupby(given.index.astype(str))
    except (KeyError, OSError, TypeError, ValueError) as error:
        name = truth if isinstance(truth, str | PathLike) else "that"
        remedy = "It needs the columns item and truth, with a number for each item."
        text = f"Cannot read {name} as the truth ({error})."
        raise InputError(text, remedy, code="bad-truth") from None
    kinds = by_item.nunique().reindex(ratings.items, fill_value=0).to_numpy()
    scores = np.asarray(by_item.first().reindex(ratings.items), dtype=np.float64)
    for fault, wrong in (("no score", ~np.isfinite(scores)), ("two scores", kinds > 1)):
        if len(items := ratings.items[wrong & (ratings.reviews > 0)]):
            text = f"The truth has {fault} for {some(items)}."
            raise InputError(text, "Give each item one.", code="bad-truth", place=items[0])
    return scores
