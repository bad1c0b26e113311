"""Puts Debian's sudo and doas on a running board, with an account for each kind of rule."""

import fcntl
import subprocess
import tempfile
from pathlib import Path

from .machine import DOWNLOADS, PROJECT

PASSWORD = "echo pa$$ 'word' >/tmp/leak"
UIDS = {"free": 2001, "asked": 2002, "outsider": 2003, "ttybound": 2004, "service": 2005}
GROUP = 2100

PACKAGES = "sudo opendoas libpam0g libpam-modules libaudit1 libcap-ng0 libselinux1 libpcre2-8-0"
PACK = """
. "$1/scripts/common.sh"
cd "$4"
options=(-o "APT::Architecture=$2" -o "APT::Architectures::=$2")
private_apt "$PWD/apt" "${options[@]}" update
private_apt "$PWD/apt" "${options[@]}" download $3
for deb in *.deb; do dpkg-deb -x "$deb" root; done
cd root
shopt -s nullglob
tar -cf ../files.tar --owner=0 --group=0 usr/bin/{sudo,doas} usr/libexec/sudo/* \
    {,usr/}lib/*/{*.so.*,security/pam_{unix,permit}.so}
"""

SUDOERS = """
Defaults env_reset, use_pty, umask=0077, !fqdn, timestamp_timeout=0
Defaults secure_path=/usr/sbin:/usr/bin
Defaults:ttybound requiretty
free, ttybound ALL=(ALL) NOPASSWD: ALL
asked ALL=(ALL) ALL
"""
PAM = """
auth required pam_unix.so nodelay
account required pam_permit.so
session required pam_permit.so
"""


def archive(arch):
    path = DOWNLOADS / "boards" / f"sudo-{arch}.tar"
    with open(path.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            with tempfile.TemporaryDirectory(dir=path.parent) as work:
                command = ["bash", "-euc", PACK, "bash", PROJECT, arch, PACKAGES, work]
                subprocess.run(command, check=True)
                Path(work, "files.tar").rename(path)
    return path


def install(board):
    script = f"""set -e
        tar -x -C /
        mkdir -p /etc/pam.d /var/lib/sudo
        echo '{SUDOERS}' >/etc/sudoers
        echo '{PAM}' | tee /etc/pam.d/sudo >/etc/pam.d/doas
        printf 'permit nopass free\\npermit asked\\n' >/etc/doas.conf
        echo crew:x:{GROUP}:free,service >>/etc/group
    """
    for name, uid in UIDS.items():
        script += f"""
            echo {name}:x:{uid}:{uid}::/home/{name}:/bin/sh >>/etc/passwd
            echo {name}:x:{uid}: >>/etc/group
            mkdir -p /home/{name} && cp -r /root/.ssh /home/{name}
            chown -R {uid}:{uid} /home/{name}
        """
    board.shell(script, archive(board.model.debian_arch).read_bytes())
    board.shell(
        'hash=$(mkpasswd -m md5 -P 0) && umask 077 && '
        'for name in asked outsider; do echo "$name:$hash:1::::::"; done >>/etc/shadow',
        PASSWORD.encode(),
    )
