"""A real sshd on loopback, with keys and configuration of its own."""

import getpass
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from typing import NamedTuple

import pytest

HOSTS = ("box", "other")


class Server(NamedTuple):
    ssh: str  # a client command for EXPLORE_SSH; `stranger` is a host whose key the server does not know
    home: object
    log: object

    def logins(self):
        return self.log.read_text().count("Accepted publickey")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def loopback_sshd(folder):
    """Serve until the block ends, or skip the test. The key of the host `locked` has the passphrase `sesame`."""
    sshd = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
    if not (sshd and shutil.which("ssh") and shutil.which("ssh-keygen")):
        pytest.skip("OpenSSH's client and server are not both installed")
    for key, passphrase in (("host", ""), ("user", ""), ("stranger", ""), ("locked", "sesame")):
        subprocess.run(["ssh-keygen", "-q", "-a1", "-ted25519", "-N", passphrase, "-f", folder / key], check=True)
    (folder / "authorized").write_text((folder / "user.pub").read_text() + (folder / "locked.pub").read_text())
    (folder / "known").write_text("loopback " + (folder / "host.pub").read_text())
    home = folder / "home"
    home.mkdir()
    port = free_port()
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/authorized\n"
        "PidFile none\nStrictModes no\nUsePAM no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n"
        f"PermitUserRC no\nCompression no\nSetEnv HOME={home}\n"
    )
    (folder / "ssh_config").write_text(
        f"Host stranger\nIdentityFile {folder}/stranger\nHost locked\nIdentityFile {folder}/locked\n"
        f"Host {' '.join(HOSTS)}\nIdentityFile {folder}/user\nHost refusing\nPort {free_port()}\n"
        f"Host *\nHostName 127.0.0.1\nPort {port}\nUser {getpass.getuser()}\nIdentitiesOnly yes\nIdentityAgent none\n"
        f"HostKeyAlias loopback\nUserKnownHostsFile {folder}/known\nGlobalKnownHostsFile /dev/null\n"
        "KexAlgorithms curve25519-sha256\n"
    )
    if os.geteuid() == 0:
        # Run as root, Debian's sshd needs this empty folder. Its service makes it at boot, which a container lacks.
        with suppress(OSError):
            os.mkdir("/run/sshd", 0o755)
    log = folder / "sshd.log"
    log.touch()
    process = subprocess.Popen([sshd, "-D", "-f", folder / "sshd_config", "-E", log], stdin=subprocess.DEVNULL)
    try:
        deadline = time.monotonic() + 30
        while "Server listening" not in log.read_text():
            if process.poll() is not None or time.monotonic() > deadline:
                pytest.skip(f"sshd does not start here: {log.read_text().strip()}")
            time.sleep(0.02)
        yield Server(f"ssh -F {folder}/ssh_config", home, log)
    finally:
        process.terminate()
        process.wait()
