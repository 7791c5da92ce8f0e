"""What a query asks for beside its sentence.

The command line (`cli/conditions.py`) and the server (`web/conditions.py`) collect `ConditionKeywords`, which
are Python's own keywords. `Conditions.of` checks them, and the pipeline reads them as `Query.conditions`.
"""

from dataclasses import dataclass
from typing import Self, TypedDict, Unpack


class ConditionKeywords(TypedDict, total=False):
    without: str | None
    after: str | None
    before: str | None
    literal: bool


@dataclass(frozen=True, kw_only=True)
class Conditions:
    without: str = ""  # what must not be in the picture
    after: str = ""  # what must have happened earlier in the video
    before: str = ""  # what must happen later in it
    literal: bool = False  # the sentence is looked for as it stands

    @classmethod
    def of(cls, **given: Unpack[ConditionKeywords]) -> Self:
        if unknown := given.keys() - ConditionKeywords.__optional_keys__:
            raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
        return cls(
            without=(given.get("without") or "").strip(),
            after=(given.get("after") or "").strip(),
            before=(given.get("before") or "").strip(),
            literal=given.get("literal", False),
        )


NO_CONDITIONS = Conditions()
