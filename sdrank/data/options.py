"""An option is one typed field. Its keyword, flag, help and key in a file all follow from that."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields, replace
from functools import cache, wraps
from pathlib import Path
from types import UnionType
from typing import (
    Any,
    ClassVar,
    Concatenate,
    Literal,
    ParamSpec,
    Self,
    TypeVar,
    Union,
    cast,
    get_args,
    get_origin,
    get_type_hints,
)

import msgspec

from sdrank.data.errors import InputError, require_known

Default = TypeVar("Default")
Returned = TypeVar("Returned")
Subject = TypeVar("Subject")
Keywords = ParamSpec("Keywords")


def option(default: Default, help: str, *, metavar: str = "", path: bool = False) -> Default:
    """Declare a field of an `Options` class.

    A `path` in a settings file is relative to that file, if there is such a file beside it.
    """
    return field(default=default, metadata={"help": help, "metavar": metavar, "path": path})


@dataclass(frozen=True)
class Form:
    """How an option is written outside Python: `count` values of one type, perhaps repeatedly."""

    scalar: type
    choices: tuple[str, ...] = ()
    count: int = 1
    repeated: bool = False


@dataclass(frozen=True)
class Option:
    """One declared option. It has no `form` if only Python can give it a value."""

    name: str
    hint: Any
    default: Any
    help: str
    metavar: str
    path: bool
    form: Form | None

    def from_file(self, value: object, folder: Path) -> object:
        assert self.form is not None
        kind: Any = self.form.scalar
        if self.form.count > 1:
            kind = tuple[(kind,) * self.form.count]  # type: ignore[misc]
        elif self.form.repeated:
            kind = kind | list[kind]
        for member in get_args(self.hint):
            if member is int or get_origin(member) is Mapping:
                kind = kind | (int if member is int else dict[str, Any])
        value = msgspec.convert(value, kind)
        return _beside(folder, value) if self.path else value


def _beside(folder: Path, name: Any) -> object:
    if isinstance(name, list):
        return [_beside(folder, one) for one in name]
    return str(folder / name) if (folder / name).exists() else name


def _form(hint: Any) -> Form | None:
    origin, members = get_origin(hint), get_args(hint)
    if hint in (str, int, float, bool):
        return Form(hint)
    if origin is Literal:
        return Form(str, choices=members)
    if origin is tuple and ... not in members:
        return Form(members[0], count=len(members))
    if origin in (tuple, Sequence) and (inner := _form(members[0])):
        return replace(inner, repeated=True)
    if origin in (Union, UnionType):
        forms = [form for form in map(_form, members) if form]
        return max(forms, key=lambda form: form.repeated, default=None)
    return None


def declared(kind: type) -> dict[str, Option]:
    """The options of a class, by name."""
    return _declared(kind)


@cache
def _declared(kind: type) -> dict[str, Option]:
    hints = get_type_hints(kind)
    return {
        one.name: Option(
            one.name, hints[one.name], one.default, **one.metadata, form=_form(hints[one.name])
        )
        for one in fields(kind)
        if one.metadata and one.default is not MISSING
    }


@dataclass(frozen=True, eq=False)
class SettingsFile:
    """The tables of a TOML file, each of which holds the options of one `Options` class."""

    path: Path
    tables: Mapping[str, Mapping[str, object]]

    def named_files(self) -> list[Path]:
        """The files beside this one that any of its options name."""
        values = [value for table in self.tables.values() for value in table.values()]
        names = [one for value in values for one in several(value)]
        paths = (self.path.parent / name for name in names if isinstance(name, str))
        return [path for path in paths if os.path.isfile(path)]  # noqa: PTH113 (never raises)

    def options(self, kind: type[Options]) -> dict[str, Any]:
        """What the file states for this class, as keywords."""
        known = {name: one for name, one in declared(kind).items() if one.form}
        stated = {}
        for name, value in self.tables.get(kind.TABLE, {}).items():
            require_known(f"key in [{kind.TABLE}] of {self.path.name}:", name, known)
            try:
                stated[name] = known[name].from_file(value, self.path.parent)
            except msgspec.ValidationError as error:
                place = f"{self.path.name}, [{kind.TABLE}] {name}"
                raise InputError(f"{place}: {error}.", code="bad-value", place=place) from None
        return stated


@dataclass(frozen=True, eq=False)
class Options:
    """The base of a dataclass whose fields are made by `option`."""

    TABLE: ClassVar[str]
    """The table of a competition file that holds these options."""

    @classmethod
    def of(cls, file: SettingsFile | None, /, **given: Any) -> Self:
        """The options that were given, then those that the file states, then the defaults."""
        for name in given:
            require_known("option", name, declared(cls))
        return cls(**(file.options(cls) if file else {}) | given)

    def __post_init__(self) -> None:
        for name, one in declared(type(self)).items():
            value = getattr(self, name)
            if one.form and one.form.choices and value is not None:
                for choice in several(value) if one.form.repeated else [value]:
                    require_known(f"value of {name}", choice, one.form.choices)

    def changed(self, base: Options | None = None) -> dict[str, Any]:
        """The options that differ from the base's, or else from the defaults."""
        base = base or type(self)()
        given = {name: getattr(self, name) for name in declared(type(self))}
        return {name: one for name, one in given.items() if repr(one) != repr(getattr(base, name))}


def several(value: Any) -> tuple[Any, ...]:
    """The values of an option that takes none, one or many. A text or a table is one."""
    is_one = isinstance(value, str | Mapping) or getattr(value, "ndim", 1) != 1
    if isinstance(value, Iterable) and not is_one:
        return tuple(value)
    return () if value is None else (value,)


def takes(
    kind: Callable[Keywords, Options],
) -> Callable[
    [Callable[Concatenate[Subject, ...], Returned]],
    Callable[Concatenate[Subject, Keywords], Returned],
]:
    """Give `function(subject, **options)` the options of a class as its own parameters.

    `help()` and type checkers see each of them. The function receives only those that were given,
    so that a settings file can fill in the rest.
    """
    options = declared(cast(type, kind))
    parameters = list(inspect.signature(kind).parameters.values())
    positional = [one.name for one in parameters if one.kind is one.POSITIONAL_OR_KEYWORD]

    def decorate(function: Any) -> Any:
        own = inspect.signature(function)
        subject = next(iter(own.parameters.values()))
        # The subject may itself be one of the options, which a settings file can then state.
        others = [one for one in parameters if one.name != subject.name]
        leading = inspect.Signature([subject, *others[: len(positional)]])

        @wraps(function)
        def with_options(*args: Any, **keywords: Any) -> Any:
            return function(**leading.bind_partial(*args).arguments, **keywords)

        described = "".join(f"\n    {one.name}: {one.help}" for one in options.values())
        with_options.__doc__ = f"{inspect.getdoc(function)}\n\nOptions:{described}"
        vars(with_options)["__signature__"] = own.replace(parameters=[subject, *others])
        return with_options

    return decorate
