"""A console's socket, the relay and the headset, with no ssh and no sound card."""

import io
import socket
import stat
import subprocess
import sys
import threading
from contextlib import ExitStack, closing

import pytest

from backends.speech.sound import Sound, VoiceUnavailable
from console.voice import messages, sockets
from console.voice.relay import choose_console
from console.voice.talk_client import TalkClient
from console.voice.talk_server import DROPPED, TalkServer
from tests.support.polling import eventually

SOUND = Sound(bytes(range(256)) * 8, 48_000)


def greeting(code, origin=""):
    return messages.Greeting(code=code, site="demo", operator="shared", key="F4", origin=origin)


class FakeAudio:
    def __init__(self):
        self.said, self.open = [], False

    def record(self, on_sound, on_end):
        def release():
            self.open = False
            on_end("")

        self.open = True
        on_sound(SOUND)
        return release

    def say(self, text, language, urgent=False):
        self.said.append((text, language, urgent))

    def hush(self):
        pass


class Console:
    def __init__(self):
        self.talks, self.toggled = [], threading.Event()
        self.server = TalkServer(greeting, self.talks.append, self.toggled.set)
        self.close = self.server.close


@pytest.fixture
def consoles():
    with ExitStack() as stack:
        yield lambda: stack.enter_context(closing(Console()))


def test_sound_and_speech_pass_through_the_relay_to_the_chosen_console_only(consoles):
    other, own, audio, sounds, ends = consoles(), consoles(), FakeAudio(), [], []
    command = [sys.executable, "-m", "console", "talk", "--relay", "--console", own.server.code]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as relay:
        try:
            client = TalkClient(relay.stdin, audio, audio, lambda line: None)
            (serving := threading.Thread(target=client.serve, args=(relay.stdout, "all"), daemon=True)).start()
            talk = eventually(lambda: own.talks)[0]
            client.toggle()
            eventually(own.toggled.is_set)
            talk.record(sounds.append, ends.append)()
            talk.say("Olá", "pt", urgent=True)
            eventually(lambda: audio.said and ends)
            assert (sounds, ends, audio.said, talk.speak) == ([SOUND], [""], [("Olá", "pt", True)], "all")
            talk.record(sounds.append, ends.append)
            eventually(lambda: audio.open)
        finally:
            relay.kill()
        serving.join()
    eventually(lambda: own.talks[-1] is None)
    assert (ends[1:], audio.open, other.talks) == ([DROPPED], False, [])


def test_a_console_takes_one_talk_and_frees_its_place_when_that_falls_silent(consoles, monkeypatch):
    console = consoles()

    def join():
        (connection,) = sockets.connect_to_consoles()
        connection.settimeout(60)
        connection.sendall(messages.Join().line())
        incoming = messages.read(connection.makefile("rb"))
        return connection, [next(incoming), next(incoming)][1]

    first, joined = join()
    assert isinstance(joined, messages.Joined) and "has a `talk` already" in join()[1].why
    first.sendall(b'{"type":"audio","take":"one"}\n')
    eventually(lambda: console.talks[-1] is None and not console.server._taken.locked())
    monkeypatch.setattr(messages, "SILENT_S", 1.0)
    _held_open, joined = join()
    assert isinstance(joined, messages.Joined)
    eventually(lambda: len(console.talks) == 4)


def test_the_socket_is_private_and_a_dead_consoles_is_swept_away(consoles, monkeypatch):
    sockets.folder().mkdir(mode=0o755)
    monkeypatch.chdir(sockets.folder())
    socket.create_server("0001.sock", family=socket.AF_UNIX).close()
    console = consoles()
    (path,) = sockets.folder().iterdir()
    assert path.stem == console.server.code
    assert [stat.S_IMODE(each.stat().st_mode) for each in (path.parent, path)] == [0o700, 0o600]
    console.close()
    assert not path.exists()


def test_only_the_one_console_from_the_same_computer_is_joined_unasked():
    first, second, third = greeting("1111", "a"), greeting("2222", "b"), greeting("3333", "b")
    assert choose_console([first, second, third], "", "a") is first
    assert choose_console([first, second, third], "3333", "a") is third
    for open_now, code, told in [
        ([first, second, third], "", "which console is yours.*2222 .*3333 "),
        ([first], "", "which console is yours"),
        ([second], "9999", "no console 9999"),
        ([], "", "No console is open"),
    ]:
        with pytest.raises(VoiceUnavailable, match=told):
            choose_console(open_now, code, "b")


def test_a_login_scripts_chatter_is_skipped_and_another_release_refused():
    newer = greeting("1111").model_copy(update={"protocol": 99})
    with pytest.raises(VoiceUnavailable, match=r"version 99\. Install the same release"):
        TalkClient(io.BytesIO(), FakeAudio(), FakeAudio(), print).serve(
            io.BytesIO(b"Welcome!\n{motd}\n" + newer.line()), None
        )


@pytest.mark.parametrize(
    ("arguments", "status", "told"),
    [
        ((), 2, "user@laptop"),
        (("--console", "12; ls", "a@127.0.0.1"), 2, "four digits"),
        (("--fetch-model", "a@127.0.0.1"), 2, "on the laptop"),
        (("--microphone", "absent", "a@127.0.0.1"), 1, ("no microphone", "`voice` extra", "no `ssh`")),
    ],
)
def test_a_wrong_call_gets_one_line(cli, arguments, status, told):
    ran = cli("talk", *arguments)
    assert (ran.status, ran.err.count("\n")) == (status, 1)
    assert any(part in ran.err for part in ([told] if isinstance(told, str) else told))
