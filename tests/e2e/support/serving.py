"""`muster serve`, and a client that says exactly what a test tells it to."""

from __future__ import annotations

import html
import http.client
import json
import re
import signal
import socket
import subprocess
from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit

PATIENCE = 120


class Served:
    """The server that `process` is. Its stdout must be a pipe of text."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        assert process.stdout
        self.process = process
        self.address = process.stdout.readline().strip()
        assert self.address.startswith("http://127.0.0.1:"), "the server has not started"
        parts = urlsplit(self.address)
        self.port = parts.port
        (self.token,) = parse_qs(parts.query)["token"]

    def request(
        self, target: str, method: str = "GET", headers: dict[str, str] | None = None
    ) -> tuple[int, str]:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request(method, target, headers=headers or {})
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def get(self, path: str = "/", **fields: Any) -> str:
        query = urlencode({"token": self.token, **fields}, doseq=True)
        status, text = self.request(f"{path}?{query}")
        assert status == 200, text
        return text

    def json(self, path: str, **fields: Any) -> Any:
        return json.loads(self.get(path, **fields))

    def keys(self) -> dict[str, str]:
        """The runs on offer, by name."""
        (offer,) = re.findall(r'<div id="serving".*?>(.*?)</div>', self.get("/update"))
        return {run["name"]: run["key"] for run in json.loads(html.unescape(offer))["runs"]}

    def stop(self) -> int:
        self.process.send_signal(signal.SIGINT)
        self.process.communicate(timeout=PATIENCE)
        return self.process.returncode


def serve(project: Any, *arguments: Any) -> Served:
    return Served(project.start("serve", *arguments, stdout=subprocess.PIPE, text=True))


def try_serving(command: str, **options: Any) -> None:
    """Types a `muster serve` of the manual or the help, opens its page, and presses Ctrl-C."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        command = re.sub(r"--port \d+", f"--port {free.getsockname()[1]}", command)
    words = ["bash", "-c", f"exec {command}"]
    served = Served(subprocess.Popen(words, stdout=subprocess.PIPE, text=True, **options))
    try:
        assert "<h1>" in served.get()
    finally:
        served.stop()
