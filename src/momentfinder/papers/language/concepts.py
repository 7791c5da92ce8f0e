"""A query's subject and object, which EVIDENT's gate looks for in the frames (Appendix C.1)."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from momentfinder.base.cache import entry_path, key_of, load_entry, save_entry
from momentfinder.base.errors import MomentFinderError
from momentfinder.base.moments import Query
from momentfinder.base.progress import progress
from momentfinder.base.settings import Settings
from momentfinder.papers.language import nouns

if TYPE_CHECKING:
    from momentfinder.papers.language.chat import ConceptChat

Concepts = tuple[str | None, str | None]  # the main actor, and the physical thing acted on

QUERIES_AT_ONCE = 16
_PRONOUNS = {"he", "she", "they", "i", "we", "you", "someone", "somebody"}
_DETERMINERS = {"a", "an", "the", "this", "some", "one", "two", "three", "four", "five", "several", "many"}
_COLLECTIVES = {"group", "couple", "bunch", "pair", "lot", "piece", "kind", "video", "clip", "footage"}
_NOT_THINGS = {"front", "top", "side", "way", "time", "times", "something", "while", "middle", "end"}
# In "a dog bites" and "the dog bites a ball" the word in -s is no plural, though it ends the first phrase.
_PRESENT_TENSE = re.compile(
    r"^((?:an?|the(?= \w+ \w+ (?:an?|the) )) (?:(?!few|with)\w{3,}(?<!ing) ){1,2}?)\w+[^su\W]s\b", re.I
)
_BEFORE_BARE_OBJECT = re.compile(r"\w+ing (?!\w+ly\b)", re.I)  # "riding horses"


class ConceptSettings(Settings):
    source: Literal["auto", "chat", "spacy", "rules"] = "auto"  # auto: spaCy if it is installed, else rules
    chat_model: str = "Qwen/Qwen3-4B-Instruct-2507"


class ConceptFinder:
    """Takes a query's concepts from its annotation, and otherwise extracts them, once."""

    def __init__(self, settings: ConceptSettings, device: str = "cpu") -> None:
        if settings.source == "auto":
            settings = settings.changed({"source": nouns.best_noun_finder()})
        if settings.source == "spacy" and nouns.spacy_pipeline() is None:
            raise MomentFinderError(
                f"This model finds subjects and objects with spaCy. Install spacy and {nouns.SPACY_MODEL}, "
                "or pass --set concepts.source=rules."
            )
        self.settings, self.device = settings, device
        self.known: dict[str, Concepts] = {}  # by the query's text
        self._chat: ConceptChat | None = None

    def of(self, queries: Sequence[Query]) -> list[Concepts]:
        texts = dict.fromkeys(query.text for query in queries if query.concepts is None)
        if new := [text for text in texts if text not in self.known]:
            self.known.update(zip(new, self._extract(new), strict=True))
        return [query.concepts or self.known[query.text] for query in queries]

    def release(self) -> None:
        """Give back the chat model's memory."""
        self._chat = None

    def _extract(self, texts: list[str]) -> list[Concepts]:
        if self.settings.source == "chat":
            return self._by_chat(texts)
        pipeline = nouns.spacy_pipeline() if self.settings.source == "spacy" else None
        if pipeline is None:
            return [by_rules(text) for text in texts]
        encodable = (text.encode(errors="replace").decode() for text in texts)
        return [by_parse(parsed) for parsed in pipeline.pipe(encodable, disable=["lemmatizer"])]

    def _by_chat(self, texts: list[str]) -> list[Concepts]:
        """Replies are kept on disk. Where one cannot be read, the rules answer instead."""
        from momentfinder.papers.language.chat import INSTRUCTION, ConceptChat, read_reply

        name = self.settings.chat_model
        paths = {text: entry_path("concepts", key_of(name, INSTRUCTION, text)) for text in texts}
        replies = {text: str(entry["reply"]) for text, path in paths.items() if (entry := load_entry(path))}
        if unasked := [text for text in texts if text not in replies]:
            self._chat = self._chat or ConceptChat(name, self.device)
            with progress("Finding subjects and objects", len(unasked)) as advance:
                for first in range(0, len(unasked), QUERIES_AT_ONCE):
                    group = unasked[first : first + QUERIES_AT_ONCE]
                    for text, reply in zip(group, self._chat.ask(group), strict=True):
                        replies[text] = reply
                        with suppress(MomentFinderError):  # a read-only cache only costs time
                            save_entry(paths[text], {"reply": np.array(reply)})
                    advance(len(group))
        return [read_reply(replies[text], text) or by_rules(text) for text in texts]


def by_rules(text: str) -> Concepts:
    """The first noun is the subject, and the next is the object."""
    opening = re.findall(r"\w+", text.lower())[:1]
    if opening and opening[0] in _PRONOUNS:
        text = re.sub(r"\w+", "person", text, count=1)
    elif opening and opening[0] not in _DETERMINERS:
        if opening[0].endswith("ing"):  # "playing the guitar" names no actor
            return None, next(iter(_nouns(re.sub(r"\w+", "the", text, count=1))), None)
        text = f"the {text}"  # the rules know a noun by its article
    text = _PRESENT_TENSE.sub(r"\1doing", text, count=1)
    if len(_nouns(text)) < 2:
        text = _BEFORE_BARE_OBJECT.sub(r"\g<0>the ", text, count=1)
    subject, thing, *_ = [*_nouns(text), None, None]
    return subject, thing


def by_parse(parsed: Any) -> Concepts:
    """Subject and object from spaCy's parse. It often misreads captions, so word order overrides it."""
    verbs = [token for token in parsed if token.pos_ in ("VERB", "AUX")]
    things = [t for t in parsed if t.pos_ in ("NOUN", "PROPN") and t.dep_ != "compound" and _is_thing(t.text)]
    actors = [t for t in parsed if t in things or t.lower_ in _PRONOUNS]
    action = next((verb for verb in verbs if verb.dep_ != "amod" or verb.i == 0), None)
    actor = next((token for token in actors if action is None or token.i < action.i), None)
    later = [token for token in things if token != actor and (action is None or token.i > action.i)]
    thing = next((token for token in later if token.dep_ == "dobj"), later[0] if later else None)
    subject = None if actor is None else "person" if actor.lower_ in _PRONOUNS else actor.lower_
    return subject, None if thing is None else thing.lower_


def _nouns(text: str) -> list[str]:
    words = (text[start:end].lower() for start, end in nouns.noun_places([text], "rules")[0])
    return [word for word in words if _is_thing(word)]


def _is_thing(word: str) -> bool:
    return word.lower() not in _COLLECTIVES | _NOT_THINGS
