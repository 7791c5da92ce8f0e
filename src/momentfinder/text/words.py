"""SQLite's FTS5 shortlists passages by their words, and edit distance says how well each quotes a query."""

import json
import re
import sqlite3
from collections.abc import Collection, Iterable
from itertools import pairwise

from momentfinder.text.folding import APOSTROPHE, UNSPACED, plain, script_of

Place = tuple[int, int]  # a track's number, and a text's in it

TABLE = "CREATE VIRTUAL TABLE passages USING fts5 (words, tokenize = 'porter unicode61')"
SHORTLIST = 500
OUT_OF_ORDER = 0.9  # what all of a query's words are worth in another order
LEAST_STEM = 5  # letters; such a word is also sought with an ending, as Turkish and Finnish add them
# "And", "the" and prepositions, which these scripts join to the front of a word.
PREFIXES = {
    "ARABIC": "ال و ب ل ف وال بال فال كال لل".split(),  # noqa: SIM905
    "HEBREW": "ה ו ב ל מ ש כ וה וב ול מה שה".split(),  # noqa: RUF001, SIM905
}


def add_texts(database: sqlite3.Connection, number: int, texts: Iterable[str]) -> None:
    rows = ((number << 32 | place, _indexed(text)) for place, text in enumerate(texts))
    database.executemany("INSERT INTO passages (rowid, words) VALUES (?, ?)", rows)


def shortlist(database: sqlite3.Connection, words: str, numbers: Iterable[int]) -> list[Place]:
    """The texts of those tracks that share the most telling of these `plain` words."""
    telling = [w for w in words.split() if len(w) > 3 or not (w.isascii() and w.isalpha())] or words.split()
    terms = {f'"{term}"' for term in (words, *telling, *_prefixed(telling))}
    terms |= {f'"{word}"*' for word in telling if len(word) >= LEAST_STEM}
    rows = database.execute(
        """SELECT rowid FROM passages WHERE passages MATCH ?
        AND rowid >> 32 IN (SELECT value FROM json_each(?)) ORDER BY rank LIMIT ?""",
        (" OR ".join(sorted(terms)), json.dumps(list(numbers)), SHORTLIST),
    )
    return [divmod(row, 1 << 32) for (row,) in rows]


def likeness(words: str, passage: str, ignored: Collection[str] = ()) -> float:
    """1 if the passage holds the words as they are, and less for each letter that was misheard.

    In another order they count too, and then the `ignored` ones may be missing.
    """
    from rapidfuzz.fuzz import partial_ratio  # or a search without words would wait for it

    if stems := _prefixed(words.split()):
        passage = " ".join(stems.get(word, word) for word in passage.split())
    sought, held = _closed_up(words), _closed_up(passage)
    phrase = partial_ratio(sought, held.center(len(sought) + 2, "#")) / 100
    asked = _units(words).difference(ignored) or _units(words)
    shared = sum(map(len, asked & _units(passage))) / sum(map(len, asked))  # long words are rarer
    return max(phrase, OUT_OF_ORDER * shared)


def _closed_up(words: str) -> str:
    """With a space on either side of each word, but none beside the letters of a script that has none."""
    return re.sub(f" ?({UNSPACED.pattern}) ?", r"\1", f" {words} ")


def _units(words: str) -> set[str]:
    """Where a script has no spaces, pairs of letters stand for its words."""
    units = words.split()
    pairs = {a + b for a, b in pairwise(units) if UNSPACED.match(a) and UNSPACED.match(b)}
    return pairs.union(unit for unit in units if not (pairs and UNSPACED.match(unit)))


def _indexed(text: str) -> str:
    """A word with an apostrophe is also found when it is typed without."""
    joined = (re.sub(APOSTROPHE, "", word) for word in text.split() if re.search(rf"\w{APOSTROPHE}\w", word))
    return plain(" ".join([text, *joined]))


def _prefixed(words: Collection[str]) -> dict[str, str]:
    """Each of the words, by the forms that it takes in a sentence."""
    forms = {prefix + word: word for word in words for prefix in PREFIXES.get(script_of(word[0]), ())}
    return {form: word for form, word in forms.items() if form not in words}
