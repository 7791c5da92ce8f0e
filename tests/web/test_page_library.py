"""The page shows the library, confines a search to a part of it, and says why a hit is one."""

import base64
import re

import pytest
from playwright.sync_api import expect

from momentfinder.library.backlog import Backlog
from momentfinder.library.store import Store
from tests.library.camera import record
from tests.speech.conftest import meanings  # noqa: F401
from tests.stand_in import colour_video
from tests.web.conftest import MARKUP, on_both_devices
from tests.web.test_routes import photo_of

# Sends the page a dropped or pasted file.
HAND_OVER = """([type, content]) => {
  const data = new DataTransfer();
  data.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], "a.jpg"));
  const [Kind, name] = type === "drop" ? [DragEvent, "dataTransfer"] : [ClipboardEvent, "clipboardData"];
  document.body.dispatchEvent(new Kind(type, { [name]: data, bubbles: true, cancelable: true }));
}"""


@pytest.fixture
def porch(library, tmp_path):
    """A white visitor at noon and another at three. Each comes from the left, half way down."""
    for start in (0, 3 * 3600):
        record(tmp_path / "porch", start, start + 24, [("white", start + 8, start + 16)])
    library.index(tmp_path / "porch")


def apply(user):
    user.press(user.page.get_by_role("button", name="Apply"))


@on_both_devices
def test_a_video_is_opened_marked_and_searched_alone(visit, library, tmp_path):
    for folder, seconds in (("a", 5), ("b", 6)):
        colour_video(tmp_path / "films" / folder / "clip.mp4", ("grey", seconds), ("yellow", 4), ("grey", 9))
    library.index()
    user = visit()
    expect(user(".day h2")).to_contain_text("4 videos")
    user.page.wait_for_function("() => document.querySelector('.tile img').naturalWidth")
    user.press(user(".tile .choose").filter(has_text=MARKUP))
    user.page.wait_for_function("() => document.querySelector('video').currentTime > 0.1")
    user.press("#play")
    for seconds, key in ((4, "i"), (8, "o")):
        user.scrub(seconds)
        user.do(key)
    user.do("y")
    user.page.get_by_label("What happens").fill(MARKUP)
    user.page.keyboard.press("Enter")
    expect(user("#marks .name")).to_have_text(MARKUP)
    user.wait_until_saved()
    assert [(mark.query, round(mark.start), round(mark.end)) for mark in library.marks.of()] == [
        (MARKUP, 4, 8)
    ]

    user.press("#only")
    user.search("yellow")
    expect(user("#results")).not_to_contain_text("clip.mp4")
    user.press("#place-chip .open")
    user.page.get_by_label("Find a folder").fill("b/clip")
    user.press("#places button")
    expect(user("#results .name").first).to_have_text("films/b/clip.mp4")
    expect(user("#detail")).to_contain_text("in films/b/clip.mp4.")


def test_a_long_library_is_unfolded_and_holds_up_no_search(month, visit, profile, library):
    profile.route("**/thumbnail*", lambda route: route.abort())
    user = visit()
    expect(user(".day")).to_have_count(14)
    user.press("#more-days")
    expect(user(".day")).to_have_count(17)
    user.press(user(".day").last.locator(".unfold"))
    expect(user(".day").last.locator(".tile")).to_have_count(14)
    expect(user("#more-days")).to_be_hidden()
    user(".tile .choose").last.press("Enter")
    user("#to-library").press("Enter")
    expect(user(".tile .choose").last).to_be_focused()

    library.forget(month)
    profile.route(re.compile("/api/(days|backlog)"), lambda _: None)
    expect(visit("q=yellow")("#times")).to_have_text("0:21.0 – 0:30.0")


@on_both_devices
def test_days_hours_and_counts(porch, visit):
    user = visit()
    user.press("#times-chip .open")
    user.page.get_by_label("Until", exact=True).fill("1999-01-01")
    apply(user)
    expect(user("#times-chip.set")).to_be_in_viewport(ratio=1)
    expect(user("#query")).not_to_be_focused()
    user("#query").fill("white")
    user.press("#search .primary")
    expect(user("#message")).to_contain_text("No video was recorded until 1999-01-01")
    expect(user("#message-title")).to_have_text("No footage matches these filters.")
    expect(user("#retry")).to_be_hidden()
    user.press("#unfilter")

    user.press(user.page.get_by_label("Count", exact=True))
    expect(user("#bars .label")).to_have_text(["12", "…", "15"])
    expect(user("#bars .number")).to_have_text(["1", "", "1"])
    user.press(user("#bars button").last)
    expect(user("#length")).to_contain_text("14 Mar 2026, 15:00:0")
    user.press("#times-chip .open")
    user.page.get_by_label("From", exact=True).fill("14:00")
    apply(user)
    expect(user("#headline")).to_have_text("Found once.")
    expect(user("#detail")).to_contain_text("in the footage at 14:00–24:00.")
    expect(user("#results .at")).to_have_text([re.compile("14 Mar 2026, 15:00:0")])


@on_both_devices
def test_a_zone_is_drawn_and_the_box_lies_on_the_visitor(porch, visit):
    def share_of(box, picture):
        inner, outer = user(box).first.bounding_box(), user(picture).first.bounding_box()
        return [(inner["y"] + down - outer["y"]) / outer["height"] for down in (0, inner["height"])]

    user = visit("q=white&all=true")
    for box, picture in (("#results .box", "#results img"), ("#player-box", "#player")):
        user.page.wait_for_function("(name) => document.querySelector(name).clientHeight", arg=box)
        assert share_of(box, picture) == pytest.approx([0.5, 0.75], abs=0.15)
    user.press("#zones-chip .open")
    user.page.wait_for_function("() => document.querySelector('#canvas').style.cssText")
    user.drag("#canvas", "#canvas", 0.8, 0.3, start=(0.1, 0.05))
    apply(user)
    expect(user("#headline")).to_have_text("Nothing matches.")
    expect(user("#detail")).to_contain_text("in porch, inside 1 zone.")
    user.press("#zones-chip .open")
    user.drag("#zones .zone", "#canvas", 0, 0.45)
    apply(user)
    expect(user("#headline")).to_have_text("Found 2 times.")
    assert share_of("#player-zones i", "#player") == pytest.approx([0.5, 0.8], abs=0.02)


def test_a_zone_and_hours_are_chosen_by_keys_alone(porch, visit):
    user = visit()
    user("#query").focus()
    keys = "Tab Tab Tab Tab Tab Space Space ArrowDown Shift+ArrowRight Tab Tab Tab Tab Tab Tab Enter"
    for key in keys.split():
        user.page.keyboard.press(key)
    expect(user.page).to_have_url(re.compile("zone=0.3%2C0.32%2C0.72%2C0.72"))
    expect(user("#zones-chip .open")).to_be_focused()
    for key in ("Shift+Tab", "Enter"):
        user.page.keyboard.press(key)
    user.page.get_by_role("button", name="Night").press("Space")
    user.page.get_by_role("button", name="Apply").press("Space")
    expect(user("#times-chip")).to_have_text("22:00–06:00")
    expect(user("#message-title")).to_have_text("No footage matches these filters.")


def test_a_photo_is_chosen_dropped_or_pasted(visit):
    user, best = visit("q=white"), "#results .when >> nth=0"
    user("#photo").set_input_files({"name": "a.txt", "mimeType": "text/plain", "buffer": b"words"})
    expect(user("#notice")).to_contain_text("cannot be read as a photo")
    user("#photo").set_input_files({"name": "a.jpg", "mimeType": "image/jpeg", "buffer": photo_of("yellow")})
    expect(user(best)).to_have_text("0:21.0 – 0:30.0")
    expect(user("#query")).to_be_empty()
    user.page.wait_for_function("() => document.querySelector('#example img').naturalWidth")
    for way, colour, times in (("drop", "green", "0:02.0 – 0:05.0"), ("paste", "yellow", "0:21.0 – 0:30.0")):
        user.page.evaluate(HAND_OVER, [way, base64.b64encode(photo_of(colour)).decode()])
        expect(user(best)).to_have_text(times)


@pytest.mark.usefixtures("meanings")
def test_the_words_of_a_hit_are_shown_and_kept_with_its_select(visit, library, tmp_path):
    subtitles = "WEBVTT\n\n00:01.000 --> 00:03.000\nmind the step &lt;img src=x&gt;\n"
    (tmp_path / "films" / "old.vtt").write_text(subtitles)
    library.index()
    user = visit("q=mind the step")
    for place in ("#words", "#results .words >> nth=0"):
        expect(user(place)).to_have_text("Said: “mind the step <img src=x>”")
    user.do("s")
    user.wait_until_saved()
    assert library.selects.all()[0].said == "mind the step <img src=x>"


def test_the_page_follows_a_drive_and_the_indexing(visit, library, tmp_path):
    films, late = tmp_path / "films", colour_video(tmp_path / "late.mp4", ("red", 2))
    films.rename(tmp_path / "away")
    user = visit("q=yellow")
    expect(user("#results .score").first).to_have_text("Unplugged")
    (tmp_path / "away").rename(films)
    user.page.evaluate("() => dispatchEvent(new Event('focus'))")
    user.page.wait_for_function("() => document.querySelector('video').videoWidth")
    expect(user("main")).not_to_contain_text("nplugged", use_inner_text=True)

    user.page.goto(f"{user.page.url.partition('?')[0]}?q=yellow&at=gone@1-2")
    expect(user("#player-note")).to_contain_text("no longer in the library")
    with Backlog(Store(library.folder)).holding({late: 2}):
        user.press("h1 a")
        expect(user("#backlog")).to_contain_text("Still being indexed: 1 video · 2 s late.mp4")
    library.index(late)
    expect(user(".tile")).to_have_count(3)
    expect(user("#backlog")).to_be_hidden()
