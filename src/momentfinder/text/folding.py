"""Text as it is compared: without whatever people leave out, or write in two ways, when they type."""

import re
import unicodedata
from functools import cache
from typing import Any

# Accents; Hebrew, Arabic and Syriac vowel marks; Arabic's drawn-out stroke; the nukta; variation selectors.
OPTIONAL = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u05f3\u05f4\u0610-\u061a\u0640"
    "\u064b-\u065f\u0670\u06d6-\u06ed\u0730-\u074a\u093c\u09bc\u0a3c\ufe00-\ufe0f\U000e0100-\U000e01ef]"
)
# Letters that keyboards and spellers exchange: in Arabic and Persian, and the two nasal signs of Hindi.
SAME = dict(zip("\u0671\u0629\u0649\u06cc\u06a9\u0901", "\u0627\u0647\u064a\u064a\u0643\u0902", strict=True))
KATAKANA, TO_HIRAGANA = range(0x30A1, 0x30F7), -0x60
HAN = re.compile("[\u3400-\u9fff\U00020000-\U000323af]")
# Thai, Lao, Burmese, Khmer, Japanese and Chinese have no spaces, and Korean has none before a particle.
UNSPACED = re.compile(f"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\uac00-\ud7a3]|{HAN.pattern}")
APOSTROPHE = "['`\u2018\u2019\u02bb\u02bc]"


def plain(text: str) -> str:
    """Words alone, without case, accents or punctuation. Where a script has no spaces, each letter is one.

    An apostrophe parts two words, as in "l'hôtel" and "Prim's", except in "can't", which is not "can".
    """
    bare = OPTIONAL.sub("", unicodedata.normalize("NFKD", text.replace("\u00b4", "'")).casefold())
    bare = re.sub(APOSTROPHE, " ", re.sub(rf"n{APOSTROPHE}t\b", "nt", bare))
    letters = "".join(map(_folded, unicodedata.normalize("NFC", bare)))
    if HAN.search(letters):
        letters = HAN.sub(lambda character: _simplified(character[0]), letters)
    return " ".join(UNSPACED.sub(r" \g<0> ", letters).split())


def script_of(letter: str) -> str:
    return unicodedata.name(letter, "?").split()[0]


@cache
def _folded(character: str) -> str:
    category = unicodedata.category(character)
    if category == "Cf" and character != "\u200b":  # soft hyphens, joiners and marks of direction
        return ""
    if category[0] not in "LMN":
        return " "
    if character.isdecimal():
        return str(int(character))
    if ord(character) in KATAKANA:
        return chr(ord(character) + TO_HIRAGANA)
    if not character.isascii() and script_of(character) == "LATIN":  # such as ł and ø, which do not decompose
        from anyascii import anyascii

        return anyascii(character).lower()
    return SAME.get(character, character)


@cache
def _simplified(character: str) -> str:
    """One at a time, so that a word folds alike alone and in a sentence."""
    return str(_converter().convert(character))


@cache
def _converter() -> Any:
    from opencc import OpenCC

    return OpenCC("t2s")
