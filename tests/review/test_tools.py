"""The page's tools for dense photos, for mistakes and for two people."""

import json
import xml.etree.ElementTree as ET

from browser import Point, cit
from fixture import SIZE, TWO, Boxes, PageFixture, write_labels
from selenium.webdriver.common.keys import Keys

RIGHT_BUTTON = 2
# The sum of the canvas's red, green and blue in a rectangle that is given in its fractions.
LIGHT = """
const [x, y, width, height] = arguments, canvas = document.getElementById("canvas");
const {data} = canvas.getContext("2d").getImageData(
  x * canvas.width, y * canvas.height, width * canvas.width, height * canvas.height);
return data.reduce((sum, value, i) => sum + (i % 4 < 3 ? value : 0), 0);
"""
# Counts the offers that are taken, since a box that is never added cannot be waited for.
WATCH_ADDING = """
const {Offers: {prototype}} = await import("./offers.js"), {take} = prototype;
window.taken = 0;
prototype.take = function(...given) { taken++; return take.apply(this, given); };
"""
NEXT_PRESS_FOCUSES = """
addEventListener("pointerdown", () => dispatchEvent(new Event("focus")),
                 {capture: true, once: true})
"""
NEXT_PRESS_IS_SECOND = """
addEventListener("mousedown", (event) => Object.defineProperty(event, "detail", {value: 2}),
                 {capture: true, once: true})
"""


def iou(a: tuple, b: tuple) -> float:
    """Of two entries of Boxes."""
    shared = max(min(a[3], b[3]) - max(a[1], b[1]), 0) * max(min(a[4], b[4]) - max(a[2], b[2]), 0)
    return shared / (sum((box[3] - box[1]) * (box[4] - box[2]) for box in (a, b)) - shared)


def centre(box: tuple) -> Point:
    return (box[1] + box[3]) / 2, (box[2] + box[4]) / 2


class ToolsTest(PageFixture):
    def plain_fruit(self) -> tuple:
        """The fruit of c that the model is surest of, as it was rendered."""
        [photo] = map(json.loads, cit(self.folder, "detect", "p/c.jpg", "--json").splitlines())
        best = ("", *(photo["boxes"][0][key] for key in ("xmin", "ymin", "xmax", "ymax")))
        scene = ET.parse(sorted(self.folder.glob("scenes/**/*.xml"))[2])
        fruit = [("ripe", *(float(corner.text) for corner in box)) for box in scene.iter("bndbox")]
        return max(fruit, key=lambda box: iou(box, best))

    def start_with_the_model(self) -> None:
        self.start("c.jpg")
        self.page.wait(lambda: self.server.ask("photos/3/prepare", {})["ready"], "the model")

    def wait_for_boxes(self, stem: str, count: int) -> Boxes:
        self.page.wait(lambda: len(self.listed(stem)["boxes"]) == count, f"{count} boxes")
        return self.saved(stem)

    def test_a_click_boxes_a_fruit_and_a_right_click_deletes_it(self) -> None:
        fruit = self.plain_fruit()
        self.start_with_the_model()
        self.click(centre(fruit))
        [box] = self.saved("c")
        self.assertGreater(iou(box, fruit), 0.7)
        self.assertEqual(box[0], "ripe")
        self.click(centre(fruit))
        self.click(centre(fruit), RIGHT_BUTTON)
        self.page.wait_for("#state", "unlabelled")
        self.page.press("z", Keys.CONTROL)
        self.assertEqual(self.wait_for_boxes("c", 1), [box])

    def test_a_click_that_is_meant_for_something_else_adds_no_box(self) -> None:
        self.start("a.jpg")
        self.page.run(WATCH_ADDING)
        self.click(centre(TWO[0]))
        self.click((150, 30))
        self.page.wait_for("#no-fruit")
        self.page.click("#tag")
        self.click((30, 200))
        self.page.run(NEXT_PRESS_FOCUSES)
        self.click((120, 200))
        self.page.run(NEXT_PRESS_IS_SECOND)
        self.click((290, 30))
        self.assertEqual(self.page.run("return taken"), 0)

        # The box of one click does not stand in the way of the next.
        for count, point in enumerate([(150, 30), (30, 200)], 3):
            self.click(point)
            self.wait_for_boxes("a", count)

    def test_a_key_that_is_held_adds_no_more_boxes(self) -> None:
        self.start("a.jpg")
        self.page.run(WATCH_ADDING)
        for repeat in (False, True, True):
            key = {"key": "e", "repeat": repeat}
            self.page.run("dispatchEvent(new KeyboardEvent('keydown', arguments[0]))", key)
        self.assertEqual(self.page.run("return taken"), 1)

    def test_the_offer_shows_before_the_click(self) -> None:
        fruit = self.plain_fruit()
        self.start_with_the_model()
        before = self.page.run(LIGHT, 0, 0, 1, 1)
        self.page.point_at(self.page.on_screen(centre(fruit), SIZE))
        self.page.wait(lambda: self.page.run(LIGHT, 0, 0, 1, 1) != before, "the dotted box")
        self.assertFalse((self.photos / "c.xml").exists())

    def test_keys_tighten_a_box_replace_it_and_add_one_over_it(self) -> None:
        fruit = self.plain_fruit()
        grown = 0.35 * (fruit[3] - fruit[1])
        low = [max(round(at - grown), 0) for at in fruit[1:3]]
        high = [min(round(at + grown), most) for at, most in zip(fruit[3:], SIZE, strict=True)]
        loose = ("unripe", *low, *high)
        write_labels(self.photos / "c.xml", [loose])
        self.start_with_the_model()
        self.page.point_at(self.page.on_screen(centre(fruit), SIZE))
        for key, kept in (("t", []), ("r", []), ("e", [loose])):
            self.page.press(key)
            self.page.wait(lambda: self.saved("c") != [loose], key)
            *rest, box = self.saved("c")
            self.assertEqual((rest, box[0]), (kept, "unripe"))
            self.assertGreater(iou(box, fruit), 0.7, key)
            self.page.press("z", Keys.CONTROL)
            self.assertEqual(self.saved("c"), [loose])

    def test_the_slider_hides_doubtful_boxes_and_accepting_drops_them(self) -> None:
        cit(self.folder, "prelabel", "p/c.jpg", "--conf", "0.01")
        written = (self.photos / "c.xml").read_bytes()
        scores = [float(each.text) for each in ET.fromstring(written).iter("score")]
        sure = sum(score >= 0.4 for score in scores)
        self.assertTrue(0 < sure < len(scores), scores)
        self.start("", "--conf", "0.35")
        self.page.click("#filters button", "all")
        self.page.click(".card", "c.jpg")
        self.expect_open("c.jpg")
        self.page.press(".")
        self.page.wait_for("#accept", f"Accept the {sure} shown")
        self.assertEqual((self.photos / "c.xml").read_bytes(), written)
        self.page.press(" ")
        self.page.wait(lambda: len(self.listed("c")["boxes"]) == sure, "the sure boxes alone")
        self.expect_open("d.jpg")
        self.page.press("z", Keys.CONTROL)
        self.expect_open("c.jpg")
        self.saved("c")
        self.assertEqual((self.photos / "c.xml").read_bytes(), written)

        # A box that a person moved, and all of an accepted photo, are beyond the slider.
        self.page.press("n" + Keys.DOWN + Keys.UP + Keys.RIGHT + "." * 14)
        self.page.wait_for("#doubtful", f"{len(scores) - 1} hidden")
        self.page.press("," * 20 + " ")
        self.expect_open("d.jpg")
        self.page.press("a")
        self.expect_open("c.jpg")
        self.page.press("." * 14)
        self.assertEqual(self.page.texts("#scores"), [])
        self.assertEqual(len(self.saved("c")), len(scores))

    def test_a_drag_selects_many_to_reclass_or_delete(self) -> None:
        row = [("ripe", x, 20, x + 30, 50) for x in range(10, 290, 40)]
        write_labels(self.photos / "a.xml", [*row, TWO[1]])
        self.start("a.jpg")
        with self.page.holding(Keys.CONTROL):
            self.drag((20, 30), (160, 90))
            self.click(centre(row[1]))
        self.page.wait_for("#size", "3 selected")
        self.page.press("2")
        names = ["unripe", "ripe", "unripe", "unripe", "ripe", "ripe", "ripe", "unripe"]
        self.assertEqual([box[0] for box in self.saved()], names)
        self.page.press(Keys.DELETE)
        self.assertEqual(self.saved(), [row[1], *row[4:], TWO[1]])

    def test_the_sweep_shows_all_of_the_photo(self) -> None:
        write_labels(self.photos / "a.xml", [("ripe", 300, 220, 308, 228)])
        self.page.driver.set_window_size(1000, 800)
        self.addCleanup(self.page.driver.set_window_size, 1440, 1000)
        self.start("a.jpg")
        self.page.wait_for("#seen", "0% seen")
        seen = ["0% seen"]
        while seen[-1] != "100% seen":
            self.page.press("s")
            self.page.wait(lambda: self.page.texts("#seen") != seen[-1:], "more to be seen")
            seen.extend(self.page.texts("#seen"))
        self.assertEqual(len(seen), 5)
        self.assertEqual(self.page.texts("#fit"), ["400%"])
        self.page.press("s")
        self.page.wait_for("#toast", "whole photo")
        self.page.press("d")
        self.expect_open("b.jpg")
        self.page.press("a")
        self.expect_open("a.jpg")
        self.page.wait_for("#seen", "100% seen")
        self.page.click("#map")
        self.page.wait_for("#fit", "400%")

    def test_brightness_lifts_the_photo(self) -> None:
        self.start("c.jpg")
        middle = (0.3, 0.3, 0.4, 0.4)
        plain = self.page.run(LIGHT, *middle)
        self.page.press("b")
        self.page.wait(lambda: self.page.run(LIGHT, *middle) > 1.2 * plain, "more light")
        self.page.press("bb")
        self.page.wait(lambda: self.page.run(LIGHT, *middle) == plain, "the photo as it is")

    def test_a_region_is_no_fruit_and_keeps_peoples_boxes(self) -> None:
        self.start("a.jpg")
        self.page.press("i")
        self.drag((20, 20), (150, 150))
        self.drag((110, 110), (140, 140))
        self.page.press("7", Keys.SHIFT)
        region, inside = ("ignore", 20, 20, 150, 150), ("ripe", 110, 110, 140, 140)
        self.assertEqual(self.saved(), [*TWO, region, inside])
        self.assertEqual(self.listed("a")["boxes"][2]["occlusion"], 0.7)
        self.assertEqual(self.page.texts("#classes .name"), ["ripe", "unripe"])
        self.page.driver.refresh()
        self.expect_open("a.jpg")
        self.drag((150, 100), (170, 100))
        self.assertEqual(self.saved(), [*TWO, ("ignore", 20, 20, 170, 150), inside])
        self.assertEqual([box["class"] for box in self.listed("a")["boxes"]][2:], ["ripe"])

    def test_a_region_clears_the_prelabels_in_it(self) -> None:
        cit(self.folder, "prelabel", "p/c.jpg")
        self.start("c.jpg")
        self.page.click("#region")
        self.drag((1, 1), (319, 239))
        self.assertEqual(self.saved("c"), [("ignore", 1, 1, 319, 239)])

    def start_on_mistakes(self, found: list[tuple]) -> None:
        """Each detection is its photo, its class, its x, y, width and height, and its score."""
        keys = ("image_id", "category_id", "bbox", "score")
        results = [dict(zip(keys, (*each[:2], each[2:6], each[6]), strict=True)) for each in found]
        (self.folder / "found.json").write_text(json.dumps(results))
        (self.folder / "names.txt").write_text("ripe\nunripe\n")
        cit(self.folder, "split", "--ratio", "0:0:1")
        cit(self.folder, "eval", "--detections", "found.json", "--classes", "names.txt")
        self.page.click("#mistakes")

    def test_a_correction_takes_no_box_from_a_neighbour(self) -> None:
        """One fruit touches a well boxed one, and two others share a loose box."""
        self.start()
        found = [("a", 1, 40, 40, 60, 60, 0.95), ("a", 1, 75, 40, 60, 60, 0.9)]
        found += [("a", 2, 180, 120, 50, 50, 0.8), ("a", 2, 210, 150, 50, 50, 0.7)]
        self.start_on_mistakes([*found, ("b", 1, 40, 40, 60, 60, 0.9)])
        for remedy in ("Add", "Move", "Add"):
            self.page.wait_for("#editor:not(.loading) #remedy", remedy)
            self.page.press("y ")
        added = [("ripe", 75, 40, 135, 100), ("unripe", 210, 150, 260, 200)]
        self.assertEqual(self.saved(), [TWO[0], ("unripe", 180, 120, 230, 170), *added])

    def test_the_queue_of_mistakes(self) -> None:
        self.start()
        self.page.click("#mistakes")
        self.page.wait_for("#toast", "cit-train first")
        found = [("a", 2, 40, 40, 60, 60, 0.9), ("a", 1, 10, 150, 50, 50, 0.95)]
        found += [("b", 1, 40, 40, 60, 60, 0.9), ("b", 1, 200, 20, 40, 40, 0.8)]
        self.start_on_mistakes(found)
        for remedy, key in (("Add", "y"), ("Change", "y"), ("Add", ""), ("Delete", "y")):
            self.page.wait_for("#editor:not(.loading) #remedy", remedy)
            self.page.press(key + " ")
        self.assertEqual(self.saved(), [("unripe", *TWO[0][1:]), ("ripe", 10, 150, 60, 200)])
        self.assertNotIn("verified", (self.photos / "a.xml").read_text())
        self.page.wait(lambda: not self.server.ask("photos/mistakes")["mistakes"], "the dismissal")
        self.page.click("#back")
        self.page.click("#mistakes")
        self.page.wait_for("#toast", "finds no mistake")

    def test_each_person_gets_other_photos(self) -> None:
        self.start()
        self.server.ask("photos/claims", {"page": 1, "reviewer": "Ana", "photos": [[1, False]]})
        self.server.ask("photos/3", self.server.ask("photos/3") | {"verified": True})
        self.page.click("#start")
        self.expect_open("b.jpg")
        self.page.press("d")
        self.expect_open("d.jpg")
        theirs = {"page": 1, "reviewer": "Ana", "photos": [[4, False], [1, False]]}
        self.assertEqual(
            [each["id"] for each in self.server.ask("photos/claims", theirs)["taken"]], [4]
        )
        self.page.click("#back")
        self.page.wait(lambda: not self.server.ask("photos/claims", theirs)["taken"], "the release")
        self.page.click(".card", "a.jpg")
        self.page.wait_for("#shared", "Ana is working on this photo")

    def change_elsewhere(self, boxes: Boxes) -> None:
        keys = ("class", "xmin", "ymin", "xmax", "ymax")
        listed = [dict(zip(keys, box, strict=True)) for box in boxes]
        change = self.server.ask("photos/1") | {"boxes": listed, "reviewer": "Ana"}
        self.assertEqual(self.server.ask("photos/1", change)["author"], "Ana")

    def test_edits_to_different_boxes_merge_and_undo_leaves_theirs(self) -> None:
        self.start()
        self.page.click("#reviewer")
        self.page.press("Bo")
        self.addCleanup(self.page.run, "try { localStorage.clear() } catch {}")
        self.page.click(".card", "a.jpg")
        self.expect_open("a.jpg")
        self.drag((70, 70), (80, 70))
        moved, theirs = self.saved()[0], [("ripe", 180, 120, 270, 200), ("ripe", 10, 150, 60, 200)]
        self.change_elsewhere([moved, *theirs])
        self.page.press(Keys.DOWN)
        self.page.wait_for("#toast", "Merged with the changes of Ana")
        self.page.press(Keys.DOWN)
        self.assertEqual(self.saved(), [("ripe", 50, 42, 110, 102), *theirs])
        self.page.wait_for("#notes", "by Bo")
        self.page.press("z" * 3, Keys.CONTROL)
        self.assertEqual(self.saved(), [TWO[0], *theirs])

        # Both box one fruit, and it gets one box.
        twin = ("ripe", 200, 20, 250, 70)
        self.change_elsewhere([TWO[0], *theirs, twin])
        self.drag((202, 22), (250, 70))
        self.assertEqual(self.saved(), [TWO[0], *theirs, twin])

        self.change_elsewhere([("unripe", *TWO[0][1:]), *theirs, twin])
        self.drag((70, 70), (80, 70))
        self.page.wait_for("#banner", "changed elsewhere")

    def test_an_acceptance_does_not_pass_to_new_prelabels(self) -> None:
        self.start("c.jpg")
        cit(self.folder, "prelabel", "p/c.jpg")
        self.page.press(" ")
        self.page.wait_for("#unsaved", "c.jpg")
        self.assertEqual(self.listed("c")["state"], "prelabelled")

    def test_an_acceptance_deletes_no_hidden_box_that_another_accepted(self) -> None:
        cit(self.folder, "ingest", "p")
        cit(self.folder, "prelabel", "p/c.jpg", "--conf", "0.01")
        self.start("c.jpg", "--conf", "0.5")
        theirs = self.server.ask("photos/3", self.server.ask("photos/3") | {"verified": True})
        self.page.press(" ")
        self.page.wait_for("#banner", "changed elsewhere")
        self.assertEqual(len(self.listed("c")["boxes"]), len(theirs["boxes"]))

    def test_a_drawn_box_goes_before_a_new_prelabel(self) -> None:
        self.start("c.jpg")
        cit(self.folder, "prelabel", "p/c.jpg")
        before = self.server.ask("photos/3")["boxes"]
        xmin, ymin, xmax, ymax = (round(before[0][key]) for key in ("xmin", "ymin", "xmax", "ymax"))
        self.page.press("e", Keys.CONTROL)
        self.page.press(before[0]["class"] + Keys.ENTER)
        self.drag((xmin + 2, ymin + 2), (xmax - 1, ymax - 1))
        self.page.wait_for("#toast", "Merged")
        first, *rest = self.saved("c")
        self.assertEqual(first[1:], (xmin + 2, ymin + 2, xmax - 1, ymax - 1))
        self.assertEqual(len(rest), len(before) - 1)
        self.assertIsNone(self.server.ask("photos/3")["boxes"][0]["score"])

    def test_a_box_moved_onto_a_fruit_that_another_boxed_is_a_conflict(self) -> None:
        self.start("a.jpg")
        self.change_elsewhere([*TWO, ("ripe", 40, 140, 100, 200)])
        self.drag((70, 70), (70, 170))
        self.page.wait_for("#banner", "changed elsewhere")
