"""What the tests of the review page start from."""

import json
import os
import tempfile
import unittest
import xml.etree.ElementTree as ET
from pathlib import Path

from browser import CIT, Browser, Point, cit
from server import Server

SIZE = (320, 240)
TWO = [("ripe", 40, 40, 100, 100), ("unripe", 180, 120, 260, 200)]
Boxes = list[tuple[str, int, int, int, int]]


def write_labels(path: Path, boxes: Boxes) -> None:
    root = ET.Element("annotation")
    for name, *corners in boxes:
        fruit = ET.SubElement(root, "object")
        ET.SubElement(fruit, "name").text = name
        ET.SubElement(fruit, "pose").text = f"at {corners[0]}"
        box = ET.SubElement(fruit, "bndbox")
        for corner, value in zip(("xmin", "ymin", "xmax", "ymax"), corners, strict=True):
            ET.SubElement(box, corner).text = str(value)
    ET.ElementTree(root).write(path)


class PageFixture(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        cls.page = Browser()
        cls.addClassCleanup(cls.page.driver.quit)

    def setUp(self) -> None:
        """a and b are labelled, c is unlabelled, and d's labels are damaged."""
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.photos = self.folder / "p"
        self.photos.mkdir()
        cit(self.folder, "synth", "scenes", "--count", "4", "--size", "320x240")
        for name, scene in zip("abcd", sorted(self.folder.glob("scenes/**/*.jpg")), strict=True):
            scene.rename(self.photos / f"{name}.jpg")
        write_labels(self.photos / "a.xml", TWO)
        write_labels(self.photos / "b.xml", TWO[:1])
        (self.photos / "d.xml").write_text("<annotation><object>")

    def tearDown(self) -> None:
        shots = Path(os.environ["SCREENSHOTS"])
        shots.mkdir(exist_ok=True)
        self.page.driver.save_screenshot(str(shots / f"{self.id().split('.')[-1]}.png"))
        self.page.driver.get("about:blank")
        # A refused request is logged too; any other entry is a script's fault.
        log = self.page.driver.get_log("browser")
        self.assertEqual([entry for entry in log if entry["source"] != "network"], [])

    def start(self, photo: str = "", *options: str) -> None:
        cit(self.folder, "ingest", "p")
        self.server = Server(CIT, self.folder, *options)
        self.addCleanup(self.server.stop)
        self.page.driver.get(self.server.address)
        self.page.wait_for(".card")
        if photo:
            self.page.click(".card", photo)
            self.expect_open(photo)

    def expect_open(self, photo: str) -> None:
        self.page.wait_for("#editor:not(.loading) #path", photo)

    def drag(self, start: Point, end: Point) -> None:
        self.page.drag(self.page.on_screen(start, SIZE), self.page.on_screen(end, SIZE))

    def click(self, point: Point, button: int = 0) -> None:
        place = self.page.on_screen(point, SIZE)
        self.page.drag(place, place, button)

    def listed(self, stem: str) -> dict:
        photos = map(json.loads, cit(self.folder, "list", "--json").splitlines())
        return next(photo for photo in photos if photo["path"] == f"p/{stem}.jpg")

    def saved(self, stem: str = "a") -> Boxes:
        """The boxes in the XML file, once the page says that they are saved."""
        self.page.wait_for("#saved", "Saved")
        return [
            (fruit.findtext("name"), *(float(corner.text) for corner in fruit.find("bndbox")))
            for fruit in ET.parse(self.photos / f"{stem}.xml").findall("object")
        ]
