"""SQLite's FTS5 shortlists passages by their words, and edit distance says how well each quotes a query."""

import json
import re
import sqlite3
import unicodedata
from collections.abc import Iterable

Place = tuple[int, int]  # a track's number, and a text's in it

TABLE = "CREATE VIRTUAL TABLE passages USING fts5 (words, tokenize = 'porter unicode61')"
SHORTLIST = 500
UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")  # Thai, Lao, Japanese and Chinese
OUT_OF_ORDER = 0.9  # what all of a query's words are worth in another order


def plain(text: str) -> str:
    """Words alone, without case, accents or punctuation. Where a script has no spaces, each letter is one."""
    bare = re.sub("['\u2019\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    letters = (c if unicodedata.category(c)[0] in "LMN" else " " for c in unicodedata.normalize("NFC", bare))
    return " ".join(UNSPACED.sub(r" \g<0> ", "".join(letters)).split())


def add_texts(database: sqlite3.Connection, number: int, texts: Iterable[str]) -> None:
    rows = ((number << 32 | place, plain(text)) for place, text in enumerate(texts))
    database.executemany("INSERT INTO passages (rowid, words) VALUES (?, ?)", rows)


def shortlist(database: sqlite3.Connection, words: str, numbers: Iterable[int]) -> list[Place]:
    """The texts of those tracks that share the most telling of these `plain` words."""
    telling = [word for word in words.split() if len(word) > 3 or not word.isascii()] or words.split()
    rows = database.execute(
        """SELECT rowid FROM passages WHERE passages MATCH ?
        AND rowid >> 32 IN (SELECT value FROM json_each(?)) ORDER BY rank LIMIT ?""",
        (" OR ".join(f'"{term}"' for term in {words, *telling}), json.dumps(list(numbers)), SHORTLIST),
    )
    return [divmod(row, 1 << 32) for (row,) in rows]


def likeness(words: str, passage: str) -> float:
    """1 if the passage holds the words as they are, and less for each letter that was misheard."""
    from rapidfuzz.fuzz import partial_ratio  # or a search without words would wait for it

    phrase = partial_ratio(f" {words} ", f" {passage} ".center(len(words) + 4, "#")) / 100
    return max(phrase, OUT_OF_ORDER * _shared(words, passage))


def _shared(words: str, passage: str) -> float:
    """The share of the words that the passage has. Long ones count for more, being rarer."""
    asked, said = set(words.split()), set(passage.split())
    return sum(map(len, asked & said)) / sum(map(len, asked))
