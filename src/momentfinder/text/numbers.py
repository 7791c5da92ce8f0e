"""The numbers in a text, in digits or in words, and whether a passage has those of a query."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from momentfinder.text.folding import plain, script_of

LANGUAGES = ("en", "de", "es", "fr", "it", "nl", "pt")  # in which numbers are read from their words
ENGLISH_WORDS = re.compile(r"\b(once|due|cents?|elf|sept|seize|quince|tend?|mil|dos)\b")  # numbers elsewhere
HAN_DIGITS, HAN_UNITS = "零一二三四五六七八九", {"十": 10, "百": 100, "千": 1000}
ROMAN = re.compile(r"(?<=\w )(?=[IVX]{2})X{0,3}(?:IX|IV|V?I{0,3})\b")  # "I", "V" and "X" are letters
ROMAN_NUMERALS = [
    "X" * tens + ones
    for tens in range(4)
    for ones in ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
]
TOKEN = re.compile(
    r"(\d+(?:[.,]\d+)*)(st|nd|rd|th|è?re|ème|er|[eoa])?(?![^\W\d])|(\d+(?:[.,]\d+)*|[^\W\d_]+)"
)
GROUPED = re.compile(r"\b\d{1,3}(?:([,. ])\d{3})(?:\1\d{3})*(?!\d)")


class Number(NamedTuple):
    value: str
    label: str  # what it counts, as in "chapter 7" and "third lesson"
    is_ordinal: bool


def numbers_agree(query: str, passage: str) -> bool:
    """The passage must hold each of the query's numbers, and not give its label to another instead."""
    if not (possible := _numbers(query, generously=True)):
        return True
    held = _numbers(passage, generously=True)
    for label in {each.label for each in possible if len(each.label) > 3 or not each.label.isascii()}:
        ours, theirs = ({each.value for each in side if each.label == label} for side in (possible, held))
        if theirs and ours.isdisjoint(theirs):
            return False
    # The words "one" and "first" are seldom meant as numbers.
    meant = {each.value for each in _numbers(query) if each.value != "1" and not each.is_ordinal}
    meant |= {each.value for each in _in_digits(query)}
    # In another script it may be a word that we cannot read.
    return meant <= {each.value for each in held} or (not held and _spells_otherwise(query, passage))


def spellings(text: str) -> list[str]:
    """The text as it is, and with its numbers in digits as each language would read them."""
    from text_to_num import alpha2digit

    plainer = _without_numerals(text)
    return list(dict.fromkeys([text.lower(), *(alpha2digit(plainer, each, 0) for each in LANGUAGES)]))


@lru_cache(4096)
def _numbers(text: str, generously: bool = False) -> frozenset[Number]:
    """`generously` adds doubtful readings: "nineteen eighty four" as a year, "2 100" as two, "sept" as 7."""
    from text_to_num import alpha2digit

    plainer = _without_numerals(text)
    foreign = plainer if generously else ENGLISH_WORDS.sub("x", plainer)
    readings = [text, *(alpha2digit(plainer if each == "en" else foreign, each, 0) for each in LANGUAGES)]
    if generously:
        readings += [re.sub(r"\b(\d\d) (\d\d)\b", r"\1\2", readings[1]), re.sub(r"(?<=\d)[ ,]", " - ", text)]
    return frozenset().union(*map(_in_digits, readings))


def _in_digits(text: str) -> set[Number]:
    text = GROUPED.sub(lambda number: re.sub(r"\D", "", number[0]), unicodedata.normalize("NFKC", text))
    tokens = [(number or other, bool(ending)) for number, ending, other in TOKEN.findall(text)]
    words = ["", *(plain(token) for token, _ in tokens), ""]
    return {
        Number(
            ".".join(part.lstrip("0") or "0" for part in words[n].split()),
            words[n + 1 if is_ordinal else n - 1],
            is_ordinal,
        )
        for n, (token, is_ordinal) in enumerate(tokens, 1)
        if token[0].isdecimal()
    }


def _without_numerals(text: str) -> str:
    """In lower case, with digits for Roman and Chinese numerals."""
    text = ROMAN.sub(lambda numeral: str(ROMAN_NUMERALS.index(numeral[0])), text).lower()
    return re.sub(f"[{HAN_DIGITS}{''.join(HAN_UNITS)}]+", _han_number, text)


def _han_number(numeral: re.Match[str]) -> str:
    total, digits = 0, ""
    for character in numeral[0]:
        if character in HAN_UNITS:
            total, digits = total + int(digits[-1:] or 1) * HAN_UNITS[character], ""
        else:
            digits += str(HAN_DIGITS.index(character))
    value = total + int(digits[:12] or 0)
    return " one " if value == 1 else f" {value} "


def _spells_otherwise(query: str, passage: str) -> bool:
    asked, held = ({script_of(letter) for letter in text if letter.isalpha()} for text in (query, passage))
    return bool(asked and held) and asked.isdisjoint(held)
