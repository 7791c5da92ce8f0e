import shutil
import socket
import threading
import time
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import pytest
import uvicorn
from playwright.sync_api import sync_playwright
from starlette.testclient import TestClient

from momentfinder import Library
from momentfinder.library.store import FileRecord, Store
from momentfinder.web.app import build_app
from tests.stand_in import colour_video
from tests.video import awkward
from tests.web.browsing import DEVICES, LISTENER, User

TOKEN = "a-secret"
OWNER = {"Authorization": f"Bearer {TOKEN}"}
MARKUP = "<img src=x onerror=document.title='run'>"
on_both_devices = pytest.mark.parametrize("device", DEVICES)


@pytest.fixture
def library(colours, tmp_path):
    colour_video(tmp_path / "films" / f"{MARKUP}.mp4", ("grey", 21), ("yellow", 9), ("grey", 10))
    awkward.write(tmp_path / "films" / "old.avi", "mpeg4")
    library = Library()
    library.index(tmp_path / "films")
    return library


@pytest.fixture
def month(library, tmp_path):
    """A folder with 14 files a day for 16 days. They are empty, and only listed."""
    store, folder = Store(library.folder), tmp_path / "porch"
    folder.mkdir()
    with store.writing() as database:
        for day, hour in product(range(1, 17), range(14)):
            (path := folder / f"202003{day:02}-{hour:02}0000.mp4").touch()
            file = FileRecord(path, f"03{day:02}x{hour:02}", 0, path.stat().st_mtime_ns, Path(path.anchor))
            database.execute("INSERT INTO footage (content, duration) VALUES (?, 60)", [file.content])
            database.execute("INSERT INTO recordings (content, start) VALUES (?, '')", [file.content])
            store.add(file)
    return folder


def client_of(library):
    return TestClient(build_app(library, TOKEN), "http://localhost", headers=OWNER)


@contextmanager
def serving(library, port=0, token=TOKEN):
    server = uvicorn.Server(
        uvicorn.Config(build_app(library, token), log_level="warning", timeout_graceful_shutdown=1)
    )
    with socket.create_server(("127.0.0.1", port)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        while thread.is_alive() and not server.started:
            time.sleep(0.01)
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def address(library):
    with serving(library) as address:
        yield address


@pytest.fixture(scope="package")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def device():
    return "desktop"


@pytest.fixture
def profile(browser, device, address):
    """Also checks that no tab raises anything, or asks for anything from elsewhere."""
    faults = []
    with browser.new_context(**DEVICES[device], reduced_motion="reduce") as profile:
        profile.add_init_script(LISTENER)
        profile.on("weberror", lambda fault: faults.append(fault.error))
        profile.on(
            "request", lambda r: r.url.startswith(("http://127.0.0.1:", "data:")) or faults.append(r.url)
        )
        yield profile
    assert not faults


@pytest.fixture
def visit(profile, device, address):
    """Opens a new tab at `?parameters`, and gives its user."""

    def visit(parameters="", server=address):
        user = User(profile.new_page(), device)
        user.page.goto(f"{server}/{parameters and '?'}{parameters}#token={TOKEN}")
        user("body[data-screen]:not([data-screen=loading])").wait_for(state="attached")
        user("#query").blur()
        return user

    return visit
