"""What the tests need to know about the machine that they run on."""

import os
import tempfile
import time
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
DOWNLOADS = Path(
    os.environ.get("SONDE_DOWNLOADS")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sonde-build"
)

IS_ROOT = os.geteuid() == 0
PERF_EVENT_PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())

# The unprivileged user is whoever runs the tests, or nobody if that is root.
UNPRIVILEGED_UID, UNPRIVILEGED_GID = (65534, 65534) if IS_ROOT else (os.getuid(), os.getgid())
AS_UNPRIVILEGED = (
    ["setpriv", f"--reuid={UNPRIVILEGED_UID}", f"--regid={UNPRIVILEGED_GID}", "--clear-groups"]
    if IS_ROOT
    else []
)

# What unshare needs beside the namespaces that are wanted.
AS_NAMESPACE_ROOT = [] if IS_ROOT else ["--map-root-user"]

# Only a hang should reach it, however busy the machine.
TIMEOUT_SECONDS = 120


def make_public_directory():
    """A temporary directory that the unprivileged user can enter, unlike pytest's own."""
    directory = Path(tempfile.mkdtemp(prefix="sonde-test-"))
    directory.chmod(0o755)
    return directory


def give_to_unprivileged(directory):
    for path in [directory, *directory.rglob("*")]:
        os.chown(path, UNPRIVILEGED_UID, UNPRIVILEGED_GID)


def wait_until(condition, what):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.02)


def is_running(pid):
    try:
        state = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return False
    return state != "Z"
