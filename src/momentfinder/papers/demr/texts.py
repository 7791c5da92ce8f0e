"""A query as a sequence of vectors: stored, or made by an encoder."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from momentfinder.base.errors import MomentFinderError, VideoError
from momentfinder.base.moments import Floats, Query
from momentfinder.papers.demr.config import Trained
from momentfinder.papers.demr.reader import FeatureReader
from momentfinder.papers.demr.stored import TEXT_KEY, read_rows, text_file
from momentfinder.papers.demr.text_encoder import Sentence, TextEncoder, Words
from momentfinder.papers.language.nouns import word_places
from momentfinder.search.grounding import StoredFeatures, VideoSource

Asked = tuple[VideoSource, Query]


def text_folder(source: VideoSource) -> Path | None:
    return source.text_folder if isinstance(source, StoredFeatures) else None


def stored_words(source: VideoSource, query: Query) -> Floats | None:
    folder = text_folder(source)
    path = None if folder is None or query.qid is None else text_file(folder, query)
    return None if path is None else read_rows(path, TEXT_KEY)


class TextReader:
    def __init__(self, config: Trained, clips: FeatureReader, device: str) -> None:
        self._name, self._fitted, self._clips, self._device = (
            config.text_encoder,
            config.fitted,
            clips,
            device,
        )
        self._cut: set[str] = set()
        self._kept: dict[Sentence, Words] = {}

    def keep(self, sentences: Sequence[Sentence]) -> None:
        """Encode these sentences once and keep them, because every epoch needs them."""
        if (distinct := list(dict.fromkeys(sentences))) and self._fitted.encodes_text:
            self._kept.update(zip(distinct, self._encode(distinct, cached=True), strict=True))

    def keep_plain(self, asked: Sequence[Asked]) -> None:
        """Check every stored file, and encode the queries that have none."""
        self.keep([Sentence(query.text) for source, query in asked if self._stored(source, query) is None])

    def read(self, asked: Sequence[Asked]) -> list[Words]:
        stored = [self._stored(source, query) for source, query in asked]
        sentences = [Sentence(query.text) for _, query in asked]
        new = [s for s, words in zip(sentences, stored, strict=True) if not words and s not in self._kept]
        made = dict(zip(new, self._encode(new), strict=True)) if new else {}
        return [words or made.get(s) or self._kept[s] for s, words in zip(sentences, stored, strict=True)]

    def read_masked(self, asked: Asked, sentence: Sentence) -> Words:
        """The query's states, none of which depends on a masked word.

        Stored states cannot be encoded again without their encoder. They come from CLIP, which reads from
        left to right, so those before the first masked word are kept, and a zero vector is the blank.
        """
        if self._fitted.encodes_text:
            return self._kept[sentence]
        states = self.read([asked])[0].states
        before = states[: 1 + len(word_places(sentence.text[: sentence.masked[0][0]]))][: len(states) - 1]
        return Words(np.vstack([before, np.zeros_like(states[:1])]), (len(before),))

    def warnings(self, query: Query) -> list[str]:
        """Any warnings about a query that `read` has encoded."""
        if not self._name:
            return self._clips.encoder.query_warnings(query.text)
        cut = query.text in self._cut
        return ["The query was cut to the length that the text encoder reads."] if cut else []

    @cached_property
    def _encoder(self) -> TextEncoder | None:
        return TextEncoder(self._name, self._device) if self._name else None

    def _encode(self, sentences: Sequence[Sentence], cached: bool = False) -> list[Words]:
        if self._encoder is None:
            if any(sentence.masked for sentence in sentences):
                raise MomentFinderError(
                    "Query reconstruction needs a text_encoder. Set one, or --set reconstruction.epochs=0."
                )
            return [
                Words(vector[None]) for vector in self._clips.encoder.sentences([s.text for s in sentences])
            ]
        words = (self._encoder.encode_cached if cached else self._encoder.encode)(sentences)
        self._cut = self._encoder.cut
        if words[0].states.shape[1] != self._fitted.text_width:
            raise MomentFinderError(f"{self._name} is not the text encoder that this model was trained with.")
        return words

    def _stored(self, source: VideoSource, query: Query) -> Words | None:
        fitted, folder = self._fitted, text_folder(source)
        states = stored_words(source, query) if fitted.stored_text else None
        if states is not None and states.shape[1] != fitted.text_width:
            raise VideoError(
                f"The text features of qid {query.qid} in {folder} are {states.shape[1]} wide, but the model "
                f"needs {fitted.text_width}. Pass the --text-features that it was trained on."
            )
        if states is None and not fitted.encodes_text:
            if folder is None:
                raise MomentFinderError(
                    "This model was trained on stored text features. Pass --text-features."
                )
            raise VideoError(
                f"{folder} has neither qid{query.qid}.npz nor {query.qid}.npz. Add that query's features."
            )
        return None if states is None else Words(states)
