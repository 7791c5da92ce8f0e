"""Training sentences for the reader, drawn from the model-written grammars in `grammar/`.

A line of a grammar is `name: one | another`, and `common.txt` gives the names that a language leaves out.

    (a/b)     either word              {name}    one of that name's lines
    {^name}   the part to look for     [...]     the part that is absent, earlier or later
    <...>     the object or activity   _ and ~   a space, and nothing
"""

import random
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

GRAMMARS = Path(__file__).with_name("grammar")
SHARES = {
    "plain": 42,
    "arrives": 9,
    "leaves": 9,
    "starts": 3,
    "stops": 3,
    "takes": 2,
    "releases": 2,
    "falls": 2,
}
SHARES |= {"empty": 3, "nobody": 3, "without": 9, "after": 7, "before": 7}
LANGUAGE_SHARES = {"en": 12, "zh": 2.5, "ja": 2.5, "de": 2, "fr": 2, "es": 2, "ru": 2, "ko": 1.5}
SUBJECTS = {"person": "person", "human": "person", "anyone": "anyone", "nameless": "anyone", "mover": "other"}
SUBJECTS |= {"named": None, "whose": None}  # these hold both people and things
SUBJECTS |= {"place": "place", "where": "place"}
BORROWED = {"person", "mover", "thing", "place", "lack"}
BORROWING = 0.08  # how often such a name is filled from another language, so that no noun is learnt by heart
SCRAMBLING = 0.1  # how often its last word's letters are shuffled, to stand for a rare word
PIECE = re.compile(r"\{(\^?)(\w+)\}|.")
CHOICE = re.compile(r"\(([^()]*)\)")


@dataclass
class Drawn:
    form: str
    text: str = ""
    subject: str | None = "other"
    marks: list[set[str]] = field(default_factory=list)  # for each character
    has_subject: bool = False

    def tidied(self):
        """Without the spaces that empty choices leave."""
        kept = [word.span() for word in re.finditer(r"\S+(?: (?= *[^ .]))?", self.text)]
        places = [place for start, end in kept for place in range(start, end)]
        return replace(
            self, text="".join(self.text[n] for n in places), marks=[self.marks[n] for n in places]
        )


def read_grammar(path):
    rules = defaultdict(list)
    for line in path.read_text(encoding="utf-8").splitlines():
        name, _, lines = line.partition(":")
        rules[name] += [each.strip() for each in lines.split("|")]
    return dict(rules)


class Drawer:
    def __init__(self):
        self._random, common = random.Random(), read_grammar(GRAMMARS / "common.txt")
        self._grammars = {path.stem: common | read_grammar(path) for path in sorted(GRAMMARS.glob("??.txt"))}

    def __call__(self, seed):
        self._random.seed(seed)
        [form] = self._random.choices(list(SHARES), list(SHARES.values()))
        [language] = self._random.choices(
            list(self._grammars), [LANGUAGE_SHARES.get(each, 1) for each in self._grammars]
        )
        self._expand(form, language, drawn := Drawn(form), set())
        if self._random.random() < 0.25:
            drawn.text += "。" if language in ("zh", "ja") else "."
            drawn.marks.append(set())
        return drawn

    def _expand(self, name, language, drawn, marks):
        if name in SUBJECTS and "object" not in marks and not drawn.has_subject:
            drawn.subject, drawn.has_subject, marks = SUBJECTS[name], True, marks | {"subject"}
        if name == "thing":
            marks = marks | {"object"}
        if name in BORROWED and self._random.random() < BORROWING:
            language = self._random.choice(list(self._grammars))
        line = self._random.choice(self._grammars[language][name])
        while CHOICE.search(line):
            line = CHOICE.sub(lambda choice: self._random.choice(choice[1].split("/")), line)
        if name in BORROWED and "{" not in line and self._random.random() < SCRAMBLING:
            *others, last = line.split(" ")
            line = " ".join([*others, "".join(self._random.sample(last, len(last)))])
            drawn.subject = None if "subject" in marks else drawn.subject
        is_outermost, own = name == drawn.form and not marks, set()
        for piece in PIECE.finditer(line):
            if piece[2]:
                self._expand(
                    piece[2],
                    language,
                    drawn,
                    marks | own | ({"main"} if piece[1] and is_outermost else set()),
                )
            elif piece[0] in "[]":
                own ^= {"side"} if is_outermost else set()
            elif piece[0] in "<>":
                own ^= {"object"}
            elif piece[0] != "~":
                drawn.text += piece[0].replace("_", " ")
                drawn.marks.append(marks | own)
