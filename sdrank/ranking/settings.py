"""Everything besides the ratings that decides a ranking."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Literal

import numpy as np

from sdrank.data.errors import InputError, require_known, require_number, require_whole
from sdrank.data.notices import Use
from sdrank.data.options import Options, option
from sdrank.data.ratings import Ratings
from sdrank.io.reading import Source, check_scores, read_ratings
from sdrank.model import PRESETS, Model, ModelSource, load_model
from sdrank.model.model import as_names
from sdrank.model.rows import Constraints, as_constraints
from sdrank.solvers import SOLVERS, UserSolver

Panels = Literal["auto", "random", "as-scored"]


@dataclass(frozen=True)
class Settings(Options):
    """The options of `solve`, checked."""

    TABLE = "solve"

    model: ModelSource = option(
        "calibrated", f"A model file or a preset: {', '.join(PRESETS)}.", metavar="M", path=True
    )
    _: KW_ONLY
    scale: tuple[float, float] | None = option(
        None, "The least and greatest score. Without it no bound binds.", metavar="LO HI"
    )
    step: float | None = option(
        None,
        "Scores are multiples of this. The default is 0.01, or finer on a narrow scale.",
        metavar="S",
    )
    solver: str | UserSolver = option(
        "auto", f"{', '.join(SOLVERS)} or pyomo:NAME.", metavar="NAME"
    )
    top: int | None = option(
        None,
        "How many items will be chosen. Adds 90% intervals and the chance of a place, p_top.",
        metavar="K",
    )
    protect: str | Sequence[str] = option(
        (), "An item group that group-adjusted protects.", metavar="GROUP"
    )
    withdraw: str | Sequence[str] = option(
        (),
        "An item that takes no place. Its reviews still count, so no other score changes.",
        metavar="ITEM",
    )
    lower_is_better: bool = option(False, "A low score is best.")
    panels: Panels = option(
        "auto", "Whether panels that share no judge are equally strong (random) or as scored."
    )
    level: Literal["common", "own", "other"] | None = option(
        None, "For favouritism, the kind of review whose level is kept. The default is common."
    )
    seed: int = option(0, "Seeds the rank intervals. The scores do not depend on it.", metavar="N")
    time_limit: float | None = option(
        None, "Return the best scores so far, as not proven, after this long.", metavar="SECONDS"
    )
    show: str | Sequence[str] = option(
        (), "One of the items' own columns, such as a title, to add to the table.", metavar="COL"
    )
    allow_unanchored: bool = option(False, "Accept a panel that only a bound of the scale holds.")
    constraints: Constraints = option(
        (), "Order, Parity and Linear constraints, beside any that the model has."
    )
    gap: float | None = option(
        None,
        "With constraints other than orders and bounds, stop at this relative gap. By default the "
        "search is limited, and aims at 0, or at 1e-4 above 80 items.",
        metavar="G",
    )
    start: Literal["relaxation", "cold"] = option(
        "relaxation", "Start the solver from the continuous optimum, or cold from the means."
    )
    pruning: bool = option(
        True, "Leave out of a solver's later windows the items that cannot move."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("protect", "withdraw", "show"):
            object.__setattr__(self, name, as_names(name, getattr(self, name) or ()))
        object.__setattr__(self, "constraints", as_constraints(self.constraints or ()))
        if self.gap is not None:
            require_number("The gap", self.gap, least=0)
        require_whole("The seed", self.seed, least=0)
        if self.top is not None:
            require_whole("top", self.top, least=1)
        if self.time_limit is not None:
            require_number("The time limit", self.time_limit, least=0)
        if self.step is not None:
            require_number("The step", self.step)
            if self.step <= 0:
                raise InputError(f"The step must be above zero, not {self.step}.", code="bad-value")
            object.__setattr__(self, "step", float(self.step))
        if self.scale is not None:
            object.__setattr__(self, "scale", _checked_scale(self.scale))
        if self.level is not None:
            object.__setattr__(self, "model", _with_level(load_model(self.model), self.level))
            object.__setattr__(self, "level", None)

    @property
    def sign(self) -> int:
        """What turns a score into one where higher is better."""
        return -1 if self.lower_is_better else 1


def prepare(source: Source, /, **options: Any) -> tuple[Ratings, Settings]:
    """Read the ratings, let their competition file fill in the settings, and check the scores."""
    ratings = read_ratings(source)
    settings = Settings.of(ratings.competition, **options)
    check_scores(ratings, settings.scale)
    for name in settings.show:
        known = [] if ratings.item_columns is None else list(ratings.item_columns.columns)
        require_known("column of the items", name, known)
    if settings.withdraw:
        for item in settings.withdraw:
            require_known("item to withdraw", item, ratings.items)
        ratings = replace(ratings, withdrawn=np.isin(ratings.items, settings.withdraw))
    return ratings, settings


def _with_level(model: Model, level: str) -> Model:
    if model.calibration is None or model.calibration.favouritism == "none":
        raise InputError(
            "A level needs a model that fits favouritism.",
            "Add ",
            Use(model="favouritism"),
            ".",
            code="level-without-favouritism",
        )
    return replace(model, calibration=replace(model.calibration, level=level))


def _checked_scale(scale: tuple[float, float]) -> tuple[float, float]:
    try:
        low, high = scale
    except (TypeError, ValueError):
        raise InputError(
            f"The scale must be two numbers, low and high, not {scale!r}.", code="bad-value"
        ) from None
    for end in (low, high):
        require_number("Each end of the scale", end)
    if low >= high:
        raise InputError(
            f"The scale must run from low to high, not from {low:g} to {high:g}.",
            "If a low score is best, say so with ",
            Use(lower_is_better=True),
            ".",
            code="bad-value",
        )
    return float(low), float(high)
