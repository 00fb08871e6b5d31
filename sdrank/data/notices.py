"""What sdrank tells a user, as data that the command line and Python each word in their own way."""

import shlex
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass


@dataclass(frozen=True, init=False)
class Use:
    """Options inside a sentence: `Use(top=5)` is `--top 5` in a shell and `top=5` in Python.

    A list repeats a flag, a tuple follows one flag, and `...` names an option without a value.
    """

    options: Mapping[str, object]

    def __init__(self, **options: object) -> None:
        object.__setattr__(self, "options", options)

    def as_keywords(self) -> str:
        return ", ".join(
            f"{name}=" if value is ... else f"{name}={value!r}"
            for name, value in self.options.items()
        )

    def as_flags(self) -> str:
        return shlex.join(word for pair in self.options.items() for word in _words(*pair))


def flag_of(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")


def _words(keyword: str, value: object) -> Iterator[str]:
    for one in value if isinstance(value, list) else [value]:
        yield flag_of(keyword)
        if one is not True and one is not ...:
            for part in one if isinstance(one, tuple) else (one,):
                yield part if isinstance(part, str) else str(part).removesuffix(".0")


@dataclass(frozen=True, init=False)
class Notice:
    """A fact about the input or the result, and what a user can do about it.

    The `code` is stable, so a program can test for it. The `place` is the file, cell, item or
    judge that the `text` speaks of. The `remedy` is text with options in between.
    """

    code: str
    text: str
    remedy: tuple[str | Use, ...]
    place: str | None

    def __init__(self, text: str, *remedy: str | Use, code: str, place: str | None = None) -> None:
        vars(self).update(code=code, text=text, remedy=remedy, place=place)

    def worded(self, style: Callable[[Use], str] = Use.as_keywords) -> str:
        remedy = "".join(part if isinstance(part, str) else style(part) for part in self.remedy)
        return f"{self.text} {remedy}".rstrip()

    def __str__(self) -> str:
        return self.worded()
