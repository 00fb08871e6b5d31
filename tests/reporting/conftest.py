import re
from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

import pandas as pd
import pytest

import sdrank

VOID = ("meta", "input")
INLINE = ("a", "b", "bdi", "button", "code", "em", "span", "strong")


def words(element):
    """What a reader sees of an element."""
    return " ".join("".join(element.itertext()).split())


class Page(HTMLParser):
    """A page's markup, its tags, its tables and the words that a reader sees."""

    def __init__(self, path):
        super().__init__()
        self.path, self.html = path, path.read_text(encoding="utf-8")
        self.tags, self._tree = [], TreeBuilder()
        self.feed(re.sub("<style.*?</style>", "", self.html, flags=re.DOTALL))
        self.root = self._tree.close()
        self.text = words(self.root)

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        if tag not in VOID:
            self._tree.start(tag, dict(attrs))

    def handle_endtag(self, tag):
        self._tree.data("" if tag in INLINE else " ")
        assert self._tree.end(tag).tag == tag

    def handle_data(self, data):
        self._tree.data(data)

    def part(self, name):
        return self.root.find(f".//*[@id='{name}']")

    def words(self, part):
        """The words of an element, or of the one with that id; none if there is no such one."""
        part = self.part(part) if isinstance(part, str) else part
        return "" if part is None else words(part)

    def table(self, name):
        """The first table of a part, as text. A row also has its `kind`, `name` and `category`."""
        headings, *rows = next(self.part(name).iter("table")).iter("tr")
        found, category = [], ""
        for row in rows:
            if row.get("class") == "category":
                category = words(row)
            elif len(row) > 1:
                named = next((one for one in row.iter() if one.tag in ("button", "bdi")), None)
                cells = dict(zip(map(words, headings), map(words, row), strict=True))
                extra = {
                    "kind": row.get("class", ""),
                    "name": self.words(named),
                    "category": category,
                }
                found.append(cells | extra)
        return pd.DataFrame(found)


@pytest.fixture
def read_page():
    return Page


@pytest.fixture
def page_of(tmp_path):
    def make(result, **options):
        sdrank.report(result, tmp_path / "report.html", **options)
        return Page(tmp_path / "report.html")

    return make


@pytest.fixture
def sheet():
    """A long table from each item's scores, one from each judge."""

    def make(rows, judges=("Ada", "Bert", "Cleo")):
        cells = [
            (item, judge, score)
            for item, scores in rows.items()
            for judge, score in zip(judges, scores, strict=True)
        ]
        return pd.DataFrame(cells, columns=["item", "judge", "score"])

    return make


@pytest.fixture
def odd_names():
    return [
        "<script>alert(1)</script>",
        "</text><img src=x>",
        r"$\frac{a$",
        '{{ 7 * 7 }} & "quoted" id="x"',
        "東京の提案",
        "مشروع",
        "W" * 150,
    ]


@pytest.fixture
def odd_result(odd_names):
    """Items, judges and groups all have those names, and some items move."""
    ratings, _ = sdrank.simulate("competition", items=7, judges=7, load=3, severity=2)
    names = ratings.item, ratings.judge, ratings.item
    items, judges, groups = ([odd_names[code] for code in codes] for codes in names)
    columns = {"item": items, "judge": judges, "score": ratings.score, "item_group": groups}
    return sdrank.solve(pd.DataFrame(columns), top=3)
