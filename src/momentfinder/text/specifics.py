"""The names and numbers of a query, which a passage must hold: "Chapter 7" is not "Chapter 2"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from momentfinder.text.words import plain

NAME_LIKENESS = 75  # percent; names are misheard and misread


@dataclass(frozen=True)
class Specifics:
    names: Sequence[str]
    numbers: Sequence[str]

    @classmethod
    def of(cls, text: str) -> Self:
        later_words = re.findall(r"[^\W\d_]+", text)[1:]
        names = [plain(word) for word in later_words if word[0].isupper() and word != "I"]
        return cls([] if text.isupper() else names, _numbers(text))

    def are_in(self, passage: str) -> bool:
        from rapidfuzz.fuzz import ratio

        words = re.findall(r"[^\W\d_]+", plain(passage.replace("'", " ")))
        return set(self.numbers) <= set(_numbers(passage)) and all(
            any(ratio(name, word) >= NAME_LIKENESS for word in words) for name in self.names
        )


def _numbers(text: str) -> list[str]:
    from text_to_num import alpha2digit

    return re.findall(r"\d+(?:\.\d+)*", alpha2digit(plain(text), "en", 2))
