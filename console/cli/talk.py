"""`watchfloor talk`: push-to-talk from the supervisor's own computer."""

import os
import re
import shlex
import shutil
import subprocess
import threading
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import click

from backends.speech.sound import VoiceUnavailable
from console.cli.options import Choices, print_text, site_options

if TYPE_CHECKING:
    from console.voice.messages import Speaking
    from console.voice.talk_client import TalkClient

# uv and pipx install there, and the shell that ssh starts for a command does not read the profile that adds it.
REMOTE_COMMAND = 'env PATH="$PATH:$HOME/.local/bin" watchfloor'
_SSH_DEFAULTS = ("ServerAliveInterval=5", "ServerAliveCountMax=3", "ConnectTimeout=15", "ClearAllForwardings=yes")
_SSH_FAILED, _NOT_FOUND = 255, 127


@click.command("talk")
@click.argument("destination", required=False, metavar="USER@LAPTOP")
@click.argument("ssh_options", nargs=-1, metavar="[-- SSH OPTIONS]")
@click.option("--console", "code", default="", metavar="CODE", help="Which console; its talk key shows the code.")
@click.option("--microphone", default="", metavar="NAME", help="Part of the name of a microphone here.")
@click.option(
    "--speak", type=click.Choice(["off", "alerts", "all"]), help="What is spoken here; else as the site says."
)
@click.option("--piper-voice", default="", metavar="FILE", help="Speak with this piper voice, and not with espeak-ng.")
@click.option("--remote-command", default=REMOTE_COMMAND, metavar="COMMAND", help="What runs watchfloor on the laptop.")
@click.option("--fetch-model", is_flag=True, help="On the laptop: download the site's speech model, and do no more.")
@click.option("--relay", is_flag=True, hidden=True)
@site_options
def command(
    choices: Choices,
    destination: str | None,
    ssh_options: tuple[str, ...],
    code: str,
    microphone: str,
    speak: "Speaking | None",
    piper_voice: str,
    remote_command: str,
    fetch_model: bool,
    relay: bool,
) -> None:
    """Lend this computer's microphone and loudspeaker to your console on the laptop, through ssh."""
    if not re.fullmatch(r"([0-9]{4})?", code):
        raise click.UsageError("--console takes the four digits that the talk key shows in the console.")
    if fetch_model and destination:
        raise click.UsageError("--fetch-model takes no address. Run it on the laptop, where the console runs.")
    try:
        if relay:
            from console.voice.relay import relay as join

            join(code)
        elif fetch_model:
            _fetch(choices)
        elif not destination or destination.startswith("-"):
            raise click.UsageError("Say where the console runs, as for ssh: `watchfloor talk user@laptop`.")
        else:
            remote = f"{remote_command} talk --relay --console {shlex.quote(code)}"
            defaults = [f"-o{option}" for option in _SSH_DEFAULTS]
            _talk([*ssh_options, "-T", *defaults, "--", destination, remote], microphone, speak, piper_voice)
    except VoiceUnavailable as unavailable:
        raise click.ClickException(str(unavailable)) from None


def _fetch(choices: Choices) -> None:
    from backends.speech.models import fetch_model
    from backends.speech.transcriber import WhisperTranscriber
    from console.station.transcripts import voice_view

    voice = voice_view(choices.load())
    folder = fetch_model(voice.model)
    (transcriber := WhisperTranscriber(voice.model, voice.language)).load()
    transcriber.close()
    print_text(f"{voice.model} is ready, in {folder}.")


def _talk(arguments: list[str], microphone_name: str, speak: "Speaking | None", piper_voice: str) -> None:
    from backends.speech.microphone import LocalMicrophone
    from backends.speech.speaker import LocalSpeaker, engine
    from console.voice.talk_client import TalkClient

    if not (program := shutil.which("ssh")):
        raise VoiceUnavailable("There is no `ssh` on this computer. Install OpenSSH's client.")
    (microphone := LocalMicrophone(microphone_name)).check()
    if piper_voice or speak in ("alerts", "all"):
        engine(piper_voice, "en")
    speaker = LocalSpeaker(piper_voice, partial(print_text, err=True))
    ssh = subprocess.Popen([program, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert ssh.stdin and ssh.stdout
    client = TalkClient(ssh.stdin, microphone, speaker, print_text)
    threading.Thread(target=_read_enter, args=(client,), daemon=True).start()
    try:
        client.serve(ssh.stdout, speak)
        with suppress(subprocess.TimeoutExpired):
            ssh.wait(5)
    except KeyboardInterrupt:
        return
    finally:
        ssh.terminate()
    if not client.joined.is_set():
        raise VoiceUnavailable(_not_joined(ssh.wait()))
    if ssh.wait():
        raise VoiceUnavailable("The link dropped, and the microphone is off. Run this again when it is back.")
    print_text("The console has closed.")


def _read_enter(client: "TalkClient") -> None:
    # Until then the terminal is ssh's, for a password.
    client.joined.wait()
    with suppress(OSError):
        while typed := os.read(0, 1024):
            if b"\n" in typed:
                client.toggle()


def _not_joined(status: int) -> str:
    if status == _SSH_FAILED:
        return "ssh did not get in. Make plain `ssh` work first; its options go after `--`."
    if status == _NOT_FOUND:
        return "The laptop has no `watchfloor` on ssh's PATH. Give its full path with --remote-command."
    return "The laptop's `watchfloor talk` did not answer. Install the same release on both computers."
