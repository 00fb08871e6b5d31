"""The page as headless Chromium lays it out and prints it."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

import sdrank

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")

OFFLINE = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update",
]  # fmt: skip

PROBE = """<script>
const seen = (query) => [...document.querySelectorAll(query)].filter(e => e.checkVisibility());
const found = {cards: seen("article").length, plots: seen("figure svg").length};
found.overflow = document.documentElement.scrollWidth - innerWidth;
const name = seen("#ranking button").at(-1);
name.click();
found.clicked = name.textContent;
found.opened = seen(":popover-open h3 bdi").map(e => e.textContent);
document.querySelector("#every-card")?.click();
found.all_cards = seen("article").length;
document.body.textContent = JSON.stringify(found);
</script>"""


def chromium(path, *flags):
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    command = [CHROMIUM, *OFFLINE, f"--user-data-dir={path.parent / 'profile'}", *flags]
    command += ["--no-sandbox"] * as_root + [path.as_uri()]
    return subprocess.run(command, capture_output=True, check=True, timeout=180).stdout.decode()


def probe(page, width):
    """The page forbids scripts, so the probe runs in a copy without that rule."""
    copy = page.path.with_name("probed.html")
    copy.write_text(re.sub("<meta http-equiv[^>]*>", "", page.html) + PROBE, encoding="utf-8")
    dom = chromium(copy, "--dump-dom", f"--window-size={width},900")
    return json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.DOTALL)[1]))


@pytest.fixture(scope="module")
def large():
    ratings, _ = sdrank.simulate("competition", items=150, judges=45, load=10)
    return sdrank.solve(ratings, "quadratic", top=20)


def test_a_name_opens_its_explanation(page_of, large):
    found = probe(page_of(large, solves=0), 1200)
    assert found["opened"] == [found["clicked"]] == [large.table["item"].iloc[-1]]
    assert (found["cards"], found["all_cards"], found["plots"]) == (12, 150, 3)
    assert found["overflow"] <= 0


def test_odd_names_fit_a_narrow_window(page_of, odd_result):
    found = probe(page_of(odd_result), 500)
    assert found["opened"] == [odd_result.table["item"].iloc[-1]]
    assert found["overflow"] <= 0


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not installed")
def test_it_prints_the_decision_first_and_every_winner(page_of, large):
    page = page_of(large, solves=0)
    pdf = page.path.with_suffix(".pdf")
    chromium(page.path, f"--print-to-pdf={pdf}", "--no-pdf-header-footer")
    text = subprocess.run(["pdftotext", "-layout", pdf, "-"], capture_output=True, check=True)
    sheets = text.stdout.decode().split("\f")
    assert "too close to call" in sheets[0]
    assert len(sheets) < 13
    printed = " ".join(" ".join(sheets).split())
    for row in large.table.head(25).itertuples():
        assert f"{row.item} {row.score:.2f} {row.low:.2f} to {row.high:.2f}" in printed
    assert "Click" not in printed
    assert "To make this page again" in printed
