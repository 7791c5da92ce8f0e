"""The docs' Python examples run as they are shown, and the reference gives the true signatures."""

import inspect
import re
from functools import partial, reduce
from pathlib import Path

import pytest
from starlette.testclient import TestClient

import momentfinder
from momentfinder.web.app import build_app
from tests.demr.conftest import no_curves  # noqa: F401
from tests.stand_in import colour_video

ROOT = Path(__file__).resolve().parents[1]
COLOURS = ("red", "green", "blue", "yellow")


def run_example(page):
    [code] = re.findall(r"(?s)```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"))
    exec(code, names := {})
    return names


@pytest.fixture
def home(colours, tmp_path, monkeypatch):
    """The stand-in encoder takes the examples' sentences for "red"."""
    sentences = colours.sentences
    as_red = partial(re.sub, "a dog jumps into the lake|someone (lights|opens).*", "red")
    monkeypatch.setattr(colours, "sentences", lambda self, texts: sentences(self, list(map(as_red, texts))))
    monkeypatch.chdir(tmp_path)
    for name in ("street", "trip", "new"):
        colour_video(tmp_path / f"{name}.mp4", ("grey", 6), ("red", 4), ("grey", 6))


def test_the_readme(home, capsys):
    run_example("README.md")
    assert capsys.readouterr().out == "6.0 10.0\n"


def test_the_reference(home, capsys):
    video = colour_video(Path("footage/a.mp4"), ("grey", 9), ("red", 3), ("grey", 9))
    run_example("docs/reference/python.md")
    found, answer, best, *_ = capsys.readouterr().out.splitlines()
    assert (found, "'found': True" in answer, best) == ("6.0 10.0", True, f"{video.resolve()} 9.0 12.0")


def test_contributing(cli, colours, tmp_path):
    run_example("CONTRIBUTING.md")["test_it_finds_the_red_part"](cli, colours, tmp_path)


def test_the_server_reference(home, tmp_path):
    (library := momentfinder.Library()).index(tmp_path)
    client = TestClient(build_app(library, "a-secret"))
    page = (ROOT / "docs/reference/server.md").read_text(encoding="utf-8")
    [(header, value, url)] = re.findall(r'curl -H "(\w+): (.*?)" "(.*?)"', page)
    reply = client.get(url, headers={header: value.replace("$MOMENTFINDER_TOKEN", "a-secret")})
    assert reply.json()["query"] == "a dog"


def test_the_training_guide(home, colours, monkeypatch):
    rows = ["video,query,start,end"]
    for video in range(15):
        story = [(COLOURS[(video + part) % 4], 4) for part in range(4)]
        colour_video(Path(f"footage/{video}.mp4"), *story, fps=1)
        rows += [f"{video},{colour},{4 * part},{4 * part + 4}" for part, (colour, _) in enumerate(story)]
        rows += [f"{video},nothing {each},," for each in range(7)]
    Path("labels.csv").write_text("\n".join(rows) + "\n")
    monkeypatch.setattr("momentfinder.papers.demr.reader.Encoder", colours)
    monkeypatch.setattr(momentfinder, "train", partial(momentfinder.train, settings={"max_steps": 1}))
    assert run_example("docs/guides/train.md")["scores"]["mIoU"].value > 90


def test_the_reference_gives_the_true_signatures():
    text = (ROOT / "docs/reference/python.md").read_text(encoding="utf-8")
    owners = [momentfinder, *(getattr(momentfinder, name) for name in ("Library", "Marks", "Results"))]
    calls = re.findall(r"`([\w.]+)\(([^`]+)\)`", text)
    assert len(calls) > 20
    for name, arguments in calls:
        shown = set(re.findall(r"\b[a-z_]+", arguments))
        found = (reduce(lambda at, part: getattr(at, part, None), name.split("."), each) for each in owners)
        assert any(shown <= set(inspect.signature(each).parameters) for each in found if callable(each)), name
