"""The page in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from momentfinder.video.reader import Video
from tests.video import awkward
from tests.web.conftest import MARKUP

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
    page.on("request", lambda r: r.url.startswith((address, "data:")) or faults.append(r.url))
    page.goto(address)
    page.evaluate("addEventListener('playing', (event) => (window.began = event.target.currentTime), true)")
    yield page
    page.close()
    assert not faults


def search(page, query):
    page.get_by_role("searchbox").fill(query)
    page.keyboard.press("Enter")


def playback_start(page):
    return page.wait_for_function("() => window.began").json_value()


def test_from_search_to_playback_by_keyboard(page):
    expect(page.locator("#headline")).to_have_text("What are you looking for?")
    search(page, f"yellow {MARKUP}")
    expect(page.locator("#headline")).to_have_text("Found.")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    assert playback_start(page) == pytest.approx(21, abs=0.9)
    expect(page.locator("#name")).to_have_text(f"{MARKUP}.mp4")
    expect(page.locator("#span")).to_have_attribute("x", "525")
    assert page.title().startswith("yellow <img")

    page.evaluate("() => document.querySelector('video').pause()")
    page.get_by_role("slider").press("Home")
    page.get_by_role("slider").press("Shift+ArrowRight")
    assert page.evaluate("() => document.querySelector('video').currentTime") == 10
    with page.expect_download() as download:
        page.get_by_role("link", name="Download clip").press("Enter")
    assert Video(download.value.path()).scan().duration == 9


@pytest.mark.parametrize("late_clock", [False, True])
def test_a_file_that_browsers_cannot_play_rightly_is_previewed(late_clock, page, library, tmp_path):
    if late_clock:
        (tmp_path / "films" / "old.avi").unlink()
        library.index(awkward.write(tmp_path / "films" / "late.mp4", offset=100).parent)
    search(page, "blue")
    page.locator("#results button").first.click()
    began = playback_start(page)
    source = page.evaluate("() => document.querySelector('video').src")
    assert "clip?start=2&" in source
    assert 2 + began == pytest.approx(5, abs=0.9)


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 340, "height": 700})
    search(page, "yellow")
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
