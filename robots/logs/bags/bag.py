"""Reads a bag: counts and silences from the indexes, then only the messages that say or measure something."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path

import numpy as np

from backends.errors import InputError
from robots.core.recording import LogRecord, Recording, TopicActivity
from robots.logs import limits
from robots.logs.bags.db3 import Db3File
from robots.logs.bags.decoding import Decoder
from robots.logs.bags.mcapfile import McapFile
from robots.logs.bags.measures import Measure, measure_for
from robots.logs.bags.ros1 import Ros1File
from robots.logs.bags.storage import Channel, Integers, Storage, Track
from robots.logs.bags.words import Words, is_log, words_for
from robots.logs.gauges import Gauges
from robots.logs.packing import Damaged
from robots.logs.sources import Source
from robots.logs.stretch import Stretch

IMAGE_TYPES = (
    "sensor_msgs/msg/Image",
    "sensor_msgs/msg/CompressedImage",
    "foxglove.RawImage",
    "foxglove.CompressedImage",
)
_MAX_NOTICES_A_FILE = 5
# A type may bear a standard name and have other fields.
_OTHER_FIELDS = (AttributeError, TypeError, ValueError, LookupError, OverflowError)


@dataclass(frozen=True)
class BagFile:
    name: str
    storage: Storage
    tracks: list[Track]


@dataclass(frozen=True)
class _Use:
    channel: Channel
    decoder: Decoder
    words: Words | None
    measure: Measure | None


def read_bag(sources: Sequence[Source], stretch: Stretch, scratch: Callable[[], Path]) -> Recording:
    notices: list[str] = []
    files = open_files(sources, stretch.name, scratch, notices)
    tracks = [track for file in files for track in file.tracks]
    topics: Counter[str] = Counter()
    for track in tracks:
        topics[track.channel.topic] += len(track.times_ns)
    if not topics.total():
        cause = f"is a bag with no readable messages ({notices[0].rstrip('.')})" if notices else "is an empty bag"
        raise InputError(stretch.name, "", cause, "Record or copy it again.")
    first_s, last_s = _span(tracks)
    start_s, end_s = stretch.within(first_s, last_s)
    files = [BagFile(file.name, file.storage, [_cut(track, start_s, end_s) for track in file.tracks]) for file in files]
    tracks = [track for file in files for track in file.tracks]
    if not (activity := list(_activity(tracks))):
        raise InputError(stretch.name, "--at", "the bag has no messages in that stretch", "Give a longer --window.")
    harvest = _Harvest(topics, min(end_s, last_s) - max(start_s, first_s))
    for file in files:
        harvest.take(file)
    return Recording(
        stretch.name,
        sorted(harvest.records, key=itemgetter(0)),
        sorted(harvest.statuses, key=itemgetter(0)),
        harvest.gauges.series(),
        activity,
        dict(sorted(topics.items())),
        [*notices, *harvest.notices()],
        sorted({t.channel.topic for t in tracks if t.channel.type in IMAGE_TYPES and topics[t.channel.topic]}),
        first_s,
    )


def open_files(sources: Sequence[Source], name: str, scratch: Callable[[], Path], notices: list[str]) -> list[BagFile]:
    files, messages = [], 0
    for source in sources:
        kinds = {"ros1": Ros1File, "mcap": McapFile}
        storage: Storage = kinds[source.kind](source.path) if source.kind in kinds else Db3File(source.path, scratch)
        try:
            files.append(BagFile(source.name, storage, storage.tracks()))
            messages += sum(len(track.times_ns) for track in files[-1].tracks)
        except Damaged as damage:
            if len(sources) == 1:
                raise InputError(source.name, "", f"cannot be read: {damage}") from None
            storage.problems.append(str(damage))
        if messages > limits.MAX_BAG_MESSAGES:
            cause = f"has more than the limit of {limits.MAX_BAG_MESSAGES:,} messages"
            raise InputError(name, "", cause, "Name one of its files, or split it.")
        notices += [f"{Path(source.name).name}: {problem}." for problem in storage.problems[:_MAX_NOTICES_A_FILE]]
    return files


def _span(tracks: Sequence[Track]) -> tuple[float, float]:
    times_ns = [track.times_ns for track in tracks if len(track.times_ns)]
    return min(int(each.min()) for each in times_ns) / 1e9, max(int(each.max()) for each in times_ns) / 1e9


def _cut(track: Track, start_s: float, end_s: float) -> Track:
    times_s = track.times_ns / 1e9
    inside = np.flatnonzero((times_s >= start_s) & (times_s <= end_s))
    inside = inside[np.argsort(track.times_ns[inside], kind="stable")]
    return Track(track.channel, track.times_ns[inside], track.places[inside])


def _activity(tracks: Sequence[Track]) -> Iterator[TopicActivity]:
    by_topic = defaultdict(list)
    for track in tracks:
        if len(track.times_ns):
            by_topic[track.channel.topic].append(track)
    for topic, own in sorted(by_topic.items()):
        times_ns = np.sort(np.concatenate([track.times_ns for track in own]))
        first_s, last_s, gap_s = (int(ns) / 1e9 for ns in (times_ns[0], times_ns[-1], np.diff(times_ns).max(initial=0)))
        yield TopicActivity(topic, own[0].channel.type, len(times_ns), first_s, last_s, gap_s)


class _Harvest:
    def __init__(self, topics: Counter[str], duration_s: float) -> None:
        self.records: list[LogRecord] = []
        self.statuses: list[LogRecord] = []
        self.gauges = Gauges()
        self._topics, self._duration_s = topics, duration_s
        self._lost: Counter[str] = Counter()
        self._reasons: dict[str, str] = {}

    def take(self, file: BagFile) -> None:
        uses: list[_Use] = []
        columns = []
        for track in file.tracks:
            if len(track.times_ns) and (use := self._use(track.channel)):
                kept = self._thinned(track.times_ns, use.measure) if use.measure else slice(None)
                places = track.places[kept]
                columns.append(np.stack([places, track.times_ns[kept], np.full_like(places, len(uses))]))
                uses.append(use)
        if not uses:
            return
        wanted = np.concatenate(columns, axis=1)
        in_order, times_ns, users = wanted[:, np.argsort(wanted[0], kind="stable")].tolist()
        with np.errstate(all="ignore"):
            for payload, time_ns, user in zip(file.storage.payloads(in_order), times_ns, users, strict=True):
                self._take_message(uses[user], time_ns / 1e9, payload)

    def notices(self) -> Iterator[str]:
        for topic, count in self._lost.items():
            yield f"{topic}: {count} message(s) could not be decoded: {self._reasons[topic]}."

    def _use(self, channel: Channel) -> _Use | None:
        # /rosout_agg repeats /rosout.
        plain = channel.topic.removesuffix("_agg").lstrip("/")
        if is_log(channel) and channel.topic.endswith("_agg") and (self._topics[plain] or self._topics[f"/{plain}"]):
            return None
        words, measure = words_for(channel), measure_for(channel)
        return _Use(channel, Decoder(channel), words, measure) if words or measure else None

    def _thinned(self, times_ns: Integers, measure: Measure) -> Integers:
        """The last message of each period, so that a closing stop command is never left out."""
        periods = times_ns // int(max(measure.period_s, self._duration_s / measure.most) * 1e9)
        return np.union1d(np.flatnonzero(np.diff(periods)), [0, len(times_ns) - 1])

    def _take_message(self, use: _Use, at_s: float, payload: bytes | None) -> None:
        topic = use.channel.topic
        try:
            if payload is None:
                raise Damaged("that part of the file is damaged")
            message = use.decoder.decode(payload)
            if use.measure:
                for quantity, value in use.measure.read(message):
                    self.gauges.add(topic, quantity, at_s, value)
            elif use.words:
                for record in use.words(use.channel, at_s, message):
                    (self.records if is_log(use.channel) else self.statuses).append(record)
                    if record.values:
                        self.gauges.add_status(record.source, at_s, record.values)
        except (Damaged, *_OTHER_FIELDS) as damage:
            self._lost[topic] += 1
            reason = str(damage) if isinstance(damage, Damaged) else f"its {use.channel.type} is not the standard one"
            self._reasons.setdefault(topic, reason)
