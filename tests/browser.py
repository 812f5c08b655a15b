"""Drives a headless Chromium through the pipe of its DevTools protocol."""

import base64
import json
import os
import shutil
import subprocess

PROGRAM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])),
               None)


class Browser:
    def __init__(self, folder, width=1280, height=900):
        commands, self.commands = os.pipe()
        answers, answers_end = os.pipe()
        # Chromium refuses to start its sandbox as root, which is how containers run tests.
        flags = ["--no-sandbox"] if os.geteuid() == 0 else []
        self.process = subprocess.Popen(
            ["bash", "-c", 'exec "$@" 3<&0 4>&1 <&- >&2', "-", PROGRAM, "--headless",
             "--remote-debugging-pipe", f"--user-data-dir={folder}/profile", "--disable-gpu",
             "--disable-dev-shm-usage", "--disable-background-networking",
             "--disable-component-update", "--no-first-run",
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
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)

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

    def open(self, path):
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.heard("Page.loadEventFired"):
            self.receive()
        self.ask("0")

    def ask(self, expression):
        """Its value once the page is drawn. `timeline` is the page's."""
        answer = self.call("Runtime.evaluate", awaitPromise=True, returnByValue=True, expression=(
            "ready.then(async (timeline) => {"
            f"await new Promise(requestAnimationFrame); return {expression}}})"))
        if "exceptionDetails" in answer:
            raise RuntimeError(answer["exceptionDetails"])
        return answer["result"].get("value")

    def middle_of(self, selector):
        return self.ask(f"""((element) => {{
            element.scrollIntoView({{block: "nearest"}});
            const box = element.getBoundingClientRect();
            return {{x: box.x + box.width / 2, y: box.y + box.height / 2}};
        }})(document.querySelector({json.dumps(selector)}))""")

    def mouse(self, kind, **details):
        self.call("Input.dispatchMouseEvent", type=f"mouse{kind}", **details)

    def click_at(self, point):
        for kind in ("Pressed", "Released"):
            self.mouse(kind, button="left", clickCount=1, **point)

    def click(self, selector):
        self.click_at(self.middle_of(selector))

    def press(self, key):
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key)

    def prefer(self, scheme):
        self.call("Emulation.setEmulatedMedia",
                  features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.ask("new Promise(requestAnimationFrame)")

    def screenshot(self):
        self.ask("0")
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])
