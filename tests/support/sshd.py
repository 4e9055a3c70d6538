"""A real sshd for one test: on a free loopback port, with throwaway keys and a configuration of its own.

subprocess.run(sshd.command("watchfloor", "status"))
"""

import getpass
import os
import shlex
import shutil
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

HOST = "127.0.0.1"
PRIVILEGE_SEPARATION = Path("/run/sshd")


@dataclass(frozen=True)
class Sshd:
    port: int
    config: Path
    log: Path

    @property
    def destination(self):
        return f"{getpass.getuser()}@{HOST}"

    @property
    def options(self):
        """The arguments between `ssh` and the destination. With them ssh reads nothing under ~/.ssh."""
        return ["-F", str(self.config)]

    def command(self, *remote, terminal=False):
        return ["ssh", *self.options, *(["-tt"] if terminal else []), self.destination, shlex.join(map(str, remote))]


@pytest.fixture
def sshd(isolated, tmp_path_factory):
    """Start an sshd whose sessions get this test's WATCHFLOOR_HOME and this environment's `watchfloor`."""
    program = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin:/usr/local/sbin")
    if not (program and shutil.which("ssh") and shutil.which("ssh-keygen")):
        pytest.skip("needs OpenSSH's sshd, ssh and ssh-keygen; .ci/install-sshd installs them")
    if os.geteuid() == 0:  # Root's sshd insists on this empty folder, which its service would have made.
        PRIVILEGE_SEPARATION.mkdir(mode=0o755, exist_ok=True)
    folder = tmp_path_factory.mktemp("sshd")
    with socket.create_server((HOST, 0)) as probe:
        server = Sshd(probe.getsockname()[1], folder / "ssh_config", folder / "sshd.log")
    _configure(folder, server.port)
    arguments = [program, "-D", "-f", folder / "sshd_config", "-E", server.log]
    process = subprocess.Popen(arguments, stdin=subprocess.DEVNULL, start_new_session=True)
    try:
        deadline = time.monotonic() + 30
        while not (server.log.exists() and "Server listening" in server.log.read_text()):
            assert process.poll() is None, f"sshd did not start: {server.log.exists() and server.log.read_text()}"
            assert time.monotonic() < deadline, "sshd did not listen"
            time.sleep(0.02)
        yield server
    finally:
        process.terminate()
        process.wait()


def _configure(folder, port):
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", key, "-f", folder / key], check=True)
    (folder / "known_hosts").write_text(f"[{HOST}]:{port} {(folder / 'host.pub').read_text()}")
    path = f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin"
    (folder / "sshd_config").write_text(f"""\
ListenAddress {HOST}:{port}
HostKey "{folder}/host"
AuthorizedKeysFile "{folder}/user.pub"
AuthenticationMethods publickey
PermitRootLogin prohibit-password
PermitUserRC no
DisableForwarding yes
PidFile none
UsePAM no
StrictModes no
SetEnv "WATCHFLOOR_HOME={os.environ["WATCHFLOOR_HOME"]}" "PATH={path}" HF_HUB_OFFLINE=1 LANG=C.UTF-8
""")
    (folder / "ssh_config").write_text(f"""\
Port {port}
IdentityFile "{folder}/user"
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile "{folder}/known_hosts"
GlobalKnownHostsFile /dev/null
StrictHostKeyChecking yes
BatchMode yes
LogLevel ERROR
""")
