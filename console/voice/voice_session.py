"""One console's voice: it listens and speaks where the person is. Only the screen's thread calls it."""

import getpass
from collections.abc import Callable
from functools import partial

from backends.speech.microphone import LocalMicrophone
from backends.speech.sound import Transcript
from backends.speech.speaker import LocalSpeaker, Speaker
from backends.speech.transcriber import WhisperTranscriber
from console.protocol.events import Event, SignedIn, VoiceView, Welcome
from console.voice.announcer import Announcement, Announcer
from console.voice.messages import Greeting
from console.voice.recorder import Post, Recorder, VoiceRecording
from console.voice.sockets import folder, ssh_addresses
from console.voice.talk_server import TalkConnection, TalkServer


class VoiceSession:
    """The recorder, the speaker and the server for `talk`. `tell` takes a line for the conversation, and its kind."""

    def __init__(
        self,
        welcome: Welcome,
        post: Post,
        on_transcript: Callable[[VoiceRecording, Transcript], None],
        tell: Callable[[str, str], None],
        on_toggle: Callable[[], None],
    ) -> None:
        assert welcome.voice
        self._post, self._on_transcript, self._tell = post, on_transcript, tell
        self._site, self._operator, self.key = welcome.site, welcome.operator, welcome.voice.key
        self._set_up(welcome.voice)
        self._announcer = Announcer()
        self._held: Announcement | None = None
        self.talk: TalkConnection | None = None
        self.server: TalkServer | None = None
        self._server_error = ""
        try:
            self.server = TalkServer(
                self._greet, lambda talk: post(partial(self._talk_changed, talk)), partial(post, on_toggle)
            )
        except OSError as error:
            self._server_error = (
                f"`talk` cannot reach this console: {folder()}: {error.strerror}. Fix that, and reopen the console."
            )

    def start(self, card: int | None, now_s: float) -> None:
        """Start a recording. Over SSH that needs `talk`, since the laptop's own microphone would hear another room."""
        if self.talk is None and (laptop := ssh_addresses()[1]):
            command = (
                f"watchfloor talk {getpass.getuser()}@{laptop} --console {self.server.code if self.server else ''}"
            )
            self._report_error(self._server_error or f"SSH carries no microphone. On your own computer, run: {command}")
            return
        (self.talk or self._speaker).hush()
        self.recorder.start(self.talk or LocalMicrophone(self._voice.microphone), card, now_s)

    def receive(self, event: Event) -> None:
        """Follow the station's settings, and say aloud what is worth it."""
        if isinstance(event, Welcome | SignedIn):
            self._operator = event.operator
        if isinstance(event, Welcome) and event.voice and event.voice != self._voice:
            self.recorder.close()
            self._set_up(event.voice)
        said, held = self._announcer.receive(event), self._held
        if self.recorder.recording:
            # The microphone must not hear the console. An alert is said afterwards; a reply is on the screen.
            self._held = said if said and said.alert else held
            return
        self._held = None
        for announcement in filter(None, (held, said)):
            self._announce(announcement)

    def close(self) -> None:
        self.recorder.close()
        self._speaker.hush()
        if self.server:
            self.server.close()

    def _set_up(self, voice: VoiceView) -> None:
        self._voice = voice
        transcriber = WhisperTranscriber(voice.model, voice.language, voice.hotwords)
        self.recorder = Recorder(transcriber, voice.limit_s, self._post, self._on_transcript, self._report_error)
        self._speaker = LocalSpeaker(voice.piper_voice, lambda text: self._post(partial(self._report_error, text)))

    def _announce(self, announcement: Announcement) -> None:
        speaker: Speaker | None = self.talk or (None if ssh_addresses()[0] else self._speaker)
        wanted = (self.talk and self.talk.speak) or self._voice.speak
        if speaker and (wanted == "all" or (wanted == "alerts" and announcement.alert)):
            language = "en" if announcement.alert else self._voice.language
            speaker.say(announcement.text, language, urgent=announcement.alert)

    def _greet(self, code: str) -> Greeting:
        return Greeting(code=code, site=self._site, operator=self._operator, key=self.key, origin=ssh_addresses()[0])

    def _talk_changed(self, talk: TalkConnection | None) -> None:
        self.talk = talk
        joined = f"`watchfloor talk` has joined: {self.key} now records there."
        self._tell(joined if talk else "`watchfloor talk` has left.", "notice")

    def _report_error(self, text: str) -> None:
        self._tell(text, "refusal")
