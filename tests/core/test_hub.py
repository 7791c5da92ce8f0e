from types import SimpleNamespace

import pytest
from huggingface_hub.errors import LocalEntryNotFoundError

from momentfinder.errors import MomentFinderError
from momentfinder.hub import WITH_TOKENIZER, fetch, fetch_folder


class Refused(OSError):
    response = SimpleNamespace(status_code=404)


def hub_that(monkeypatch, online):
    def snapshot_download(name, allow_patterns, local_files_only=False):
        if local_files_only:
            raise LocalEntryNotFoundError(name)
        if isinstance(online, Exception):
            raise online
        return online

    monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot_download)


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (LocalEntryNotFoundError("offline"), "cannot be reached"),
        (ConnectionRefusedError(111, "refused"), "cannot be reached"),
        (Refused(), "Unknown model some/model"),
        (OSError(28, "No space left on device"), "No space left"),
    ],
)
def test_a_failed_download_names_its_cause(error, cause, monkeypatch):
    hub_that(monkeypatch, error)
    with pytest.raises(MomentFinderError, match=cause):
        fetch("some/model")


def test_the_hub_is_asked_again_only_if_files_vanish(monkeypatch, tmp_path):
    (tmp_path / "part").mkdir()
    (tmp_path / "part" / "model.safetensors").touch()
    hub_that(monkeypatch, tmp_path)
    assert fetch_folder("other/model:part") == tmp_path / "part"
    hub_that(monkeypatch, ConnectionError())
    assert fetch_folder("other/model:part") == tmp_path / "part"
    (tmp_path / "part" / "model.safetensors").unlink()
    with pytest.raises(MomentFinderError, match="cannot be reached"):
        fetch_folder("other/model:part")


def test_a_repository_of_pickles_is_read_from_the_hubs_conversion(monkeypatch, tmp_path):
    def snapshot_download(name, revision="main", **_):
        return tmp_path / revision

    monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot_download)
    offers = [SimpleNamespace(git_reference="refs/pr/7")]
    monkeypatch.setattr("huggingface_hub.get_repo_discussions", lambda *_, **__: offers)
    assert fetch("old/model") == tmp_path / "refs/pr/7"


@pytest.mark.parametrize("lacking", [None, "tokenizer_config.json", "two.safetensors"])
def test_a_copy_left_by_another_program_is_taken_only_if_whole(lacking, monkeypatch, tmp_path):
    for file in {"tokenizer_config.json", "one.safetensors", "two.safetensors"} - {lacking}:
        (tmp_path / file).touch()
    (tmp_path / "model.safetensors.index.json").write_text('{"weight_map": {"a": "two.safetensors"}}')
    online = []

    def snapshot_download(name, allow_patterns, local_files_only=False):
        online.append(not local_files_only)
        return tmp_path

    monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot_download)
    fetch(f"left/{lacking}", needs=WITH_TOKENIZER)
    assert any(online) == bool(lacking)
