"""Settings that arrive as plain values, from a file or from Python, checked by their types."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import cache, partial
from typing import Annotated, Any, get_type_hints

import msgspec
import numpy as np
from msgspec import Meta

from sdrank.data.errors import InputError, require_known

Number = Annotated[float, Meta(ge=-1e9, le=1e9)]
Spread = Annotated[float, Meta(ge=0, le=1e9)]
Count = Annotated[int, Meta(ge=1)]

_hints: Callable[[type], dict[str, Any]] = cache(partial(get_type_hints, include_extras=True))


def convert_fields(record: Any) -> None:
    """Turn each field of a frozen dataclass into its declared type, or say why it cannot be."""
    for one in fields(record):
        given = getattr(record, one.name)
        try:
            plain = msgspec.to_builtins(given, enc_hook=_plain)
            value = msgspec.convert(plain, _hints(type(record))[one.name])
        except (msgspec.ValidationError, TypeError) as error:
            raise InputError(
                f"The setting {one.name!r} cannot be {given!r}. {error}.",
                code="bad-value",
                place=one.name,
            ) from None
        object.__setattr__(record, one.name, value)


def require_fields(kind: type, names: Mapping[str, object], what: str) -> None:
    """Refuse a misspelt setting, which msgspec would pass over."""
    for name in names:
        require_known(f"setting of {what}", name, [one.name for one in fields(kind)])


def _plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError("Expected a number, text, a list or a table")
