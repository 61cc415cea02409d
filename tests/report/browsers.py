"""Debian's Chromium and Firefox behind one small interface: what a reader can do with a page."""

import base64
import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

OFFLINE = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
PATIENCE = 120
FAULTS = Path(__file__).with_name("faults.js").read_text("utf-8")


def program(name, package):
    if (path := shutil.which(name)) is None:
        pytest.skip(f"{name} is not on PATH; on Debian, apt-get install {package}")
    return path


class Browser:
    def open(self, page, width):
        self.visit(page.as_uri(), width)
        self.wait("document.body.classList.contains('drawn')")
        assert self.value("innerWidth") == width

    def wait(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not self.value(condition):
            assert time.monotonic() < deadline, f"never true: {condition}"
            time.sleep(0.05)

    def point(self, element, down=0.5):
        """Return a place on the screen: across the element's middle, and `down` its height."""
        self.value(f"{element}.scrollIntoView({{block: 'center', inline: 'center'}})")
        box = self.value(f"{element}.getBoundingClientRect().toJSON()")
        return round(box["x"] + box["width"] / 2), round(box["y"] + down * box["height"])

    def click(self, element):
        self.drag(self.point(element))


class Chromium(Browser):
    def __init__(self, tab):
        self.tab = tab

    def visit(self, address, width):
        self.tab.set_viewport_size({"width": width, "height": 900})
        self.tab.goto(address)

    def value(self, expression):
        return self.tab.evaluate(expression)

    def drag(self, start, *through):
        self.tab.mouse.move(*start)
        self.tab.mouse.down()
        for point in through:
            self.tab.mouse.move(*point)
        self.tab.mouse.up()

    def press(self, key):
        self.tab.keyboard.press(key)

    def pdf(self):
        return self.tab.pdf(format="A4")


class Firefox(Browser):
    def __init__(self, driver):
        self.driver = driver

    def visit(self, address, width):
        # A window is at least 500 px wide, so the view inside it is narrowed.
        with self.driver.using_context("chrome"):
            self.driver.execute_script(f"gBrowser.selectedBrowser.style.maxWidth = '{width}px'")
        self.driver.navigate(address)

    def value(self, expression):
        return self.driver.execute_script(f"return {expression}", sandbox=None)

    def drag(self, start, *through):
        mouse = self.driver.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(*start).pointer_down()
        for point in through:
            mouse.pointer_move(*point)
        mouse.pointer_up().perform()

    def press(self, key):
        from marionette_driver.keys import Keys

        name = key.removeprefix("Arrow").upper()
        self.driver.actions.sequence("key", "keys").send_keys(getattr(Keys, name)).perform()

    def pdf(self):
        a4 = {"page": {"width": 21, "height": 29.7}}
        return base64.b64decode(self.driver._send_message("WebDriver:Print", a4, key="value"))


@contextmanager
def chromium():
    path = program("chromium", "chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=OFFLINE)
        tab = browser.new_page(offline=True)
        tab.set_default_timeout(1000 * PATIENCE)
        yield Chromium(tab)
        browser.close()


@contextmanager
def firefox():
    """Playwright drives only its own build, and headless Firefox has no WebGL; hence these two."""
    path, xvfb = program("firefox-esr", "firefox-esr"), program("Xvfb", "xvfb")
    from marionette_driver.marionette import Marionette

    command = [xvfb, "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1400x1100x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as screen:
        try:
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("DISPLAY", f":{int(screen.stdout.readline())}")
                prefs = {"webgl.force-enabled": True}
                driver = Marionette(bin=path, port=0, gecko_log=os.devnull, prefs=prefs)
            try:
                driver.start_session()
                driver.set_window_rect(width=1400, height=1000)
                yield Firefox(driver)
            finally:
                driver.cleanup()
        finally:
            screen.terminate()
