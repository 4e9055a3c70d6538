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
from console.voice.recorder import Post, Recorder, Take
from console.voice.sockets import folder, ssh_addresses
from console.voice.talk_server import Door, Visitor


class Booth:
    def __init__(
        self,
        welcome: Welcome,
        post: Post,
        on_heard: Callable[[Take, Transcript], None],
        tell: Callable[[str, str], None],
        on_toggle: Callable[[], None],
    ) -> None:
        """`tell` takes a line for the conversation, and its kind."""
        assert welcome.voice
        self._post, self._on_heard, self._tell = post, on_heard, tell
        self._site, self._operator, self.key = welcome.site, welcome.operator, welcome.voice.key
        self._set_up(welcome.voice)
        self._announcer = Announcer()
        self._held: Announcement | None = None
        self.visitor: Visitor | None = None
        self.door: Door | None = None
        self._no_door = ""
        try:
            self.door = Door(
                self._greet, lambda visitor: post(partial(self._visited, visitor)), partial(post, on_toggle)
            )
        except OSError as error:
            self._no_door = f"`talk` cannot reach this console: {folder()}: {error.strerror}. Mend that, and reopen it."

    def start(self, card: int | None, now_s: float) -> None:
        """Over SSH the laptop's own microphone would hear another room."""
        if self.visitor is None and (laptop := ssh_addresses()[1]):
            talk = f"watchfloor talk {getpass.getuser()}@{laptop} --console {self.door.code if self.door else ''}"
            self._trouble(self._no_door or f"SSH carries no microphone. On your own computer, run: {talk}")
            return
        (self.visitor or self._speaker).hush()
        self.recorder.start(self.visitor or LocalMicrophone(self._voice.microphone), card, now_s)

    def hear(self, event: Event) -> None:
        if isinstance(event, Welcome | SignedIn):
            self._operator = event.operator
        if isinstance(event, Welcome) and event.voice and event.voice != self._voice:
            self.recorder.close()
            self._set_up(event.voice)
        said, held = self._announcer.hear(event), self._held
        if self.recorder.take:
            # The microphone must not hear the console. An alert is said afterwards; a reply is on the screen.
            self._held = said if said and said.alert else held
            return
        self._held = None
        for announcement in filter(None, (held, said)):
            self._announce(announcement)

    def close(self) -> None:
        self.recorder.close()
        self._speaker.hush()
        if self.door:
            self.door.close()

    def _set_up(self, voice: VoiceView) -> None:
        self._voice = voice
        transcriber = WhisperTranscriber(voice.model, voice.language, voice.hotwords)
        self.recorder = Recorder(transcriber, voice.limit_s, self._post, self._on_heard, self._trouble)
        self._speaker = LocalSpeaker(voice.piper_voice, lambda text: self._post(partial(self._trouble, text)))

    def _announce(self, announcement: Announcement) -> None:
        speaker: Speaker | None = self.visitor or (None if ssh_addresses()[0] else self._speaker)
        wanted = (self.visitor and self.visitor.speak) or self._voice.speak
        if speaker and (wanted == "all" or (wanted == "alerts" and announcement.alert)):
            language = "en" if announcement.alert else self._voice.language
            speaker.say(announcement.text, language, urgent=announcement.alert)

    def _greet(self, code: str) -> Greeting:
        return Greeting(code=code, site=self._site, operator=self._operator, key=self.key, origin=ssh_addresses()[0])

    def _visited(self, visitor: Visitor | None) -> None:
        self.visitor = visitor
        joined = f"`watchfloor talk` has joined: {self.key} now records there."
        self._tell(joined if visitor else "`watchfloor talk` has left.", "notice")

    def _trouble(self, text: str) -> None:
        self._tell(text, "refusal")
