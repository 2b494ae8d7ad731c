"""One copy of a PHP application: its scripts, its web server and a visitor's requests."""

import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from random import Random
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

from bench.harness.rounds import BenchmarkError
from tests.servers import HOST, free_port, wait_until

_WORDS = "the", "market", "über", "window", "bridge", "evening", "letter", "forest", "déjà", "train"


class Php:
    def __init__(self, folder: Path) -> None:
        self.folder, self.address = folder, f"{HOST}:{free_port()}"
        self.url = f"http://{self.address}"
        self.environment = dict(os.environ)
        self._errors = folder / "errors"
        self._errors.touch()
        settings = f"error_log={self._errors}", "sendmail_path=true", "memory_limit=1G"
        self._command = ["php", *(f"-d{setting}" for setting in settings)]
        self._opener = build_opener(ProxyHandler({}))

    def run(self, script: Path, *arguments: str | Path) -> None:
        command = [*self._command, script, *arguments]
        done = subprocess.run(
            command, cwd=self.folder, env=self.environment, input="", capture_output=True, text=True
        )
        self._require_no_errors()
        if done.returncode:
            raise BenchmarkError(f"{script.name} failed: {(done.stdout + done.stderr)[-600:]}")

    @contextmanager
    def serving(self, root: Path) -> Iterator[None]:
        command, log = [*self._command, "-S", self.address, "-t", root], self.folder / "requests"
        with log.open("wb") as file:
            process = subprocess.Popen(command, env=self.environment, stdout=file, stderr=file)
        try:
            wait_until(lambda: "started" in log.read_text())
            yield
        finally:
            process.kill()
            process.wait()

    def fetch(self, path: str, expected: str, form: Mapping[str, object] | None = None) -> str:
        body = urlencode(form).encode() if form else None
        try:
            reply = self._opener.open(self.url + path, body, timeout=120)
        except HTTPError as refusal:
            reply = refusal
        with reply:
            text: str = reply.read().decode()
        self._require_no_errors()
        if reply.status != 200 or expected not in text:
            raise BenchmarkError(f"{path} should have {expected!r}; its status is {reply.status}")
        return text

    def _require_no_errors(self) -> None:
        # An application may log a failed statement, and still send a page that looks right.
        if errors := self._errors.read_text():
            raise BenchmarkError(f"the application logged an error: {errors[:600]}")


def popular(random: Random, count: int) -> int:
    """A number below `count`. Its logarithm is uniform, which is close to Zipf's law."""
    return int(count ** random.random()) - 1


def prose(random: Random, words: int) -> str:
    return " ".join(random.choices(_WORDS, k=words))
