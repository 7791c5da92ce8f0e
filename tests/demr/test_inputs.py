import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch

from momentfinder.base.errors import MomentFinderError, VideoError
from momentfinder.base.moments import Query
from momentfinder.papers.demr.config import MaskingSettings, VideoSettings
from momentfinder.papers.demr.masking import Masker
from momentfinder.papers.demr.reader import FeatureReader
from momentfinder.papers.demr.stored import read_rows
from momentfinder.papers.demr.text_encoder import Sentence, TextEncoder
from momentfinder.papers.language.nouns import best_noun_finder, noun_places
from momentfinder.search.grounding import StoredFeatures
from momentfinder.search.verdict import CANNOT_TELL, decided
from momentfinder.video.writer import write_video
from tests.demr.toy import Toy

LAYOUTS = {
    "Moment-DETR": ("slowfast_features", "clip_features", "clip_text_features/qid5263.npz"),
    "UniVTG": ("vid_slowfast", "vid_clip", "txt_clip/5263.npz"),
    "lighthouse": ("slowfast", "clip", "clip_text/qid5263.npz"),
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_real_features_train_and_predict_in_each_layout(data, tmp_path, cli, layout):
    for source, target in zip(LAYOUTS["Moment-DETR"], layout, strict=True):
        (tmp_path / target).parent.mkdir(exist_ok=True)
        (tmp_path / target).symlink_to(data / "feature_layout_sample" / source)
    rows = (data / "benchmarks/qvhighlights/highlight_train_release.jsonl").read_text().splitlines()
    (labels := tmp_path / "one.jsonl").write_text(next(row for row in rows if '"qid": 5263,' in row))
    flags = ["--features", tmp_path / layout[0], "--features", tmp_path / layout[1]]
    flags += ["--text-features", (tmp_path / layout[2]).parent]
    sets = ["width=16", "blocks=1", "reconstruction.epochs=1", "grounding.epochs=1", "text_encoder=none-here"]
    files = ["--train", labels, "--val", labels, "--out", tmp_path / "run"]
    assert cli("train", "demr-qvhighlights", *files, *flags, *(f"--set={each}" for each in sets)).code == 0
    fitted = json.loads((tmp_path / "run/momentfinder.json").read_text())["config"]["fitted"]
    assert (fitted["streams"], fitted["text_width"], fitted["longest"]) == ([2304, 512], 512, 75)

    predict = ["predict", labels, "--model", tmp_path / "run", "--out"]
    assert cli(*predict, tmp_path / "out.jsonl", *flags).code == 0
    assert len(json.loads((tmp_path / "out.jsonl").read_text())["pred_saliency_scores"]) == 75
    assert "same order" in cli(*predict, tmp_path / "swapped.jsonl", *flags[2:4], *flags[:2], *flags[4:]).err
    assert "Pass --text-features" in cli(*predict, tmp_path / "mute.jsonl", *flags[:4]).err
    write_video(video := tmp_path / "home.mp4", np.zeros((2, 32, 32, 3), np.uint8), 1)
    assert "cannot compute" in cli("find", video, "a dog", "--model", tmp_path / "run").err


def stored(folder, *rows, seconds=None, duration=None):
    paths = tuple(folder / f"{number}.npz" for number in range(len(rows)))
    for path, count in zip(paths, rows, strict=True):
        np.savez(path, features=np.full((count, 4), 300, np.float16))
    return FeatureReader(VideoSettings(), "cpu").read(StoredFeatures(paths, None, seconds, duration))


def test_streams_are_normalised_apart_and_cut_to_the_shortest(tmp_path):
    clips = stored(tmp_path, 4, 3, seconds=2, duration=5.5)
    np.testing.assert_allclose(clips.vectors, np.full((3, 8), 0.5))
    assert clips.edges.tolist() == [0, 2, 4, 5.5]


def test_the_clock_comes_from_the_clip_length_or_the_duration(tmp_path):
    assert stored(tmp_path, 3, duration=9).edges.tolist() == [0, 3, 6, 9]
    assert stored(tmp_path, 3, seconds=2).edges.tolist() == [0, 2, 4, 6]
    assert stored(tmp_path, 4, seconds=2, duration=6).edges.tolist() == [0, 2, 4, 6]
    assert "2 s a row and not 1" in stored(tmp_path, 30, seconds=1, duration=60).warnings[0]
    with pytest.raises(MomentFinderError, match="--clip-seconds"):
        stored(tmp_path, 3)
    with pytest.raises(VideoError, match="30 and 60 rows"):
        stored(tmp_path, 30, 60, seconds=1)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"feats": np.ones((2, 2))}, "no array named features, only: feats"),
        ({"features": np.ones(3)}, "shape"),
        ({"features": np.ones((0, 3))}, "shape"),
        ({"features": np.array([[np.nan]])}, "NaN or infinite"),
        ({"features": np.array([[{}]])}, "not a NumPy file of numbers"),
    ],
)
def test_a_bad_feature_file_is_explained(tmp_path, arrays, message):
    np.savez(tmp_path / "v.npz", **arrays)
    with pytest.raises(VideoError, match=message):
        read_rows(tmp_path / "v.npz", "features")


@pytest.mark.parametrize("finder", ["rules", "spacy"])
def test_nouns(finder):
    if finder == "spacy" and best_noun_finder() != "spacy":
        pytest.skip("spaCy's English model is not installed")
    expected = {
        "A woman is putting some books on the wooden shelf.": ["woman", "books", "shelf"],
        "the dog jumped into a lake": ["dog", "lake"],
        "slowly": [],
    }
    found = zip(expected, noun_places(list(expected), finder), strict=True)
    assert {text: [text[start:end] for start, end in places] for text, places in found} == expected


@pytest.mark.parametrize(
    ("words", "count"), [("one_noun", 1), (0.25, 2), (0.5, 4), (0.75, 6), ("all_nouns", 3)]
)
def test_each_setting_of_table_4_masks_whole_words(words, count):
    text = "a man throws the ball to a dog"
    masker = Masker([text], MaskingSettings(masked_words=words), "rules")
    assert {len(sentence.masked) for sentence in masker.sentences} == {count}
    assert set(masker.vocabulary) <= set(["man", "ball", "dog"] if isinstance(words, str) else text.split())


def test_no_state_has_seen_the_masked_word(clip):
    sentences = [Sentence(f"the {thing} a box", ((4, 4 + len(thing)),)) for thing in ("dog", "ball")]
    one, other = TextEncoder(clip, "cpu").encode(sentences)
    assert one.blanks == other.blanks == (1,)
    np.testing.assert_array_equal(one.states, other.states)


def test_stored_states_are_cut_before_the_masked_word(toy):
    model, sample = toy.model(stage="reconstruction"), toy.samples()[0]
    words = model.texts.read_masked((sample.source, sample.query), *model.masker.sentences[:1])
    assert words.blanks == (2,)
    assert words.states.tolist() == [*np.eye(8)[[4, 5]].tolist(), [0] * 8]


def test_cached_text_equals_fresh_text_in_any_batch(clip):
    sentences = [Sentence("a red ball " * 20), Sentence("a dog", ((2, 5),)), Sentence("the box")]
    TextEncoder(clip, "cpu").encode_cached(sentences)
    encoder = TextEncoder(clip, "cpu")
    for sentence, cached in zip(sentences, encoder.encode_cached(sentences), strict=True):
        (fresh,) = encoder.encode([sentence])
        assert cached.blanks == fresh.blanks
        np.testing.assert_allclose(cached.states, fresh.states, atol=2e-3)


def test_an_encoder_that_made_the_stored_text_fills_in_what_is_missing(toy, clip, tmp_path):
    toy, encoder = Toy(shutil.copytree(toy.folder, tmp_path / "toy")), TextEncoder(clip, "cpu")
    assert not toy.model({"text_encoder": clip}).config.fitted.encodes_text
    shutil.rmtree(toy.folder / "text")
    (toy.folder / "text").mkdir()
    sample = toy.samples()[0]
    np.savez(
        toy.folder / "text/0.npz", last_hidden_state=encoder.encode([Sentence(sample.query.text)])[0].states
    )
    model = toy.model({"text_encoder": clip}).eval()
    read, made = model.ground(sample.source, [sample.query, Query(sample.query.text)], 1)
    assert made.candidates[0].span == pytest.approx(read.candidates[0].span, abs=1e-3)


def test_a_label_after_the_end_is_refused(toy):
    with pytest.raises(MomentFinderError, match="labelled from 500 s"):
        toy.model(samples=[replace(toy.samples()[0], windows=((500, 510),))])


def test_a_training_window_is_never_placed_around_a_moment_past_the_end(toy):
    sample = replace(toy.samples()[0], windows=((500, 510), (1, 3)))
    model = toy.model({"max_clips": 6}, samples=[sample])
    _, labels, _ = model.collate([sample] * 20, list(map(np.random.default_rng, range(20))))
    assert labels.foreground.sum(1).tolist() == [2] * 20


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("charades.txt", "val0 1 3##a ball"),
        ("sheet.csv", "video,query,start,end\nval0,a ball,1,3"),
        ("lines.jsonl", '{"vid": "val0", "query": "a ball", "relevant_windows": [[1, 3]]}'),
        ("videos.json", '{"val0": {"duration": 16, "sentences": ["a ball"], "timestamps": [[1, 3]]}}'),
    ],
)
def test_text_features_are_not_paired_by_row_number(toy, tmp_path, cli, name, text):
    (tmp_path / name).write_text(text)
    for command in (
        ["predict", tmp_path / name, *toy.flags, "--out", tmp_path / "out"],
        [*toy.command(tmp_path / "out"), "--val", tmp_path / name],
    ):
        outcome = cli(*command)
        assert (outcome.code, "named by qid" in outcome.err) == (2, True)


def test_train_and_val_cannot_share_a_qid_for_two_queries(toy, tmp_path, cli):
    (tmp_path / "val.csv").write_text("qid,video,query,start,end\n0,val0,a cat,1,3")
    assert (
        "use the qid 0 for different queries"
        in cli(*toy.command(tmp_path / "out"), "--val", tmp_path / "val.csv").err
    )


def test_streams_of_one_width_keep_their_order(toy, tmp_path):
    for name in ("here/rgb", "here/flow", "moved/rgb", "moved/flow", "moved/other"):
        shutil.copytree(toy.folder / "video", tmp_path / name / "features")

    def from_folders(*names):
        sample = toy.samples()[0]
        streams = tuple(tmp_path / name / "features" / f"{sample.vid}.npz" for name in names)
        return replace(sample, source=replace(sample.source, streams=streams))

    model = toy.model(samples=[from_folders("here/rgb", "here/flow")])
    assert not model.features(from_folders("moved/rgb", "moved/flow").source).warnings
    assert "Check that" in model.features(from_folders("moved/rgb", "moved/other").source).warnings[0]
    with pytest.raises(MomentFinderError, match="rgb/features, then flow/features"):
        model.features(from_folders("moved/flow", "moved/rgb").source)


def test_a_model_that_cannot_tell_absent_events_says_so_and_hides_no_answer(toy):
    model, samples = toy.model().eval(), toy.samples()  # untrained
    with torch.no_grad():
        model.conclude(samples)
        groundings = [model.ground(sample.source, [sample.query], 1)[0] for sample in samples]
    for outcome in (decided(grounding, Query("a dog"), 1) for grounding in groundings):
        assert (outcome.judgement.verdict, len(outcome.candidates)) == ("unsure", 1)
        assert CANNOT_TELL in outcome.judgement.warnings
