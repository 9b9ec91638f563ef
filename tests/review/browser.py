"""cit-review in headless Chromium, driven by real key and pointer events."""

import contextlib
import os
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

CIT = Path(os.environ["CIT_BIN"]) / "cit"
Point = tuple[float, float]


def cit(folder: Path, *words: str) -> str:
    return subprocess.run(
        [CIT, *words], cwd=folder, check=True, capture_output=True
    ).stdout.decode()


class Browser:
    def __init__(self) -> None:
        options = webdriver.ChromeOptions()
        for flag in (
            "--headless=new",
            "--no-sandbox",  # which cannot start as root, or in most containers
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--window-size=1440,1000",
        ):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        self.driver = webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)

    def run(self, script: str, *arguments: Any) -> Any:
        return self.driver.execute_script(script, *arguments)

    def wait(self, condition: Callable[[], Any], what: str) -> None:
        # The page replaces its lists and buttons whenever an answer arrives.
        waiting = WebDriverWait(self.driver, 60, 0.02, [StaleElementReferenceException])
        waiting.until(lambda _: condition(), what)

    def texts(self, selector: str) -> list[str]:
        """Those of the elements that are in view."""
        return self.run(
            "return [...document.querySelectorAll(arguments[0])]"
            ".filter((each) => each.checkVisibility()).map((each) => each.textContent)",
            selector,
        )

    def wait_for(self, selector: str, text: str = "") -> None:
        self.wait(lambda: any(text in each for each in self.texts(selector)), f"{selector} {text}")

    def click(self, selector: str, text: str = "") -> None:
        def attempt() -> bool:
            for each in self.driver.find_elements(By.CSS_SELECTOR, selector):
                if text in each.get_attribute("textContent"):
                    each.click()
                    return True
            return False

        self.wait_for(selector, text)
        self.wait(attempt, f"{selector} {text}")

    def press(self, keys: str, *held: str) -> None:
        actions = ActionChains(self.driver)
        for key in held:
            actions.key_down(key)
        actions.send_keys(keys)
        for key in held:
            actions.key_up(key)
        actions.perform()

    def on_screen(self, point: Point, size: Point) -> tuple[int, int]:
        """Where a point of a photo of this size is, while the photo fits the window."""
        area = self.driver.find_element(By.ID, "canvas").rect
        scale = min(area["width"] / size[0], area["height"] / size[1])
        return (
            round(area["x"] + area["width"] / 2 + (point[0] - size[0] / 2) * scale),
            round(area["y"] + area["height"] / 2 + (point[1] - size[1] / 2) * scale),
        )

    def point_at(self, place: tuple[int, int]) -> None:
        actions = ActionBuilder(self.driver, duration=0)
        actions.pointer_action.move_to_location(*place)
        actions.perform()

    @contextlib.contextmanager
    def holding(self, key: str) -> Iterator[None]:
        ActionChains(self.driver).key_down(key).perform()
        yield
        ActionChains(self.driver).key_up(key).perform()

    def drag(self, start: tuple[int, int], end: tuple[int, int], button: int = 0) -> None:
        actions = ActionBuilder(self.driver, duration=0)
        pointer = actions.pointer_action
        pointer.move_to_location(*start).pointer_down(button)
        pointer.move_to_location(*end).pointer_up(button)
        actions.perform()
