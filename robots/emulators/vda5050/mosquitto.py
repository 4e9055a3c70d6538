"""A real MQTT broker for a rehearsal: mosquitto on a free loopback port, with a login and perhaps certificates."""

import getpass
import os
import shutil
import socket
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from backends.errors import InputError
from robots.emulators.emulator import LOOPBACK

START_S = 20.0
_ALSO_IN = ("/usr/sbin", "/usr/local/sbin", "/opt/homebrew/sbin")


def program(name: str, package: str) -> str:
    """Find a program's path. Raises `InputError`, which names the package to install."""
    found = shutil.which(name, path=os.pathsep.join((os.environ.get("PATH", ""), *_ALSO_IN)))
    if found is None:
        remedy = f"Install it with `apt install {package}` or `brew install {package}`."
        raise InputError(name, "", "the emulator needs this program, and it is missing", remedy)
    return found


def _run(name: str, package: str, *arguments: object) -> None:
    command = [program(name, package), *map(str, arguments)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode:
        raise InputError(name, "", f"it failed ({done.stderr.strip()[-200:]})", f"Install {package} again.")


@dataclass(frozen=True)
class Certificates:
    """The files of a certificate authority, and of one certificate that serves the broker and its clients alike."""

    ca_file: Path
    cert_file: Path
    key_file: Path


def make_certificates(folder: Path) -> Certificates:
    """Make an authority and a certificate for loopback, with openssl."""
    made = Certificates(folder / "ca.pem", folder / "cert.pem", folder / "key.pem")
    authority_key, request, config = folder / "ca-key.pem", folder / "request.pem", folder / "openssl.cnf"
    config.write_text(
        "[req]\ndistinguished_name = name\n[name]\n"
        "[authority]\nbasicConstraints = critical,CA:TRUE\nkeyUsage = keyCertSign\nsubjectKeyIdentifier = hash\n"
        f"[peer]\nsubjectAltName = IP:{LOOPBACK}\nauthorityKeyIdentifier = keyid\n"
    )
    new = ("req", "-config", config, "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes")
    authority = ("-x509", "-extensions", "authority", "-subj", "/CN=rehearsal authority")
    _run("openssl", "openssl", *new, *authority, "-keyout", authority_key, "-out", made.ca_file)
    _run("openssl", "openssl", *new, "-subj", "/CN=rehearsal", "-keyout", made.key_file, "-out", request)
    signer = ("-CA", made.ca_file, "-CAkey", authority_key, "-set_serial", 1, "-extfile", config, "-extensions", "peer")
    _run("openssl", "openssl", "x509", "-req", "-in", request, *signer, "-out", made.cert_file)
    return made


class Mosquitto:
    """A broker that runs from the moment that it is made. With certificates, it requires one of its clients too."""

    def __init__(self, folder: Path, login: tuple[str, str], certificates: Certificates | None = None) -> None:
        self._program = program("mosquitto", "mosquitto")
        self._config, self._log = folder / "mosquitto.conf", folder / "mosquitto.log"
        with socket.create_server((LOOPBACK, 0)) as probe:
            self.port: int = probe.getsockname()[1]
        (passwords := folder / "passwords").touch(0o600)
        _run("mosquitto_passwd", "mosquitto", "-b", passwords, *login)
        # Started by root, it would change to an account that cannot read the folder.
        lines = [f"user {getpass.getuser()}", "allow_anonymous false", f"password_file {passwords}"]
        lines += ["set_tcp_nodelay true", f"listener {self.port} {LOOPBACK}"]
        if certificates:
            lines += [f"cafile {certificates.ca_file}", f"certfile {certificates.cert_file}"]
            lines += [f"keyfile {certificates.key_file}", "require_certificate true"]
        self._config.write_text("\n".join([*lines, ""]))
        self._process: subprocess.Popen[bytes] | None = None
        self.start()

    def start(self) -> None:
        if self._process:
            return
        with self._log.open("wb") as log:
            command = [self._program, "-c", str(self._config)]
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        deadline_s = time.monotonic() + START_S
        while " running" not in (said := self._log.read_text(errors="replace")):
            if self._process.poll() is not None or time.monotonic() > deadline_s:
                self.stop()
                raise InputError("mosquitto", "", f"it did not start ({said.strip()[-200:]})", "It must be version 2.")
            time.sleep(0.02)

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            process.wait()
