"""Everything besides the ratings that decides a ranking."""

from collections.abc import Sequence
from dataclasses import dataclass

from sdrank.data.errors import InputError, require_known, require_number, require_whole
from sdrank.inference import PANELS
from sdrank.model import ModelSource
from sdrank.model.model import as_names
from sdrank.solvers import UserSolver


@dataclass(frozen=True)
class Settings:
    """The options of `solve`, checked."""

    model: ModelSource = "calibrated"
    scale: tuple[float, float] | None = None
    step: float | None = None
    solver: str | UserSolver = "auto"
    top: int | None = None
    protect: Sequence[str] = ()
    lower_is_better: bool = False
    panels: str = "auto"
    seed: int = 0
    time_limit: float | None = None
    allow_unanchored: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "protect", as_names("protect", self.protect or ()))
        require_known("way to compare panels", self.panels, PANELS)
        require_whole("The seed", self.seed, least=0)
        if self.top is not None:
            require_whole("top", self.top, least=1)
        if self.time_limit is not None:
            require_number("The time limit", self.time_limit, least=0)
        if self.step is not None:
            require_number("The step", self.step)
            if self.step <= 0:
                raise InputError(f"The step must be above zero, not {self.step}.")
            object.__setattr__(self, "step", float(self.step))
        if self.scale is not None:
            object.__setattr__(self, "scale", _checked_scale(self.scale))

    @property
    def sign(self) -> int:
        """What turns a score into one where higher is better."""
        return -1 if self.lower_is_better else 1


def _checked_scale(scale: tuple[float, float]) -> tuple[float, float]:
    try:
        low, high = scale
    except (TypeError, ValueError):
        raise InputError(f"The scale must be two numbers, low and high, not {scale!r}.") from None
    for end in (low, high):
        require_number("Each end of the scale", end)
    if low >= high:
        raise InputError(
            f"The scale must run from low to high, not from {low:g} to {high:g}. "
            "If a low score is best, say so with --lower-is-better."
        )
    return float(low), float(high)
