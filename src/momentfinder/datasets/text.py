"""The text of a file, in whichever encoding it was saved."""

import codecs
import locale
import re
from contextlib import suppress
from pathlib import Path

from momentfinder.errors import MomentFinderError, cause_of
from momentfinder.progress import warn

MAX_BYTES = 10**9

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# What other code pages turn into when read as Western.
_NOT_WESTERN = "|".join(
    (
        r"\ufffd",  # a byte that it lacks
        r"[À-ÿ]{4}|\b[À-ÿ]{2,}\b",  # a run of accents, or a word of nothing else
        r"[ÂÃ][^\x00-\x7fÀ-ÿ]",  # UTF-8 mixed in
        r"[¢¤-©¬®¯±-³¶\xb8¹¼-¾ƒ†‡‰][A-Za-zÀ-ÿ]|[a-z][¡¿][a-z]",  # a symbol inside a word
    )
)


def read_text(path: Path) -> str:
    """The whole file, with plain newlines and no byte-order marks."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise MomentFinderError(f"{path} is over the limit of 1 GB. Split it into several files.")
        raw = path.read_bytes()
    except OSError as error:
        raise MomentFinderError(f"Cannot read {path}: {cause_of(error)}.") from error
    if raw.startswith(_WORKBOOKS):
        raise MomentFinderError(f"{path} is a workbook or an archive. Save the sheet as CSV UTF-8.")
    text = _decode(raw, path)
    return text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


def _decode(raw: bytes, path: Path) -> str:
    encoding = next((name for mark, name in _MARKS.items() if raw.startswith(mark)), "utf-8")
    if encoding == "utf-8" and b"\0" in raw[:2]:  # UTF-16 without its mark
        encoding = "utf-16-le" if raw[0] else "utf-16-be"
    text: str | None
    try:
        text = raw.decode(encoding)
    except UnicodeDecodeError:
        text = _decode_code_page(raw, path) if b"\0" not in raw else None
    if text is None or "\0" in text:
        raise MomentFinderError(f"{path} is not a text file, or is damaged. Pass a CSV or JSON file.")
    return text


def _decode_code_page(raw: bytes, path: Path) -> str:
    """A file does not say which code page it is in, and labels are too short to tell them all apart."""
    own = codecs.lookup(locale.getencoding()).name
    if own not in ("utf-8", "ascii"):
        with suppress(UnicodeDecodeError):
            return _announced(raw.decode(own), own, path)
    text = raw.decode("cp1252", errors="replace")
    if odd := re.search(_NOT_WESTERN, text):
        line = len(text[: odd.end()].splitlines())
        raise MomentFinderError(
            f"{path}, line {line}: the text is neither UTF-8 nor Western European, and the file does not "
            "name its code page. Save it as CSV UTF-8."
        )
    return _announced(text, "cp1252", path)


def _announced(text: str, encoding: str, path: Path) -> str:
    sample = next((word for word in re.findall(r"[^\s,;]+", text) if not word.isascii()), "")
    warn(f"{path} is not UTF-8 and was read as {encoding}. If {sample[:40]!r} is wrong, save it as UTF-8.")
    return text
