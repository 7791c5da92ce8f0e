"""The warm-up (not in the paper) teaches a small backbone to link frames with their timestamps.

From the answer's loss alone it would learn only where moments usually lie, so attention is trained too.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize

from momentfinder.base.errors import MomentFinderError
from momentfinder.papers.evident.batch import PromptBatch
from momentfinder.papers.evident.grounder import EvidentGrounder
from momentfinder.papers.evident.montage import Montage, draw_montage, labelled_clips
from momentfinder.papers.evident.packing import Packing, allow_packing, pack
from momentfinder.papers.evident.prompt import Prompt
from momentfinder.papers.evident.timestamps import Timestamps
from momentfinder.papers.trainable import Losses, Sample

WARM_UP_STAGES = ("glancing", "pointing", "practising")  # on videos of a few frames, then twice of all
GLANCE_FRAMES = (2, 3, 4)
TAUGHT_DEPTH = (0.4, 0.93)  # the layers whose attention is taught: 12 to 27 of 30
KEPT_TOKENS = (1 / 3, 1 / 2, 1 / 2, 1)  # shares of a frame: cheaper, and harder to learn by heart
CONCEPT_ODDS = 0.5  # of a prompt's having the gate's lines, so that the model can go on with or without
READER_WEIGHTS = (1.0, 0.5, 0.5)  # the query's tokens, and those that write the start and the end


class MadeUpVideo(NamedTuple):
    """One warm-up sample, with Q queries. It names its clips, whose tokens are fetched on the device."""

    montage: Montage
    kept: Tensor  # [T, n], which of each frame's tokens
    prompts: PromptBatch  # packed into one row
    owners: Tensor  # [L]
    stamps: Tensor  # [T], the first token of each frame's timestamp
    readers: Tensor  # [3, Q, L], true on the tokens whose attention is taught
    targets: Tensor  # [3, Q, T], true on the frames that they should attend to


class WarmUp:
    def __init__(self, grounder: EvidentGrounder, samples: Sequence[Sample], stage: str) -> None:
        config, depth = grounder.config, len(grounder.model.decoder.layers)
        self.grounder, self.settings = grounder, config.warm_up
        taught = range(*(round(share * depth) for share in TAUGHT_DEPTH))
        self.layers = [n for n in taught if config.lora.rank and n not in config.adapter_layers]
        skip = " or skip it with " + " ".join(f"--set {name}.epochs=0" for name in WARM_UP_STAGES)
        if not self.layers or config.head.mode == "frozen":
            raise MomentFinderError(f"The warm-up needs trainable LoRA in the deeper layers. Add it,{skip}.")
        self.clips = labelled_clips(samples, grounder)
        if not self.clips:
            raise MomentFinderError(f"No label contains a frame for the warm-up. Increase frames,{skip}.")
        lengths = GLANCE_FRAMES if stage == WARM_UP_STAGES[0] else [config.frames]
        self.lengths = [min(length, config.frames) for length in lengths]
        allow_packing(grounder.model.decoder)

    def draw(self, chance: np.random.Generator) -> MadeUpVideo:
        backbone = self.grounder.backbone
        montage = draw_montage(self.clips, int(chance.choice(self.lengths)), chance)
        length, tokens = sum(len(frames) for _, frames in montage), backbone.grid**2
        seen = montage[0][0].seen  # a short video gets some of a real one's times, so they have to be read
        times = sorted(chance.choice(seen.times, length, replace=False).tolist())
        prompts, stretches = self._ask(montage, times, seen.duration, chance)
        labels = map(Timestamps(self.grounder.config.timestamps, seen.duration).label, times)
        encode = self.grounder.prompts.tokenizer.encode
        stamps = torch.tensor([encode(label, add_special_tokens=False)[0] for label in labels])
        count = max(round(tokens * chance.choice(KEPT_TOKENS)), 1)
        kept = torch.from_numpy(np.sort(chance.random((length, tokens)).argsort()[:, :count]))
        packed, owners = pack(prompts, kept, backbone)
        readers = torch.zeros(3, len(prompts), len(owners), dtype=torch.bool)
        targets = torch.zeros(3, len(prompts), length, dtype=torch.bool)
        for row, (prompt, (first, last)) in enumerate(zip(prompts, stretches, strict=True)):
            readers[0, row] = packed.query[0] & (owners == row)
            answer = (packed.answer[0] & (owners == row)).nonzero()[:, 0]
            readers[[1, 2], row, answer[self._numbers_in(prompt)] - 1] = True
            targets[0, row, first : last + 1] = targets[1, row, first] = targets[2, row, last] = True
        return MadeUpVideo(montage, kept, packed, owners, stamps, readers, targets)

    def losses(self, videos: Sequence[MadeUpVideo]) -> Losses:
        terms = [self._terms(video) for video in videos]
        logged = {name: torch.stack([each[name] for each in terms]).mean() for name in terms[0]}
        return Losses(
            logged["attention"] + logged["timestamp"] + self.settings.answer_weight * logged["summed_answer"],
            logged,
        )

    def _ask(
        self, montage: Montage, times: list[float], duration: float, chance: np.random.Generator
    ) -> tuple[list[Prompt], list[tuple[int, int]]]:
        """Prompts with their answers, and the first and last frame of each."""
        grounder = self.grounder
        edges = [0, *accumulate(len(frames) for _, frames in montage)]
        asked = [
            (query, first, after)
            for (clip, _), (first, after) in zip(montage, pairwise(edges), strict=True)
            for query in clip.queries
        ]
        asked = [asked[index] for index in chance.permutation(len(asked))[: self.settings.queries]]
        with_concepts, ends = chance.random() < CONCEPT_ODDS, [*times, duration]
        prompts = []
        for query, first, after in asked:
            concepts = grounder.concepts_of([query])[0] if with_concepts else (None, None)
            window = ends[first], ends[after]
            prompt = grounder.prompts.write(times, duration, query.text, concepts, [window])
            stop = prompt.answer.index(grounder.prompts.stop_token)
            prompts.append(replace(prompt, answer=prompt.answer[: stop + 1]))
        return prompts, [(first, after - 1) for _, first, after in asked]

    def _numbers_in(self, prompt: Prompt) -> list[int]:
        """Where in the answer its two numbers begin."""
        pieces = (self.grounder.prompts.tokenizer.decode([token]) for token in prompt.answer)
        digits = [False, *(any(map(str.isdigit, piece)) for piece in pieces)]
        return [place for place, (before, here) in enumerate(pairwise(digits)) if here and not before][:2]

    def _terms(self, video: MadeUpVideo) -> dict[str, Tensor]:
        model, prompts = self.grounder.model, video.prompts
        vision = torch.cat([clip.tokens(frames, self.grounder.processor) for clip, frames in video.montage])
        vision = vision.take_along_dim(video.kept[:, None, :, None], dim=2)
        packing = Packing(video.owners, prompts.layout.visual[0], self.layers)
        hidden = model.read_packed(prompts, vision[None], packing)
        paid = torch.stack(list(packing.attention.values())).mean(dim=0)
        with torch.autocast(paid.device.type, enabled=False):
            logits = (video.readers[..., packing.shared :].float() @ paid + 1e-12).log()  # one a frame
        missed = -(normalize(video.targets.float(), p=1, dim=-1) * logits.log_softmax(dim=-1)).sum(dim=-1)
        wanted = prompts.answer[0, 1:]
        written = model.logits(hidden[0, :-1][wanted])
        carried = torch.stack(list(packing.carried.values())).sum(dim=0)
        named = model.logits(model.decoder.norm(carried))[:, video.stamps]
        same = normalize((video.stamps[:, None] == video.stamps).float(), p=1, dim=-1)
        return {
            "timestamp": cross_entropy(named, same),
            "attention": (missed.mean(dim=1) * missed.new_tensor(READER_WEIGHTS)).sum(),
            "summed_answer": cross_entropy(written, prompts.ids[0, 1:][wanted], reduction="sum")
            / len(missed[0]),
            "pointed_rightly": video.targets[0]
            .gather(1, logits[0].argmax(dim=1, keepdim=True))
            .float()
            .mean(),
        }
