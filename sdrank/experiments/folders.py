"""The folder that takes an experiment's tables and figures."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import pandas as pd

from sdrank.data.notices import Notice
from sdrank.io.output import make_folder, replacing, write_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def save_outputs(
    folder: str | PathLike[str], command: str, outputs: Mapping[str, pd.DataFrame | Figure]
) -> list[Notice]:
    """Write tables and figures by file name, in place of those that the command wrote last.

    A hidden record has the digest of each file written. Any file that does not match it is the
    user's own or was edited, so it stays, and the new one takes another name.
    """
    folder = make_folder(folder)
    record = folder / f".sdrank-{command}.json"
    recorded, written, notices = {}, {}, []
    with suppress(OSError, ValueError, KeyError, TypeError):
        recorded = dict(json.loads(record.read_bytes())["files"])
    ours = {p for p in folder.iterdir() if p.name in recorded and _digest(p) == recorded[p.name]}
    for name, output in outputs.items():
        content, path = _rendered(name, output), folder / name
        digest = sha256(content).hexdigest()
        while (path.exists() or path.is_symlink()) and path not in ours and _digest(path) != digest:
            path = path.with_suffix(f".new{path.suffix}")
        with replacing(path) as draft:
            draft.write_bytes(content)
        written[path.name] = digest
        if path.name != name:
            text = f"{folder / name} is not as this command left it, so it is kept."
            notices.append(Notice(text, f"See {path.name}.", code="file-kept", place=name))
    # What an earlier run left must not pass for part of this one.
    for path in ours:
        if path.name not in written:
            path.unlink()
    with replacing(record) as draft:
        draft.write_text(json.dumps({"format": 1, "files": written}))
    return notices


def _digest(path: Path) -> str | None:
    return sha256(path.read_bytes()).hexdigest() if path.is_file() else None


def _rendered(name: str, output: pd.DataFrame | Figure) -> bytes:
    with TemporaryDirectory() as folder:
        path = Path(folder, name)
        if isinstance(output, pd.DataFrame):
            write_table(output, path)
        else:
            output.savefig(path)
        return path.read_bytes()
