"""Every feature through Python and through the command line, with peak memory.

python benchmarks/speed.py [--data FOLDER] [--seed N] [--only PART]...

Python times are of a warm call, from the file. Command times include starting Python.
"""

import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas as pd
from harness import competition, fastest, show, show_machine
from shapes import awkward_shapes

import sdrank
from sdrank.experiments.isolation import isolated

SIZES = {"paper": (60, 300, 5), "10x": (600, 3_000, 5), "large": (100_000, 1_000_000, 10)}
"""Items, reviews and a judge's load."""
MEDIUM = 10_000, 100_000, 10
TIME_LIMIT = 180

# A small launcher, because a child's peak memory starts from its parent's.
LAUNCHER = """
import resource, subprocess, sys, time
best = spent = runs = 0
while spent < 1.5 and runs < 7:
    began = time.perf_counter()
    status = subprocess.run(sys.argv[1:], stdout=-3, stderr=-3).returncode
    took = time.perf_counter() - began
    best, spent, runs = min(best or took, took), spent + took, runs + 1
print(status, best, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""
GROUP_MEANS = "import sys, pandas; print(pandas.read_csv(sys.argv[1]).groupby('item').score.mean())"
# The command would resume a finished study, so each run gets a new folder.
NEW_STUDY = """
import sys, tempfile, sdrank.cli
with tempfile.TemporaryDirectory() as folder:
    sdrank.cli.main(["study", sys.argv[1], "--folder", folder])
"""
STUDY = """
format = 1
trials = {trials}
[generators]
biased = {{ scenario = "scenario2", items = {items}, judges = {items}, assignment = "random" }}
[models]
mean = "mean"
quadratic = "quadratic"
calibrated = "calibrated"
"""


@dataclass(frozen=True)
class Bench:
    folder: Path
    seed: int
    data: Path | None

    def file(self, items: int, reviews: int, load: int, **changes: object) -> Path:
        table = competition(items, reviews, load, self.seed, severity=1, **changes)
        return self.save(f"{items:,} items, {reviews:,} reviews", table)

    def save(self, name: str, table: pd.DataFrame) -> Path:
        table.to_csv(path := self.folder / f"{name}.csv", index=False)
        return path


@dataclass(frozen=True)
class Case:
    feature: str
    source: Path
    call: Callable[[], object] | None
    arguments: list[object]
    """What follows `python` on the command line."""

    def measure(self) -> dict[str, object]:
        row: dict[str, object] = {"feature": self.feature, "input": self.source.stem}
        seconds = np.nan if self.call is None else isolated(self._warm, TIME_LIMIT)
        if isinstance(seconds, Exception):
            return row | {
                "note": "refused" if isinstance(seconds, sdrank.InputError) else repr(seconds)
            }
        row |= {"python s": round(seconds, 4), "command s": np.nan, "peak MB": np.nan, "note": ""}
        if self.arguments:
            command = [sys.executable, "-c", LAUNCHER, sys.executable, *map(str, self.arguments)]
            status, took, peak = map(float, subprocess.check_output(command).split())
            row |= {"command s": round(took, 3), "peak MB": round(peak)}
            row["note"] = f"exit status {status:.0f}" if status else ""
        return row

    def _warm(self) -> float:
        first = fastest(self.call, most=1)
        return first if first > 3 else fastest(self.call, budget=0.5)


def command(*arguments: object) -> list[object]:
    return ["-m", "sdrank", *arguments]


def solving(path: Path, model: str = "calibrated", **options: object) -> Case:
    feature = " ".join(["solve", model, *(f"{key}={value}" for key, value in options.items())])
    flags = [part for key, value in options.items() for part in (f"--{key}", value)]
    if model == "exponential":
        options["scale"], flags = (-300, 300), [*flags, "--scale", -300, 300]
    if model == "group-adjusted":
        options |= {"protect": "minority", "scale": (1, 10), "allow_unanchored": True}
        flags += ["--protect", "minority", "--scale", 1, 10, "--allow-unanchored"]
    call = partial(sdrank.solve, path, model, **options)
    return Case(
        feature, path, call, command("solve", path, "--model", model, *flags, "--format", "csv")
    )


def headline(bench: Bench) -> Iterator[Case]:
    small = bench.file(*SIZES["paper"])
    yield Case("import pandas, scipy.sparse", small, None, ["-c", "import pandas, scipy.sparse"])
    yield Case("--help", small, None, command("--help"))
    yield solving(small)
    for size in (MEDIUM, SIZES["large"]):
        path = bench.file(*size)
        yield Case("pandas group means", path, None, ["-c", GROUP_MEANS, path])
        yield solving(path, "quadratic")
        yield solving(path)


def reading(bench: Bench) -> Iterator[Case]:
    for size in (*SIZES.values(), MEDIUM):
        path = bench.file(*size)
        table = pd.read_csv(path)
        table.to_parquet(path.with_suffix(".parquet"))
        yield Case("pandas.read_csv", path, partial(pd.read_csv, path), [])
        formats = [".csv", ".parquet"]
        if len(table) <= 100_000:
            table.to_excel(path.with_suffix(".xlsx"), index=False)
            formats.append(".xlsx")
        for saved in map(path.with_suffix, formats):
            yield Case(f"read {saved.suffix}", path, partial(sdrank.read_ratings, saved), [])


def presets(bench: Bench) -> Iterator[Case]:
    for name, size in SIZES.items():
        for preset in sdrank.PRESETS:
            # These two take minutes on a million reviews.
            slow = name == "large" and preset in ("absolute", "exponential")
            yield solving(bench.file(*(MEDIUM if slow else size)), preset)
            for solver in ("highs", "flow", "relaxed"):
                path = bench.file(*((1_000, 5_000, 5) if name == "large" else size))
                yield solving(path, preset, solver=solver)
    for solver in ("highs-full", "flow-full"):
        yield solving(bench.file(*SIZES["paper"], assignment="cyclic"), "quadratic", solver=solver)


def committee(bench: Bench) -> Iterator[Case]:
    page = bench.folder / "report.html"
    for size in (SIZES["paper"], SIZES["10x"], (2_000, 9_000, 30), SIZES["large"]):
        path, top = bench.file(*size), size[0] // 10
        yield solving(path, top=top)
        call = partial(
            lambda path, top: sdrank.report(sdrank.solve(path, top=top), page), path, top
        )
        yield Case("report", path, call, command("report", path, "--top", top, "-o", page))
        call = partial(sdrank.suggest, path, 50, top)
        yield Case("suggest 50", path, call, command("suggest", path, "--budget", 50, "--top", top))


def budgets(bench: Bench) -> Iterator[Case]:
    for items, judges in ((200, 30), (2_000, 30), (2_000, 300)):
        draw = partial(
            sdrank.simulate, "synthetic1", seed=bench.seed, items=items, judges=judges, noise=5
        )
        full, seen = draw().ratings.to_frame(), draw(panels=5).ratings
        path = bench.save(f"{items:,} x {judges}", full)
        ask = partial(lambda cells, *cell: cells[cell], full.set_index(["item", "judge"])["score"])
        for strategy in sdrank.STRATEGIES:
            call = partial(sdrank.rank_with_budget, seen, ask, 100, 25, strategy=strategy)
            yield Case(f"{strategy}, B=100", path, call, [])
        if judges == 30:
            call = partial(sdrank.compare, path, 100, 25, trials=4)
            flags = ["--budget", 100, "--top", 25, "--trials", 4]
            yield Case("compare, 4 trials", path, call, command("compare", path, *flags))


def studies(bench: Bench) -> Iterator[Case]:
    for items, trials in ((60, 40), (600, 40), (6_000, 40)):
        path = bench.folder / f"{items:,} items, {trials} trials.toml"
        path.write_text(STUDY.format(items=items, trials=trials))
        yield Case(
            "study, 3 models", path, partial(sdrank.run_study, path), ["-c", NEW_STUDY, path]
        )


def shapes(bench: Bench) -> Iterator[Case]:
    tables = awkward_shapes(np.random.default_rng(bench.seed))
    if bench.data:
        jester = pd.read_csv(bench.data / "jester_dense.csv")
        tables["jester transposed"] = jester.rename(columns={"item": "judge", "judge": "item"})
    for name, table in tables.items():
        path = bench.save(name, table)
        yield from (
            solving(path, model) for model in ("calibrated", "quadratic", "absolute", "huber")
        )


def real(bench: Bench) -> Iterator[Case]:
    for path in sorted(bench.data.glob("*.csv")) if bench.data else ():
        yield solving(path)
        if path.stat().st_size > 175_000:
            yield solving(path, top=10)
            yield from (solving(path, model) for model in ("quadratic", "absolute", "huber"))


PARTS = {
    part.__name__: part
    for part in (headline, reading, presets, committee, budgets, studies, shapes, real)
}


@click.command()
@click.option("--data", type=click.Path(exists=True, path_type=Path), help="Real score files.")
@click.option("--seed", default=0)
@click.option("--only", multiple=True, type=click.Choice(list(PARTS)))
def main(data: Path | None, seed: int, only: tuple[str, ...]) -> None:
    show_machine()
    with TemporaryDirectory() as folder:
        bench = Bench(Path(folder), seed, data)
        for name in only or PARTS:
            cases = PARTS[name](bench)
            with click.progressbar(cases, label=name, show_pos=True, file=sys.stderr) as bar:
                rows = [case.measure() for case in bar]
            show(name, rows)


if __name__ == "__main__":
    main()
