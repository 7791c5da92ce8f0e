import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from transformers import AutoModel

from momentfinder import load
from momentfinder.base.cache import key_of
from momentfinder.base.errors import MomentFinderError
from momentfinder.base.files import cache_folder
from momentfinder.features import Encoder, EncoderSettings, conversion, fast
from momentfinder.features.encoder import DEFAULT_ENCODER, unit
from momentfinder.features.encoder_files import EncoderFiles
from momentfinder.features.exact import ExactRuntime
from momentfinder.features.matcher import SHIPPED_BANKS
from momentfinder.features.tokens import Tokenizer, tidy
from momentfinder.video import drawn
from tests.stand_in import colour_video
from tests.tiny import tiny_encoder

SENTENCES = ["a red ball", "the dog", "a b c d e f g h i j k l m n o p q r s"]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return str(tiny_encoder(tmp_path_factory.mktemp("siglip")))


def shaken(folder, dtype=torch.float32, **saving):
    """A new model's biases are all 0 and its norms all 1, which would hide two that were swapped."""
    model = AutoModel.from_pretrained(folder)
    for vector in (parameter.data for parameter in model.parameters() if parameter.ndim == 1):
        vector += 0.05 * torch.randn_like(vector)
    model.to(dtype).save_pretrained(folder / "shaken", **saving)
    for file in folder.glob("tokenizer*"):
        shutil.copy(file, folder / "shaken")
    return EncoderFiles(str(folder / "shaken"))


@pytest.mark.parametrize(
    ("kind", "saving"),
    [
        ("siglip", {}),
        ("siglip2", {}),
        ("clip", {}),
        ("siglip", {"dtype": torch.bfloat16, "max_shard_size": "20KB"}),
    ],
)
def test_our_graphs_agree_with_transformers(kind, saving, tmp_path):
    checkpoint = shaken(tiny_encoder(tmp_path, kind), **saving)
    side = checkpoint.side
    scenes = [drawn.picture(scene, 0.5)[-side:, :side] for scene, _ in drawn.STORY]
    pixels, (ids, cut) = checkpoint.pixel_values(np.array(scenes)), Tokenizer(checkpoint)(SENTENCES)
    exact, quick = ExactRuntime(checkpoint, "cpu"), fast.FastRuntime(checkpoint)
    cosines = unit(quick.images(pixels)) @ unit(exact.images(pixels)).T
    assert cosines.diagonal().min() > 0.99
    assert cosines.argmax(axis=1).tolist() == [0, 1, 2, 3]
    unrounded = fast.FastRuntime(checkpoint, eight_bit=False)
    np.testing.assert_allclose(unrounded.images(pixels), exact.images(pixels), atol=1e-4)
    np.testing.assert_allclose(quick.texts(ids), exact.texts(ids), atol=1e-4)
    assert cut == [False, False, True]


def test_a_conversion_survives_interruption_and_damage(tiny, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setenv("MOMENTFINDER_CACHE", str(tmp_path))
    pixels = np.ones((1, 3, 32, 32), np.float32)
    with monkeypatch.context() as patch:
        patch.setattr(conversion, "write_text_graph", interrupt)
        with pytest.raises(KeyboardInterrupt):
            fast.FastRuntime(EncoderFiles(tiny)).images(pixels)
    assert not list(tmp_path.rglob("*.onnx"))
    first = fast.FastRuntime(EncoderFiles(tiny)).images(pixels)
    next(tmp_path.rglob(fast.IMAGE_FILE)).write_bytes(b"damaged")
    np.testing.assert_array_equal(fast.FastRuntime(EncoderFiles(tiny)).images(pixels), first)


@pytest.mark.parametrize("file", [f"{fast.IMAGE_FILE}.data", f"{fast.TEXT_FILE}.data"])
def test_damage_that_still_loads_is_noticed(file, tiny):
    def vectors():
        runtime = fast.FastRuntime(files)
        return np.concatenate([runtime.images(np.ones((1, 3, 32, 32), np.float32)), runtime.texts(ids)])

    files = EncoderFiles(tiny)
    ids, _ = Tokenizer(files)(SENTENCES[:1])
    first, path = vectors(), cache_folder() / "converted" / key_of(files.fingerprint) / file
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) // 2] + b"\x3f" * 64 + whole[len(whole) // 2 + 64 :])
    np.testing.assert_array_equal(vectors(), first)
    assert path.read_bytes() == whole


def test_a_long_query_is_cut_with_a_warning(tiny):
    encoder = Encoder(EncoderSettings(name=tiny, runtime="exact"))
    assert [bool(encoder.query_warnings(sentence)) for sentence in SENTENCES] == [False, False, True]


def test_another_encoder_replaces_the_default_and_drops_its_calibration(tiny, cli, tmp_path):
    video = colour_video(tmp_path / "a.mp4", ("red", 3), ("blue", 3))
    asked = "find", video, "a red ball", "--json", "--exact"
    outcome, by_model = cli(*asked, "--set", f"encoder={tiny}"), cli(*asked, "--model", tiny)
    assert by_model.out.partition('"found"')[2] == outcome.out.partition('"found"')[2]
    assert outcome.code in (0, 1)
    assert '"level": null' in outcome.out


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"config.json": '{"model_type": "bert"}'}, "not a CLIP or SigLIP"),
        ({"config.json": '{"model_type": "clip"}', "pytorch_model.bin": ""}, "no safetensors"),
        ({"config.json": '{"model_type": "clip"}', "model.safetensors": ""}, "no tokenizer"),
        ({"config.json": "{"}, "Cannot read"),
    ],
)
def test_a_folder_that_is_no_encoder(files, cause, tmp_path):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    with pytest.raises(MomentFinderError, match=cause):
        EncoderFiles(str(tmp_path))


@pytest.mark.gpu
def test_a_gpu_gives_the_same_vectors(tiny):
    if not torch.cuda.is_available():
        pytest.skip("no CUDA device")
    pixels = np.random.default_rng(0).standard_normal((2, 3, 32, 32), np.float32)
    on_gpu, on_cpu = (ExactRuntime(EncoderFiles(tiny), device).images(pixels) for device in ("cuda", "cpu"))
    np.testing.assert_allclose(on_gpu, on_cpu, atol=1e-2)
    assert Encoder(EncoderSettings(name=tiny)).settings.runtime == "exact"


@pytest.mark.real_model
def test_siglip2_gets_the_tokens_that_it_was_trained_on():
    from transformers import AutoTokenizer

    checkpoint = EncoderFiles(DEFAULT_ENCODER)
    sentences = ["A Dog  jumps", "café, 3.50 € & 犬 🎬", "it's <b>bold</b>", "word " * 99]
    reference = AutoTokenizer.from_pretrained(checkpoint.folder)
    expected = reference(list(map(tidy, sentences)), padding="max_length", max_length=64, truncation=True)
    assert Tokenizer(checkpoint)(sentences)[0].tolist() == expected["input_ids"]


@pytest.mark.real_model
def test_the_shipped_bank_is_what_the_default_encoder_reads(tmp_path):
    matcher = load(device="cpu").grounder.matcher
    read, advice = (
        matcher.standing_vectors(),
        f"replace the files in {SHIPPED_BANKS} with those in {tmp_path}",
    )
    for name, vectors in read.items():
        np.save(tmp_path / name, vectors)
    assert {path.name for path in SHIPPED_BANKS.iterdir()} == set(read), advice
    for name, vectors in read.items():
        np.testing.assert_allclose(np.load(SHIPPED_BANKS / name), vectors, atol=1e-5, err_msg=advice)


OFFLINE_FIND = """
import sys
def refuse(event, _):
    assert not event.startswith(("socket.connect", "socket.getaddrinfo")), event
sys.addaudithook(refuse)
import momentfinder
answer = momentfinder.find(sys.argv[1], "a snowman", device="cpu")
print(answer.found, answer.moments[0].span, {"torch", "transformers", "huggingface_hub"} & set(sys.modules))
"""


@pytest.mark.real_model
def test_the_demo_and_then_a_query_with_neither_network_nor_torch(tmp_path, monkeypatch):
    """In a process of its own: this one may hold models that an earlier test loaded from another cache."""
    monkeypatch.setenv("MOMENTFINDER_CACHE", str(tmp_path))
    demo = [sys.executable, "-m", "momentfinder", "demo", "--device", "cpu"]
    outcome = subprocess.run(demo, stdout=subprocess.PIPE, text=True, check=False)
    present, absent = outcome.stdout.split("\n\n")[1:3]
    assert outcome.returncode == 0
    assert ": found" in present
    assert present.splitlines()[2].split()[1:3] == ["0:00:11.5", "0:00:18.5"]
    assert ": not found" in absent
    video = os.path.join(os.environ["MOMENTFINDER_CACHE"], "demo", "demo.mp4")
    printed = subprocess.check_output([sys.executable, "-c", OFFLINE_FIND, video], text=True)
    assert printed.strip() == "True (18.5, 24.0) set()"
