"""Training EVIDENT: the objective of Section 4.5, and the losses of the evidential head."""

import json
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor
from torch.distributed.fsdp import FSDPModule

from momentfinder.base import pretrained
from momentfinder.base.cache import entry_path, key_of, load_entry, save_entry
from momentfinder.base.errors import MomentFinderError
from momentfinder.base.files import write_text
from momentfinder.base.progress import warn
from momentfinder.papers.evident import distillation
from momentfinder.papers.evident.adapter import Trace
from momentfinder.papers.evident.config import EvidentConfig
from momentfinder.papers.evident.error_fitting import learn_errors
from momentfinder.papers.evident.grounder import EvidentGrounder
from momentfinder.papers.evident.head import HeadInput, head_inputs
from momentfinder.papers.evident.injection import is_lora
from momentfinder.papers.evident.training_batch import (
    TrainingBatch,
    training_batch,
    visible_labels,
    window_of,
)
from momentfinder.papers.evident.warm_up import WARM_UP_STAGES, WarmUp
from momentfinder.papers.trainable import Losses, Sample, Trainable

CONCEPTS_FILE = "concepts.json"
INSPECTED_SAMPLES = 8


class TrainingModule(EvidentGrounder, Trainable):
    stages = (*WARM_UP_STAGES, "grounding")

    def __init__(
        self, config: EvidentConfig, device: torch.device, origin: str = "", tuned_on: Collection[str] = ()
    ) -> None:
        """`origin` identifies the checkpoint that training starts from, and `tuned_on` lists its videos."""
        super().__init__(config, device)
        self.origin, self.tuned_on = origin, set(tuned_on)
        self.frozen = config.head.mode == "frozen"
        if self.frozen:
            self.model.requires_grad_(False)
        self.store = config.cache != "off"
        self.trainable = {name for name, parameter in self.named_parameters() if parameter.requires_grad}
        self.samples: Sequence[Sample] = ()
        self.warm_up: WarmUp | None = None
        self.sharded_layers = sorted({type(layer).__name__ for layer in self.model.decoder.layers})

    def learnable(self, train: Sequence[Sample]) -> list[Sample]:
        return [sample for sample in train if visible_labels(sample, self.config)]

    def prepare(self, train: Sequence[Sample], val: Sequence[Sample]) -> None:
        """Frames are not encoded here but in the first epoch, where all processes share the work."""
        self.samples = train
        self.tuned_on |= {sample.vid for sample in train}
        windows = {window_of(sample, self) for sample in train}
        if self.store:
            self.processor.check_disk_space(windows)
        self.concepts_of([sample.query for sample in (*train, *val)])
        if self.concepts:
            self.concepts.release()
        if self.config.distills:
            self.processor.add_teacher()

    def learnt(self) -> set[str]:
        return self.added

    def begin(self, stage: str) -> None:
        self.warm_up = WarmUp(self, self.samples, stage) if stage in WARM_UP_STAGES else None
        for name, parameter in self.named_parameters():
            parameter.requires_grad_(name in self.trainable and (not self.warm_up or is_lora(name)))

    def pace(self, parameter: str) -> float:
        return self.config.lora.pace if is_lora(parameter) and not self.warm_up else 1.0

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.model.train(mode and not self.frozen)
        return self

    def collate(self, samples: Sequence[Sample], draws: Sequence[np.random.Generator]) -> Any:
        if self.warm_up:  # each sample stands for one made-up video
            return [self.warm_up.draw(chance) for chance in draws]
        visuals = [self.processor.read(*window_of(s, self), clusters=self.config.distills) for s in samples]
        return training_batch(samples, visuals, self)

    def forward(self, batch: Any) -> Losses:
        if self.warm_up:
            return self.warm_up.losses(batch)
        if self.frozen:
            terms = self._head_losses(batch, self._frozen_states(batch))
            return Losses(torch.stack(list(terms.values())).sum(), terms)
        encoded = [self.processor.complete(visual, True, self.config.distills) for visual in batch.visuals]
        output = self.model(batch.prompts, torch.stack([vision for vision, _ in encoded]))
        total = self.model.answer_loss(batch.prompts, output.hidden)
        logged = {"answer": total}
        if self.config.has_slots:
            attention = slot_attention(output.traces).detach()
            logged["slot_entropy"] = distillation.slot_entropy(attention)
            logged["slot_similarity"] = distillation.slot_similarity(attention)
        if self.config.distills:
            labels = torch.stack([labels for _, labels in encoded if labels is not None])
            logged |= self._binding(output.traces, labels)
            total = total + self.config.distillation.weight * logged["binding"]
        if self.head:
            terms = self._head_losses(batch, head_inputs(batch.prompts, output.hidden))
            logged |= terms
            total = total + self.config.head.weight * torch.stack(list(terms.values())).sum()
        return Losses(total, logged)

    def inspect(self, val: Sequence[Sample]) -> dict[str, Any]:
        """Figure 11, by layer."""
        samples = [sample for sample in val if sample.windows]
        if not samples or not self.config.has_slots or self.frozen:
            return {}
        chosen = samples[:: max(len(samples) // INSPECTED_SAMPLES, 1)][:INSPECTED_SAMPLES]
        outputs = (self.prefill(self.processor.read(*window_of(s, self)), s.query)[1] for s in chosen)
        layers = torch.cat([slot_attention(output.traces) for output in outputs], dim=1)
        return {
            "slot_entropy_by_layer": [distillation.slot_entropy(layer).item() for layer in layers],
            "slot_similarity_by_layer": [distillation.slot_similarity(layer).item() for layer in layers],
        }

    def conclude(self, val: Sequence[Sample]) -> None:
        """Fit the head's uncertainty on val, because the model makes smaller errors on training videos."""
        if not self.head:
            return
        labelled = self.learnable(val)
        if not (unseen := [sample for sample in labelled if sample.vid not in self.tuned_on]):
            warn("The model was trained on every video of --val, so its uncertainties will be too small.")
        fit = learn_errors(self, unseen or labelled)
        self.config = self.config.changed({"head.errors": fit and fit.model_dump()})

    def settings(self) -> EvidentConfig:
        """The settings to save, with the backbone's path made absolute and `concepts.source` resolved."""
        folder = Path(self.config.backbone).expanduser()
        resolved = {"backbone": str(folder.resolve())} if folder.is_dir() else {}
        return self.config.changed(
            resolved | ({"concepts.source": self.concepts.settings.source} if self.concepts else {})
        )

    def save(self, folder: Path, weights: Mapping[str, Tensor]) -> None:
        super().save(folder, weights)
        if self.concepts:
            record = self.concepts.settings.model_dump() | {"extracted": self.concepts.known}
            write_text(folder / CONCEPTS_FILE, json.dumps({"format_version": 1, **record}) + "\n")

    def _binding(self, traces: dict[int, Trace], labels: Tensor) -> dict[str, Tensor]:
        layers = self.config.distillation.layers if self.config.adapter_layers else None
        attention = slot_attention({layer: traces[layer] for layer in layers or traces})
        clusters = distillation.cluster_maps(labels, self.config.adapter.slots)
        return {
            "binding": distillation.binding_loss(attention, clusters),
            "cluster_agreement": distillation.agreement(attention.detach(), clusters),
        }

    def _head_losses(self, batch: TrainingBatch, states: list[HeadInput]) -> dict[str, Tensor]:
        assert self.head
        return self.head.losses(self.head(states, batch.centres), batch.foreground, batch.targets)

    @torch.no_grad()
    def _frozen_states(self, batch: TrainingBatch) -> list[HeadInput]:
        """A frozen model's states never change, so epochs after the first run only the head."""
        if isinstance(self.model.decoder.layers[0], FSDPModule):  # a cache hit would leave the others waiting
            raise MomentFinderError("FSDP cannot train with head.mode=frozen. Launch this recipe with DDP.")
        backbone = pretrained.fingerprint(self.config.backbone)
        maker = self.origin, backbone, self.config.gate.model_dump(), str(self.backbone.dtype)
        states = []
        for row, visual in enumerate(batch.visuals):
            prompt = batch.prompts.prompt_alone(row)
            path = entry_path("head-states", key_of(maker, visual.key, prompt.ids.tolist()))
            if self.store and (entry := load_entry(path)):
                states.append(
                    HeadInput(*(batch.centres.new_tensor(entry[name]) for name in HeadInput._fields))
                )
                continue
            vision, _ = self.processor.complete(visual, training=True)
            states += head_inputs(prompt, self.model(prompt, vision[None]).hidden)
            if self.store:
                save_entry(path, {name: part.cpu().numpy() for name, part in states[-1]._asdict().items()})
        return states


def slot_attention(traces: Mapping[int, Trace]) -> Tensor:
    """Â of every layer with slots, [layers, B, T, K, N]."""
    return torch.stack([trace.attention for trace in traces.values() if trace.attention is not None])
