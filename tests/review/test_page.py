"""The review page, used as a person would. Run it with `make test-page`."""

from browser import cit
from fixture import SIZE, TWO, PageFixture, write_labels
from selenium.webdriver.common.keys import Keys

MARKUP = "<img src=x onerror=document.title='run'>"
# Holds back the answers to requests that match, as a slow server would, until release() is called.
HOLD = """
const [pattern, real] = [new RegExp(arguments[0]), fetch];
const released = new Promise((done) => (window.release = done));
window.fetch = async (path, options) => {
  const answer = await real(path, options);
  if (pattern.test(`${options?.method ?? "GET"} ${path}`)) await (window.held = released);
  return answer;
};
"""


class PageTest(PageFixture):
    def test_draw_move_resize_delete_and_undo(self) -> None:
        before = (self.photos / "a.xml").read_bytes()
        self.start("a.jpg")
        self.drag((290, 60), (240, 20))
        drawn = ("ripe", 240, 20, 290, 60)
        self.assertEqual(self.saved(), [*TWO, drawn])
        self.drag((70, 70), (0, 80))
        self.drag((260, 200), (280, 230))
        self.drag((220, 120), (200, 110))
        changed = [("ripe", 0, 50, 60, 110), ("unripe", 180, 110, 280, 230)]
        self.assertEqual(self.saved(), [*changed, drawn])
        self.page.press(Keys.DELETE + "w")
        self.drag((20, 70), (40, 90))
        self.page.press(Keys.RIGHT * 3 + Keys.UP)
        self.assertEqual(self.saved(), [changed[0], drawn, ("ripe", 23, 69, 43, 89)])
        self.assertEqual(len(self.listed("a")["boxes"]), 3)

        self.page.press("z" * 7, Keys.CONTROL)
        self.assertEqual(self.saved(), TWO)
        self.assertEqual((self.photos / "a.xml").read_bytes(), before)
        self.page.press("z" * 4, Keys.CONTROL, Keys.SHIFT)
        self.assertEqual(self.saved(), [*changed, drawn])
        self.assertIn("at 180", (self.photos / "a.xml").read_text())

    def test_class_occlusion_and_tags(self) -> None:
        self.start("a.jpg")
        self.page.press("n2x")
        self.page.press("7", Keys.SHIFT)
        self.page.press("n")
        self.page.press("e", Keys.CONTROL)
        self.page.press("dead" + Keys.ENTER)
        self.page.click("#occlusion")
        self.page.click("#tag")
        self.page.press("weather=rain" + Keys.ENTER)
        self.page.wait_for("#tags", "weather=rain")
        self.page.driver.find_element("id", "subset").send_keys("e")
        self.page.wait(lambda: self.listed("a")["subset"] == "empty", "the subset")
        self.saved()
        marks = [(b["class"], b["difficult"], b["occlusion"]) for b in self.listed("a")["boxes"]]
        self.assertEqual(marks, [("unripe", True, 0.7), ("dead", False, 0.5)])
        self.assertEqual(cit(self.folder, "list", "--paths", "--tag", "weather=rain"), "p/a.jpg\n")

    def test_zoom_and_pan_keep_boxes_on_their_pixels(self) -> None:
        self.start("a.jpg")
        self.page.press("=", Keys.CONTROL)
        self.page.wait_for("#fit", "100%")
        x, y = self.page.on_screen((160, 120), SIZE)
        self.page.drag((x - 150, y - 110), (x - 130, y - 90))
        for corner, wanted in zip(self.saved()[2][1:], (10, 10, 30, 30), strict=True):
            self.assertAlmostEqual(corner, wanted, delta=1)  # the pointer has whole pixels
        self.page.press("+" * 10)
        scale = 1.25**10
        self.page.drag((x, y), (x + round(20 * scale), y), button=2)
        self.page.drag((x, y), (x + round(10 * scale), y + round(10 * scale)))
        self.assertEqual(self.saved()[3][1:], (140, 120, 150, 130))

    def test_space_accepts_and_moves_on_and_can_be_undone(self) -> None:
        self.start("b.jpg")
        self.page.press(" ")
        self.expect_open("c.jpg")
        self.page.press("v", Keys.CONTROL)
        self.assertEqual(self.saved("c"), TWO[:1])
        self.page.wait_for("#state", "in-progress")
        self.page.wait_for("#begun", "once you accept it")
        self.page.wait(lambda: b'verified="yes"' in (self.photos / "b.xml").read_bytes(), "b")
        self.page.press("z", Keys.CONTROL)
        self.page.wait_for("#state", "unlabelled")
        self.assertFalse((self.photos / "c.xml").exists())
        self.page.press("z", Keys.CONTROL)
        self.expect_open("b.jpg")
        self.saved("b")
        self.assertNotIn("verified", (self.photos / "b.xml").read_text())
        self.page.press("a")
        self.expect_open("a.jpg")

    def test_the_last_photo_says_how_to_go_on(self) -> None:
        self.start("c.jpg")
        self.page.press("ddd")
        self.page.wait_for("#toast", "That was the last photo. Stop cit-review for the next step.")

    def test_holding_undo_stops_at_the_open_photo(self) -> None:
        self.start("a.jpg")
        self.page.press(" ")
        self.expect_open("b.jpg")
        self.page.press("n" + Keys.DELETE)
        held = {"key": "z", "ctrlKey": True, "repeat": True}
        for _ in range(3):
            self.page.run("dispatchEvent(new KeyboardEvent('keydown', arguments[0]))", held)
        self.assertEqual(self.saved("b"), TWO[:1])
        self.page.press("a")
        self.expect_open("a.jpg")
        self.saved()
        self.assertIn("verified", (self.photos / "a.xml").read_text())

    def test_a_box_moved_far_keeps_its_overlap(self) -> None:
        cit(self.folder, "ingest", "p")
        cit(self.folder, "tag", "--set", "overlap=0.7", "p/a.jpg")
        self.start("a.jpg")
        self.page.press("n" + Keys.DELETE)
        self.saved()
        self.drag((220, 160), (120, 60))
        self.assertEqual(self.saved(), [("unripe", 80, 20, 160, 100)])
        self.assertEqual(self.listed("a")["boxes"][0]["overlap"], 0.7)

    def test_a_photo_that_is_begun_says_so_and_can_be_found_again(self) -> None:
        self.start("c.jpg")
        self.assertEqual(self.page.texts("#begun"), [])
        self.drag((10, 10), (50, 50))
        self.page.wait_for("#begun", "trained on")
        # An answer that arrives during a click must leave the button under the pointer.
        self.page.run("window.pressed = document.querySelector('#classes button')")
        self.page.press(Keys.DOWN)
        self.saved("c")
        self.assertTrue(self.page.run("return window.pressed.isConnected"))
        self.page.click("#back")
        self.page.click("#filters button[title=in-progress]")
        self.assertEqual(self.page.texts(".card .dot + .name"), ["c.jpg"])
        self.assertEqual(self.page.texts("#done"), ["2 of 3 labelled"])
        self.page.click("#start")
        self.expect_open("c.jpg")
        self.page.press(" ")
        self.page.wait_for("#state", "labelled ✓")
        self.assertEqual(self.page.texts("#begun"), [])

    def test_damaged_labels_are_replaced_only_on_request(self) -> None:
        self.start("d.jpg")
        self.page.press(" ")
        self.drag((10, 10), (50, 50))
        self.page.wait_for("#banner", "cut short")
        self.page.click("#banner button", "afresh")
        self.assertEqual((self.photos / "d.xml").read_text(), "<annotation><object>")
        self.drag((10, 10), (50, 50))
        self.assertEqual(self.saved("d"), [("ripe", 10, 10, 50, 50)])

    def test_a_conflict_keeps_both_versions_within_reach(self) -> None:
        self.start("a.jpg")
        self.drag((70, 70), (80, 70))
        mine = self.saved()
        theirs = [TWO[1], ("ripe", 10, 150, 60, 200)]
        write_labels(self.photos / "a.xml", theirs)
        self.page.press(Keys.DOWN)
        self.page.click("#banner button", "Use theirs")
        self.assertEqual(self.saved(), theirs)
        self.page.press("z", Keys.CONTROL)
        self.assertCountEqual(self.saved(), [("ripe", 50, 41, 110, 101), mine[1]])

        write_labels(self.photos / "a.xml", theirs)
        self.page.press(Keys.DOWN + "d")
        self.page.click("#unsaved button")
        self.page.click("#banner button", "Keep mine")
        self.assertEqual(self.saved(), [TWO[1], ("ripe", 50, 42, 110, 102)])
        write_labels(self.photos / "a.xml", theirs)
        self.page.press("n" + Keys.DOWN)
        self.page.wait_for("#banner", "changed elsewhere")

    def test_a_failed_save_is_shown_and_can_be_retried(self) -> None:
        (self.photos / "a.xml").chmod(0o444)
        self.start("a.jpg")
        self.page.press("n" + Keys.DELETE)
        self.page.wait_for("#banner", "read-only")
        (self.photos / "a.xml").chmod(0o644)
        self.page.click("#banner button", "Try again")
        self.assertEqual(self.saved(), TWO[1:])

    def test_a_failed_save_can_be_opened_while_the_next_photo_loads(self) -> None:
        (self.photos / "a.xml").chmod(0o444)
        self.start()
        self.page.run(HOLD, "GET photos/2/.*screen")
        self.page.click(".card", "a.jpg")
        self.expect_open("a.jpg")
        self.page.press("n" + Keys.DELETE)
        self.page.wait_for("#banner", "read-only")
        self.page.press("d")
        self.page.click("#unsaved button")
        self.expect_open("a.jpg")

    def test_a_slow_save_does_not_hide_a_newer_tag(self) -> None:
        self.start("a.jpg")
        self.page.run(HOLD, "POST photos/1$")
        self.page.press("n" + Keys.DELETE)
        self.page.wait(lambda: self.page.run("return Boolean(window.held)"), "the save")
        self.page.click("#tag")
        self.page.press("weather=rain" + Keys.ENTER)
        self.page.wait_for("#tags", "weather=rain")
        self.page.run("release()")
        self.saved()
        self.assertEqual(self.page.texts("#tags"), ["weather=rain ×"])

    def test_the_gallery_opens_on_the_latest_picks(self) -> None:
        for name in "abd":
            (self.photos / f"{name}.xml").unlink()
        cit(self.folder, "prelabel", "p")
        cit(self.folder, "prelabel", "--next", "1", "p/a.jpg")
        cit(self.folder, "prelabel", "--next", "1", "p/c.jpg")
        self.start()
        self.assertEqual(self.page.texts(".card .dot + .name"), ["c.jpg"])

    def test_the_gallery_filters_and_follows_changes(self) -> None:
        cit(self.folder, "ingest", "p")
        cit(self.folder, "tag", "--set", "subset=severe-overlap", "p/b.jpg")
        self.start()

        def shown() -> list[str]:
            return self.page.texts(".card .dot + .name")

        self.assertEqual(shown(), ["a.jpg", "b.jpg", "c.jpg", "d.jpg"])
        for choice, photo in (("severe-overlap", "b"), ("unusable", "d"), ("unripe", "a")):
            self.page.click("#filters button", choice)
            self.assertEqual(shown(), [f"{photo}.jpg"])
            self.page.click("#filters button", choice)
        self.page.click("#filters button", "unlabelled")
        self.page.driver.refresh()
        self.page.wait_for(".card")
        self.page.click("#start")
        self.expect_open("c.jpg")
        self.page.press(" " + Keys.ESCAPE)
        self.page.wait_for("#nothing")
        self.page.wait_for("#done", "3 of 3")
        self.page.click("#filters button", "all")
        self.page.click("#search")
        self.page.press("B.J")
        self.assertEqual(shown(), ["b.jpg"])

    def test_a_long_gallery_holds_only_the_cards_in_view(self) -> None:
        for index in range(300):
            (self.photos / f"e{index:03}.jpg").hardlink_to(self.photos / "c.jpg")
        self.start()
        self.page.run("document.getElementById('scroller').scrollTop = 1e6")
        self.page.wait_for(".card:has(img)", "e299.jpg")
        self.assertLess(len(self.page.texts(".card")), 60)

    def test_names_stay_text(self) -> None:
        for ending in ("jpg", "xml"):
            (self.photos / f"b.{ending}").rename(self.photos / f"{MARKUP}.{ending}")
        write_labels(self.photos / f"{MARKUP}.xml", [(MARKUP, 1, 1, 50, 50)])
        cit(self.folder, "ingest", "p")
        cit(self.folder, "tag", "--set", f"note={MARKUP}", "p")
        self.start(MARKUP)
        for place in ("#classes", "#tags", "#notes"):
            self.page.wait_for(place, MARKUP)
        self.page.press(Keys.ESCAPE)
        self.page.wait_for("#filters", f"note={MARKUP}")
        self.assertEqual(self.page.run("return document.querySelector('img[onerror]')"), None)
