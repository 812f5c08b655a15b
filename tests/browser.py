"""Drives headless Chromium and Firefox through Selenium."""

import json
import os
import pathlib
import shutil
import sys
import unittest

from tests.harness import ROOT, TIMEOUT_S

# Debian's Selenium is pure Python, so it serves any interpreter. Its folder comes first because
# Selenium 4.8 fails with urllib3 2, which another interpreter may have.
sys.path.insert(0, "/usr/lib/python3/dist-packages")
try:
    from selenium import webdriver
    from selenium.webdriver.common.actions.action_builder import ActionBuilder
except ModuleNotFoundError:
    webdriver = None
finally:
    sys.path.pop(0)


def installed(*names):
    return next(filter(None, map(shutil.which, names)), None)


class Browser:
    def __init__(self, kind, options, **service):
        # Selenium downloads a browser or a driver unless it is given the paths of both.
        options.binary_location = self.PROGRAM
        options.add_argument("--headless")
        options.ignore_local_proxy_environment_variables()
        options.timeouts = {"script": TIMEOUT_S * 1000}
        self.driver = kind.webdriver.WebDriver(
            options=options, service=kind.service.Service(self.DRIVER, **service))
        self.resize(1280)

    @classmethod
    def require(cls):
        """Skips the test if a part is missing, but fails it in CI, where nobody sees a skip."""
        if not (webdriver and cls.PROGRAM and cls.DRIVER):
            raise (RuntimeError if os.environ.get("CI") else unittest.SkipTest)(
                f"needs {cls.__name__}, its driver and Selenium: run scripts/install-deps --tests")

    def close(self):
        self.driver.quit()

    def evaluate(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def ask(self, expression):
        """Its value once the page is drawn. `explorer`, `timeline`, `trace` and `$` are at hand."""
        return self.evaluate(f"""window.ready.then(async (explorer) => {{
            const {{timeline, trace}} = explorer;
            const $ = (selector) => document.querySelector(selector);
            await new Promise((done) => requestAnimationFrame(done));
            return {expression};
        }})""")

    def text_of(self, selector):
        return " ".join(self.ask(f"$({json.dumps(selector)}).textContent").split())

    def middle_of(self, selector):
        return self.ask(f"""((element) => {{
            element.scrollIntoView({{block: "nearest", inline: "nearest"}});
            const box = element.getClientRects()[0];
            return {{x: Math.round(box.x + box.width / 2), y: Math.round(box.y + box.height / 2)}};
        }})($({json.dumps(selector)}))""")

    def click_at(self, point):
        self.drag(point)

    def click(self, selector):
        self.click_at(self.middle_of(selector))

    def hover(self, point):
        actions = ActionBuilder(self.driver, duration=0)
        actions.pointer_action.move_to_location(**point)
        actions.perform()

    def stroke(self, kind, paths):
        """Moves a pointer along each path, all at once, pressed from its start to its end."""
        actions = ActionBuilder(self.driver)
        for number, (start, *points) in enumerate(paths):
            pointer = actions.add_pointer_input(kind, f"{kind} {number}")
            pointer.create_pointer_move(duration=0, **start)
            pointer.create_pointer_down(button=0)
            for point in points:
                pointer.create_pointer_move(duration=0, **point)
            pointer.create_pointer_up(button=0)
        actions.perform()
        actions.clear_actions()

    def drag(self, *points):
        self.stroke("mouse", [points])

    def touch(self, *moments):
        """Each moment is a list with a point for each finger."""
        self.stroke("touch", zip(*moments))

    def wheel(self, point, pixels):
        actions = ActionBuilder(self.driver)
        actions.wheel_action.scroll(delta_y=pixels, **point)
        actions.perform()

    def type(self, text):
        webdriver.ActionChains(self.driver).send_keys(text).perform()

    def press(self, key):
        """`key` is a character, or a name in Selenium's `Keys`."""
        self.type(key if len(key) == 1 else getattr(webdriver.Keys, key))


class Chromium(Browser):
    PROGRAM = installed("chromium", "chromium-browser", "google-chrome")
    DRIVER = installed("chromedriver")

    def __init__(self, folder):
        self.require()
        options = webdriver.ChromeOptions()
        # Chromium refuses to start its sandbox as root, which is how containers run tests.
        flags = ["--no-sandbox"] if os.geteuid() == 0 else []
        for flag in ("--remote-debugging-pipe", f"--user-data-dir={folder}/profile",
                     "--disable-gpu", "--disable-dev-shm-usage", "--disable-background-networking",
                     "--disable-component-update", "--disable-smooth-scrolling",
                     "--host-resolver-rules=MAP * ~NOTFOUND", *flags):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        super().__init__(webdriver.chrome, options)

    def faults(self):
        """What went wrong since the page was opened, which includes asking for any other file."""
        events = [json.loads(entry["message"])["message"]
                  for entry in self.driver.get_log("performance")]
        requests = [event for event in events if event["method"] == "Network.requestWillBeSent"]
        return self.driver.get_log("browser") + requests[1:]

    def open(self, address):
        self.driver.get("about:blank")
        self.faults()  # Reading the logs empties them.
        self.driver.get(address)

    def resize(self, width, height=900):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def prefer(self, scheme):
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})
        self.ask("new Promise(requestAnimationFrame)")


class Firefox(Browser):
    PROGRAM = installed("firefox-esr", "firefox")
    DRIVER = installed(str(ROOT / "build/geckodriver/bin/geckodriver"), "geckodriver")

    def __init__(self, folder):
        self.require()
        profile = pathlib.Path(folder, "profile")
        (profile / "chrome").mkdir(parents=True)
        # Otherwise its window cannot be as narrow as a phone.
        (profile / "chrome/userChrome.css").write_text(
            ":root { min-width: 0 !important } #navigator-toolbox { display: none }")
        options = webdriver.FirefoxOptions()
        options.arguments.extend(["--profile", str(profile)])
        options.preferences.update({"network.dns.disabled": True, "general.smoothScroll": False,
                                    "toolkit.legacyUserProfileCustomizations.stylesheets": True})
        super().__init__(webdriver.firefox, options, log_path=os.devnull,
                         env={**os.environ, "HOME": str(folder)})

    def faults(self):
        return self.evaluate("window.faults")

    def open(self, address):
        for url in ("about:blank", address):
            self.driver.get(url)
        self.evaluate("(window.faults = [], window.addEventListener("
                      "'error', (event) => window.faults.push(event.message)))")

    def resize(self, width, height=900):
        self.driver.set_window_size(width, height)
