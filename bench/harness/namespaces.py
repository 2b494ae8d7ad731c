"""Machines on one switch, made of network namespaces. The host's own network is not touched."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple


class Machine(NamedTuple):
    namespace: str
    address: str
    switch: str
    port: str

    @property
    def prefix(self) -> list[str]:
        """Put before a command, it runs the command there."""
        return ["ip", "netns", "exec", self.namespace]

    def unplug(self) -> None:
        _ip(f"-n {self.switch} link set {self.port} nomaster")


@contextmanager
def machines(count: int) -> Iterator[list[Machine]]:
    """None at all, without the right to make namespaces."""
    switch = f"noria-{os.getpid()}"
    if not shutil.which("ip") or _ip(f"netns add {switch}", check=False):
        yield []
        return
    with ExitStack() as stack:
        stack.callback(_ip, f"netns delete {switch}")
        _ip(f"-n {switch} link add switch up type bridge")
        made = [
            Machine(f"{switch}-{n}", f"10.0.0.{n + 1}", switch, f"port{n}") for n in range(count)
        ]
        for namespace, address, _, port in made:
            _ip(f"netns add {namespace}")
            stack.callback(_ip, f"netns delete {namespace}")
            _ip(f"-n {switch} link add {port} type veth peer name eth0 netns {namespace}")
            _ip(f"-n {switch} link set {port} master switch up")
            _ip(f"-n {namespace} address add {address}/24 dev eth0")
            for device in "eth0", "lo":
                _ip(f"-n {namespace} link set {device} up")
        yield made


def _ip(arguments: str, check: bool = True) -> int:
    return subprocess.run(["ip", *arguments.split()], check=check, capture_output=True).returncode
