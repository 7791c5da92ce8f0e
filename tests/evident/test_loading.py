"""What `--model` can name, and what it says when that cannot work."""

import json
import shutil

import pytest
from safetensors.torch import save_file
from torch.testing import assert_close

from benchmarks.evident_speed import qwen_7b_config
from momentfinder.base import pretrained
from momentfinder.base.errors import MomentFinderError
from momentfinder.models.folder import ModelCard
from momentfinder.models.loading import load
from momentfinder.papers import evident
from momentfinder.papers.evident.grounder import EvidentGrounder
from momentfinder.search.grounding import StoredFeatures
from tests.evident.conftest import CPU


@pytest.fixture
def theirs(tiny_evident, tmp_path):
    """A model of ours, and a repository that holds it as the authors would have saved it."""
    model, folder = tiny_evident(), tmp_path / "EVIDENT" / "qvhighlights"
    folder.mkdir(parents=True)
    weights = {
        name.replace("model.decoder.", "model.language_model."): model.state_dict()[name]
        for name in model.learnt()
    }
    save_file(
        {name: w for name, w in weights.items() if "eb_adapter" in name}, folder / "eb_adapter.safetensors"
    )
    lora = {
        f"base_model.model.{name}".replace(".default", ""): w
        for name, w in weights.items()
        if "lora_" in name
    }
    save_file(lora, folder / "adapter_model.safetensors")
    (folder / "adapter_config.json").write_text(json.dumps({"r": 2, "lora_alpha": 64, "lora_dropout": 0.05}))
    shape = {
        "layers": [0, 1],
        "bottleneck_dim": 16,
        "num_slots": 4,
        "num_iterations": 3,
        "tokens_per_frame": 4,
    }
    (folder / "evident_config.json").write_text(
        json.dumps(shape | {"use_e2v_gate": True, "timestamp_format": "absolute"})
    )
    return model, folder


@pytest.fixture
def small(backbone_folder):
    """Settings that put the tiny backbone under a checkpoint of the authors'."""
    return {
        "backbone": str(backbone_folder("qwen2_5_vl")),
        "frame_size": 24,
        "dtype": "fp32",
        "concepts.source": "rules",
    }


def test_the_authors_checkpoint_loads_by_subfolder_with_its_own_protocol(theirs, small):
    model, folder = theirs
    loaded = load(f"{folder.parent}:qvhighlights", "cpu", small, whole_videos=True).grounder
    assert isinstance(loaded, EvidentGrounder)
    assert loaded.config.repetition_penalty == "backbone"
    assert_close(loaded.state_dict(), model.state_dict(), atol=0, rtol=0)
    assert (loaded.config.frames, loaded.config.timestamps, loaded.config.pad_duration) == (
        60,
        "absolute",
        True,
    )


def test_a_head_can_be_trained_on_the_authors_checkpoint(theirs, small, samples):
    model, folder = theirs
    config = evident.Config().changed(small | {"start_from": str(folder), "head.mode": "frozen"})
    head = evident.build(config, samples, CPU)
    assert_close(head.model.state_dict(), model.model.state_dict(), atol=0, rtol=0)
    assert {name.split(".")[0] for name, p in head.named_parameters() if p.requires_grad} == {"head"}
    assert (head.settings().timestamps, head.settings().frames) == ("absolute", 60)


def test_a_model_too_large_is_refused_before_any_weights_are_read(theirs, tmp_path, monkeypatch):
    _, folder = theirs
    qwen_7b_config().save_pretrained(tmp_path / "7b")
    (folder / "eb_adapter.safetensors").unlink()
    monkeypatch.setattr(pretrained, "free_bytes", lambda device: 8e9)
    with pytest.raises(
        MomentFinderError, match=r"needs about 19\.1 GB of memory in bf16, and cpu has 8\.0 GB"
    ):
        load(str(folder), "cpu", {"backbone": str(tmp_path / "7b"), "dtype": "bf16"})


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("evident_config.json", "{}", "not a complete EVIDENT checkpoint"),
        ("evident_config.json", "[", "Cannot read .*evident_config.json"),
        ("adapter_model.safetensors", "half", "Cannot read .*adapter_model.safetensors"),
        ("adapter_config.json", '{"r": 3, "lora_alpha": 1, "lora_dropout": 0}', "does not fit .*lora_A"),
    ],
)
def test_a_damaged_checkpoint_is_named(theirs, small, file, content, message):
    _, folder = theirs
    (folder / file).write_text(content)
    with pytest.raises(MomentFinderError, match=message):
        load(str(folder), "cpu", small)


def test_a_bare_llm_is_loaded_untuned_and_its_unreadable_answer_is_reported(cli, backbone_folder, samples):
    settings = ("--set", "shortlist.use=never", "--set", "frame_size=16", "--set", "max_answer_tokens=3")
    outcome = cli(
        "find", samples[0].source, "a dog", "--model", backbone_folder("smolvlm"), "--json", *settings
    )
    answer = json.loads(outcome.out)
    assert (outcome.code, answer["moments"], answer["found"]) == (1, [], False)
    assert "unreadable" in answer["warnings"][0]


def test_other_models_and_stored_features_are_refused(
    tiny_evident, teacher_folder, backbone_folder, samples, tmp_path
):
    with pytest.raises(MomentFinderError, match="is a dinov2 model"):
        load(str(teacher_folder))
    shutil.copytree(
        backbone_folder("smolvlm"), tmp_path / "mute", ignore=shutil.ignore_patterns("tokenizer*")
    )
    with pytest.raises(MomentFinderError, match="has no tokenizer"):
        load(str(tmp_path / "mute"))
    with pytest.raises(MomentFinderError, match="Pass --videos"):
        tiny_evident().ground(StoredFeatures((tmp_path,)), [samples[0].query], 1)


@pytest.mark.parametrize(
    ("use", "in_find", "in_predict"),
    [("always", True, True), ("except_predict", True, False), ("never", False, False)],
)
def test_when_the_shortlist_is_used(tiny_evident, tmp_path, use, in_find, in_predict):
    model = tiny_evident(overrides={"shortlist.use": use, "shortlist.model": str(tmp_path)})
    model.save(tmp_path, {name: model.state_dict()[name] for name in model.learnt()})
    ModelCard(grounder="evident", config=model.settings().model_dump(mode="json")).save(tmp_path)
    used = [bool(load(str(tmp_path), whole_videos=whole).shortlist) for whole in (False, True)]
    assert used == [in_find, in_predict]
