"""Headless Chromium, driven through its DevTools pipe."""

import base64
import json
import os
import select
import subprocess

from harness import PATIENCE, wait_until

KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "ArrowDown": 40, "+": 187, "0": 48}


class Browser:
    """One tab. `problems` and `requests` are those of the page that was opened last."""

    def __init__(self, program, folder):
        self._downloads = folder / "downloads"
        self.problems = []
        self.requests = []
        self._count = 0
        self._received = b""
        self._session = None
        self._is_loaded = False
        self._is_saved = False
        flags = [
            "--headless",
            "--no-sandbox",  # It refuses to start as root otherwise.
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--disable-background-networking",
            "--disable-component-update",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            "--remote-debugging-pipe",
            f"--user-data-dir={folder / 'profile'}",
        ]
        self._process = subprocess.Popen(
            ["bash", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "bash", program, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
        )
        saving = {"behavior": "allow", "downloadPath": str(self._downloads), "eventsEnabled": True}
        self.call("Browser.setDownloadBehavior", **saving)
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **target, flatten=True)["sessionId"]
        for domain in ["Page", "Runtime", "Log", "Network"]:
            self.call(f"{domain}.enable")

    def close(self):
        self._process.stdin.close()
        self._process.wait(PATIENCE)
        self._process.stdout.close()

    def _next_message(self):
        while b"\0" not in self._received:
            assert select.select([self._process.stdout], [], [], PATIENCE)[0], "Chromium is silent"
            chunk = os.read(self._process.stdout.fileno(), 1 << 20)
            assert chunk, "Chromium has ended"
            self._received += chunk
        text, _, self._received = self._received.partition(b"\0")
        message = json.loads(text)
        method, details = message.get("method"), message.get("params")
        if method == "Page.loadEventFired":
            self._is_loaded = True
        elif method == "Browser.downloadProgress":
            self._is_saved = details["state"] == "completed"
        elif method == "Network.requestWillBeSent":
            self.requests.append(details["request"]["url"])
        elif method in ("Log.entryAdded", "Runtime.exceptionThrown", "Runtime.consoleAPICalled"):
            self.problems.append(details)
        return message

    def call(self, method, **params):
        self._count += 1
        request = {"id": self._count, "method": method, "params": params}
        if self._session:
            request["sessionId"] = self._session
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        while (message := self._next_message()).get("id") != self._count:
            pass
        assert "error" not in message, message
        return message["result"]

    def open(self, path, width=1280, theme="light"):
        """`path` may also be an address."""
        size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        scheme = {"name": "prefers-color-scheme", "value": theme}
        self.call("Emulation.setEmulatedMedia", features=[scheme])
        self.problems, self.requests, self._is_loaded = [], [], False
        self.call("Page.navigate", url=path if isinstance(path, str) else path.as_uri())
        while not self._is_loaded:
            self._next_message()

    def value(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def wait_for(self, expression):
        return wait_until(lambda: self.value(expression), expression)

    def take_download(self, name):
        """The text of the file that the page saves. The file is there, empty, before that is."""
        while not self._is_saved:
            self._next_message()
        self._is_saved = False
        text = (self._downloads / name).read_text(encoding="utf-8")
        (self._downloads / name).unlink()
        return text

    def texts(self, selector):
        nodes = f"document.querySelectorAll({json.dumps(selector)})"
        return self.value(f"[...{nodes}].map((node) => node.textContent)")

    def focus(self, selector):
        self.value(f"document.querySelector({json.dumps(selector)}).focus()")

    def press(self, key):
        event = {"key": key, "code": key, "windowsVirtualKeyCode": KEY_CODES[key]}
        self.call("Input.dispatchKeyEvent", type="keyDown", text="\r" * (key == "Enter"), **event)
        self.call("Input.dispatchKeyEvent", type="keyUp", **event)

    def choose(self, selector, value):
        """Sets a slider, or a list by the text of its option."""
        self.value(f"""{{
            const input = document.querySelector({json.dumps(selector)});
            const wanted = {json.dumps(value)};
            const option = [...(input.options ?? [])].find((one) => one.text === wanted);
            input.value = input.options ? option.value : wanted;
            for (const kind of ["input", "change"]) input.dispatchEvent(new Event(kind));
        }}""")

    def mouse(self, kind, x, y, **more):
        self.call("Input.dispatchMouseEvent", type=f"mouse{kind}", x=x, y=y, **more)

    def drag(self, start, end):
        """Between two places of the window. A click, if they are the same."""
        self.mouse("Moved", *start)
        self.mouse("Pressed", *start, button="left", buttons=1, clickCount=1)
        self.mouse("Moved", *end, button="left", buttons=1)
        self.mouse("Released", *end, button="left", clickCount=1)

    def click(self, selector, text=""):
        """On the first such element whose text starts so."""
        place = self.value(f"""{{
            const all = [...document.querySelectorAll({json.dumps(selector)})];
            const node = all.find((one) => one.textContent.startsWith({json.dumps(text)}));
            node.scrollIntoView({{block: "center"}});
            const {{x, y, width, height}} = node.getBoundingClientRect();
            [x + width / 2, y + height / 2];
        }}""")
        self.drag(place, place)

    def type(self, text):
        """In place of what the field with the focus holds."""
        self.value("document.activeElement.select()")
        self.call("Input.insertText", text=text)

    def screenshot(self, path, height=None):
        width, whole = self.value("[innerWidth, document.documentElement.scrollHeight]")
        clip = {"x": 0, "y": 0, "width": width, "height": height or whole, "scale": 1}
        shot = self.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)
        path.write_bytes(base64.b64decode(shot["data"]))
