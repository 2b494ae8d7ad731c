"""Installs the MySQL 8.4 that the tests compare with: `python -m tests.install_mysql`.

It comes from conda-forge, through micromamba, and goes outside the checkout, so that every clone
finds it. The build is for x86-64. On another processor it runs under Debian's `qemu-user` and
`libc6-amd64-cross`: its answers are the same, but its speed means nothing.
"""

import getpass
import os
import platform
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

VERSION = "8.4.2"
HOME = Path(os.environ.get("NORIA_TEST_MYSQL", Path.home() / ".cache/noria" / f"mysql-{VERSION}"))
PACKAGES = HOME / "packages"
PROGRAMS = HOME / "bin"
# Initializing a data directory is slow, so each server starts from a copy of this one. It is made
# last, and so also marks an installation that was finished.
EMPTY_DATA = HOME / "empty-data"
X86_LIBRARIES = Path("/usr/x86_64-linux-gnu")

SERVER_FLAGS = [
    "--no-defaults",
    f"--basedir={PACKAGES}",
    f"--user={getpass.getuser()}",
    # MySQL's own defaults, which this build changes.
    "--character-set-server=utf8mb4",
    "--collation-server=utf8mb4_0900_ai_ci",
    # The emulator does not have the system calls of asynchronous I/O.
    "--innodb-use-native-aio=OFF",
    "--innodb-redo-log-capacity=16M",
]


def install():
    if EMPTY_DATA.exists():
        return
    emulator = _emulator()
    micromamba = shutil.which("micromamba") or sys.exit("Installing MySQL needs micromamba.")
    unfinished = HOME / "initializing"
    for partial in PACKAGES, PROGRAMS, unfinished:
        shutil.rmtree(partial, ignore_errors=True)
    create = [micromamba, "create", "--yes", "--quiet", f"--prefix={PACKAGES}"]
    wanted = [f"mysql-server={VERSION}", f"mysql-client={VERSION}"]
    # micromamba cannot see the C library of a platform that is not its own.
    glibc = {"CONDA_OVERRIDE_GLIBC": platform.libc_ver()[1]}
    source = ["--channel=conda-forge", "--platform=linux-64"]
    subprocess.run([*create, *source, *wanted], env=os.environ | glibc, check=True)
    PROGRAMS.mkdir()
    for name in "mysqld", "mysql", "mysqldump", "mysqlbinlog", "mysql_tzinfo_to_sql":
        command = shlex.join([*emulator, str(PACKAGES / "bin" / name)])
        (PROGRAMS / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (PROGRAMS / name).chmod(0o755)
    initialize = [*SERVER_FLAGS, "--initialize-insecure", f"--datadir={unfinished}"]
    subprocess.run([PROGRAMS / "mysqld", *initialize], check=True)
    # Without this file, each copy makes a server UUID of its own, which its GTIDs carry.
    (unfinished / "auto.cnf").unlink()
    unfinished.rename(EMPTY_DATA)


def _emulator():
    """The words that go before an x86-64 program to run it here."""
    if sys.platform != "linux":
        sys.exit("This installs MySQL only on Linux.")
    if platform.machine() == "x86_64":
        return []
    qemu = shutil.which("qemu-x86_64")
    if not qemu or not X86_LIBRARIES.exists():
        sys.exit("On this processor MySQL needs: apt-get install qemu-user libc6-amd64-cross")
    return [qemu, "-L", str(X86_LIBRARIES), "-E", f"LD_LIBRARY_PATH={X86_LIBRARIES}/lib"]


if __name__ == "__main__":
    install()
