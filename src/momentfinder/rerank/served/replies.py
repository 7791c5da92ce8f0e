"""A chat completion, read as the log-odds of "yes"."""

import math
import re

from pydantic import BaseModel

WRITTEN = 4.0  # the log-odds of an answer that comes without probabilities
SUREST = 12.0

_WORD = r"(yes|no)\b(?!(?:/|,? or | and )(?:yes|no)\b)(?! (?:image|picture|photo|doubt))"
# The word opens the reply or is called its answer. In a finished reply it may also be the last sentence.
OPENING = re.compile(rf"^[\W_]*{_WORD}")
CLOSING = re.compile(r"[.!:\n][\W_]*(yes|no)[\W_]*$")
NAMED = re.compile(rf"answer(?: is\b|\W*:)[\W_]*{_WORD}")
END_OF_THOUGHT = re.compile(r"</think\w*>|\[/THINK\]|◁/think▷")
OPEN_THOUGHT = re.compile(r"\s*(<think|\[THINK\]|◁think▷)")
MARKUP = re.compile(r"<[^<>]*>")


class Alternative(BaseModel):
    token: str
    logprob: float | None = None  # minus infinity is null in JSON

    @property
    def word(self) -> str:
        return re.sub("[^a-z]", "", self.token.lower())

    @property
    def probability(self) -> float:
        return math.exp(min(self.logprob, 0)) if self.logprob is not None and self.logprob < 1 else 0.0


class Token(Alternative):
    top_logprobs: list[Alternative] | None = None


class Tokens(BaseModel):
    content: list[Token] | None = None


class Part(BaseModel):
    text: str = ""


class Message(BaseModel):
    content: str | list[Part] | None = None
    reasoning: str | None = None  # Ollama and vLLM
    reasoning_content: str | None = None  # llama.cpp and LM Studio


class Reply(BaseModel):
    """One of a completion's `choices`."""

    message: Message
    logprobs: Tokens | None = None
    finish_reason: str | None = None

    @property
    def is_cut_off(self) -> bool:
        return self.finish_reason == "length"

    @property
    def text(self) -> str:
        """What it says once it has finished thinking."""
        said = END_OF_THOUGHT.split(self._content)[-1]
        return "" if OPEN_THOUGHT.match(said) else MARKUP.sub(" ", said).strip()

    @property
    def word(self) -> str | None:
        """Its "yes" or "no", if it gave one."""
        text = self.text.lower()
        if found := OPENING.search(text):
            return found[1]
        found = None if self.is_cut_off else CLOSING.search(text) or NAMED.search(text)
        return found[1] if found else None

    @property
    def log_odds(self) -> float | None:
        """From the probabilities of the token that holds the answer, where the server gives them."""
        if not (word := self.word):
            return None
        tokens = [each for each in (self.logprobs and self.logprobs.content) or () if each.word == word]
        has_thought = self.message.reasoning or self.message.reasoning_content
        is_last = has_thought or END_OF_THOUGHT.search(self._content) or not OPENING.search(self.text.lower())
        lead = _lead(tokens[-1 if is_last else 0]) if tokens else WRITTEN
        return lead if word == "yes" else -lead

    @property
    def _content(self) -> str:
        content = self.message.content or ""
        return content if isinstance(content, str) else "".join(part.text for part in content)


def _lead(token: Token) -> float:
    """Its word's log-odds against the other. " Yes" and "yes" are separate tokens, and are summed."""
    listed = token.top_logprobs or [token]
    own, other = (
        sum(each.probability for each in listed if each.word == word)
        for word in (token.word, "no" if token.word == "yes" else "yes")
    )
    if not own:
        return WRITTEN
    # An unlisted word is less likely than any listed one, and has no more than what they leave.
    probabilities = [each.probability for each in listed]
    other = other or min(*probabilities, 1 - sum(probabilities))
    return max(min(math.log(own / other), SUREST), -SUREST) if other > 0 else SUREST
