"""Where text on screen differs from speech: its lines are short, and the picture's encoder sees them too."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from momentfinder.base.moments import Span
from momentfinder.screen.lines import Shown
from momentfinder.text.folding import plain
from momentfinder.text.names import names_agree
from momentfinder.text.nearest import USUAL_TOPICAL
from momentfinder.text.numbers import numbers_agree
from momentfinder.text.sought import Sought

# The trust left in a match of pictures that show another number or name, or only some of the query's words.
REFUTED, DOUBTED = 0.05, 0.5
PAGE_AREA, PAGE_CHARACTERS = 0.01, 40  # text that covers this share of the picture, or is so long, is a page
TURNING = 1.0  # seconds around a span in which a page counts too, since one that is turning is not read
STEM, FEW_WORDS = 5, 3
COUNT = re.compile(r"(^|\b(?:with|of|the|and|has|shows|showing) )\d+ [a-z]")
PERSON = re.compile(r"\b(s?he|they|someone|somebody|person|people|(wo)?m[ae]n|boys?|girls?|child(ren)?)\b")
FILLERS = frozenset("about and are for from into that the their then this was what when where with".split())  # noqa: SIM905


def holding(words: str, lines: Sequence[Shown]) -> list[Shown]:
    """The few lines that hold those of the words that any does. All, if they were misread."""
    missing, chosen = set(words.split()), list[Shown]()
    held = {line: missing.intersection(plain(line.text).split()) for line in lines}
    while True:
        best = max(lines, key=lambda line: (len("".join(missing & held[line])), line.height))
        if not missing & held[best]:
            return [line for line in lines if line in chosen or not chosen]
        missing -= held[best]
        chosen.append(best)


def asks_for_text(sought: Sought) -> bool:
    """By its wording, or by naming something."""
    return sought.is_quoted or sought.is_framed or not names_agree(sought.text, "x")


def describes_a_scene(sought: Sought, topicality: float) -> bool:
    """Then it asks for the cook at work, and not for the recipe on screen that means much the same."""
    is_like_a_caption = len(_asked(sought)) > FEW_WORDS and topicality < USUAL_TOPICAL
    return not sought.is_framed and (is_like_a_caption or bool(PERSON.search(sought.words)))


def may_mean(sought: Sought, passage: str) -> bool:
    """A likeness in meaning says little of a single word, or where it is owed to the one word in common."""
    asked, shown = _asked(sought), _telling(passage)
    if not (missing := _lacking(asked, shown)):
        return bool(shown)
    if len(missing) == len(asked):
        return len(shown) > 1 or (bool(shown) and (sought.is_framed or len(asked) == 1))
    return len(asked) > 2 if _lacking(shown, asked) else len(shown) > 1


def page_during(span: Span, lines: Sequence[Shown]) -> list[Shown]:
    """The lines of that time, if its pictures are mostly pages of text, and else none."""
    start, end = span[0] - TURNING, span[1] + TURNING
    during = [line for line in lines if line.start < end and start < line.end]
    body = [line for line in during if not line.is_marginal]
    shares = [(min(line.end, end) - max(line.start, start)) / (end - start) for line in body]
    area, characters = shares @ np.array([(line.area, len(line.text)) for line in body]).reshape(-1, 2)
    if sum(shares) < 0.5 or (area < PAGE_AREA and characters < PAGE_CHARACTERS):
        return []
    return [line for line in during if line.start < span[1] and span[0] < line.end] or during


def near_misses(sought: Sought, span: Span, lines: Sequence[Shown]) -> list[Shown]:
    """The captions of that time that say most of the query, but with another name or number."""
    asked = _asked(sought)
    return [
        line
        for line in lines
        if line.start < span[1] and span[0] < line.end
        if len(asked) - len(_lacking(asked, _telling(line.text))) >= max(2, len(asked) / 2)
        if trust_in_picture(sought, [line]) == REFUTED
    ]


def trust_in_picture(sought: Sought, page: Sequence[Shown]) -> float:
    """1 unless the page's text speaks against the query."""
    text, asked = " | ".join(line.text for line in page), _asked(sought)
    if _names_a_number(sought.text) and not numbers_agree(sought.text, text):
        return REFUTED
    if not (missing := _lacking(asked, _telling(text))) or PERSON.search(sought.words):
        return 1.0
    shares_a_word = len(missing) < len(asked)
    # After a frame, as in "the slide about Bloom filters", the first word's capital letter tells too.
    if not names_agree(f"the {sought.text}" if sought.is_framed else sought.text, text):
        return REFUTED if shares_a_word or sought.is_quoted else DOUBTED
    asks_for_words = sought.is_quoted or (sought.is_framed and not sought.medium)
    return DOUBTED if asks_for_words or (shares_a_word and len(asked) <= FEW_WORDS) else 1.0


def _names_a_number(query: str) -> bool:
    """As in "error 404" and "chapter nine". In "two men" or "a chart with 3 bars", it only counts."""
    return any(map(str.isdecimal, COUNT.sub("", query))) or _is_number(query.rpartition(" ")[2])


@lru_cache(16)
def _asked(sought: Sought) -> list[str]:
    """Without numbers, which may be spelt otherwise and are checked by themselves."""
    return [word for word in _telling(sought.text) if not _is_number(word)]


def _is_number(word: str) -> bool:
    return not numbers_agree(word, "")


def _telling(text: str) -> list[str]:
    return [w for w in plain(text).split() if len(w.encode()) > 2 and not w.isdecimal() and w not in FILLERS]


def _lacking(words: Sequence[str], others: Sequence[str]) -> list[str]:
    """Those of which the others hold no form."""

    def is_form(word: str, other: str) -> bool:
        shorter, longer = sorted((word, other), key=len)
        return len(longer) - len(shorter) < 4 and longer.startswith(shorter[:STEM])

    return [word for word in words if not any(is_form(word, other) for other in others)]
