"""Counting in more footage than one search holds in memory."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from momentfinder.base.progress import progress
from momentfinder.search.verdict import MORE_OCCURRENCES, Outcome
from momentfinder.signals.corpus import Corpus, Selection

BATCH_SECONDS, BATCH_VIDEOS = 12 * 3600, 100


def completed(
    outcome: Outcome, selection: Selection, best: str, corpus: Corpus, search: Callable[[Corpus], Outcome]
) -> Outcome:
    """With the occurrences that it had no room for.

    Each batch is searched together with the `best` video, against which an occurrence is measured.
    """
    pending, warnings = list(selection.unread), list(outcome.judgement.warnings)
    if MORE_OCCURRENCES in warnings and selection.videos[1:]:
        warnings.remove(MORE_OCCURRENCES)
        pending += [video.id for video in selection.videos]
    if not pending:
        return outcome
    again = set(pending)
    found = [each for each in outcome.candidates if each.video not in again]
    with progress("Counting", len(pending)) as advance:
        for batch in _batches(pending, corpus.durations()):
            corpus.release()
            more = search(corpus.narrowed({best, *batch}))
            found += [each for each in more.candidates if each.video in batch]
            warnings += more.judgement.warnings
            advance(len(batch))
    judgement = replace(outcome.judgement, count=len(found), warnings=tuple(dict.fromkeys(warnings)))
    return replace(outcome, judgement=judgement, candidates=sorted(found, key=lambda each: each.start))


def _batches(ids: Sequence[str], durations: Mapping[str, float]) -> Iterator[set[str]]:
    batch: set[str] = set()
    for each in ids:
        if len(batch) >= BATCH_VIDEOS or sum(durations[other] for other in batch) >= BATCH_SECONDS:
            yield batch
            batch = set()
        batch.add(each)
    yield batch
