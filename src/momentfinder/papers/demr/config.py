"""DEMR's settings. The defaults are the paper's network on QVHighlights."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from momentfinder.base.settings import Settings
from momentfinder.calibration.presence import PresenceFit
from momentfinder.features import EncoderSettings
from momentfinder.features.matcher import MatcherSettings
from momentfinder.papers.evidential.losses import EvidentialSettings
from momentfinder.papers.fusion.blocks import FusionSettings
from momentfinder.papers.fusion.saliency import TEMPERATURE
from momentfinder.papers.language.nouns import NounFinder

Share = Annotated[float, Field(ge=0, le=1)]
MaskedWords = Literal["one_noun", "all_nouns"] | Annotated[float, Field(gt=0, le=1)]


class VideoSettings(Settings):
    """How a video's features are prepared for the network."""

    encoder: EncoderSettings = EncoderSettings()  # for --videos
    clip_seconds: PositiveFloat | None = None  # for --features; by default the rows share out the duration
    max_clips: int | None = Field(default=None, ge=4)  # a longer video is seen through overlapping windows
    time_unit: PositiveFloat | None = None  # seconds that an offset of 1 stands for; by default the duration
    centre: bool = False  # subtract the mean clip
    components: PositiveInt | None = None  # the number of principal components to keep
    whitening: Share = 0.5  # how far their variances are evened out
    changes: bool = False  # add what differs between the seconds before a clip and those after it
    noise: NonNegativeFloat = 0.0  # slowly drifting, added in training; whitened components have a size of 1


class ProjectionSettings(Settings):
    """The layers that map features to the model's width."""

    linear: bool = False  # one linear map, in place of two with norms and a ReLU
    video_dropout: float = Field(default=0.5, ge=0, lt=1)
    text_dropout: float = Field(default=0.5, ge=0, lt=1)


class MaskingSettings(Settings):
    """Query reconstruction."""

    masked_words: MaskedWords = "one_noun"  # or a share of all words: Table 4
    variants: PositiveInt = 4  # the most maskings of one query; each is encoded ahead of training
    vocabulary_size: PositiveInt = 1000


class LossSettings(Settings):
    """Each term's weight, and how the terms are computed."""

    smooth_l1: NonNegativeFloat = 10.0
    iou: NonNegativeFloat = 4.0
    foreground: NonNegativeFloat = 4.0
    ranking: NonNegativeFloat = 0.0
    across_videos: NonNegativeFloat = 0.2
    within_video: NonNegativeFloat = 0.2
    same_position: NonNegativeFloat = 0.2
    clip_contrast: NonNegativeFloat = 0.5
    contrast_temperature: PositiveFloat = TEMPERATURE
    average_over: Literal["clips", "queries"] = "clips"  # over clips, long moments weigh more


class DecodingSettings(Settings):
    rank_by: Literal["foreground", "consensus"] = "foreground"
    round_to_clips: bool = True  # move each start and end to the nearest edge of a clip
    nms_iou: Share = 0.7


class SpanWeights(Settings):
    """Log-odds for each unit of a span's terms, fitted on edited web videos."""

    mean: float = 0.62
    vote: float = 0.15
    excess: float = 0.68
    gap: float = -0.39
    step: float = 0.4
    cut: float = 4.38
    change: float = 3.21
    novelty: float = 1.5
    weaker_novelty: float = 10.0
    inner_novelty: float = -4.26
    usual_length: float = 1.58


class GuideSettings(Settings):
    """How a guided model matches frames to the query, and proposes spans."""

    matcher: MatcherSettings = MatcherSettings()
    span_weights: SpanWeights = SpanWeights()
    plain_match: float = 3.5  # relevance that chance seldom reaches


class DemrConfig(Settings):
    video: VideoSettings = VideoSettings()
    text_encoder: str = "openai/clip-vit-base-patch32"  # "": the video encoder's sentence vector
    guided: bool = False  # read each frame's relevance, and rescore the spans that `proposer` finds in it
    guide: GuideSettings = GuideSettings()
    correction_share: Share = 1.0  # how much of the learnt correction answers apply; 0 is the rules alone
    projection: ProjectionSettings = ProjectionSettings()
    fusion: FusionSettings = FusionSettings()
    match: bool = False  # fuse each clip's product with the query, and add its sum to the foreground score
    dilations: tuple[PositiveInt, PositiveInt, PositiveInt] = (1, 1, 1)  # of the moment head's layers
    masking: MaskingSettings = MaskingSettings()
    losses: LossSettings = LossSettings()
    evidential: EvidentialSettings = EvidentialSettings()
    evidential_clips: Literal["foreground", "all"] = "foreground"
    disagreement: bool = False  # tell the evidential head how far a clip's span is from the others'
    decoding: DecodingSettings = DecodingSettings()


class Fitted(Settings):
    """Values that training derives from the data."""

    streams: tuple[PositiveInt, ...]  # their widths
    stream_folders: tuple[str, ...] = ()  # their names, where they are stored
    stored_video: bool
    longest: PositiveInt = 1  # clips in a training video
    text_width: PositiveInt
    stored_text: bool
    encodes_text: bool  # false if `text_encoder` does not reproduce the stored text features
    noun_finder: NounFinder
    vocabulary: tuple[str, ...]
    presence: PresenceFit | None = None
    false_alarms: Share = 0.0  # of that fit, on val


class Trained(DemrConfig):
    """A model card's config."""

    fitted: Fitted
