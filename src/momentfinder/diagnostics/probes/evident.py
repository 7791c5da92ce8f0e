"""A multimodal LLM sees a grid of tokens in each of a few frames."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch

from momentfinder.diagnostics.probes.base import Probe, Seen
from momentfinder.grounders.base import Grounding, VideoSource
from momentfinder.grounders.evident.clips import Clip, sample_frames
from momentfinder.grounders.evident.grounder import EvidentGrounder, video_file
from momentfinder.moments import Floats, Query
from momentfinder.video.reader import Pixels, Video

PICTURE_SIDE = 160


class EvidentProbe(Probe):
    is_language_model = True
    grounder: EvidentGrounder

    def __init__(self, grounder: EvidentGrounder) -> None:
        super().__init__(grounder)
        self.clip = lru_cache(maxsize=1)(self._encoded)  # analyses ask many times of one video

    def see(self, video: VideoSource) -> Seen:
        clip = self.clip(video)
        assert clip.vision is not None
        return Seen(clip.vision.float().cpu().numpy(), np.array(clip.times), clip.duration)

    def ground(self, video: VideoSource, queries: Sequence[Query]) -> list[Grounding]:
        return self.grounder.ground_clip(self.clip(video), queries, 1)

    def ground_from(self, vectors: Floats, video: VideoSource, queries: Sequence[Query]) -> list[Grounding]:
        vision = torch.from_numpy(vectors).to(self.grounder.backbone.dtype)
        return self.grounder.ground_clip(self.clip(video)._replace(vision=vision), queries, 1)

    def pictures(self, video: VideoSource) -> Pixels:
        """The frames that the model sees, small enough to draw."""
        whole, count = self.grounder.clips.whole, self.grounder.config.frames
        pictures = sample_frames(video_file(video), whole, count, PICTURE_SIDE).pictures
        assert pictures is not None
        return pictures.numpy()

    def _encoded(self, video: VideoSource) -> Clip:
        clips = self.grounder.clips
        clip = clips.read(Video(video_file(video)).path)
        return clip._replace(vision=clips.complete(clip, store=self.grounder.config.cache == "always")[0])
