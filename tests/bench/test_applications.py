import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from bench import applications
from bench.__main__ import first_missing
from tests.servers import program


def test_a_missing_package_is_named():
    program("dpkg-query")
    needs = SimpleNamespace(PACKAGES=["dpkg", "no-such-package"])
    assert first_missing(needs) == "Debian's package no-such-package"


def test_every_kind_of_page_is_served_on_both_servers():
    if missing := first_missing(applications):
        pytest.skip(f"{missing} is not installed")
    command = [sys.executable, "-m", "bench", "applications", "--quick"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for site in applications.SITES:
        for kind in *site.READS, applications.WRITE:
            assert f"| {site.NAME}, {kind} |" in done.stdout
