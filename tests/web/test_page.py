"""The page in a real browser: getting in, searching and watching."""

import re

import pytest
from playwright.sync_api import expect

from momentfinder import Library
from momentfinder.video.reader import Video
from tests.library.camera import record_all
from tests.stand_in import colour_video
from tests.teaching.conftest import LAMP, STORY
from tests.video import awkward
from tests.web.browsing import expect_pressed
from tests.web.conftest import MARKUP, TOKEN, serving


def test_from_search_to_playback_by_keyboard(visit):
    user = visit()
    keys = user.page.keyboard
    keys.press("/")
    keys.type(f"yellow {MARKUP}\n")
    expect(user("#times")).to_have_text("0:21.0 – 0:30.0")
    expect(user("#headline")).to_have_text("Found.")
    expect(user("#clock")).to_contain_text("0:25.5")  # where there is most to see
    keys.press("ArrowDown")
    assert user.playback_start() == pytest.approx(21, abs=0.9)
    expect(user("#name")).to_have_text(f"{MARKUP}.mp4")
    assert not user.video("poster")  # Chromium would show it in place of a paused frame
    assert user.page.title().startswith("yellow <img")
    keys.press("Home")
    keys.press("Shift+ArrowRight")
    assert not user.video("paused")
    keys.press("k")
    assert user.video("paused")
    assert 10 <= user.video("currentTime") < 20
    back = "{key: 'ArrowLeft', altKey: true, bubbles: true, cancelable: true}"
    assert user.page.evaluate(f"() => document.body.dispatchEvent(new KeyboardEvent('keydown', {back}))")

    for button in ("#results .keep >> nth=0", "#mute", "#right"):  # Space presses what has the focus
        user(button).press("Space")
        expect_pressed(user(button))
    assert user.video("currentTime") == pytest.approx(21, abs=0.1)  # what was marked is on screen
    user.page.get_by_role("slider", name="In point").press("Shift+ArrowLeft")
    expect(user("#selects .when")).to_have_text("0:20.0 – 0:30.0")
    with user.page.expect_download() as download:
        user("#download").press("Enter")
    assert Video(download.value.path()).scan().duration == pytest.approx(10, abs=0.3)
    keys.press("m")
    expect(user("#example")).to_be_visible()
    user.page.go_back()
    expect(user("#times")).to_have_text("0:20.0 – 0:30.0")


def test_the_printed_address_lets_in_every_tab_and_leaves_no_token_about(profile, library, address):
    def assert_shows_pictures(tab):
        tab.wait_for_function("() => document.querySelector('#results img')?.naturalWidth")
        tab.wait_for_function("() => document.querySelector('video').videoWidth")

    with serving(library, token="another") as second:
        asked, locked = [], "Open the address that the server printed."
        profile.on("request", lambda request: asked.append(request.url.partition("#")[0]))
        bookmark, printed = profile.new_page(), profile.new_page()
        bookmark.goto(f"{address}/?q=yellow")
        expect(bookmark.locator("#message-title")).to_have_text(locked)
        expect(bookmark.get_by_role("searchbox")).to_be_hidden()
        printed.goto(f"{address}/#token={TOKEN}")
        assert_shows_pictures(bookmark)
        assert printed.url == f"{address}/"

        printed.goto(f"{second}/?q=yellow")
        expect(printed.locator("#message-title")).to_have_text(locked)
        printed.goto(f"{printed.url}#token=another")
        assert_shows_pictures(printed)
        assert not profile.cookies()
        assert not [url for url in asked if TOKEN in url]


def test_marks_improve_the_results_and_outlast_the_server(visit, library, tmp_path):
    library.forget(tmp_path)
    library.index(colour_video(tmp_path / "room.mp4", *STORY, fps=2))
    [video_id] = library.durations()
    with serving(library) as address:
        user = visit(f"q={LAMP}&at={video_id}@6-10", address)
        expect(user("#times")).to_have_text("0:06.0 – 0:10.0")
        expect(user("#headline")).not_to_contain_text("Found")
        user.do("y")
        expect(user("#headline")).to_have_text("Found.")
        expect(user("#bands [data-kind=occurrence]")).to_have_count(2)
        expect(user("#question .card")).to_be_visible()

    user.do("qy")
    expect(user("#saving")).to_have_text("1 not saved")
    expect(user("#notice")).to_contain_text("The server does not answer")
    user.page.evaluate("() => document.querySelector('video').src += '&from_zero=1'")
    expect(user("#player-note")).to_contain_text("The server does not answer")
    user.page.evaluate("() => dispatchEvent(new Event('focus'))")
    user.do("s")
    user.page.evaluate("() => (document.querySelector('#selects img').src += '&side=64')")
    user.page.wait_for_function("() => document.querySelector('#selects .blank')")
    assert user("#play use").bounding_box()["width"]
    with serving(Library(), port=int(address.rpartition(":")[2])):
        user.page.wait_for_function("() => document.querySelector('#selects img').naturalWidth")
        expect(user("#detail")).to_contain_text("Taught by 2 marks.")


@pytest.mark.parametrize("late_clock", [False, True])
def test_a_file_that_browsers_cannot_play_rightly_is_previewed(late_clock, visit, library, tmp_path):
    if late_clock:
        (tmp_path / "films" / "old.avi").unlink()
        library.index(awkward.write(tmp_path / "films" / "late.mp4", offset=100).parent)
    user = visit("q=blue")
    user.press("#play")
    began = user.playback_start()
    assert "clip?start=2&" in user.video("src")
    assert 2 + began == pytest.approx(5, abs=0.9)
    user.do("k")
    shown = float(user("#timeline").get_attribute("aria-valuenow"))
    assert shown == pytest.approx(2 + user.video("currentTime"), abs=0.9)


def test_the_reading_is_shown_and_can_be_refused(visit):
    user = visit("q=grey after yellow")
    expect(user("#reading")).to_have_text('Read as "grey", after "yellow".')
    user.press("#literal")
    expect(user("#others")).to_have_text("Taken as it stands")
    expect(user("#detail")).to_be_visible()
    expect(user("#reading")).to_be_hidden()
    user.search("yellow")
    expect(user("#others")).to_be_empty()


def test_only_a_calibrated_number_is_a_percentage(visit):
    def altered(route):
        answer = route.fetch().json() | {"calibrated": calibrated, "presence": 0.8}
        first = answer["moments"][0]
        moments = [first | {"score": 0.5}, first | {"score": 0.1, "occurrence": False, "start": 1, "end": 2}]
        route.fulfill(json=answer | {"moments": moments})

    user = visit()
    user.page.route("**/api/search?q=yellow", altered)
    for calibrated, detail, scores in (  # noqa: B007
        (True, "80% likely to be in your videos.", ["40% likely", "a guess (8%)"]),
        (False, "Searched in your videos.", ["score 0.50", "a guess"]),
    ):
        user.search("yellow")
        expect(user("#results .score")).to_have_text(scores)
        expect(user("#detail")).to_have_text(detail)


@pytest.mark.parametrize("device", ["phone"])
def test_it_fits_a_phone(visit, library, tmp_path):
    library.index(colour_video(tmp_path / "long.mp4", ("grey", 150), ("white", 2), ("grey", 150), fps=1))
    user = visit("q=white")
    for part in ("#results li >> nth=0", "#results img >> nth=0", "#player"):
        expect(user(part)).to_be_in_viewport(ratio=0.99)
    assert user.page.evaluate("() => document.documentElement.scrollWidth") == 360
    assert min(user(".band").bounding_box()[side] for side in ("width", "height")) >= 24


def test_states(visit, library, tmp_path):
    user, held = visit("q=white&all=true"), []
    expect(user("#headline")).to_have_text("Nothing matches.")
    user.press("#guesses")
    expect(user("#results .score").first).to_have_text("a guess")
    expect(user("#guesses")).to_be_hidden()

    user.page.route("**/api/search?q=red", lambda route: held.append(route), times=1)
    with user.page.expect_request("**/api/search?q=red"):
        user("#query").fill("red")
        user("#query").press("Enter")
    expect(user("#message-title")).to_have_text("Searching…")
    held[0].abort()
    expect(user("#message-title")).to_have_text("That did not work.")
    user.press("#retry")
    expect(user("#headline")).to_have_text("Found.")

    library.forget(tmp_path)
    user.page.reload()
    expect(user("#message-title")).to_have_text("Your library is empty.")
    expect(user("#command")).to_contain_text(f"MOMENTFINDER_LIBRARY={library.folder} momentfinder index")


def test_a_moment_that_crosses_files_plays_to_its_end(visit, library, tmp_path):
    library.index(record_all(tmp_path / "camera", 45, [("white", 12, 33)])[0].parent)
    user = visit("q=white")
    expect(user("#times")).to_have_text(re.compile(r"0:1[12]\.\d – 0:3[23]\.\d"))
    user.page.wait_for_function("() => document.querySelector('video').duration > 20")
