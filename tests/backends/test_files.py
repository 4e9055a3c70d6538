import os
import subprocess
import sys

import pytest

from backends.files import decode, delimiter_of

LOG = "[ERROR] [1748991399.7] [base]: Falha na localização\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("text", ["Praça\n", "sim\nnão", 'nome = "Armazém"', "“vá” – já, 45°C", "plain text", LOG])
def test_short_files_decode_however_they_were_saved(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(encoding):
    text = "[INFO] [1.0] [base]: all is well\n" * 100_000 + LOG
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_cut_off_last_character_spoils_nothing_else(encoding):
    assert decode(f"{LOG}ã".encode(encoding)[:-1]) == f"{LOG}\ufffd"


@pytest.mark.parametrize("noise", [b"\xff", b"\x81\xfe", b"\xc3("])
def test_line_noise_leaves_the_plain_text_around_it(noise):
    text = decode(b"motor stalled\n" + noise + b"\nmotor stopped\n")
    assert text.startswith("motor stalled\n") and text.endswith("\nmotor stopped\n")


@pytest.mark.parametrize(
    ("row", "delimiter"),
    [("a;b, c;d", ";"), ('"a; b","c"', ","), ("a\tb;c", "\t"), ("one cell", ","), ("", ","), ('"' * 10**6, ",")],
    ids=lambda value: value[:12],
)
def test_the_delimiter_of_a_row(row, delimiter):
    assert delimiter_of(row, "\t;,") == delimiter


def test_finding_the_default_site_for_a_stop_loads_no_detector(tmp_path):
    (tmp_path / "default-site").write_text(f"{tmp_path}/praça.toml\n", "utf-8")
    script = (
        "import sys, console.cli.main, console.cli.stop; from console.protocol.home import locate_home;"
        "assert locate_home().site.name == 'praça.toml' and 'chardet' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], env=os.environ | {"WATCHFLOOR_HOME": str(tmp_path)}, check=True)
