"""EVIDENT as a grounder: frames and queries in, windows out."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from momentfinder import pretrained
from momentfinder.errors import MomentFinderError
from momentfinder.grounders.base import Grounding, VideoSource
from momentfinder.grounders.evident.answers import in_video_time, read_answer, with_uncertainty
from momentfinder.grounders.evident.backbones import load_backbone
from momentfinder.grounders.evident.batch import Batch, collate
from momentfinder.grounders.evident.clips import Clip, Clips
from momentfinder.grounders.evident.config import EvidentConfig
from momentfinder.grounders.evident.decoding import generate
from momentfinder.grounders.evident.head import States, UncertaintyHead, states_of
from momentfinder.grounders.evident.model import Evident, Reading
from momentfinder.grounders.evident.prompt import Prompt, PromptWriter
from momentfinder.grounders.evident.timestamps import Timeline
from momentfinder.language.concepts import ConceptFinder, Concepts
from momentfinder.moments import Query, Span
from momentfinder.video.reader import Video

FIXED_CONCEPTS = ("person", "object")  # Table 2d


class EvidentGrounder(nn.Module):
    def __init__(self, config: EvidentConfig, device: torch.device) -> None:
        super().__init__()
        self.config = config
        extracts = config.gated_layers and config.gate.entities == "query"
        self.concepts = ConceptFinder(config.concepts, str(device)) if extracts else None
        self.backbone = load_backbone(config, device)
        self.prompts = PromptWriter(pretrained.load_tokenizer(config.backbone), self.backbone, config)
        self.clips = Clips(self.backbone, config)
        self.model = Evident(self.backbone, config)
        self.head = None if config.head.mode == "off" else UncertaintyHead(self.backbone.width, config.head)
        self.added = {
            name for name, p in self.named_parameters() if p.requires_grad or name.startswith("head.")
        }
        self.to(device).eval()

    def ground(self, source: VideoSource, queries: Sequence[Query], top: int) -> list[Grounding]:
        video = Video(video_file(source))  # refuses a bad file before all of it is read for its digest
        return self.ground_clip(self.clips.read(video.path), queries, top)

    def ground_within(self, video: Path, window: Span, queries: Sequence[Query], top: int) -> list[Grounding]:
        """As `ground`, with all the frames spent on one window of the video."""
        return self.ground_clip(self.clips.read(video, window), queries, top)

    def ground_clip(self, clip: Clip, queries: Sequence[Query], top: int) -> list[Grounding]:
        try:
            written = list(self.write_answers(clip, queries))
        except torch.OutOfMemoryError as error:
            raise MomentFinderError(
                f"{self.backbone.device} ran out of memory. Try --set answer_batch=1, or fewer frames."
            ) from error
        return [
            in_video_time(self.judge(answer, states, clip), clip.start, top) for answer, states in written
        ]

    @torch.no_grad()
    def write_answers(self, clip: Clip, queries: Sequence[Query]) -> Iterator[tuple[Grounding, States]]:
        """The language model's own answers, on the clip's clock, each with the states that a head reads."""
        vision, _ = self.clips.complete(clip, store=self.config.cache == "always")
        timeline, size = Timeline(self.config.timestamps, clip.duration), self.config.answer_batch
        for first in range(0, len(queries), size):
            batch = self._ask(clip, queries[first : first + size])
            repeated = vision.expand(len(batch.ids), *vision.shape)
            reading, generated = generate(
                self.model, batch, repeated, self.prompts.stop_token, self.config.max_answer_tokens
            )
            for tokens, states in zip(generated, states_of(batch, reading.hidden), strict=True):
                yield read_answer(tokens, self.prompts.tokenizer, timeline, clip), states

    @torch.no_grad()
    def judge(self, answer: Grounding, states: States, clip: Clip) -> Grounding:
        if self.head is None:
            return answer
        centres = states.frames.new_tensor([clip.times]) / clip.duration
        return with_uncertainty(answer, self.head([states], centres), clip)

    @torch.no_grad()
    def examine(self, clip: Clip, query: Query) -> tuple[Batch, Reading]:
        """For analysis: one prompt, its hidden states, and every layer's slot attention and gate."""
        vision, _ = self.clips.complete(clip, store=self.config.cache == "always")
        batch = self._ask(clip, [query])
        return batch, self.model(batch, vision[None])

    def concepts_of(self, queries: Sequence[Query]) -> list[Concepts]:
        """Without a gate, the prompt has no subject and object lines."""
        if self.concepts:
            return self.concepts.of(queries)
        return [FIXED_CONCEPTS if self.config.gated_layers else (None, None)] * len(queries)

    def write_prompt(self, clip: Clip, query: Query, windows: Sequence[Span] = ()) -> Prompt:
        return self.prompts.write(
            clip.times, clip.duration, query.text, self.concepts_of([query])[0], windows
        )

    def adopt(self, weights: Mapping[str, Tensor], origin: Path, part: str = "") -> None:
        """Take over the tensors whose names begin with `part`, which must be just those that were added."""
        state = self.state_dict()
        given = {name: tensor for name, tensor in weights.items() if name.startswith(part)}
        misfits = {name for name in given if name not in state or state[name].shape != given[name].shape}
        missing = {name for name in self.added if name.startswith(part)} - given.keys()
        if wrong := sorted(misfits | missing):
            raise MomentFinderError(
                f"{origin} does not fit {self.config.backbone} with these settings, at {wrong[0]}. "
                "Settings that shape the network cannot change after training."
            )
        self.load_state_dict(given, strict=False)

    def _ask(self, clip: Clip, queries: Sequence[Query]) -> Batch:
        self.concepts_of(queries)  # together, which is quicker than one by one
        prompts = [self.write_prompt(clip, query) for query in queries]
        return collate(prompts, self.backbone).on(self.backbone.device)


def video_file(source: VideoSource) -> Path:
    if not isinstance(source, Path):
        raise MomentFinderError(
            "EVIDENT looks at the frames themselves. Pass --videos instead of --features."
        )
    return source
