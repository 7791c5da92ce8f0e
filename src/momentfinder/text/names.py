"""The names in a query, and whether a passage has them: "Kalman filters" are not "particle filters"."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from momentfinder.text.folding import plain, script_of
from momentfinder.text.numbers import ROMAN

WORD = re.compile(r"[^\W\d_]+")
GERMAN = re.compile(r"\b(de[mnr]|die|das|eine?|im|und|für|mit|von|ist|zu)\b", re.IGNORECASE)
IDENTIFIER = re.compile(r"\w+_\w+|\w*[a-z][A-Z]\w*")  # as in code
LIKENESS = 80  # percent; names are misheard and misread
LEAST_JOINED = 4  # letters; such a name may run into its neighbour, as in "UnionFind"
TELLING = 5  # letters; two texts that share so long an English word are in one language


def names_agree(query: str, passage: str) -> bool:
    """A name cannot be checked in a passage of another script."""
    words = WORD.findall(plain(passage))
    scripts = {script_of(word[0]) for word in words}

    def lacks(names: Sequence[str]) -> bool:
        parts = WORD.findall(plain(" ".join(names)))
        return any(script_of(part[0]) in scripts and not _is_among(part, words) for part in parts)

    asked = WORD.findall(re.sub(r"(?<=\w)['\u2019]\w{1,2}\b", "", ROMAN.sub("", query)))
    if not lacks(asked):
        return True
    if lacks([*_capitalised(query, tuple(asked)), *IDENTIFIER.findall(query)]):
        return False
    # People type "kalman filters" too. That only shows in a query that is English, like the passage.
    shared = (word for word in asked if len(word) >= TELLING and plain(word) in words)
    if GERMAN.search(query) or not any(_is_known(word, "en") for word in shared):
        return True
    uncommon = _uncommon(asked)
    return len(uncommon) > min(2, len(asked) / 2) or not lacks(uncommon)


@lru_cache(64)
def _capitalised(query: str, words: Sequence[str]) -> list[str]:
    """Those whose capital letter is not explained by their place, by shouting, or by their being German."""
    if query.isupper() and (words[1:] or len(query) > TELLING):
        return [word for word in words[1:] if len(word) == 1 and query.endswith(f" {word}")]  # "PLAN B"
    openers = re.findall(rf"(?:^|[.?!:] )\W*({WORD.pattern})", query)
    names = [word for word in words if word[0].isupper() and word != "I" and word not in openers]
    if all(word[0].isupper() or _is_known(word, "en") for word in words):
        names += _uncommon([word for word in openers if word[0].isupper()])
    is_english = all(_is_known(word, "en") for word in words if word.islower() or word == words[0])
    if not names or (is_english and not GERMAN.search(query)):  # the German dictionary takes a second to load
        return names
    is_german = sum(_is_known(word, "de") - _is_known(word, "en") for word in words) > 0
    return [name for name in names if not (is_german and len(name) > 1 and _is_known(name, "de"))]


def _uncommon(words: Sequence[str]) -> list[str]:
    """Those that an English dictionary lacks, or has only as names."""
    from simplemma import lemmatize

    return [w for w in words if len(w) > 1 and (not _is_known(w, "en") or lemmatize(w, "en")[0].isupper())]


def _is_known(word: str, language: str) -> bool:
    from simplemma import is_known

    return is_known(word, language)


def _is_among(name: str, words: Sequence[str]) -> bool:
    from rapidfuzz.fuzz import ratio

    if len(name) < LEAST_JOINED:
        return name in words or f"{name}s" in words or f" {' '.join(name)} " in f" {' '.join(words)} "
    return any(
        word.startswith(name)
        or word.endswith(name)
        or (abs(len(word) - len(name)) < 2 and ratio(name, word) >= LIKENESS)
        for word in (*words, *map("".join, pairwise(words)))
    )
