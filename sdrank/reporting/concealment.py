"""Takes names out of what people wrote: comments, titles and the committee's reasons.

Names are matched word by word, whatever their case, accents, or the marks between the words.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import permutations

Phrase = tuple[str, ...]

# These scripts put no space between words, so each letter is taken for one.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"[{_UNSPACED}]|\d+|[^\W\d_{_UNSPACED}]+")
# A page number or a p-value would otherwise be taken for an item such as P12.
_NOT_AN_ID = re.compile(r"[pP]\s*[.<=>≤][\s.]*\d")
_JUDGES = "judge juror reviewer referee rater assessor evaluator examiner panelist voter member"
_ITEMS = "entry entrant item project proposal application paper poster submission team no number"
_TITLES = "dr prof professor mr mrs ms miss sir jr phd md the and of de del la le van von der"
_NUMBERS = "one two three four five six seven eight nine ten eleven twelve anonymous"
_ALSO_WORDS = (
    "art best bill black brown chase cook day field frank good grace grant gray green hall hill "
    "hope king lane little long love low mark may more page park price read rich rose short small "
    "stone strong sun white will wise wood young"
)


class Concealer:
    """Replaces each name that it was told of by that name's label."""

    def __init__(self) -> None:
        self._labels: dict[Phrase, tuple[str, bool]] = {}
        self._longest = 0

    def add_judges(self, names: Iterable[str], label: str) -> None:
        """Conceal each whole name, and its words, such as a surname, alone or run together."""
        for name in names:
            self._add_whole(name, label, _JUDGES)
            parts = list(_parts(name.partition("@")[0]))
            for first, second in permutations(parts[:4], 2):
                self._add(("".join(first + second),), label)
            for phrase in parts:
                self._add(phrase, label, capital=_could_be_a_word("".join(phrase)))

    def add_items(self, names: Iterable[str], label: str, texts: Iterable[str] = ()) -> None:
        """Conceal each whole name, and the capitalised words of one that could be a person's.

        A name of one word is matched only with its capital, unless it is given in lower case.
        A word that the `texts` ever use in lower case is an ordinary word, and stays.
        """
        ordinary = {_key(word) for text in texts for word in _WORD.findall(text) if word.islower()}
        for name in names:
            self._add_whole(name, label, _ITEMS)
            words = [word for word in name.split() if word not in _TITLES.split()]
            if len(words) <= 4 and not any(word.islower() for word in words):
                for phrase in _parts(name):
                    if phrase[0] not in ordinary:
                        self._add(phrase, label, capital=True)

    def _add_whole(self, name: str, label: str, roles: str) -> None:
        phrase = phrase_of(name)
        joined = "".join(phrase)
        if joined.isdigit() or joined in ("a", "i"):
            # On its own, such a name cannot be told from a number or a word.
            for role in (*roles.split(), "#"):
                self._add((role, *phrase), label)
        elif phrase:
            capital = len(phrase) == 1 and (_could_be_a_word(joined) or not name.islower())
            self._add(phrase, label, capital=capital)
            self._add((joined,), label, capital=capital)

    def _add(self, phrase: Phrase, label: str, *, capital: bool = False) -> None:
        """With `capital`, a text that has the phrase in lower case is left alone."""
        first, capital_before = self._labels.get(phrase, (label, True))
        self._labels[phrase] = first, capital and capital_before
        self._longest = max(self._longest, len(phrase))

    def knows(self, phrase: Phrase) -> bool:
        return phrase in self._labels

    def conceal(self, text: str, keep: Collection[Phrase] = ()) -> str:
        """The text without the names, but for the phrases to `keep`. The longest match wins."""
        text = unicodedata.normalize("NFC", text)
        words = list(re.finditer(f"{_WORD.pattern}|#", text))
        keys = ["" if _NOT_AN_ID.match(text, word.start()) else _key(word[0]) for word in words]
        pieces: list[str] = []
        copied = start = 0
        while start < len(words):
            end = start + 1
            for stop in range(min(start + self._longest, len(words)), start, -1):
                phrase = tuple(keys[start:stop])
                label, capital = self._labels.get(phrase, ("", False))
                if phrase in keep:
                    end = stop
                    break
                if label and not (capital and words[start][0].islower()):
                    between = text[copied : words[start].start()]
                    if not (pieces[-1:] == [label] and between in (" ", "-", "_", ".")):
                        pieces += [between, label]
                    copied, end = words[stop - 1].end(), stop
                    break
            start = end
        return "".join([*pieces, text[copied:]])


def phrase_of(name: str) -> Phrase:
    return tuple(map(_key, _WORD.findall(unicodedata.normalize("NFC", name))))


def _parts(name: str) -> Iterator[Phrase]:
    """The words that could stand for a person on their own."""
    ignored = f"{_JUDGES} {_ITEMS} {_TITLES} {_NUMBERS}".split()
    for word in phrase_of(name):
        if len(word) > 1 and not word.isdigit() and word not in ignored and not _unspaced(word):
            yield (word,)
    for run in re.findall(f"[{_UNSPACED}]{{2,}}", name):
        # The family name and the given name are not marked off, and each has about two letters.
        yield from map(phrase_of, (run, run[:2], run[-2:]) if len(run) <= 4 else (run,))


def _could_be_a_word(key: str) -> bool:
    return len(key) < 3 or key in _ALSO_WORDS.split()


def _unspaced(word: str) -> bool:
    return bool(re.match(f"[{_UNSPACED}]", word))


@lru_cache(maxsize=50_000)
def _key(word: str) -> str:
    if word.isdigit() or _unspaced(word):
        return word.lstrip("0") or "0"
    letters = unicodedata.normalize("NFKD", word.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
