"""The errors that a user can cause, and help with wording them."""

import math
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from numbers import Integral, Real

from sdrank.data.notices import Notice, Use


class InputError(ValueError):
    """A file, option or model cannot be used. Its `notice` has a code, a place and a remedy."""

    def __init__(
        self, text: str, *remedy: str | Use, code: str = "bad-input", place: str | None = None
    ) -> None:
        super().__init__(text, *remedy)
        self.notice = Notice(text, *remedy, code=code, place=place)

    def __str__(self) -> str:
        return str(self.notice)


class LimitError(InputError):
    """The input is past a stated limit. The message names what would cope."""


def some(names: Iterable[object], most: int = 5) -> str:
    """The first few names, and a count of the rest."""
    listed = [str(name) for name in names]
    shown = ", ".join(listed[:most])
    return shown if len(listed) <= most else f"{shown} and {len(listed) - most:,} more"


def counted(count: int, noun: str) -> str:
    """A count with its noun: '1 item', '2,000 items'."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def require_known(kind: str, name: object, known: Collection[str]) -> None:
    """Refuse a name that is not among the known ones, and list those."""
    if isinstance(name, str) and name in known:
        return
    close = get_close_matches(str(name), list(known), n=1)
    hint = f" Did you mean {close[0]!r}?" if close else ""
    choices = f"Choose from: {some(known, 20)}." if len(known) else "There are none."
    raise InputError(f"Unknown {kind} {name!r}.{hint}", choices, code="unknown-name")


def require_number(name: str, value: object, least: float = -math.inf) -> None:
    """Refuse anything but a finite number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, not {value!r}.", code="bad-value")
    if float(value) < least:
        raise InputError(f"{name} must be at least {least:g}, not {value}.", code="bad-value")


def require_whole(name: str, value: object, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(
            f"{name} must be a whole number of at least {least}, not {value!r}.", code="bad-value"
        )
