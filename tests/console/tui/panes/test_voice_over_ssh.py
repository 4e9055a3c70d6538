"""Synthesised speech through PyAudio, `watchfloor talk`, a real sshd and Whisper, to a card and a yes."""

import asyncio
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from backends.speech.sound import Sound
from robots.loader.site import load_site
from tests.support.synthesis import TEST_MODEL

pytestmark = pytest.mark.full
TALK = [str(Path(sys.executable).with_name("watchfloor")), "talk"]


@pytest.fixture
def listening(open_console, site_file):
    return open_console(site=load_site(site_file(append=f'\n[voice]\nmodel = "{TEST_MODEL}"\nlimit_s = 30\n')))


async def until(console, text):
    for _ in range(1200):
        if text in console.screen:
            return
        await console.run(0)
        await asyncio.sleep(0.1)
    console.sees(text)


async def say(console, sound_card, sound, toggle):
    await toggle()
    await until(console, "● REC")
    await asyncio.to_thread(sound_card.hear, sound)
    await toggle()


async def test_at_the_laptop(listening, sound_card, speech):
    async with listening as console:
        await say(console, sound_card, speech("Stop courier two."), lambda: console.press("f4"))
        await until(console, "Stop sent to courier-2.")


async def test_from_another_computer(listening, sound_card, speech, sshd, monkeypatch):
    own_computer = dict(os.environ)
    monkeypatch.setenv("ALSA_CONFIG_PATH", f"{sound_card.config}.absent")
    monkeypatch.setenv("SSH_CONNECTION", f"127.0.0.1 50000 127.0.0.1 {sshd.port}")
    order, yes = speech("Send courier one to the pharmacy."), speech("Yes, go ahead.")
    async with listening as console:
        command = [*TALK, "--speak", "all", sshd.destination, "--", *sshd.options]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        talk = subprocess.Popen(command, **pipes, env=own_computer, text=True, start_new_session=True)

        async def enter():
            print(file=talk.stdin, flush=True)

        try:
            await until(console, "talk on")
            await say(console, sound_card, order, lambda: console.press("f4"))
            await until(console, "type yes or no")
            async with asyncio.timeout(120):
                while Sound(sound_card.played).level < 0.3:
                    await asyncio.sleep(0.1)
            await console.run(2)
            monkeypatch.setattr("console.tui.panes.voice.monotonic", console.shift.clock.now)
            await say(console, sound_card, yes, enter)
            await until(console, "Sent to courier-1")

            await console.press("f4")
            await until(console, "● REC")
            children = Path(f"/proc/{talk.pid}/task/{talk.pid}/children").read_text().split()
            (ssh,) = (pid for pid in children if Path(f"/proc/{pid}/comm").read_text() == "ssh\n")
            os.kill(int(ssh), signal.SIGKILL)
            await until(console, "The link to `watchfloor talk` dropped")
            _, err = await asyncio.to_thread(talk.communicate, timeout=120)
            assert (talk.returncode, err.count("\n")) == (1, 1) and "The link dropped" in err
        finally:
            if talk.poll() is None:
                os.killpg(talk.pid, signal.SIGKILL)
                print(*talk.communicate())


@pytest.mark.parametrize(
    ("flags", "told"), [((), "No console is open"), (("--remote-command", "/absent/watchfloor"), "--remote-command")]
)
def test_a_laptop_with_no_console_or_no_watchfloor(cli, sound_card, sshd, flags, told):
    ran = cli("talk", *flags, sshd.destination, "--", *sshd.options)
    assert ran.status == 1 and told in ran.err
