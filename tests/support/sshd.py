"""A private OpenSSH server on 127.0.0.1.

It always runs as the unprivileged user, so it needs no privilege separation account or directory.
nss_wrapper gives it an account whose home is empty.
"""

import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from . import machine

USER = "tester"
# Newer servers are split into several programs.
HELPER_SETTINGS = {"sshd-session": "SshdSessionPath", "sshd-auth": "SshdAuthPath"}


def copy_server_into(directory):
    """The downloads may be where the unprivileged user cannot reach them."""
    roots = [Path("/"), machine.DOWNLOADS / "openssh-server"]
    root = next((root for root in roots if (root / "usr/sbin/sshd").exists()), None)
    if not root:
        pytest.fail("there is no sshd: run scripts/fetch-sshd", pytrace=False)
    directory.mkdir()
    for program in [root / "usr/sbin/sshd", *root.glob("usr/lib/openssh/sshd-*")]:
        shutil.copy(program, directory)
    return directory


def make_key(path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    return path.with_suffix(".pub").read_text()


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Sshd:
    """The server that `ssh -F client_config NAME` reaches."""

    def __init__(self, name, programs, directory, settings=(), environment=None, shell="/bin/sh"):
        self.name = name
        self.target = f"ssh:{name}"
        self.process = None
        self.client = directory / "client"
        self.server = directory / "server"
        self.home = self.server / "home"
        self.tmp = self.server / "tmp"
        self.log = self.server / "log"
        for path in self.client, self.home, self.tmp:
            path.mkdir(parents=True)

        (self.server / "authorized_keys").write_text(make_key(self.client / "key"))
        (self.client / "known_hosts").write_text(f"{name} {make_key(self.server / 'host_key')}")
        uid, gid = machine.UNPRIVILEGED_UID, machine.UNPRIVILEGED_GID
        (self.server / "passwd").write_text(f"{USER}:*:{uid}:{gid}::{self.home}:{shell}\n")
        (self.server / "group").write_text(f"{USER}:*:{gid}:\n")
        variables = {"TMPDIR": self.tmp} | (environment or {})
        lines = [
            *settings,
            f"HostKey {self.server / 'host_key'}",
            f"AuthorizedKeysFile {self.server / 'authorized_keys'}",
            "SetEnv " + " ".join(f"{key}={value}" for key, value in variables.items()),
            "ListenAddress 127.0.0.1",
            "PidFile none",
            "StrictModes no",
            "PasswordAuthentication no",
            "KbdInteractiveAuthentication no",
            *(f"{setting} {programs / helper}"
              for helper, setting in HELPER_SETTINGS.items() if (programs / helper).exists()),
        ]
        (self.server / "config").write_text("\n".join(lines) + "\n")
        self.log.touch()
        machine.give_to_unprivileged(self.server)
        self.program = programs / "sshd"

    def start(self):
        # Another process can take a port between our choosing it and sshd's binding it.
        for _ in range(5):
            self.port = free_port()
            self.process = subprocess.Popen(
                [
                    *machine.AS_UNPRIVILEGED,
                    "env",
                    "LD_PRELOAD=libnss_wrapper.so",
                    f"NSS_WRAPPER_PASSWD={self.server / 'passwd'}",
                    f"NSS_WRAPPER_GROUP={self.server / 'group'}",
                    self.program, "-D", "-f", self.server / "config", "-E", self.log,
                    "-p", str(self.port),
                ],
                stdin=subprocess.DEVNULL,
            )
            machine.wait_until(
                lambda: "Server listening" in self.log.read_text()
                or self.process.poll() is not None,
                "sshd listens",
            )
            if self.process.poll() is None:
                return
        pytest.fail(f"sshd did not start:\n{self.log.read_text()}")

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.wait()

    def client_config(self, *settings):
        """Leaves BatchMode alone: not prompting without a terminal is Sonde's job."""
        lines = [
            f"Host {self.name}",
            *settings,
            "HostName 127.0.0.1",
            f"Port {self.port}",
            f"User {USER}",
            f"HostKeyAlias {self.name}",
            f"IdentityFile {self.client / 'key'}",
            "IdentitiesOnly yes",
            "IdentityAgent none",
            f"UserKnownHostsFile {self.client / 'known_hosts'}",
            "GlobalKnownHostsFile /dev/null",
        ]
        return "\n    ".join(lines) + "\n"

    def login_count(self):
        return self.log.read_text().count("Accepted publickey")

    def files(self):
        """All that is in the account's home and temporary directory."""
        return sorted([*self.home.rglob("*"), *self.tmp.rglob("*")])
