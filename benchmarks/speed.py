"""Every feature through Python and through the command line, with peak memory.

python benchmarks/speed.py [PART]... [--match REGEX] [--seed N] [--data FOLDER]

Python times are of a call that reads the file: the first in its process, and the best repeat.
Command times include starting Python. Without --seed, the inputs are new on every run.
"""

import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import click
import numpy as np
import pandas as pd
from harness import competition, fastest, show, show_machine
from shapes import awkward_shapes

import sdrank
from sdrank.experiments.isolation import isolated

USUAL, TENFOLD = (60, 300, 5), (600, 3_000, 5)
THOUSAND, MEDIUM, MILLION = (1_000, 5_000, 10), (10_000, 100_000, 10), (100_000, 1_000_000, 10)
"""Items, reviews and a judge's load."""
TIME_LIMIT = 180

# A small launcher, because a child's peak memory starts from its parent's.
LAUNCHER = """
import resource, subprocess, sys, time
best = spent = runs = 0
while spent < float(sys.argv[1]) and runs < 7:
    began = time.perf_counter()
    status = subprocess.run(sys.argv[2:], stdout=-3, stderr=-3).returncode
    took = time.perf_counter() - began
    best, spent, runs = min(best or took, took), spent + took, runs + 1
print(status, best, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""
GROUP_MEANS = "import sys, pandas; print(pandas.read_csv(sys.argv[1]).groupby('item').score.mean())"
# Some commands keep or resume what they wrote, so each run gets a new folder.
IN_NEW_FOLDER = """
import os, sys, tempfile, sdrank.__main__
os.chdir(tempfile.mkdtemp(dir=sys.argv.pop(1)))
sdrank.__main__.run()
"""
FIRST_RUN = 'import os, sys\nos.environ["NUMBA_CACHE_DIR"] = "."' + IN_NEW_FOLDER
STUDY = """
format = 1
trials = 40
[generators]
biased = {{ scenario = "scenario2", items = {items}, judges = {items}, assignment = "random" }}
[models]
mean = "mean"
quadratic = "quadratic"
calibrated = "calibrated"
"""

Row = dict[str, object]


@dataclass(frozen=True)
class Case:
    feature: str
    input: str
    measure: Callable[[], Row]


@dataclass(frozen=True)
class Bench:
    folder: Path
    seed: int
    data: Path | None

    def reviews(self, size: tuple[int, int, int], step: float = 1) -> pd.DataFrame:
        """Scores from 1 to 10, by judges with offsets."""
        return competition(*size, self.seed, severity=1, step=step)

    def file(self, size: tuple[int, int, int]) -> Path:
        return self.save(f"{size[0]:,} items, {size[1]:,} reviews", self.reviews(size))

    def save(self, name: str, table: pd.DataFrame) -> Path:
        table.to_csv(path := self.folder / f"{name}.csv", index=False, float_format="%g")
        return path

    def new(self, name: str) -> Path:
        return Path(mkdtemp(dir=self.folder)) / name

    def command(self, *arguments: object, script: str = IN_NEW_FOLDER) -> list[object]:
        return ["-c", script, self.folder, *arguments]

    def solving(
        self, path: Path, model: str, *, python: bool, shell: bool, **given: object
    ) -> Case:
        options = settings(model) | given
        call = partial(lambda: sdrank.solve(path, model, **options).table) if python else None
        flags = ["--model", model, *as_flags(options), "--format", "csv"]
        return timed(model, path, call, self.command("solve", path, *flags) if shell else [])


def settings(model: str) -> Row:
    protected = {"protect": "minority", "allow_unanchored": True}
    return {"scale": (1, 10)} | (protected if model == "group-adjusted" else {})


def as_flags(options: Row) -> Iterator[object]:
    for name, value in options.items():
        if value is not None:
            yield "--" + name.replace("_", "-")
            yield from () if value is True else value if isinstance(value, tuple) else (value,)


def timed(
    feature: str, source: Path, call: Callable[[], object] | None, arguments: list[object]
) -> Case:
    """`arguments` is what follows `python` on the command line."""

    def in_python() -> Row:
        first = fastest(call, most=1)
        return {"first call s": first, "repeat s": fastest(call, 0.4) if first < 3 else np.nan}

    def measure() -> Row:
        row = isolated(in_python, TIME_LIMIT) if call else {}
        if isinstance(row, Exception):
            return {"note": "refused" if isinstance(row, sdrank.LimitError) else repr(row)[:80]}
        if arguments:
            command = [sys.executable, "-c", LAUNCHER, "1", sys.executable, *map(str, arguments)]
            status, took, peak = map(float, subprocess.check_output(command).split())
            row |= {"command s": took, "peak MB": round(peak)}
            row |= {"note": f"exit status {status:.0f}"} if status else {}
        return row

    return Case(feature, source.stem, measure)


def million(bench: Bench) -> Iterator[Case]:
    path = bench.file(MILLION)
    yield timed("pandas group means", path, None, ["-c", GROUP_MEANS, path])
    yield from (bench.solving(path, model, python=False, shell=True) for model in sdrank.PRESETS)
    flags = ["--model", "exponential", "--scale", 1, 10, "--format", "csv"]
    yield timed("first run", path, None, bench.command("solve", path, *flags, script=FIRST_RUN))


def presets(bench: Bench) -> Iterator[Case]:
    path = bench.file(USUAL)
    yield timed("import pandas, scipy.sparse", path, None, ["-c", "import pandas, scipy.sparse"])
    yield timed("--help", path, None, ["-m", "sdrank", "--help"])
    for path in map(bench.file, (USUAL, TENFOLD, MEDIUM)):
        yield from (bench.solving(path, model, python=True, shell=True) for model in sdrank.PRESETS)


def cvxpy(bench: Bench) -> Iterator[Case]:
    from peers import fastest_relaxation

    def measure(reviews: pd.DataFrame, model: str) -> Row:
        def ours() -> sdrank.Result:
            return sdrank.solve(reviews, model, **settings(model))

        first, own = fastest(lambda: ours().table, most=1), fastest(lambda: ours().table)
        result = ours()
        peer, seconds = fastest_relaxation(reviews, model, result.ranking.problem, result.objective)
        row = {"first call ms": 1000 * first, "repeat ms": 1000 * own, "peer": peer}
        effort = result.ranking.solution.effort
        row |= {"of which solver ms": 1000 * (effort.start + effort.solve)}
        return row | {"peer ms": 1000 * seconds, "ratio": seconds / own}

    sdrank.solve(bench.reviews(USUAL))
    for name, step in (("whole numbers", 1), ("hundredths", 0.01)):
        reviews = bench.reviews(THOUSAND, step)
        for model in sdrank.PRESETS:
            groups = model in ("favouritism", "group-adjusted")
            table = reviews if groups else reviews[["item", "judge", "score"]]
            yield Case(model, name, partial(isolated, partial(measure, table, model), TIME_LIMIT))


def orders(bench: Bench) -> Iterator[Case]:
    def measure(ratings: sdrank.Ratings, model: str) -> Row:
        count, rng = len(ratings.items) // 100, np.random.default_rng(bench.seed)
        pairs = rng.choice(ratings.items, (count, 2), replace=False)

        def seconds(rules: list[sdrank.Order]) -> float:
            options = settings(model) | {"constraints": rules}
            return fastest(lambda: sdrank.solve(ratings, model, **options), budget=0.7)

        free = seconds([])
        return {"unconstrained s": free} | {
            f"ratio, by {by}": seconds([sdrank.Order(*pair, by=by) for pair in pairs]) / free
            for by in (0, 0.5)
        }

    for size in (THOUSAND, MILLION):
        ratings = sdrank.read_ratings(bench.reviews(size))
        for model in sdrank.PRESETS:
            yield Case(model, f"{size[0]:,} items", partial(measure, ratings, model))


def limits(bench: Bench) -> Iterator[Case]:
    from sdrank.solvers import solve_problem

    def measure(model: str) -> Row:
        problem = sdrank.solve(ratings, model, time_limit=0, **settings(model)).ranking.problem
        return {
            f"limit {limit} s": fastest(partial(solve_problem, problem, "cut", limit), most=1)
            for limit in (0.5, 1, 2)
        }

    ratings = sdrank.read_ratings(bench.reviews(MILLION))
    for model in ("quadratic", "absolute", "huber", "exponential"):
        yield Case(model, "1,000,000 reviews", partial(isolated, partial(measure, model), 60))


def committee(bench: Bench) -> Iterator[Case]:
    for size in (USUAL, TENFOLD):
        yield from _committee(bench, size)


def _committee(bench: Bench, size: tuple[int, int, int]) -> Iterator[Case]:
    path, top, (items, reviews, load) = bench.file(size), size[0] // 10, size
    solved = partial(sdrank.solve, path, top=top)

    def case(name: str, call: Callable[[], object] | None, *arguments: object) -> Case:
        return timed(name, path, call, bench.command(*arguments))

    judges, each = reviews // load // 3, reviews // items
    plan = partial(sdrank.assign, items, judges, each)
    flags = ["--items", items, "--judges", judges, "--reviews", each]
    yield case("plan", plan, "plan", *flags)
    yield case(
        "plan --sheets",
        lambda: plan().write_sheets(bench.new("s")),
        "plan",
        *flags,
        "--sheets",
        "s",
    )

    plan().write_sheets(sheets := bench.new("sheets"))
    yield case("status", partial(sdrank.status, sheets), "status", sheets)

    yield case("init", None, "init", path, "--top", top, "-o", "competition.toml")
    toml, record = bench.new("competition.toml"), bench.new("decision.json")
    for made in (["init", path, "--top", top, "-o", toml], ["select", toml, "-o", record]):
        subprocess.run([sys.executable, "-m", "sdrank", *map(str, made)], capture_output=True)
    yield case("solve --top", lambda: solved().table, "solve", path, "--top", top)
    yield case("solve competition.toml", lambda: sdrank.solve(toml).table, "solve", toml)
    call = partial(sdrank.suggest, path, items // 2, top)
    yield case("suggest", call, "suggest", path, "--budget", items // 2, "--top", top)

    for lottery in (None, "line", "maximin"):
        call = partial(lambda kind: sdrank.select(solved(), top=top, lottery=kind), lottery)
        flags = list(as_flags({"top": top, "lottery": lottery}))
        yield case(f"select {lottery or ''}", call, "select", path, *flags)
    rng, names = np.random.default_rng(bench.seed), pd.read_csv(path)["item"].unique()
    columns = {"cost": rng.integers(10, 100, items), "school": rng.integers(0, top, items)}
    roster = bench.save(f"roster of {items}", pd.DataFrame({"item": names, **columns}))
    rules = {"items": roster, "funds": 40 * top, "at_most": {"school": 2}}
    flags = ["--items", roster, "--funds", 40 * top, "--at-most", "school=2"]
    yield case("select --funds", lambda: sdrank.select(solved(), **rules), "select", path, *flags)
    yield case("verify", partial(sdrank.verify, record), "verify", record)
    for name, write in (("report", sdrank.report), ("feedback", sdrank.feedback)):
        out = "page.html" if name == "report" else "pages"
        call = partial(lambda write, out: write(solved(), bench.new(out)), write, out)
        yield case(name, call, name, path, "--top", top, "-o", out)


def research(bench: Bench) -> Iterator[Case]:
    for size in (USUAL, TENFOLD):
        path, items = bench.file(size), size[0]
        first, second = pd.read_csv(path)["item"].unique()[:2]
        order, parity = (
            sdrank.Order(first, second, 0.5),
            sdrank.Parity("minority", "majority", 0.01),
        )
        for name, rules in (("an order", [order]), ("an order and parity", [order, parity])):
            sdrank.Model(constraints=rules).save(model := bench.new("model.toml"))
            case = bench.solving(path, str(model), python=True, shell=True, gap=1e-5)
            yield Case(name, case.input, case.measure)

        call = partial(sdrank.tune, path, protect="minority", to_gap=0)
        yield timed(
            "tune", path, call, bench.command("tune", path, "--protect", "minority", "--to-gap", 0)
        )
        call = partial(sdrank.export, path, bench.new("model.mps"), scale=(1, 10), step=0.5)
        flags = ["--scale", 1, 10, "--step", 0.5, "-o", "model.mps"]
        yield timed("export", path, call, bench.command("export", path, *flags))

        (study := bench.folder / f"{items} items.toml").write_text(STUDY.format(items=items))
        arguments = bench.command("study", study, "--folder", "study")
        yield timed("study, 40 trials", study, partial(sdrank.run_study, study), arguments)

    for items in (200, 2_000):
        drawn = sdrank.simulate("synthetic1", seed=bench.seed, items=items, judges=30, noise=5)
        path = bench.save(f"{items:,} x 30", drawn.ratings.to_frame())
        arguments = bench.command("compare", path, "--budget", 100, "--top", 25, "--trials", 4)
        call = partial(sdrank.compare, path, 100, 25, trials=4)
        yield timed("compare, 4 trials", path, call, arguments)


def reading(bench: Bench) -> Iterator[Case]:
    for path in map(bench.file, (USUAL, TENFOLD, MEDIUM, MILLION)):
        table = pd.read_csv(path)
        table.to_parquet(path.with_suffix(".parquet"))
        yield timed("pandas.read_csv", path, partial(pd.read_csv, path), [])
        formats = [".csv", ".parquet"]
        if len(table) <= 100_000:
            table.to_excel(path.with_suffix(".xlsx"), index=False)
            formats.append(".xlsx")
        for saved in map(path.with_suffix, formats):
            yield timed(f"read {saved.suffix}", path, partial(sdrank.read_ratings, saved), [])


def shapes(bench: Bench) -> Iterator[Case]:
    tables = awkward_shapes(np.random.default_rng(bench.seed))
    paths = [bench.save(name, table) for name, table in tables.items()]
    real = sorted(bench.data.glob("*.csv")) if bench.data else []
    for path in paths + [path for path in real if path.stat().st_size > 175_000]:
        for model in ("calibrated", "quadratic", "absolute", "huber"):
            yield bench.solving(path, model, python=True, shell=False, scale=None)
        if path.stem.startswith("10 judges"):
            yield bench.solving(path, "exponential", python=True, shell=False, scale=(-20, 30))
            for model in ("favouritism", "group-adjusted"):
                yield bench.solving(path, model, python=True, shell=False, scale=(-20, 30))


PARTS = {
    part.__name__: part
    for part in (million, presets, cvxpy, orders, limits, shapes, committee, research, reading)
}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--match", default="", help="Only the cases whose 'feature, input' has this.")
@click.option("--seed", default=lambda: int(np.random.default_rng().integers(10_000)), type=int)
@click.option("--data", type=click.Path(exists=True, path_type=Path), help="Real score files.")
def main(parts: tuple[str, ...], match: str, seed: int, data: Path | None) -> None:
    show_machine()
    # A forked measurement then times the call, not the import of the package.
    _ = sdrank.solve
    with TemporaryDirectory() as folder:
        bench = Bench(Path(folder), seed, data and data.resolve())
        for name in parts or PARTS:
            rows = []
            for case in PARTS[name](bench):
                if re.search(match, f"{case.feature}, {case.input}"):
                    found = case.measure()
                    found = {"note": repr(found)} if isinstance(found, Exception) else found
                    rows.append({"feature": case.feature, "input": case.input} | found)
                    print(*(rounded(value) for value in rows[-1].values()), file=sys.stderr)
            show(f"{name}, seed {seed}", [{k: rounded(v) for k, v in r.items()} for r in rows])


def rounded(value: object) -> object:
    return float(f"{value:.3g}") if isinstance(value, float) else value


if __name__ == "__main__":
    main()
