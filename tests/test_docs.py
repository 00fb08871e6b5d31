"""Run every example of the README and docs/, page by page, in an empty folder."""

import random
import re
import shlex
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest
from click.testing import CliRunner

from sdrank.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A program that follows the docs of any release must keep working.
RELEASED = sorted(ROOT.glob("tests/released/*/examples/*.md"))
JUDGING = "<!-- The judges fill in their sheets. -->"
BLOCK = re.compile(r"^```(\w+)(?: title=\"(\S+)\")?\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", PAGES + RELEASED, ids=lambda page: f"{page.parent.name}-{page.name}"
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for part in page.read_text(encoding="utf-8").split(JUDGING):
        fill_in_sheets()
        run_blocks(part, page.name, names)


def fill_in_sheets():
    """Play the judges of the chair's walk-through, who mark what is blank on their sheets."""
    for path in sorted(Path("sheets").glob("*.xlsx")):
        book, noise = openpyxl.load_workbook(path), random.Random(path.name)
        for item, _, _, *marks, _, _ in list(book.active.rows)[1:]:
            merit = random.Random(item.value).gauss(6, 1)
            for mark in marks:
                mark.value = mark.value or min(max(round(noise.gauss(merit, 1.5)), 1), 10)
        book.save(path)


def run_blocks(markdown, title, names):
    for language, file, text in BLOCK.findall(markdown):
        if file:
            Path(file).write_text(text, encoding="utf-8")
        elif language == "python":
            exec(compile(text, title, "exec"), names)
        elif language == "sh":
            for line in re.findall(r"(?:^|&& )sdrank (.*)", text.replace("\\\n", ""), re.MULTILINE):
                run = CliRunner().invoke(main, shlex.split(line, comments=True))
                assert run.exit_code == 0, f"sdrank {line}\n{run.output}{run.exception!r}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target


def test_the_readme_shows_the_real_output():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    command = re.search(r"&& sdrank (.*)", readme)[1]
    printed = CliRunner().invoke(main, shlex.split(command, comments=True)).output
    shown = next(text for language, _, text in BLOCK.findall(readme) if language == "text")
    assert printed.startswith(shown.removesuffix("...\n"))


def test_the_api_page_lists_every_public_name():
    import sdrank

    page = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    assert [name for name in sdrank.__all__ if not re.search(rf"`{name}\b", page)] == []
    assert all(getattr(sdrank, name) is not None for name in sdrank.__all__)


def test_metrics_need_no_import_of_their_own():
    code = "import sdrank; print(sdrank.metrics.ndcg.__name__)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "ndcg"
