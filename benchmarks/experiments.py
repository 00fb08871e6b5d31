"""Time the experiment commands from start to finish, as a user would run them.

python benchmarks/experiments.py [--against FOLDER] [--repeats N] [NAME...]

FOLDER is a checkout of another release, which runs the same commands in turn with this one.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from harness import show, show_machine

COMMANDS = {
    "compare": "compare synthetic1 --budget 100 --top 25",
    "compare-one-core": "compare synthetic1 --budget 100 --top 25 --workers 1",
    "compare-curve": "compare synthetic2 --budget 100 --top 25 --table curve",
    "formulations": "formulations competition",
    "goel": "reproduce goel",
}


def seconds(checkout: Path, command: str) -> float:
    """One run in an empty folder, so that nothing is reused."""
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve())}
    arguments = [sys.executable, "-m", "sdrank", *command.split()]
    with TemporaryDirectory() as folder:
        began = perf_counter()
        subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, check=True)
        return perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(COMMANDS), help=", ".join(COMMANDS))
    parser.add_argument("--against", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    checkouts = {"seconds": Path(__file__).parents[1]}
    if given.against:
        checkouts["against"] = given.against
    show_machine()
    rows = []
    for command in (COMMANDS[name] for name in given.names):
        runs = [
            {column: seconds(checkout, command) for column, checkout in checkouts.items()}
            for _ in range(given.repeats)
        ]
        rows.append({"command": command} | {c: min(run[c] for run in runs) for c in checkouts})
    show(f"The least of {given.repeats} runs", rows)


if __name__ == "__main__":
    main()
