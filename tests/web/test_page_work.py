"""The page keeps what the user did: marks, selects and trims."""

import csv
import json

import pytest
from playwright.sync_api import expect

from momentfinder.video.reader import Video
from tests.stand_in import colour_video
from tests.web.browsing import expect_pressed
from tests.web.conftest import on_both_devices

FIRST, SECOND, THIRD = "0:09.0 – 0:13.0", "0:22.0 – 0:26.0", "0:35.0 – 0:39.0"


@pytest.fixture
def thrice(library, tmp_path):
    library.index(colour_video(tmp_path / "thrice.mp4", *[("grey", 9), ("white", 4)] * 3, ("grey", 9)))


def spans(items):
    """To the second, since a finger is not exact."""
    return [(round(each.start), round(each.end)) for each in items]


def kept(user, library):
    user.wait_until_saved()
    return spans(library.selects.all())


def marked(user, library):
    user.wait_until_saved()
    return sorted((*span, mark.right) for mark in library.marks.of() for span in spans([mark]))


@on_both_devices
def test_in_and_out_elsewhere_make_another_select(visit, library):
    user = visit("q=yellow")
    user.do("s")
    for points in (((33, "i"), (37, "o")), ((3, "i"), (5, "i"), (9, "o")), ((17, "o"), (12, "i"))):
        for seconds, key in points:
            user.scrub(seconds)
            user.do(key)
        user.do("s")
    assert kept(user, library) == [(21, 30), (33, 37), (5, 9), (12, 17)]
    expect_pressed(user.card("0:21.0 – 0:30.0").locator(".keep"))

    for seconds, key in ((14, "o"), (19, "o"), (15, "i")):  # a trim, and then another span of what it cut off
        user.scrub(seconds)
        user.do(key)
    user.do("s")
    assert kept(user, library)[3:] == [(12, 14), (15, 19)]


@on_both_devices
def test_a_trim_holds_for_the_card_its_select_and_its_mark(visit, library):
    user = visit("q=yellow")
    card, trimmed = user("#results .card").first, "0:21.0 – 0:25.5"
    user.press("#start", position={"x": 2, "y": 20})
    expect(user("#undo")).to_be_disabled()  # a press on a handle moves nothing
    user.drag("#end", "#trimmer", -0.25)
    user.choose(trimmed)
    user.press(card.locator(".keep"))
    user.press(card.locator(".right"))
    assert (kept(user, library), marked(user, library)) == ([(21, 26)], [(21, 26, True)])
    expect(user("#detail")).to_contain_text("Taught by 1 mark.")

    user.scrub(23)
    user.do("is")  # the select has followed, so S only makes sure of it
    assert (kept(user, library), marked(user, library)) == ([(23, 26)], [(23, 26, True)])
    expect_pressed(card.locator(".keep"))
    user.page.reload()
    expect_pressed(card.locator(".keep"))
    user.do("u")
    expect(user("#times")).to_have_text(trimmed)
    assert (kept(user, library), marked(user, library)) == ([(21, 26)], [(21, 26, True)])
    user.do("uuu")
    expect(card).to_contain_text("0:21.0 – 0:30.0")
    assert (kept(user, library), marked(user, library)) == ([], [])


@on_both_devices
def test_every_mark_counts_and_undo_takes_back_the_last_change(thrice, visit, library):
    user, held = visit("q=white"), []
    user.page.route("**/api/edits*", lambda route: held.append(route), times=1)
    for times, button in ((FIRST, ".right"), (SECOND, ".right"), (THIRD, ".wrong")):
        user.press(user.card(times).locator(button))
    expect(user("#saving")).to_have_text("Saving 3…")
    held[0].continue_()
    all_three = [(9, 13, True), (22, 26, True), (35, 39, False)]
    assert marked(user, library) == all_three

    user.press("#tally")
    user("#marks .remove").first.dblclick()
    assert marked(user, library) == all_three[1:]
    user.do("u")
    user.press("#forget")
    user.do("u")
    assert marked(user, library) == all_three

    user.choose(SECOND)
    user.do("n")
    expect(user("#tally")).to_have_text("Your marks: 1 right, 2 wrong")
    user.wait_until_saved()
    expect(user("#updating")).to_be_hidden()
    expect(user.card(SECOND)).to_contain_text("Marked wrong")
    user.do("n")
    assert marked(user, library) == all_three[::2]
    user.do("uu")
    assert marked(user, library) == all_three


@on_both_devices
def test_a_failure_neither_loses_nor_doubles_a_mark(visit, library):
    def lose_the_reply(route):
        route.fetch()
        route.abort()

    user = visit("q=yellow")
    user.page.route("**/api/edits*", lose_the_reply, times=1)
    user.page.route("**/api/search*", lambda route: route.abort())
    user.do("y")
    expect(user("#notice")).to_contain_text("The hits are not up to date.")
    user.do("y")
    user.page.unroute("**/api/search*")
    expect(user("#detail")).to_contain_text("Taught by 1 mark.")
    assert marked(user, library) == [(21, 30, True)]
    library.marks.undo()
    assert not library.marks.of()


def test_a_request_that_hangs_holds_up_no_work_and_no_key_acts_unseen(visit, library):
    user, sent = visit("q=yellow"), []
    user.page.route("**/api/edits*", lambda route: sent.append(route.request.post_data_json), times=1)
    user.page.evaluate("() => { const { timeout } = AbortSignal; AbortSignal.timeout = () => {"
                       "AbortSignal.timeout = timeout; return AbortSignal.timeout(200); } }")  # fmt: skip
    user.do("sy")
    assert (kept(user, library), marked(user, library)) == ([(21, 30)], [(21, 30, True)])
    assert all(edit["library"] for edit in sent)

    user.page.route("**/api/selects*", lambda route: route.fulfill(status=400, json={"detail": "Damaged."}))
    user.page.reload()
    expect(user("#notice")).to_have_text("Your marks and selects cannot be read. Damaged.")
    expect(user("#times")).to_be_visible()
    user.page.route("**/api/library*", lambda route: route.fulfill(status=401))
    user.page.evaluate("() => dispatchEvent(new Event('focus'))")
    expect(user("#workspace")).to_be_hidden()
    user.do("un")
    expect(user("#undo")).to_have_attribute("title", "Undo: Marked 0:21.0 – 0:30.0 right.")


def test_unsaved_work_is_listed_and_outlasts_its_tab(visit, profile, library):
    refusal = {"status": 400, "json": {"detail": "The disk is full."}}
    profile.route("**/api/edits*", lambda route: route.fulfill(**refusal))
    user = visit("q=yellow")
    user.do("sy")
    user.page.close()
    user = visit()
    user.press(user("#saving").filter(has_text="2 not saved"))
    expect(user("#queue li")).to_have_text(["Selected 0:21.0 – 0:30.0.", "Marked 0:21.0 – 0:30.0 right."])
    expect(user("#queue-fault")).to_have_text("The disk is full.")
    user.press("#discard")
    profile.unroute("**/api/edits*")
    assert (kept(user, library), marked(user, library)) == ([], [(21, 30, True)])


def test_two_tabs_share_the_selects_and_take_over_a_browsers_own(thrice, visit, profile, library):
    hit = library.search("yellow").hits[0]
    old = [
        {"video_id": hit.video_id, "video": "a.mp4", "start": 1.0, "end": 3.2, "search": {"q": "grey"}},
        {"video_id": "gone", "video": "gone.mp4", "start": 5, "end": 6, "said": "hello", "search": {}},
    ]
    user = visit("q=white")
    for _ in range(2):  # as if two tabs had found them at once
        user.page.evaluate(
            "(held) => localStorage.setItem('selects', held)", json.dumps({"version": 1, "selects": old})
        )
        user.page.reload()
        expect(user("#selects .name")).to_have_text(["grey", "Not in the library"])
    assert user.page.evaluate("() => localStorage.getItem('selects')") is None
    other = visit("q=yellow")
    other.do("s")
    expect(user("#selects .card")).to_have_count(3)
    user.press(user.card(FIRST).locator(".keep"))
    other.press("#selects .remove")
    for tab in (user, other):
        expect(tab("#selects .when")).to_have_text(["0:05.0 – 0:06.0", "0:21.0 – 0:30.0", FIRST])
    assert kept(other, library) == [(5, 6), (21, 30), (9, 13)]


@on_both_devices
def test_selects_are_ordered_removed_and_exported(thrice, visit, library, tmp_path):
    def exported(kind):
        user.page.get_by_label("Format").select_option(kind)
        with user.page.expect_download() as download:
            user.press("#export")
        download.value.save_as(tmp_path / f"selects.{kind}")
        return tmp_path / f"selects.{kind}"

    user = visit("q=white")
    for times in (FIRST, SECOND, THIRD):
        user.press(user.card(times).locator(".keep"))
    expect(user.card(THIRD)).to_be_in_viewport()
    assert user.page.evaluate("() => scrollY") == 0
    user.open_tray()
    user("#selects .remove").first.dblclick()
    assert kept(user, library) == [(22, 26), (35, 39)]
    user.do("u")
    user.press("#selects .later")
    user.press("#clear")
    user.do("u")
    assert kept(user, library) == [(22, 26), (9, 13), (35, 39)]
    if not user.on_phone:
        user("#selects .card").last.drag_to(user("#selects .card").first)
        assert kept(user, library) == [(35, 39), (22, 26), (9, 13)]
        user.do("u")

    user.press("#open-export")
    user.page.get_by_label("Handles").fill("1")
    with exported("csv").open(encoding="utf-8-sig", newline="") as file:
        assert [(row["query"], row["start"]) for row in csv.DictReader(file)] == [
            ("white", f"{start}.000") for start in (21, 8, 34)
        ]
    assert Video(exported("mp4")).scan().duration == pytest.approx(18)
    exported("edl")
    warning = user.page.get_by_text("Import the EDL at 24 fps")
    expect(warning).to_be_visible()
    user.press("#export-dialog .close")
    expect(warning).to_be_hidden()
    user.page.reload()
    expect(user("#handles")).to_have_value("1")
    expect(user("#format")).to_have_value("edl")


@on_both_devices
def test_marks_count_beside_an_example_which_ends_with_its_sentence(thrice, visit):
    user = visit("q=white")
    user.press(user.card(FIRST).locator(".right"))
    user.press(user.card(FIRST).locator(".more"))
    expect(user("#example")).to_be_visible()
    user.press(user.card(THIRD).locator(".wrong"))
    expect(user("#detail")).to_contain_text("Taught by 2 marks.")
    user.press("#tally")
    user.press("#ignore")
    expect(user("#others")).to_have_text("Without my marks")
    user.search("yellow")
    assert "like" not in user.page.url
    assert "untaught" not in user.page.url
