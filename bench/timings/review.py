"""Time cit-review in Chromium on a dataset of 8,000 photos: the gallery, clicks, the next photo.

Arguments pick among gallery, hd, large and heic. BUILD/review-bench keeps the dataset for the next
run. Most photos are copies of orchard957's tiles, made distinct by bytes after their end. The timed
ones are pieced together from those tiles.
"""

import json
import statistics
import time
from pathlib import Path

from PIL import Image
from selenium.webdriver.common.keys import Keys

from bench.common import BUILD, CIT, Cit, all_orchard_photos, execute, run_script
from tests.review.browser import Browser
from tests.review.server import Server

PHOTOS, PAUSE = 8000, 0.3
KINDS = {"hd": (1280, 720, 41), "large": (4032, 3024, 21), "heic": (4032, 3024, 21)}

# From the key's own time stamp to the end of the frame in which the canvas holds the next photo.
WATCH_KEYS = """
window.delays = [];
let pressed = 0;
addEventListener("keydown", (event) => (pressed = event.timeStamp), true);
const canvas = document.getElementById("canvas");
let shown = canvas.dataset.photo;
new MutationObserver(() => {
  if (canvas.dataset.photo === shown) return;
  shown = canvas.dataset.photo;
  setTimeout(() => delays.push(performance.now() - pressed));
}).observe(canvas, {attributes: true});
"""
# From the click's own time stamp to the end of the frame in which the new box is counted.
WATCH_CLICKS = """
window.delays = [];
let clicked = 0;
addEventListener("pointerup", (event) => (clicked = event.timeStamp), true);
addEventListener("keydown", () => (clicked = 0), true);
new MutationObserver(() => {
  const start = clicked;
  clicked = 0;
  if (start) requestAnimationFrame(() => setTimeout(() => delays.push(performance.now() - start)));
}).observe(document.getElementById("classes"), {childList: true});
"""
SCROLL = """
const [step, done] = arguments, scroller = document.getElementById("scroller"), gaps = [];
let last = 0;
requestAnimationFrame(function frame(now) {
  if (last) gaps.push(now - last);
  last = now;
  scroller.scrollTop += step || scroller.scrollHeight / 240;
  if (gaps.length < 240) requestAnimationFrame(frame);
  else done(gaps);
});
"""


def write_copy(source: bytes, path: Path, index: int) -> None:
    # An empty box of the kind that HEIC readers skip; JPEG readers stop before it.
    path.write_bytes(source + b"\0\0\0\x10free" + index.to_bytes(8))


def make_dataset(tiles: list[Path], folder: Path) -> None:
    for kind in ("tiles", *KINDS):
        (folder / "photos" / kind).mkdir(parents=True, exist_ok=True)
    for index in range(PHOTOS - sum(count for _, _, count in KINDS.values())):
        tile, path = tiles[index % len(tiles)], folder / f"photos/tiles/{index:04}.jpg"
        write_copy(tile.read_bytes(), path, index)
        path.with_suffix(".xml").write_bytes(tile.with_suffix(".xml").read_bytes())
    for kind, (width, height, count) in KINDS.items():
        photo, source = Image.new("RGB", (width, height)), folder / f"{kind}.jpg"
        places = [(x, y) for y in range(0, height, 640) for x in range(0, width, 640)]
        for tile, place in zip(tiles[::20], places, strict=False):
            photo.paste(Image.open(tile), place)
        photo.save(source, quality=92)
        if kind == "heic":
            execute("heif-enc", "-p", "preset=ultrafast", source)
            source = source.with_suffix(".heic")
        labels = tiles[0].with_suffix(".xml").read_text()
        labels = labels.replace("<width>640", f"<width>{width}")
        for index in range(count):
            path = folder / f"photos/{kind}/{index:04}_{kind}{source.suffix}"
            write_copy(source.read_bytes(), path, index)
            path.with_suffix(".xml").write_text(labels.replace("<height>640", f"<height>{height}"))
    Cit(folder).run("ingest", "photos")
    Cit(folder).run("tag")


def spread(times: list[float]) -> str:
    return f"median {statistics.median(times):.0f} ms, worst {max(times):.0f} ms of {len(times)}"


def time_gallery(page: Browser, server: Server) -> None:
    start = time.perf_counter()
    page.driver.get(server.address)
    page.wait_for(".card:has(img)")
    print(
        f"gallery of {page.texts('#shown')[0]}: first seen in {time.perf_counter() - start:.2f} s"
    )
    time.sleep(1)
    for name, step in (("1,200 px/s", 20), ("end to end in 4 s", 0)):
        gaps = page.driver.execute_async_script(SCROLL, step)
        late = sum(gap > 25 for gap in gaps)
        print(
            f"scrolling {name}: {1000 / statistics.mean(gaps):.0f} frames/s, {late} late;", end=""
        )
        print(f" {spread(gaps)}")


def open_first(page: Browser, server: Server, kind: str) -> None:
    page.driver.get("about:blank")
    page.driver.get(f"{server.address}#path=photos/{kind}/")
    page.wait_for(".card")
    page.click("#start")
    page.wait_for("#editor:not(.loading) #path", kind)


def time_clicks(page: Browser, server: Server, kind: str) -> None:
    """The pointer does not rest first, so each click waits for the server."""
    open_first(page, server, kind)
    page.run(WATCH_CLICKS)
    width, height, _ = KINDS[kind]
    time.sleep(2)
    for step in range(20):
        place = page.on_screen((width * (0.55 + 0.02 * step), height / 2), (width, height))
        page.drag(place, place)
        time.sleep(PAUSE)
        page.press("z", Keys.CONTROL)
        time.sleep(PAUSE)
    print(f"{kind}: a click to its box: {spread(page.run('return delays'))}")


def time_next_photo(page: Browser, server: Server, kind: str) -> None:
    open_first(page, server, kind)
    page.run(WATCH_KEYS)
    time.sleep(1)
    for _ in range(KINDS[kind][2] - 1):
        time.sleep(PAUSE)
        page.press(" ")
        page.wait_for("#editor:not(.loading)")
    time.sleep(PAUSE)
    print(f"{kind}: Space to the next photo, {PAUSE} s apart: {spread(page.run('return delays'))}")


def time_requests(server: Server, kind: str) -> None:
    """What a jump to a photo that was not prepared costs the server, and what a save does."""

    def ask(path: str, body: object = None) -> tuple[float, bytes]:
        start = time.perf_counter()
        answer = server.fetch(path, body)
        return 1000 * (time.perf_counter() - start), answer

    rows = json.loads(ask("photos")[1])["photos"]
    pictures: list[float] = []
    saves = []
    for row in [row for row in rows if f"/{kind}/" in row["path"]]:
        path = f"photos/{row['id']}"
        if len(pictures) < 3:
            pictures.append(ask(f"{path}/{row['picture']}-screen.jpg")[0])
        # This also takes the acceptance back, for the next run.
        saves.append(ask(path, json.loads(ask(path)[1]) | {"verified": False})[0])
    print(f"{kind}: serving a picture: {spread(pictures)}; a save: {spread(saves)}")


def main(*parts: str) -> None:
    folder = BUILD / "review-bench"
    if not (folder / "cit.db").exists():
        make_dataset(all_orchard_photos(), folder)
    server, page = Server(CIT, folder), Browser()
    try:
        for part in parts or ["gallery", *KINDS]:
            if part == "gallery":
                time_gallery(page, server)
            elif part in KINDS:
                time_clicks(page, server, part)
                time_next_photo(page, server, part)
                time_requests(server, part)
    finally:
        page.driver.quit()
        server.stop()


if __name__ == "__main__":
    run_script(main)
