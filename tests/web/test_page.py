"""The page in a real browser."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from momentfinder import Library
from momentfinder.video.reader import Video
from tests.library.camera import record_all
from tests.stand_in import colour_video
from tests.teaching.conftest import LAMP, STORY
from tests.video import awkward
from tests.web.conftest import MARKUP, TOKEN, serving

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def page(browser, address):
    """Also checks that the page raises nothing, and asks for nothing from elsewhere."""
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda r: r.url.startswith(("http://127.0.0.1:", "data:")) or faults.append(r.url))
    page.goto(f"{address}/#token={TOKEN}")
    page.evaluate("addEventListener('playing', (event) => (window.began = event.target.currentTime), true)")
    yield page
    page.close()
    assert not faults


def search(page, query):
    page.get_by_role("searchbox").fill(query)
    page.keyboard.press("Enter")


def playback_start(page):
    return page.wait_for_function("() => window.began").json_value()


def video(page, name):
    return page.evaluate("(name) => document.querySelector('video')[name]", name)


def drag(page, grabbed, strip, share):
    """Press on one element, and let go that far along a strip."""
    page.locator(grabbed).hover()
    box = page.locator(strip).bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + share * box["width"], box["y"] + 10, steps=3)
    page.mouse.up()


def test_from_search_to_playback_by_keyboard(page):
    expect(page.locator("#headline")).to_have_text("What are you looking for?")
    search(page, f"yellow {MARKUP}")
    expect(page.locator("#times")).to_have_text("0:21.0 – 0:30.0")
    expect(page.locator("#headline")).to_have_text("Found.")
    page.keyboard.press("ArrowDown")
    assert playback_start(page) == pytest.approx(21, abs=0.9)
    expect(page.locator("#name")).to_have_text(f"{MARKUP}.mp4")
    assert page.title().startswith("yellow <img")

    page.keyboard.press("Home")
    page.keyboard.press("Shift+ArrowRight")
    assert not video(page, "paused")
    page.keyboard.press("Space")
    assert video(page, "paused")
    assert 10 <= video(page, "currentTime") < 20
    kept = "() => document.body.dispatchEvent(new KeyboardEvent('keydown', KEYS))"
    assert page.evaluate(
        kept.replace("KEYS", "{key: 'ArrowLeft', altKey: true, bubbles: true, cancelable: true}")
    )
    page.locator("#player").click()
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()


def test_the_printed_address_lets_in_every_tab_and_leaves_no_token_about(browser, library, address):
    def assert_shows_pictures(tab):
        tab.wait_for_function("() => document.querySelector('#results img')?.naturalWidth")
        tab.wait_for_function("() => document.querySelector('video').videoWidth")

    with browser.new_context() as profile, serving(library, token="another") as second:
        asked = []
        profile.on("request", lambda request: asked.append(request.url.partition("#")[0]))
        bookmark, printed = profile.new_page(), profile.new_page()
        bookmark.goto(f"{address}/?q=yellow")
        expect(bookmark.locator("#headline")).to_have_text("Open the address that the server printed.")
        expect(bookmark.get_by_role("searchbox")).to_be_hidden()
        printed.goto(f"{address}/#token={TOKEN}")
        assert_shows_pictures(bookmark)
        assert printed.url == f"{address}/"

        printed.goto(f"{second}/?q=yellow")
        expect(printed.locator("#headline")).to_have_text("Open the address that the server printed.")
        printed.goto(f"{printed.url}#token=another")
        assert_shows_pictures(printed)
        bookmark.reload()
        assert_shows_pictures(bookmark)
        assert not profile.cookies()
        assert not [url for url in asked if TOKEN in url]


def test_a_trimmed_moment_is_downloaded_and_stays_in_the_address(page):
    search(page, "yellow")
    drag(page, "#end", "#trimmer", 0.5)
    expect(page.locator("#times")).to_have_text("0:21.0 – 0:25.5")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download clip").press("Enter")
    assert Video(download.value.path()).scan().duration == pytest.approx(4.5, abs=0.3)

    drag(page, "#timeline", "#timeline", 0.25)
    expect(page.locator("#clock")).to_have_text("0:10.0 / 0:40")
    page.keyboard.press("i")
    page.get_by_role("slider", name="In point").press("Shift+ArrowLeft")
    page.reload()
    expect(page.locator("#times")).to_have_text("0:09.0 – 0:25.5")
    page.get_by_role("button", name="More like this").last.click()
    expect(page.locator("#example")).to_be_visible()
    expect(page.locator("#headline")).not_to_have_text("Searching…")
    page.go_back()
    expect(page.locator("#times")).to_have_text("0:09.0 – 0:25.5")


def test_marks_improve_the_results_and_outlast_the_server(page, library, tmp_path):
    library.forget(tmp_path)
    library.index(colour_video(tmp_path / "room.mp4", *STORY, fps=2))
    [video_id] = library.durations()
    headline, occurrences = page.locator("#headline"), page.locator("#timeline .occurrence")
    with serving(library) as address:
        page.goto(f"{address}/?q={LAMP}&at={video_id}@6-10#token={TOKEN}")
        expect(page.locator("#times")).to_have_text("0:06.0 – 0:10.0")
        expect(headline).to_have_text("Nothing matches.")
        page.keyboard.press("y")
        expect(headline).to_have_text("Found.")
        expect(page.locator("#detail")).to_contain_text("Taught by 1 mark.")
        page.locator("#question").get_by_role("button", name="Wrong").click()
        expect(page.locator("#tally")).to_have_text("Your marks: 1 right, 1 wrong")
        page.keyboard.press("u")
        expect(page.locator("#tally")).to_have_text("Your marks: 1 right, 0 wrong")

    page.get_by_role("link", name="Download clip").click()
    expect(page.locator("#notice")).to_contain_text("The server does not answer")
    page.evaluate("() => document.querySelector('video').src += '&from_zero=1'")
    expect(page.locator("#player-note")).to_contain_text("The server does not answer")

    with serving(Library(), port=int(address.rpartition(":")[2])):
        page.reload()
        expect(headline).to_have_text("Found.")
        for start in ("0:20", "0:36"):
            expect(occurrences.and_(page.get_by_title(start))).to_be_visible()


@pytest.mark.parametrize("late_clock", [False, True])
def test_a_file_that_browsers_cannot_play_rightly_is_previewed(late_clock, page, library, tmp_path):
    if late_clock:
        (tmp_path / "films" / "old.avi").unlink()
        library.index(awkward.write(tmp_path / "films" / "late.mp4", offset=100).parent)
    search(page, "blue")
    page.locator("#results button").first.click()
    began = playback_start(page)
    assert "clip?start=2&" in video(page, "src")
    assert 2 + began == pytest.approx(5, abs=0.9)
    page.keyboard.press("Space")
    shown = float(page.locator("#timeline").get_attribute("aria-valuenow"))
    assert shown == pytest.approx(2 + video(page, "currentTime"), abs=0.9)


def test_every_occurrence_is_listed_and_counted(page, library, tmp_path):
    library.index(colour_video(tmp_path / "twice.mp4", *[("grey", 9), ("white", 4)] * 2, ("grey", 9)))
    search(page, "white")
    page.get_by_label("Every occurrence").check()
    expect(page.locator("#headline")).to_have_text("Found 2 times.")
    expect(page.locator("#results .when")).to_have_text(["0:09.0 – 0:13.0", "0:22.0 – 0:26.0"])
    expect(page.locator("#timeline .occurrence")).to_have_count(2)


def test_the_reading_is_shown_and_can_be_refused(page):
    search(page, "grey after yellow")
    expect(page.locator("#detail")).to_contain_text('Read as "grey", after "yellow".')
    page.get_by_label("Take it as it stands").check()
    expect(page.locator("#detail")).to_have_text(re.compile("videos.$"))
    search(page, "yellow")
    expect(page.get_by_label("Take it as it stands")).to_be_hidden()


def test_with_no_occurrence_the_guesses_are_offered(page):
    page.get_by_label("Every occurrence").check()
    search(page, "white")
    page.get_by_role("button", name="Show the closest guesses").click()
    expect(page.locator("#results .score").first).to_have_text("a guess")
    expect(page.locator("#guesses")).to_be_hidden()


@pytest.mark.parametrize(
    ("calibrated", "detail", "scores"),
    [
        (True, "80% likely to be in your videos.", ["40% likely", "a guess (8%)"]),
        (False, "", ["score 0.50", "a guess"]),
    ],
)
def test_only_a_calibrated_number_is_a_percentage(page, calibrated, detail, scores):
    def altered(route):
        answer = route.fetch().json() | {"calibrated": calibrated, "presence": 0.8}
        first = answer["moments"][0]
        moments = [first | {"score": 0.5}, first | {"score": 0.1, "occurrence": False}]
        route.fulfill(json=answer | {"moments": moments})

    page.route("**/api/search?q=yellow", altered)
    search(page, "yellow")
    expect(page.locator("#results .score")).to_have_text(scores)
    expect(page.locator("#detail")).to_have_text(detail)


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 340, "height": 640})
    search(page, "yellow")
    expect(page.locator("#results li").first).to_be_in_viewport(ratio=1)
    expect(page.locator("#player")).to_be_in_viewport(ratio=1)
    assert page.evaluate("() => document.documentElement.scrollWidth") == 340


def test_states(page, library, tmp_path):
    headline = page.locator("#headline")
    search(page, "white")
    expect(headline).to_have_text("Nothing matches.")
    expect(page.locator("#results .score").first).to_have_text("a guess")

    held = []
    page.route("**/api/search*", lambda route: held.append(route))
    with page.expect_request("**/api/search*"):
        search(page, "red")
    expect(headline).to_have_text("Searching…")
    held[0].abort()
    expect(headline).to_have_text("That did not work.")

    library.forget(tmp_path)
    page.reload()
    expect(headline).to_have_text("Your library is empty.")
    expect(page.locator("#command")).to_contain_text("momentfinder index")


def test_a_moment_that_crosses_files_plays_to_its_end(page, library, tmp_path):
    library.index(record_all(tmp_path / "camera", 45, [("white", 12, 33)])[0].parent)
    search(page, "white")
    expect(page.locator("#times")).to_have_text(re.compile(r"0:1[12]\.\d – 0:3[23]\.\d"))
    page.wait_for_function("() => document.querySelector('video').duration > 20")
