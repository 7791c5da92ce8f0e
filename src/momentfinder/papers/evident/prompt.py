"""Eq. 1: frames interleaved with their timestamps, then the query, in the authors' exact words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from momentfinder.base.errors import MomentFinderError
from momentfinder.base.moments import Span
from momentfinder.papers.evident.backbones import Backbone
from momentfinder.papers.evident.config import EvidentConfig
from momentfinder.papers.evident.timestamps import Timestamps
from momentfinder.papers.language.concepts import Concepts

INSTRUCTION = "Given the video and the query, find the relevant windows [start_time, end_time]."
LINE_TOKENS = 16  # around a frame's placeholders, with some to spare for the query


@dataclass(frozen=True)
class Prompt:
    """Token ids, and the positions among them of the parts that the gate and the head read."""

    ids: Sequence[int]
    subject: Sequence[int] = ()
    object: Sequence[int] = ()
    query: Sequence[int] = ()
    answer: Sequence[int] = ()  # the ids that follow, in training


class PromptWriter:
    def __init__(self, tokenizer: Any, backbone: Backbone, config: EvidentConfig) -> None:
        self.tokenizer, self.config, self.chat = tokenizer, config, backbone.chat
        self.placeholder = tokenizer.convert_ids_to_tokens(backbone.image_token)
        self.tokens_per_frame = backbone.grid**2
        context = backbone.model.config.text_config.max_position_embeddings
        most = context // (self.tokens_per_frame + LINE_TOKENS)
        if config.frames > most:
            raise MomentFinderError(
                f"The context of {config.backbone} fits at most {most} frames. Lower frames or frame_size."
            )
        self.stop_token: int = self._ids(self.chat.terminator)[0]

    def write(
        self,
        times: Sequence[float],
        duration: float,
        query: str,
        concepts: Concepts,
        windows: Sequence[Span] = (),
    ) -> Prompt:
        """Tokenised in three parts that meet at special tokens, which gives the ids of the one string."""
        timestamps = Timestamps.of(self.config, times, duration)
        image = self.chat.before_image + self.placeholder * self.tokens_per_frame + self.chat.after_image
        lines = (f"timestamp: {timestamps.label(time)}; feature: {image}" for time in times)
        video = self._ids(self.chat.opening + "\n".join(lines))
        text, spans = self._question(duration, query, concepts)
        # A special token's name in a user's words stays text.
        question = self.tokenizer(
            text, add_special_tokens=False, split_special_tokens=True, return_offsets_mapping=True
        )
        offsets = list(enumerate(question.offset_mapping, start=len(video)))
        parts = {
            name: [i for i, (a, b) in offsets if a < end and b > start]
            for name, (start, end) in spans.items()
        }
        answer = self.chat.before_answer + timestamps.write(windows) + self.chat.terminator if windows else ""
        return Prompt(
            video + question.input_ids + self._ids(self.chat.closing), **parts, answer=self._ids(answer)
        )

    def _question(
        self, duration: float, query: str, concepts: Concepts
    ) -> tuple[str, dict[str, tuple[int, int]]]:
        """The text after the last image, and where each named part lies in it."""
        seconds = f"{duration:.2f}" if self.config.pad_duration else str(round(float(duration), 2))
        brief = self.config.prompt == "brief"
        lines = [
            ("subject", "Subject:", concepts[0]),
            ("object", "Object:", concepts[1]),
            ("query", "Query:" if brief else f"The video lasts {seconds} seconds.\nQuery:", query),
        ]
        text, spans = "\n\n", {}
        for name, lead, words in lines:
            if words and (words := self._one_line(words)):
                start = len(text) + len(lead)
                text += f"{lead} {words}\n"
                spans[name] = (start, len(text) - 1)
        return text[:-1] if brief else text + INSTRUCTION, spans

    def _one_line(self, words: str) -> str:
        encodable = words.encode(errors="replace").decode()
        # Not every tokenizer marks its placeholder as special, and a stray one would be taken for a frame.
        return " ".join(encodable.replace(self.placeholder, " ".join(self.placeholder)).split())

    def _ids(self, text: str) -> list[int]:
        return list(self.tokenizer(text, add_special_tokens=False, verbose=False).input_ids)
