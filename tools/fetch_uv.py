"""Put uv in a folder of the checkout, with nothing but the standard library.

Debian's Python comes without pip and without ensurepip, so pip is only the first choice: it knows the
user's own index and proxy settings.
"""

import hashlib
import io
import json
import platform
import subprocess
import sys
import urllib.parse
import urllib.request
import zipfile
from pathlib import Path

VERSION = "0.13.15"
INDEX = "https://pypi.org/simple/uv/"


def with_pip(folder: Path) -> bool:
    """Install uv with pip, and return whether that worked."""
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--upgrade", "--target", str(folder)]
    return subprocess.run([*command, f"uv=={VERSION}"], capture_output=True, check=False).returncode == 0


def from_index(folder: Path) -> None:
    request = urllib.request.Request(INDEX, headers={"Accept": "application/vnd.pypi.simple.v1+json"})
    with urllib.request.urlopen(request, timeout=60) as reply:
        files = json.load(reply)["files"]
    system = "macosx" if sys.platform == "darwin" else "manylinux" if platform.libc_ver()[0] else "musllinux"
    wanted = (f"uv-{VERSION}-", system, platform.machine())
    wheel = next((file for file in files if all(part in file["filename"] for part in wanted)), None)
    if wheel is None:
        sys.exit(f"uv {VERSION} has no build for {platform.platform()}. Install uv yourself, then run make again.")
    with urllib.request.urlopen(urllib.parse.urljoin(INDEX, wheel["url"]), timeout=300) as reply:
        content = reply.read()
    if hashlib.sha256(content).hexdigest() != wheel["hashes"]["sha256"]:
        sys.exit(f"{wheel['filename']} arrived damaged. Run make again.")
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        program = archive.read(f"uv-{VERSION}.data/scripts/uv")
    target = folder / "bin" / "uv"
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(program)
    target.chmod(0o755)


def main(folder: Path) -> None:
    try:
        if not with_pip(folder):
            from_index(folder)
    except OSError as error:
        sys.exit(f"Could not fetch uv ({error}). The first set-up needs the network.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
