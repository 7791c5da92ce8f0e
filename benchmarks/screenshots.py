"""Make the picture of the page, from the Intel IoT DevKit sample videos (CC BY 4.0).

python -m benchmarks.screenshots DATA/fixed_camera/videos docs/images
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

PROGRAM = [sys.executable, "-m", "momentfinder"]
# The videos have no clock, so they get names such as a recorder would give them.
NAMES = {
    "one-by-one-person-detection.mp4": "hall_20260314-085850.mp4",
    "car-detection.mp4": "gate_20260314-131502.mp4",
    "person-bicycle-car-detection.mp4": "yard_20260313-174411.mp4",
    "store-aisle-detection.mp4": "shop_20260313-110937.mp4",
}
SELECTED, SHOWN = ("a red car", "a woman reaches up to a shelf"), "a woman in a grey cardigan"
IS_DRAWN = """() => player.readyState > 1 && !player.seeking && document.querySelector(".band") &&
  curve.getAttribute("d") && !notice.textContent &&
  [...document.querySelectorAll("#workspace img, #tray img")].every((image) => image.complete)"""


def photograph(page, target):
    def search(query):
        page.get_by_role("searchbox").fill(query)
        page.keyboard.press("Enter")
        page.locator("#results li").first.wait_for()

    for query in SELECTED:
        search(query)
        page.locator("#keep").click()
    search(SHOWN)
    page.mouse.move(0, 0)
    page.evaluate("() => document.activeElement.blur()")
    page.wait_for_function(IS_DRAWN)
    page.wait_for_timeout(2000)  # for the frame to be painted
    page.screenshot(path=target)


def main(videos, out):
    with TemporaryDirectory() as work, sync_playwright() as playwright:
        os.environ["MOMENTFINDER_LIBRARY"] = str(Path(work, "library"))
        (cameras := Path(work, "cameras")).mkdir()
        for source, name in NAMES.items():
            shutil.copyfile(videos / source, cameras / name)
        subprocess.run([*PROGRAM, "index", cameras], check=True)
        with subprocess.Popen(
            [*PROGRAM, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(viewport={"width": 1320, "height": 900})
                page.set_default_timeout(300_000)
                page.goto(server.stdout.readline().split()[1])
                page.locator(".tile").first.wait_for()
                photograph(page, out / "page.png")
            finally:
                server.terminate()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
