"""The columns that `teach --export` adds to a label sheet, and which of its rows are labels."""

import re

from momentfinder.datasets import fields
from momentfinder.datasets.table import Row

VERSION = 1
KINDS = RIGHT, WRONG, ABSENT, SELECT = "right", "wrong", "absent", "select"


def checked(row: Row) -> Row:
    """The row, without the quote that keeps a spreadsheet from running an exported cell as a formula."""
    row = row | {"mark": row.get("mark", "").casefold()}
    if not (version := row.get("marks version")):
        return row
    if fields.number(version.replace(",", ".")) > VERSION:
        raise ValueError("this sheet comes from a newer momentfinder. Upgrade to read it")
    if row["mark"] not in KINDS:
        raise ValueError(f"the mark is {row['mark']!r:.40}. Write right or wrong")
    return {name: re.sub(r"^'(?=[=+@-])", "", cell) for name, cell in row.items()}


def is_label(row: Row) -> bool:
    """Wrong marks and selects are none, and neither is a mark whose video had left the library."""
    return row["mark"] not in (WRONG, SELECT) and bool(row["video"] or not row.get("marked id"))
