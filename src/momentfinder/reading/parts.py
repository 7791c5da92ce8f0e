"""A query in parts. A picture of someone entering is a picture of someone, so a change is read as a state and
a phase: "a woman enters" is the state "a woman", of which the beginning is wanted.
"""

import unicodedata
from dataclasses import dataclass, replace

from momentfinder.base.moments import Phase, Query, ReadAs
from momentfinder.reading import clauses
from momentfinder.reading.clauses import Clause
from momentfinder.text.sought import Sought

PERSON = "a person"
MOVERS = (PERSON, "a car", "an animal")  # what an empty scene lacks
# The encoder reads these English words beside a subject and an object of any language.
CHANGES: dict[str, tuple[str, Phase]] = {
    "arrives": ("{subject}", "begins"),
    "leaves": ("{subject}", "ends"),
    "starts": ("{subject} {object}", "begins"),
    "stops": ("{subject} {object}", "ends"),
    "takes": ("{subject} holding {object}", "begins"),
    "releases": ("{subject} holding {object}", "ends"),
    "falls": ("{subject} lying down", "lasts"),
}


@dataclass(frozen=True)
class Parts:
    what: str  # the sentence less its other parts. Empty where only an absence is asked for
    without: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    before: tuple[str, ...] = ()
    change: str | None = None  # one of `CHANGES`
    state: str | None = None  # what a picture of that change shows
    subject: str = ""  # in the sentence's own words, where it has one
    object: str = ""
    is_of_person: bool = False
    is_place: bool = False

    @property
    def phase(self) -> Phase:
        return CHANGES[self.change][1] if self.change else "lasts"

    @property
    def has_others(self) -> bool:
        return bool(self.without or self.after or self.before)

    @property
    def is_passage(self) -> bool:
        """Something comes into view or leaves it."""
        return self.change in ("arrives", "leaves")

    @property
    def is_backdrop(self) -> bool:
        """`what` names only the setting, if anything, and the other parts say when."""
        return self.has_others and self.is_place

    @property
    def is_only_absence(self) -> bool:
        return self.is_place and not self.what

    @property
    def read_as(self) -> ReadAs:
        without, after, before = (
            link.join(texts) or None
            for link, texts in ((" or ", self.without), (" and ", self.after), (" and ", self.before))
        )
        return ReadAs(self.state or self.what, without, after, before, self.phase)


def parts_of(query: Query) -> Parts:
    """Those that the sentence holds, and those that the query states outright."""
    stated, text = query.conditions, query.text
    as_it_stands = stated.literal or query.like or Sought.of(text).is_framed
    parts = Parts(text) if as_it_stands else read(text)
    given = {name: (text,) for name in ("without", "after", "before") if (text := getattr(stated, name))}
    return _with(parts, **given)


def read(sentence: str) -> Parts:
    text = " ".join(unicodedata.normalize("NFC", sentence.encode(errors="replace").decode()).split())
    if not any(map(str.isalpha, clauses.QUOTED.sub("", text))):
        return Parts(sentence, is_place=not sentence)  # nothing is left of "no cars" but anywhere
    clause = clauses.clause_of(text)
    is_divided = len(clause.main) < len(text)
    if clause.form in ("after", "before") and clause.main and clause.side:
        return _with(read(clause.main), **{clause.form: (clause.side,)})
    if clause.form == "without" and clause.side:
        return _with(read(clause.main), without=(clause.side,))
    if clause.form in ("empty", "nobody") and is_divided:
        return _with(read(clause.main), without=MOVERS if clause.form == "empty" else (PERSON,))
    is_of_person, is_place = clause.subject_kind in ("person", "anyone"), clause.subject_kind == "place"
    parts = Parts(sentence, subject=clause.subject, object=clause.object)
    parts = replace(parts, is_of_person=is_of_person, is_place=is_place)
    return replace(parts, change=clause.form, state=state) if (state := _state(clause)) else parts


def _state(clause: Clause) -> str | None:
    """None unless the clause is a change, with all the words that its state needs."""
    if clause.form not in CHANGES:
        return None
    pattern = CHANGES[clause.form][0]
    subject = (
        PERSON if clause.subject_kind == "anyone" and len(clause.subject.split()) <= 2 else clause.subject
    )
    if not (clause.object if "{object}" in pattern else subject):
        return None
    return pattern.format(subject=subject, object=clause.object).strip()


def _with(
    parts: Parts, without: tuple[str, ...] = (), after: tuple[str, ...] = (), before: tuple[str, ...] = ()
) -> Parts:
    return replace(
        parts, without=parts.without + without, after=parts.after + after, before=parts.before + before
    )
