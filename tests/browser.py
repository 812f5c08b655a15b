"""Drives headless browsers: Chromium by its DevTools protocol, and Firefox by Marionette."""

import base64
import json
import os
import pathlib
import shutil
import socket
import subprocess
import time


def installed(*names):
    return next(filter(None, map(shutil.which, names)), None)


class Browser:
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

    def type(self, text):
        for letter in text:
            self.press(letter)


class Chromium(Browser):
    PROGRAM = installed("chromium", "chromium-browser", "google-chrome")

    def __init__(self, folder):
        commands, self.commands = os.pipe()
        answers, answers_end = os.pipe()
        # Chromium refuses to start its sandbox as root, which is how containers run tests.
        flags = ["--no-sandbox"] if os.geteuid() == 0 else []
        self.process = subprocess.Popen(
            ["bash", "-c", 'exec "$@" 3<&0 4>&1 <&- >&2', "-", self.PROGRAM, "--headless",
             "--remote-debugging-pipe", f"--user-data-dir={folder}/profile", "--disable-gpu",
             "--disable-dev-shm-usage", "--disable-background-networking",
             "--disable-component-update", "--no-first-run", "--disable-smooth-scrolling",
             "--host-resolver-rules=MAP * ~NOTFOUND", *flags, "about:blank"],
            stdin=commands, stdout=answers_end, stderr=subprocess.DEVNULL)
        os.close(commands)
        os.close(answers_end)
        self.answers = answers
        self.pending = b""
        self.sent = 0
        self.events = []
        self.session = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")
        self.resize(1280)

    def close(self):
        os.close(self.commands)
        self.process.wait()
        os.close(self.answers)

    def receive(self):
        while b"\0" not in self.pending:
            more = os.read(self.answers, 1 << 20)
            if not more:
                raise EOFError("the browser has ended")
            self.pending += more
        text, self.pending = self.pending.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **parameters):
        self.sent += 1
        message = {"id": self.sent, "method": method, "params": parameters, **self.session}
        os.write(self.commands, json.dumps(message).encode() + b"\0")
        while (answer := self.receive()).get("id") != self.sent:
            pass
        if "error" in answer:
            raise RuntimeError(answer["error"])
        return answer["result"]

    def heard(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def faults(self):
        """What went wrong since the page was opened, which includes asking for any other file."""
        return (self.heard("Runtime.exceptionThrown") + self.heard("Log.entryAdded")
                + self.heard("Network.requestWillBeSent")[1:])

    def open(self, address):
        for url in ("about:blank", address):
            self.events.clear()
            self.call("Page.navigate", url=url)
            while not self.heard("Page.loadEventFired"):
                self.receive()

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", awaitPromise=True, returnByValue=True,
                           expression=expression)
        if "exceptionDetails" in answer:
            raise RuntimeError(answer["exceptionDetails"])
        return answer["result"].get("value")

    def resize(self, width, height=900):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

    def mouse(self, kind, **details):
        self.call("Input.dispatchMouseEvent", type=f"mouse{kind}", **details)

    def hover(self, point):
        self.mouse("Moved", **point)

    def drag(self, start, *points):
        self.hover(start)
        self.mouse("Pressed", button="left", clickCount=1, **start)
        for point in points:
            self.mouse("Moved", button="left", **point)
        self.mouse("Released", button="left", clickCount=1, **(start, *points)[-1])

    def wheel(self, point, pixels):
        self.mouse("Wheel", deltaX=0, deltaY=pixels, **point)

    def touch(self, *moments):
        """Each moment is a list with a point for each finger."""
        for at, points in enumerate([*moments, []]):
            self.call("Input.dispatchTouchEvent",
                      type="touchEnd" if not points else "touchMove" if at else "touchStart",
                      touchPoints=[{"id": finger, **point} for finger, point in enumerate(points)])

    def press(self, key):
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key, text=key * (len(key) == 1))

    def prefer(self, scheme):
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.ask("new Promise(requestAnimationFrame)")

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])


class Firefox(Browser):
    PROGRAM = installed("firefox-esr", "firefox")
    PREFERENCES = {"marionette.port": 0, "network.dns.disabled": True,
                   "general.smoothScroll": False,
                   "toolkit.legacyUserProfileCustomizations.stylesheets": True}
    KEYS = {"Enter": "\ue006", "Escape": "\ue00c", "ArrowLeft": "\ue012", "ArrowUp": "\ue013",
            "ArrowRight": "\ue014", "ArrowDown": "\ue015"}

    def __init__(self, folder):
        profile = pathlib.Path(folder, "profile")
        (profile / "chrome").mkdir(parents=True)
        # Otherwise its window cannot be as narrow as a phone.
        (profile / "chrome/userChrome.css").write_text(
            ":root { min-width: 0 !important } #navigator-toolbox { display: none }")
        (profile / "user.js").write_text("".join(
            f'user_pref("{name}", {json.dumps(value)});\n'
            for name, value in self.PREFERENCES.items()))
        self.process = subprocess.Popen(
            [self.PROGRAM, "--headless", "--marionette", "--no-remote", "--profile", profile],
            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
            env={**os.environ, "HOME": str(folder)})
        port = profile / "MarionetteActivePort"
        while not (port.exists() and port.read_text()):
            if self.process.poll() is not None:
                raise EOFError("the browser has ended")
            time.sleep(0.05)
        with socket.create_connection(("127.0.0.1", int(port.read_text()))) as connection:
            self.pipe = connection.makefile("rwb")
        self.receive()
        self.call("NewSession")
        self.resize(1280)

    def close(self):
        self.pipe.close()
        self.process.terminate()
        self.process.wait()

    def receive(self):
        length = b"".join(iter(lambda: (self.pipe.read(1) or b":"), b":"))
        return json.loads(self.pipe.read(int(length)))

    def call(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self.pipe.write(b"%d:%s" % (len(message), message))
        self.pipe.flush()
        _, _, error, result = self.receive()
        if error:
            raise RuntimeError(error)
        return result

    def faults(self):
        return self.evaluate("window.faults")

    def open(self, address):
        for url in ("about:blank", address):
            self.call("Navigate", url=url)
        self.evaluate("(window.faults = [], window.addEventListener("
                      "'error', (event) => window.faults.push(event.message)))")

    def evaluate(self, expression):
        return self.call("ExecuteScript", script=f"return {expression}", args=[])["value"]

    def resize(self, width, height=900):
        self.call("SetWindowRect", width=width, height=height)

    def act(self, kind, actions):
        self.call("PerformActions", actions=[{"type": kind, "id": kind, "actions": actions}])

    @staticmethod
    def stroke(points):
        first, *rest = [{"type": "pointerMove", **point} for point in points]
        return [first, {"type": "pointerDown", "button": 0}, *rest,
                {"type": "pointerUp", "button": 0}]

    def hover(self, point):
        self.act("pointer", [{"type": "pointerMove", **point}])

    def drag(self, *points):
        self.act("pointer", self.stroke(points))
        self.call("ReleaseActions")

    def wheel(self, point, pixels):
        self.act("wheel", [{"type": "scroll", "deltaX": 0, "deltaY": pixels, **point}])

    def touch(self, *moments):
        self.call("PerformActions", actions=[
            {"type": "pointer", "id": f"finger {finger}", "parameters": {"pointerType": "touch"},
             "actions": self.stroke(points)} for finger, points in enumerate(zip(*moments))])

    def press(self, key):
        self.act("key", [{"type": kind, "value": self.KEYS.get(key, key)}
                         for kind in ("keyDown", "keyUp")])

    def screenshot(self):
        return base64.b64decode(self.call("TakeScreenshot", full=False)["value"])
