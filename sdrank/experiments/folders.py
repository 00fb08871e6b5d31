"""The folder that takes a study's tables and figures."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from sdrank.data.errors import InputError
from sdrank.io.output import replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def make_folder(folder: str | PathLike[str]) -> Path:
    """The folder, made if need be."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot use {folder} as a folder: {error.strerror}. Choose another."
        ) from None
    return Path(folder)


def save_figure(figure: Figure, path: Path) -> None:
    """Write a figure in the format of the suffix, replacing the file only when complete."""
    with replacing(path) as draft:
        figure.savefig(draft)
