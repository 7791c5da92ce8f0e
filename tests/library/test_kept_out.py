"""What was excluded or forgotten stays out until the user lifts it by name."""

import json
import shlex
import shutil
import sqlite3
from contextlib import closing

import pytest

from momentfinder import Exclusion, Library, MomentFinderError
from momentfinder.library.migrations import MIGRATIONS
from momentfinder.library.store import Store, library_folder
from momentfinder.signals import pictures
from momentfinder.speech.whisper import Whisper
from momentfinder.text.transcript import Transcript
from tests.stand_in import colour_video

SUBTITLES = "1\n00:00:00,500 --> 00:00:02,000\nThe combination is in the drawer\n"


@pytest.fixture
def films(colours, tmp_path, monkeypatch):
    monkeypatch.setattr("momentfinder.text.meaning.sentence_encoder", lambda: None)
    for seconds, name in enumerate(["a.mp4", "private/b.mp4", "sub/c.mp4", "sub/c_proxy.mp4"], 2):
        colour_video(tmp_path / "films" / name, ("red", seconds))
    return tmp_path / "films"


def held():
    return sorted(video.video.stem for video in Library().videos())


def is_quoted():
    return any(hit.moment.said for hit in Library().search("the combination is in the drawer").hits)


def test_an_exclusion_is_listed_and_holds_until_it_is_lifted(films, cli):
    cli("index", films, "--exclude", "private/")
    for again in ([films], [], [films.parent], [films, "--include", "typo"]):
        assert "excluded: private (1)" in cli("index", *again).err
        assert held() == ["a", "c", "c_proxy"]
    assert Library().exclusions() == [Exclusion(films, "private")]
    assert ["private", str(films)] in map(str.split, cli("list").out.splitlines())
    listed = cli("list", "--json")
    assert (len(list(map(json.loads, listed.out.splitlines()))), "private" in listed.err) == (3, True)
    assert "excluded in all of" in cli("index", films / "sub", "--include", "private").err
    assert cli("index", "--include", "private").out.startswith("Files: 1 added, 3 unchanged.")
    assert not Library().exclusions()


@pytest.mark.parametrize(
    "lift", [["films/private"], ["--include", "private"], ["--include", "./films/private"]]
)
def test_what_is_forgotten_while_unplugged_stays_out(lift, films, cli, monkeypatch):
    monkeypatch.chdir(films.parent)
    cli("index", films)
    away = films.rename(films.with_name("away"))
    cli("index", "--forget", films / "private")
    away.rename(films)
    for again in ([], [films]):
        cli("index", *again)
        assert held() == ["a", "c", "c_proxy"]
    cli("index", *lift)
    assert (len(Library().index().unchanged), Library().exclusions()) == (4, [])


def test_a_path_that_is_named_stays_in_and_nothing_flickers(films):
    library, binned = Library(), colour_video(films / "#recycle" / "d.mp4", ("blue", 2))
    library.index(films, exclude=["*_proxy.mp4", "private"])
    library.forget(films / "a.mp4")
    library.index(films / "a.mp4", films / "sub", films / "private" / "b.mp4", binned.parent)
    for report in (library.index(), library.index(films), library.index()):
        assert (report.added, report.dropped, held()) == ([], [], ["a", "b", "c", "d"])


def test_a_shell_that_names_an_excluded_folder_does_not_lift_it(films):
    Library().index(*films.iterdir(), exclude="private")
    Library().index(films)
    assert held() == ["a", "c", "c_proxy"]


def test_a_link_is_no_way_in(films):
    (films / "shortcut").symlink_to(films / "private")
    (other := films.with_name("other name")).symlink_to(films)
    Library().index(films, exclude="private")
    Library().index(other)
    assert "b" not in held()


def test_a_folder_that_is_forgotten_during_a_run_is_not_read(films, colours, monkeypatch):
    frames_of, read = pictures.frames_of, []

    def forgetting(encoder, path, *_):
        read.append(path.stem)
        if path.stem == "b":
            Library().forget(films / "private", films / "sub")
        return frames_of(encoder, path)

    monkeypatch.setattr(pictures, "frames_of", forgetting)
    assert (Library().index(films).added, read, held()) == ([films / "a.mp4"], ["a", "b"], ["a"])


@pytest.mark.parametrize("how", ["pattern", "pattern on the video", "forget", "pattern while unplugged"])
def test_excluded_subtitles_are_not_quoted(how, films):
    library, subtitles = Library(), films / "a.en.srt"
    subtitles.write_text(SUBTITLES)
    library.index(films)
    assert is_quoted()
    away = films.rename(films.with_name("away")) if "unplugged" in how else films
    if how == "forget":
        library.forget(subtitles)
    else:
        library.index(films / "a.mp4" if "video" in how else films, exclude="*.srt")
    assert not is_quoted()
    away.rename(films)
    library.index(films)
    assert (is_quoted(), {video.state for video in library.videos()}) == (False, {"current"})
    library.index(subtitles)
    assert is_quoted()


def test_the_words_of_a_copy_stay_while_it_is_away_and_go_when_it_is_forgotten(films, tmp_path):
    library, card = Library(), tmp_path / "card"
    card.mkdir()
    shutil.copy(films / "a.mp4", card)
    (card / "a.srt").write_text(SUBTITLES)
    library.index(films, card)
    shutil.rmtree(card)
    assert (library.index().subtitled, is_quoted()) == ([], True)
    library.forget(card)
    assert not is_quoted()


def test_a_sheet_of_marks_lifts_nothing(films, tmp_path):
    other = Library(tmp_path / "other")
    for video in (films / "a.mp4", films / "private" / "b.mp4"):
        other.teach("red", video, right=[(0, 1)])
    other.marks.export(tmp_path / "marks.csv")
    Library().forget(films / "private")
    Library().marks.import_(tmp_path / "marks.csv")
    assert held() == ["a"]


def test_speech_is_remembered_until_it_is_turned_off(films, monkeypatch, cli):
    pytest.importorskip("faster_whisper")
    monkeypatch.setattr(Whisper, "transcript", lambda *_: (Transcript.of(), []))
    monkeypatch.setattr(Whisper, "fingerprint", "first")
    cli("index", films / "sub", "--speech")
    for again in ([films / "sub"], [films], []):
        monkeypatch.setattr(Whisper, "fingerprint", str(again))  # so that all is to be heard anew
        assert sorted(path.stem for path in Library().index(*again).transcribed) == ["c", "c_proxy"]
    cli("index", films, "--no-speech")
    monkeypatch.setattr(Whisper, "fingerprint", "last")
    assert not Library().index().transcribed


def old_library(version, video, *statements):
    """That video, in the tables of an earlier release."""
    Library(new := library_folder().with_name("new")).index(video)
    library_folder().mkdir()
    with closing(sqlite3.connect(library_folder() / "library.sqlite")) as database, database:
        for number in range(1, version + 1):
            database.executescript(";".join(MIGRATIONS[number]))
        database.execute(f"PRAGMA user_version = {version}")
        database.execute("ATTACH ? AS new", [str(new / "library.sqlite")])
        database.execute("INSERT INTO facts SELECT name, value FROM new.facts")
        database.execute(
            "INSERT INTO footage SELECT content, duration, arrays FROM new.footage JOIN new.tracks "
            "USING (content) WHERE name = 'frames'"
        )
        database.execute("INSERT INTO files SELECT path, content, size, modified, mount FROM new.files")
        for statement in statements:
            database.execute(*statement)


def test_a_library_of_the_first_release_reads_only_its_own_files(films, cli):
    old_library(1, films / "a.mp4")
    colour_video(films / "a.mp4", ("blue", 3))
    assert "name the folder once" in cli("index").err
    assert [(video.video.stem, video.duration) for video in Library().videos()] == [("a", 3)]
    assert Library().folders() == {films: [films / "a.mp4"]}


def test_the_exclusions_of_an_earlier_release_hold(films):
    patterns = json.dumps(["*_proxy.mp4", str(films / "private")])
    row = "INSERT INTO folders VALUES (?, ?, NULL)", (bytes(films), patterns)
    old_library(4, films / "a.mp4", row)
    Library().index(films)
    assert held() == ["a", "c"]
    Library().index(films / "private")
    assert (held(), Library().exclusions()) == (["a", "b", "c"], [Exclusion(films, "*_proxy.mp4")])


@pytest.mark.parametrize("asked", [{"exclude": " "}, {"exclude": "x", "include": "x/"}])
def test_a_senseless_pattern_is_refused(asked, films):
    with pytest.raises(MomentFinderError, match=r"empty|both"):
        Library().index(films, **asked)


@pytest.mark.parametrize("place", ["later", "archive/films", "archive/2024/later"])
@pytest.mark.parametrize("how", ["name", "path", "forgotten"])
def test_exclusions_go_with_a_folder_that_is_moved(how, place, films, cli):
    (films / "a.srt").write_text(SUBTITLES)
    patterns = {"name": ["private"], "path": [str(films / "private")], "forgotten": []}[how]
    Library().index(films, exclude=["*.srt", *patterns])
    if how == "forgotten":
        Library().forget(films / "private")
    (later := films.parent / place).parent.mkdir(parents=True, exist_ok=True)
    films.rename(later)
    assert "exclusions still apply" in cli("index", later).err
    assert ({*held()}, is_quoted()) == ({"a", "c", "c_proxy"}, False)
    cli("index", "--include", "private")
    cli("index", later)
    assert "b" in held()


def test_a_forgotten_folder_stays_out_when_the_one_above_it_is_renamed(films):
    colour_video(films / "sub" / "takes" / "d.mp4", ("blue", 2))
    Library().index(films)
    Library().forget(films / "sub" / "takes")
    (films / "sub").rename(films / "edited")
    Library().index()
    assert held() == ["a", "b", "c", "c_proxy"]


def test_a_video_that_is_moved_alone_takes_no_exclusions_along(films):
    Library().index(films, exclude="*_proxy.mp4")
    other = colour_video(films.parent / "other" / "d_proxy.mp4", ("blue", 2)).parent
    (films / "a.mp4").rename(other / "a.mp4")
    Library().index(other)
    assert "d_proxy" in held()


@pytest.mark.parametrize("screen_text", [True, False])
def test_a_damaged_library_is_made_again_without_what_was_kept_out(films, cli, screen_text):
    colour_video(films / "sub" / "it's mine" / "d.mp4", ("blue", 2))
    Library(settings={} if screen_text else {"screen_text": False}).index(films, exclude="*_proxy.mp4")
    Library().index(films / "sub", exclude="it's mine")
    Library().forget(films / "private")
    with closing(sqlite3.connect(library_folder() / "library.sqlite")) as database:
        database.execute("DROP TABLE files")
    lines = cli("teach", "--export", films.parent / "marks.csv").err.splitlines()
    shutil.rmtree(library_folder())
    for line in (line for line in lines if line.startswith("  momentfinder index")):
        cli(*shlex.split(line)[1:])
        assert {*held()} <= {"a", "c"}
        assert not held() or Store(library_folder()).reads_screen() == screen_text
    assert held() == ["a", "c"]
