"""Finding what is said, in synthesised speech laid over real footage, from model-written paraphrases.

python -m benchmarks.speech fit DATA WORK      the constants of speech/matching.py, from web_val and web_train
python -m benchmarks.speech report DATA WORK   accuracy on web_test (--dev: on web_val)
python -m benchmarks.speech cost DATA WORK     CPU time, and words made up over music and silence

WORK keeps the dubbed videos. Making them needs `pip install piper-tts`.
"""

import argparse
import json
import sqlite3
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.signal import resample_poly

from benchmarks import dubbing
from benchmarks.dubbing import dub, music, narration
from benchmarks.footage import absent_set, labelled_set
from momentfinder import Library
from momentfinder.base.moments import iou
from momentfinder.base.odds import fit_logistic
from momentfinder.metrics import estimate, paired_difference
from momentfinder.speech.whisper import RATE, Whisper, pieces_of
from momentfinder.text.matching import matches, wording
from momentfinder.text.meaning import with_meanings
from momentfinder.text.transcript import Transcript
from momentfinder.text.words import TABLE, add_texts, shortlist
from momentfinder.video.reader import Video
from momentfinder.video.sound import decoded_sound

PARTS = ("web_val", "web_test")


def script(part):
    """For each video, its sentences with their paraphrases."""
    _, *paragraphs = Path(__file__).with_name("speech_script.txt").read_text().strip().split("\n\n")
    return [[line.split(" | ") for line in text.splitlines()] for text in paragraphs][
        20 * PARTS.index(part) :
    ][:20]


def dubbed(data, work, part):
    """The folder of videos, and for each sentence its video, span, text and paraphrase."""
    folder, labels = work / part, work / f"{part}.json"
    if not labels.exists():
        folder.mkdir(parents=True, exist_ok=True)
        generator, rows = np.random.default_rng(PARTS.index(part)), []
        durations = {example.vid: example.duration for example in labelled_set(data, part)[0]}
        for number, (vid, lines) in enumerate(zip(sorted(durations), script(part), strict=True)):
            sound, spans = narration([said for said, _ in lines], durations[vid] - 0.2, number % 2, generator)
            dub(data / "spliced" / "videos" / f"{vid}.mp4", sound, folder / f"{vid}.mp4")
            rows += [(vid, span, *line) for span, line in zip(spans, lines, strict=True)]
        labels.write_text(json.dumps(rows))
    return folder, json.loads(labels.read_text())


def quotations(rows):
    """Four to seven words in a row from each sentence, with no quotation marks."""
    generator, quoted = np.random.default_rng(0), []
    for _, _, sentence, _ in rows:
        words = sentence.split()
        count = min(generator.integers(4, 8), len(words))
        first = generator.integers(len(words) - count + 1)
        quoted.append(" ".join(words[first : first + count]).strip(".,"))
    return quoted


def evidence_of(data, work):
    """For each query, its closest passage in meaning: in one video or in all, its own there or not."""
    folder, rows = dubbed(data, work, PARTS[0])
    vids, whisper, index = sorted({row[0] for row in rows}), Whisper.asked(True), sqlite3.connect(":memory:")
    transcripts = dict(
        enumerate(with_meanings(Transcript(whisper.passages(folder / f"{vid}.mp4"))) for vid in vids)
    )
    index.execute(TABLE)
    for number, transcript in transcripts.items():
        add_texts(index, number, [passage.text for passage in transcript.passages])
    everywhere = {vid: (set(transcripts), {own}) for own, vid in enumerate(vids)}
    elsewhere = {vid: (transcripts.keys() - {own}, {(own + 1) % len(vids)}) for own, vid in enumerate(vids)}
    asked = [(vid, span, query, everywhere[vid] + elsewhere[vid]) for vid, span, _, query in rows]
    asked += [(e.vid, (0, 0), e.query, everywhere[e.vid]) for e in labelled_set(data, PARTS[0])[0]]
    asked += [(e.vid, (0, 0), e.query, [transcripts]) for e in labelled_set(data, "web_train")[0]]
    # Quotations that are there are found by their words. A third of them stand for those that are not.
    asked += [
        (row[0], (0, 0), quoted, elsewhere[row[0]])
        for row, quoted in zip(rows, quotations(rows), strict=True)
    ][::3]
    for vid, span, query, scopes in asked:
        for scope in scopes:
            found = matches(
                query, {n: transcripts[n] for n in scope}, shortlist(index, wording(query), scope)
            )
            if found := [each for each in found if each.evidence is not None]:
                best = max(found, key=lambda each: each.evidence[0])
                yield best.evidence[:-1], vids[best.transcript] == vid and iou(best.passage[:2], span) > 0.2


def fit(data, work):
    evidence, right = map(np.array, zip(*evidence_of(data, work), strict=True))
    slopes, intercept = fit_logistic(evidence, right.astype(float))
    print(
        f"MEANING_WEIGHTS = {tuple(np.round([*slopes, intercept], 1).tolist())}, from {len(right)} searches"
    )


def report(data, work, part):
    folder, rows = dubbed(data, work, part)
    vids, examples = [row[0] for row in rows], labelled_set(data, part)[0]

    def first_is_right(library, query, vid, spans, **scope):
        results = library.search(query, top=1, **scope)
        hit = results.hits[0]
        return 100.0 * (hit.video.stem == vid and iou(hit.moment.span, spans).max() >= 0.5), results

    def pictures(library, alone):
        scopes = [{"within": folder / f"{e.vid}.mp4"} if alone else {} for e in examples]
        return np.array(
            [
                first_is_right(library, e.query, e.vid, e.windows, **s)[0]
                for e, s in zip(examples, scopes, strict=True)
            ]
        )

    with TemporaryDirectory() as home:
        library = Library(home)
        library.index(folder)
        before = [pictures(library, alone) for alone in (False, True)]
        library.index(speech=True)
        print(f"Blind, picking a sentence at random: {100 / len(rows):.1f}")
        for name, queries in (("Quoted", quotations(rows)), ("Paraphrased", [row[3] for row in rows])):
            right, results = zip(
                *(first_is_right(library, q, r[0], [r[1]]) for q, r in zip(queries, rows, strict=True)),
                strict=True,
            )
            sureness = np.mean([each.presence * each.hits[0].moment.score for each in results])
            print(
                f"{name}, right moment first: {estimate(np.array(right), vids)}, n={len(rows)}; "
                f"mean sureness {sureness:.0%}"
            )
            claimed = [
                100.0 * said_surely(library.search(q, top=1, within=others(folder, v)))
                for q, v in zip(queries, vids, strict=True)
            ]
            print(f"  With its video left out, other words are claimed: {estimate(np.array(claimed), vids)}")
        for alone, old in zip((False, True), before, strict=True):
            new = pictures(library, alone)
            print(
                f"Pictures, in {'one video' if alone else 'all'}: {old.mean():.1f} without speech and "
                f"{new.mean():.1f} with; change {paired_difference(new, old, examples.videos)}, n={len(new)}"
            )
        absent = [100.0 * said_surely(library.search(e.query, top=1)) for e in absent_set(data, part)]
        print(f"Absent pictures for which words are claimed: {np.mean(absent):.1f}, n={len(absent)}")


def others(folder, vid):
    return [path for path in folder.iterdir() if path.stem != vid]


def said_surely(results):
    moment = results.hits[0].moment
    return bool(moment.said) and results.presence * moment.score >= 0.5


def cost(data, work):
    """Of thirty sentences said one after another, and what is heard where nobody speaks."""
    folder, rows = dubbed(data, work, PARTS[1])
    whisper, generator, sentences = Whisper.asked(True), np.random.default_rng(0), []
    for vid in sorted({row[0] for row in rows})[:6]:
        [(_, sound)] = pieces_of(decoded_sound(Video(folder / f"{vid}.mp4"), rate=RATE, layout="mono"))
        sentences += [sound[int(a * RATE) : int((b + 0.4) * RATE)] for v, (a, b), *_ in rows if v == vid]
    speech = np.concatenate(sentences)
    list(whisper.words(speech[: 3 * RATE], 0))  # loads the model
    began = time.process_time()
    list(whisper.words(speech, 0))
    minutes = 60 * (time.process_time() - began) / (len(speech) / RATE)
    print(f"{minutes:.1f} CPU-minutes for an hour of speech, from {len(speech) / RATE:.0f} s")
    tunes = [resample_poly(music(30, generator), RATE, dubbing.RATE) for _ in range(20)]
    noises = [np.zeros(60 * RATE), *(generator.normal(0, level, 60 * RATE) for level in (0.001, 0.1))]
    for name, sounds in (("music", tunes), ("silence and noise", noises)):
        made_up = sum(len(list(whisper.words(sound.astype(np.float32), 0))) for sound in sounds)
        print(f"Words heard in {sum(map(len, sounds)) / RATE / 60:.0f} minutes of {name}: {made_up}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=("fit", "report", "cost"))
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--dev", action="store_true")
    arguments = parser.parse_args()
    parts = {"fit": fit, "cost": cost, "report": partial(report, part=PARTS[not arguments.dev])}
    parts[arguments.part](arguments.data, arguments.work.absolute())


if __name__ == "__main__":
    main()
