"""The default model: spans from the signals' relevance and from visual change, with no training."""

import heapq
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from momentfinder.base.candidate import Candidate
from momentfinder.base.moments import Floats, Relevance, runs_in
from momentfinder.base.odds import logit, sigmoid
from momentfinder.calibration.footage import Footage
from momentfinder.features import Encoder
from momentfinder.features.counterfactuals import NO_SHORTFALLS
from momentfinder.features.indexed import IndexedVideo
from momentfinder.features.matcher import Matcher
from momentfinder.features.sampling import WEAKEST_CUT
from momentfinder.metrics.trust import RIGHT_EVENT_IOU
from momentfinder.search.circumstances import KNOWN_EVENT, best_of
from momentfinder.search.config import Config
from momentfinder.search.distribution import Reading, chances_of, readings
from momentfinder.search.grounding import Grounding
from momentfinder.search.inquiry import Inquiry
from momentfinder.search.spans import BACKGROUND_SHARE, LEAST_RISE, Curve, smoothed, span_table
from momentfinder.signals.regions import Crops
from momentfinder.teaching.learning import cells_in

Signs = dict[str, float]

FEWEST_SOUGHT = 10  # so that asking for fewer moments changes neither the best one nor presence
REPEAT_LAG = 0.25  # of the curve's rise: a moment this near its video's best in strength is a repeat of it
CLEAR_RUN = 0.2  # and it must fit a run this well: in a curve that drifts, another bump is only a guess
VIDEO_LAG = 0.5  # a video whose peak is this near the best one's shows the event too
REPEAT_DROP = 2.0  # relevance further below the best is no repeat of it
# Of a moment's length: how far a boundary can lie outside and inside it while it is still the right event.
FURTHEST = np.array([1 / RIGHT_EVENT_IOU - 1, 1 - RIGHT_EVENT_IOU])[[0, 1, 1, 0]]


@dataclass(frozen=True)
class Found:
    reading: Reading
    video: IndexedVideo
    curve: Curve
    rank: float  # which orders the moments of all videos. It never rises within one
    lag: float  # behind the strength of its video's first moment


class SpanModel:
    def __init__(self, config: Config, encoder: Encoder) -> None:
        self.config, self.encoder = config, encoder
        self.matcher = Matcher(encoder, config.matcher)

    def propose(self, inquiry: Inquiry, top: int) -> Grounding:
        """The best spans of all the inquiry's videos."""
        if not inquiry.videos:  # nothing lies in the query's times and zones
            return _nothing(inquiry)
        found = self.retrieve(inquiry, top)
        signs = {
            video: presence_signs(inquiry, video) for video in dict.fromkeys(each.video for each in found)
        }
        likeliest = {each.video for each in found[:FEWEST_SOUGHT]}
        evidence = max(self._evidence_in(inquiry, video, signs[video]) for video in likeliest)
        best, margin = found[0].video, evidence - self.config.threshold
        return Grounding(
            duration=best.features.duration,
            candidates=self._ranked(inquiry, found, signs)[:top],
            presence=float(sigmoid(margin)),
            plausible=margin >= 0,
            relevance=Relevance(best.features.centres, inquiry.curve(best)),
            warnings=[*inquiry.selection.warnings, *self.encoder.query_warnings(inquiry.sought)],
            changing_seconds=inquiry.selection.changing_seconds,
            footage=Footage(best.stillness, self.matcher.blankness(best.features.vectors)),
            durations=inquiry.corpus.durations(),
        )

    def retrieve(self, inquiry: Inquiry, top: int, fewest: int = FEWEST_SOUGHT) -> list[Found]:
        """The best moments of all videos. A video's spans are weighed only when its turn comes."""
        peaks = [_peak(inquiry, video) for video in inquiry.videos]
        waiting = sorted(zip(peaks, range(len(peaks)), strict=True), key=lambda pair: -pair[0])
        queue: list[tuple[float, int, Found | None]] = [(-peak, number, None) for peak, number in waiting]
        streams: dict[int, Iterator[Found]] = {}
        found: list[Found] = []
        lowest = waiting[0][0] - REPEAT_DROP if inquiry.query.every else -np.inf
        while queue and len(found) < max(top, fewest):
            rank, number, each = heapq.heappop(queue)
            if -rank < lowest and len(found) >= fewest:
                break
            if each:
                found.append(each)
            else:
                streams[number] = self._moments(inquiry, inquiry.videos[number], peaks[number])
            for following in islice(streams[number], 1):
                heapq.heappush(queue, (-following.rank, number, following))
        return found

    def _evidence_in(self, inquiry: Inquiry, video: IndexedVideo, signs: Signs) -> float:
        """That the event occurs in this video: no more than that any of the query's parts holds."""
        others = (
            self._evidence_in(other, video, presence_signs(other, video)) + KNOWN_EVENT
            for other in inquiry.conjunction.anchors
        )
        own = np.inf if inquiry.parts.is_only_absence else weighed(signs, self.config.presence)
        return min(own, inquiry.conjunction.ceiling(video), *others)

    def _moments(self, inquiry: Inquiry, video: IndexedVideo, peak: float) -> Iterator[Found]:
        curve, open_cells = inquiry.event_curve(video), inquiry.open_cells(video)
        table = span_table(replace(curve, values=_inside(inquiry, video, curve.values)), video, open_cells)
        exact = video.features.cuts >= WEAKEST_CUT
        if open_cells is not None:
            exact[runs_in(open_cells)] = True
        chances, rank, best = chances_of(table, self.config.spans), peak, None
        for reading in readings(table, chances, exact):
            best = reading.strength if best is None else best
            rank = min(rank, peak - (best - reading.strength))
            yield Found(reading, video, table.curve, rank, best - reading.strength)

    def _ranked(
        self, inquiry: Inquiry, found: list[Found], signs: Mapping[IndexedVideo, Signs]
    ) -> list[Candidate]:
        """The first stays first. Its repeats, and then the others, follow by their scores."""
        peaks = {each.video: each.rank for each in reversed(found)}
        first, *others = [
            Candidate(
                *each.reading.span,
                float(
                    sigmoid(
                        weighed(
                            score_signs(each, signs[each.video]["lead"], found[0].rank - peaks[each.video]),
                            self.config.score,
                        )
                    )
                ),
                video=each.video.id,
                evidence=_evidence(inquiry, each),
                spreads=self._spreads(each),
                is_repeat=peaks[each.video] >= found[0].rank - VIDEO_LAG and is_repeat(each),
            )
            for each in found
        ]
        others.sort(key=lambda each: (not each.is_repeat, -each.score))
        scores = np.minimum.accumulate([each.score for each in (first, *others)]).tolist()
        return [replace(each, score=score) for each, score in zip([first, *others], scores, strict=True)]

    def _spreads(self, found: Found) -> tuple[float, ...]:
        spreads = np.exp([weighed(side, self.config.spread) for side in spread_signs(found)])
        return tuple(np.minimum(spreads, FURTHEST * np.diff(found.reading.span)).tolist())


def is_repeat(found: Found) -> bool:
    return found.lag <= REPEAT_LAG * found.curve.scale and found.reading.run >= CLEAR_RUN


def score_signs(found: Found, lead: float, video_lag: float = 0.0) -> Signs:
    """Where the curve is sharp, a moment's rivals are its repeats, and their share costs it nothing."""
    reading, curve = found.reading, found.curve
    return {
        "bias": 1.0,
        "agreement": float(logit(reading.right / reading.here).clip(-3, 3)),
        "share": float(np.log(reading.here + 1e-3)) * (1 - curve.sharpness),
        "lag": min(max(found.lag + video_lag, 0) / curve.scale, 2),
        "lead": min(max(lead, 0), 3),
    }


def spread_signs(found: Found) -> list[Signs]:
    """For each side, in the order of `Reading.spreads`."""
    return [{"bias": 1.0, "own": float(np.log(own + 0.25))} for own in found.reading.spreads]


def presence_signs(inquiry: Inquiry, video: IndexedVideo) -> Signs:
    """Each is the mean of a video's two best seconds."""
    signs = {"peak": inquiry.match(video), "lead": inquiry.leads(video)}
    return {name: _best_two(inquiry, video, each) for name, each in signs.items()} | _shortfalls(
        inquiry, video
    )


def _shortfalls(inquiry: Inquiry, video: IndexedVideo) -> Signs:
    """Against its counterfactuals, on the region that matches best in each of the two best seconds."""
    shown = inquiry.about(state) if (state := inquiry.parts.state) else inquiry  # no picture shows a change
    if (query := shown.probe.words) is None:
        return NO_SHORTFALLS
    regions, edges, seen = inquiry.corpus.read(Crops, [video.id]).get(video.id), video.features.edges, []
    for cell in np.argsort(_inside(inquiry, video, inquiry.match(video)))[-2:]:
        crop = regions.likest(query, (edges[cell], edges[cell + 1])) if regions else None
        seen.append(video.features.vectors[cell] * video.gains[cell] if crop is None else crop)
    return inquiry.matcher.counterfactuals.shortfalls(query, np.mean(seen, axis=0))


def weighed(signs: Signs, weights: Mapping[str, float]) -> float:
    return sum(weight * signs[name] for name, weight in weights.items())


def _peak(inquiry: Inquiry, video: IndexedVideo) -> float:
    """What orders the videos. For a query of several parts it is the evidence that all of them hold."""
    if inquiry.parts.has_others and (around := inquiry.conjunction.circumstances(video)):
        return around.evidence
    return float(smoothed(_inside(inquiry, video, inquiry.match(video))).max())


def _inside(inquiry: Inquiry, video: IndexedVideo, values: Floats) -> Floats:
    """Outside the open cells they are those of the background."""
    if (cells := inquiry.open_cells(video)) is None:
        return values
    background = min(np.quantile(each, BACKGROUND_SHARE) for each in (values, values[cells]))
    return np.where(cells, values, min(background, values[cells].max() - LEAST_RISE))


def _best_two(inquiry: Inquiry, video: IndexedVideo, values: Floats) -> float:
    cells = inquiry.open_cells(video)
    return best_of(values if cells is None else values[cells])


def _nothing(inquiry: Inquiry) -> Grounding:
    durations = inquiry.corpus.durations()
    dates = {} if durations else inquiry.corpus.dates()
    duration = max((dated.duration for dated in dates.values()), default=0.0)
    return Grounding(duration, [], 0.0, False, warnings=inquiry.selection.warnings, durations=durations)


def _evidence(inquiry: Inquiry, found: Found) -> dict[str, float]:
    cells = cells_in(found.video, found.reading.span)
    return {signal: float(curve[cells].mean()) for signal, curve in inquiry.relevance(found.video).items()}
