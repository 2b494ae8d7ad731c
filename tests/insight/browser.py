"""Debian's Chromium, driven over the WebDriver protocol, and the address of a server's page."""

import json
import os
import re
import subprocess
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection

from tests import servers

_FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync --no-proxy-server
    --disable-background-networking --disable-component-update --disable-dev-shm-usage"""
_NO_LOOKUPS = f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {servers.HOST}"


def http_port(server):
    return int(re.search(r"http://127\.0\.0\.1:(\d+)/", server.log.read_text())[1])


def request(port, path, method="GET", body=None, **headers):
    with closing(HTTPConnection(servers.HOST, port, timeout=60)) as connection:
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


def is_ready(port, path):
    with suppress(ConnectionError):
        return request(port, path)[0] == 200
    return False


class Browser:
    def __init__(self, port, chromium):
        self._port, self._session = port, "/session"
        flags = [*_FLAGS.split(), _NO_LOOKUPS, *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        wanted = {
            "goog:chromeOptions": {"binary": chromium, "args": flags},
            "goog:loggingPrefs": {"browser": "WARNING"},
        }
        self._session += "/" + self.send("", capabilities={"alwaysMatch": wanted})["sessionId"]

    def send(self, path, method="POST", **body):
        body = json.dumps(body) if method == "POST" else None
        status, text = request(self._port, self._session + path, method, body)
        assert status == 200, text
        return json.loads(text)["value"]

    def visit(self, server, width, height=900):
        self.send("/url", url="about:blank")
        self.complaints()
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 600}
        self.send("/goog/cdp/execute", cmd="Emulation.setDeviceMetricsOverride", params=screen)
        self.send("/url", url=f"http://{servers.HOST}:{http_port(server)}/")
        self.wait_for("#updated", "Updated")

    def evaluate(self, expression, *arguments):
        return self.send("/execute/sync", script=f"return {expression}", args=arguments)

    def texts(self, selector):
        """Of the elements that can be seen."""
        found = "[...document.querySelectorAll(arguments[0])]"
        return self.evaluate(
            f"{found}.filter(each => each.checkVisibility()).map(each => each.textContent)",
            selector,
        )

    def wait_for(self, selector, text):
        """Until the first such element has the text."""
        try:
            servers.wait_until(lambda: text in "".join(self.texts(selector)[:1]), 20)
        except AssertionError:
            raise AssertionError(f"{text!r} is not in {self.texts(selector)}") from None

    def click(self, selector):
        self.send(f"{self._element(selector)}/click")

    def type(self, selector, text):
        self.send(f"{self._element(selector)}/value", text=text)

    def complaints(self):
        """What the console has logged since the last time, such as a script's errors."""
        return [entry["message"] for entry in self.send("/se/log", type="browser")]

    def _element(self, selector):
        [id] = self.send("/element", using="css selector", value=selector).values()
        return f"/element/{id}"


@contextmanager
def open_browser():
    chromium, port = servers.program("chromium"), servers.free_port()
    command = [servers.program("chromedriver"), f"--port={port}", "--silent"]
    with subprocess.Popen(command) as driver:
        try:
            servers.wait_until(lambda: is_ready(port, "/status"))
            browser = Browser(port, chromium)
            try:
                yield browser
            finally:
                browser.send("", "DELETE")
        finally:
            driver.terminate()
