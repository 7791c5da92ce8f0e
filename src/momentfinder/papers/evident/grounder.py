"""EVIDENT as a grounder: frames and queries in, windows out."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from momentfinder.base import pretrained
from momentfinder.base.errors import MomentFinderError
from momentfinder.base.moments import Query, Span
from momentfinder.papers.evident.answers import in_video_time, read_answer, with_uncertainty
from momentfinder.papers.evident.backbones import load_backbone
from momentfinder.papers.evident.batch import PromptBatch, collate
from momentfinder.papers.evident.config import EvidentConfig
from momentfinder.papers.evident.decoding import generate
from momentfinder.papers.evident.head import FramePredictions, HeadInput, UncertaintyHead, head_inputs
from momentfinder.papers.evident.model import DecoderOutput, Evident
from momentfinder.papers.evident.prompt import Prompt, PromptWriter
from momentfinder.papers.evident.timestamps import Timestamps
from momentfinder.papers.evident.visual import VisualInput, VisualProcessor
from momentfinder.papers.language.concepts import ConceptFinder, Concepts
from momentfinder.papers.trainable import load_weights
from momentfinder.search.grounding import Grounding, VideoSource, video_file
from momentfinder.video.reader import Video

FIXED_CONCEPTS = ("person", "object")  # Table 2d

Question = tuple[VisualInput, Query]


class EvidentGrounder(nn.Module):
    def __init__(self, config: EvidentConfig, device: torch.device) -> None:
        super().__init__()
        self.config = config
        extracts = config.names_entities and config.gate.entities == "query"
        self.concepts = ConceptFinder(config.concepts, str(device)) if extracts else None
        self.backbone = load_backbone(config, device)
        self.prompts = PromptWriter(pretrained.load_tokenizer(config.backbone), self.backbone, config)
        self.processor = VisualProcessor(self.backbone, config)
        self.model = Evident(self.backbone, config)
        self.head = None if config.head.mode == "off" else UncertaintyHead(self.backbone.width, config.head)
        self.added = {
            name for name, p in self.named_parameters() if p.requires_grad or name.startswith("head.")
        }
        self.to(device).eval()

    def ground(self, source: VideoSource, queries: Sequence[Query], top: int) -> list[Grounding]:
        video = Video(video_file(source))  # refuses a bad file before all of it is read for its digest
        return self.ground_visual(self.processor.read(video.path), queries, top)

    def ground_within(self, video: Path, window: Span, queries: Sequence[Query], top: int) -> list[Grounding]:
        """As `ground`, with all the frames spent on one window of the video."""
        return self.ground_visual(self.processor.read(video, window), queries, top)

    def ground_visual(self, visual: VisualInput, queries: Sequence[Query], top: int) -> list[Grounding]:
        try:
            visual = self.encoded(visual)
            written = list(self.write_answers([(visual, query) for query in queries]))
        except torch.OutOfMemoryError as error:
            raise MomentFinderError(
                f"{self.backbone.device} ran out of memory. Try --set answer_batch=1, or fewer frames."
            ) from error
        return [
            in_video_time(self.judge(answer, states, visual), visual.start, top) for answer, states in written
        ]

    def encoded(self, visual: VisualInput) -> VisualInput:
        """Add the visual tokens to `visual`, so that several queries can share them."""
        return visual._replace(vision=self.processor.complete(visual)[0])

    @torch.no_grad()
    def write_answers(self, questions: Sequence[Question]) -> Iterator[tuple[Grounding, HeadInput]]:
        """The language model's answers, timed from the window's start, each with the head's input."""
        size, stop, limit = self.config.answer_batch, self.prompts.stop_token, self.config.max_answer_tokens
        for first in range(0, len(questions), size):
            asked = questions[first : first + size]
            batch, vision = self._ask(asked)
            output, generated = generate(self.model, batch, vision, stop, limit)
            read = head_inputs(batch, output.hidden)
            for (visual, _), tokens, states in zip(asked, generated, read, strict=True):
                timestamps = Timestamps.of(self.config, visual.times, visual.duration)
                yield read_answer(tokens, self.prompts.tokenizer, timestamps, visual), states

    def judge(self, answer: Grounding, states: HeadInput, visual: VisualInput) -> Grounding:
        if self.head is None:
            return answer
        return with_uncertainty(
            answer, self.head_predictions(states, visual), visual, self.config.head.errors
        )

    @torch.no_grad()
    def head_predictions(self, states: HeadInput, visual: VisualInput) -> FramePredictions:
        assert self.head
        predictions: FramePredictions = self.head(
            [states], states.frames.new_tensor([visual.times]) / visual.duration
        )
        return predictions

    @torch.no_grad()
    def prefill(self, visual: VisualInput, query: Query) -> tuple[PromptBatch, DecoderOutput]:
        """For analysis: one prompt, its hidden states, and every layer's slot attention and gate."""
        batch, vision = self._ask([(visual, query)])
        return batch, self.model(batch, vision)

    def concepts_of(self, queries: Sequence[Query]) -> list[Concepts]:
        if self.concepts:
            return self.concepts.of(queries)
        return [FIXED_CONCEPTS if self.config.names_entities else (None, None)] * len(queries)

    def write_prompt(self, visual: VisualInput, query: Query, windows: Sequence[Span] = ()) -> Prompt:
        return self.prompts.write(
            visual.times, visual.duration, query.text, self.concepts_of([query])[0], windows
        )

    def load_weights(self, weights: Mapping[str, Tensor], origin: Path, part: str = "") -> None:
        """Load the tensors whose names begin with `part`. They must match the added parameters exactly."""
        given = {name: tensor for name, tensor in weights.items() if name.startswith(part)}
        load_weights(self, given, {name for name in self.added if name.startswith(part)}, origin)

    def _ask(self, questions: Sequence[Question]) -> tuple[PromptBatch, Tensor]:
        """The prompts, and their frames' tokens."""
        self.concepts_of([query for _, query in questions])  # together, which is quicker than one by one
        prompts = [self.write_prompt(visual, query) for visual, query in questions]
        vision = torch.stack([self.processor.complete(visual)[0] for visual, _ in questions])
        return collate(prompts, self.backbone).on(self.backbone.device), vision
