"""How quickly a report answers in Chromium: ``python -m benchmarks.page PAGE.html``."""

import shutil
import sys
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

# Milliseconds from an action to the frame after the view has changed.
_TIMED = """async ([word, address]) => {
  const changed = new Promise((done) =>
    new MutationObserver(done).observe(document.querySelector("main"), { childList: true }));
  const start = performance.now(), box = document.querySelector("header input");
  if (address) location.hash = address;
  else { box.value = word; box.dispatchEvent(new Event("input")); }
  await changed;
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - start;
}"""


def _main(path: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, start = browser.new_page(), time.perf_counter()
        page.goto(path.absolute().as_uri(), wait_until="commit")
        page.get_by_role("searchbox").fill("a")
        page.wait_for_selector("tbody a")
        first, searches, openings = time.perf_counter() - start, [], []
        page.wait_for_load_state()
        for word in ("e", "der", "s", "mi", "lo", "ba", "t", "in", "z"):
            searches.append(page.evaluate(_TIMED, [word, None]))
            address = page.locator("tbody a").last.get_attribute("href")
            openings.append(page.evaluate(_TIMED, [None, address]))
    print(f"{path.stat().st_size / 1e6:.1f} MB; first search after {first:.2f} s")
    for name, times in {"A search": searches, "Opening a piece": openings}.items():
        print(f"{name}: median {median(times):.0f} ms, slowest {max(times):.0f} ms")


_main(Path(sys.argv[1]))
