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
const box = (element) => element.getBoundingClientRect();
const width = () => document.documentElement.clientWidth;
const cutOff = (query) => seen(query).filter(e => box(e).right > width() + 1).length;
const sideways = (query) => seen(query).filter(e => e.scrollWidth > e.clientWidth + 1).length;
const found = {width: innerWidth, cards: seen("article").length};
found.cut_off = cutOff("td, th, li") + sideways("html, .table, table, article");
const texts = seen("body *").filter(e => e.textContent.trim());
found.smallest = Math.min(...texts.map(e => parseFloat(getComputedStyle(e).fontSize)));

const link = [...document.querySelectorAll(".find a")].at(-1);
if (link) {
  location.hash = link.getAttribute("href");
  const row = document.querySelector(":target"), head = box(seen("#ranking thead")[0]);
  found.sought = [link.textContent, row.querySelector("button").textContent];
  found.in_view = head.top >= -1 && head.bottom <= box(row).top
    && box(row).bottom <= innerHeight + 1;
}
const name = seen("#ranking button").at(-1);
name.click();
found.opened = seen(":popover-open h3 bdi").map(e => e.textContent);
found.cut_off += cutOff(":popover-open td") + sideways(":popover-open");
seen(".shut")[0].click();
found.still_open = seen(":popover-open").length;
document.querySelector("#every-card")?.click();
found.all_cards = seen("article").length;
parent.document.title = JSON.stringify(found);
</script>"""


def chromium(path, *flags):
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    command = [CHROMIUM, *OFFLINE, f"--user-data-dir={path.parent / 'profile'}", *flags]
    command += ["--no-sandbox"] * as_root + [path.as_uri()]
    return subprocess.run(command, capture_output=True, check=True, timeout=180).stdout.decode()


def probe(page, width):
    """The probe runs in a frame, since no window is as narrow as a phone, and may run a script."""
    framed = html.escape(re.sub("<meta http-equiv[^>]*>", "", page.html) + PROBE)
    copy = page.path.with_name("probed.html")
    frame = (
        f'<meta charset="utf-8"><iframe width="{width}" height="800" srcdoc="{framed}"></iframe>'
    )
    copy.write_text(frame, encoding="utf-8")
    dom = chromium(copy, "--dump-dom", "--hide-scrollbars")
    return json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))


@pytest.fixture(scope="module")
def large():
    groups = ({"north": 0.5, "south": 0.5},)
    ratings, _ = sdrank.simulate(
        "competition", items=150, judges=45, load=10,
        item_groups=groups, judge_groups=groups, outgroup=-1,
    )  # fmt: skip
    return sdrank.solve(ratings, "favouritism", top=20)


@pytest.mark.parametrize("width", [390, 930])
def test_an_item_is_found_and_its_card_opens_and_closes(page_of, large, width):
    found = probe(page_of(large, solves=0), width)
    assert (found["width"], found["cut_off"]) == (width, 0)
    assert found["smallest"] >= 11.5
    assert (found["sought"], found["in_view"]) == (["P150", "P150"], True)
    assert (found["opened"], found["still_open"]) == ([large.table["item"].iloc[-1]], 0)
    assert (found["cards"], found["all_cards"]) == (12, 150)


def test_odd_names_fit_a_phone(page_of, odd_result):
    found = probe(page_of(sdrank.select(odd_result, lottery="line")), 390)
    assert found["opened"] == [odd_result.table["item"].iloc[-1]]
    assert found["cut_off"] == 0


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="pdftotext is not installed")
def test_it_prints_the_decision_first_and_every_winner(page_of, large):
    page = page_of(large, solves=0)
    pdf = page.path.with_suffix(".pdf")
    chromium(page.path, f"--print-to-pdf={pdf}", "--no-pdf-header-footer")
    text = subprocess.run(["pdftotext", "-layout", pdf, "-"], capture_output=True, check=True)
    sheets = text.stdout.decode().split("\f")
    assert "too close to call" in sheets[0]
    assert len(sheets) < 15
    printed = " ".join(" ".join(sheets).split())
    for row in large.table.head(25).itertuples():
        assert (
            f"{row.item} {row.item_group} {row.score:.2f} {row.low:.2f} to {row.high:.2f}"
            in printed
        )
    assert "Click" not in printed
    assert "To make this page again" in printed
