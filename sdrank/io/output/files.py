"""An output file is replaced only by a complete one, and is never one of the inputs."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

from sdrank.data.errors import InputError, some

FilePath = str | PathLike[str]


def check_target(path: FilePath, inputs: Iterable[FilePath] = ()) -> None:
    """Refuse a path that cannot be a file, or that is an input under any name."""
    target = Path(path)
    with _explained(path):
        if target.is_dir():
            raise InputError(
                f"{path} is a folder.", "Name a file to write.", code="unwritable", place=str(path)
            )
        if not target.resolve().parent.is_dir():
            raise InputError(
                f"Cannot write {path}: its folder does not exist.",
                "Create it first.",
                code="unwritable",
                place=str(path),
            )
    for source in inputs:
        with suppress(OSError):
            if target.samefile(source):
                raise InputError(
                    f"Writing {path} would overwrite the input {source}.",
                    "Choose another name.",
                    code="would-overwrite",
                    place=str(path),
                )


def check_unused(*paths: FilePath) -> None:
    """Refuse to replace files whose names sdrank chose, since the user never agreed to that."""
    if taken := [str(path) for path in paths if Path(path).exists()]:
        raise InputError(
            f"This would overwrite {some(taken)}.",
            "Move or delete what is there, or write to another place.",
            code="would-overwrite",
            place=taken[0],
        )


def make_folder(folder: FilePath) -> Path:
    """The folder, made if need be."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        text = f"Cannot use {folder} as a folder: {error.strerror}."
        raise InputError(text, "Choose another.", code="unwritable", place=str(folder)) from None
    return Path(folder)


@contextmanager
def replacing(path: FilePath, *, inputs: Iterable[FilePath] = ()) -> Iterator[Path]:
    """A temporary path to write to, which takes the place of `path` if the block completes."""
    check_target(path, inputs)
    with _explained(path):
        if Path(path).exists() and not Path(path).is_file():
            # A pipe or a device is written to: renaming over it would destroy it.
            yield Path(path)
            return
        target = Path(path).resolve()
        with TemporaryDirectory(prefix=".sdrank-", dir=target.parent) as folder:
            draft = Path(folder, Path(path).name)
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)


@contextmanager
def _explained(path: FilePath) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}.",
            "Close it if it is open, or choose another place.",
            code="unwritable",
            place=str(path),
        ) from error
