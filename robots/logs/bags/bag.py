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
from robots.logs.bags.records import RecordReader, is_log, record_reader_for
from robots.logs.bags.ros1 import Ros1File
from robots.logs.bags.storage import BagChannel, BagStorage, ChannelIndex, Integers
from robots.logs.compression import DamagedData
from robots.logs.series import SeriesBuilder
from robots.logs.sources import Source
from robots.logs.time_window import TimeWindow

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
    """One opened file of a bag, with the index of each of its channels."""

    name: str
    storage: BagStorage
    indexes: list[ChannelIndex]


@dataclass(frozen=True)
class _ChannelReader:
    channel: BagChannel
    decoder: Decoder
    records: RecordReader | None
    measure: Measure | None


def read_bag(sources: Sequence[Source], window: TimeWindow, scratch: Callable[[], Path]) -> Recording:
    """Read the files of one bag into a recording. Raises `InputError` if no message can be read."""
    notices: list[str] = []
    files = open_files(sources, window.name, scratch, notices)
    indexes = [index for file in files for index in file.indexes]
    topics: Counter[str] = Counter()
    for index in indexes:
        topics[index.channel.topic] += len(index.times_ns)
    if not topics.total():
        cause = f"is a bag with no readable messages ({notices[0].rstrip('.')})" if notices else "is an empty bag"
        raise InputError(window.name, "", cause, "Record or copy it again.")
    first_s, last_s = _span(indexes)
    start_s, end_s = window.within(first_s, last_s)
    files = [
        BagFile(file.name, file.storage, [_cut(index, start_s, end_s) for index in file.indexes]) for file in files
    ]
    indexes = [index for file in files for index in file.indexes]
    if not (activity := list(_activity(indexes))):
        raise InputError(window.name, "--at", "the bag has no messages in that stretch", "Give a longer --window.")
    collector = _MessageCollector(topics, min(end_s, last_s) - max(start_s, first_s))
    for file in files:
        collector.take(file)
    return Recording(
        window.name,
        sorted(collector.records, key=itemgetter(0)),
        sorted(collector.statuses, key=itemgetter(0)),
        collector.series.build(),
        activity,
        dict(sorted(topics.items())),
        [*notices, *collector.notices()],
        sorted({t.channel.topic for t in indexes if t.channel.type in IMAGE_TYPES and topics[t.channel.topic]}),
        first_s,
    )


def open_files(sources: Sequence[Source], name: str, scratch: Callable[[], Path], notices: list[str]) -> list[BagFile]:
    """Open and index a bag's files. Damage that leaves something to read is added to `notices`."""
    files, messages = [], 0
    storages: dict[str, Callable[[Path], BagStorage]] = {
        "ros1": Ros1File,
        "mcap": McapFile,
        "db3": lambda path: Db3File(path, scratch),
    }
    for source in sources:
        storage = storages[source.kind](source.path)
        try:
            files.append(BagFile(source.name, storage, storage.indexes()))
            messages += sum(len(index.times_ns) for index in files[-1].indexes)
        except DamagedData as damage:
            if len(sources) == 1:
                raise InputError(source.name, "", f"cannot be read: {damage}") from None
            storage.problems.append(str(damage))
        if messages > limits.MAX_BAG_MESSAGES:
            cause = f"has more than the limit of {limits.MAX_BAG_MESSAGES:,} messages"
            raise InputError(name, "", cause, "Name one of its files, or split it.")
        notices += [f"{Path(source.name).name}: {problem}." for problem in storage.problems[:_MAX_NOTICES_A_FILE]]
    return files


def _span(indexes: Sequence[ChannelIndex]) -> tuple[float, float]:
    times_ns = [index.times_ns for index in indexes if len(index.times_ns)]
    return min(int(each.min()) for each in times_ns) / 1e9, max(int(each.max()) for each in times_ns) / 1e9


def _cut(index: ChannelIndex, start_s: float, end_s: float) -> ChannelIndex:
    times_s = index.times_ns / 1e9
    inside = np.flatnonzero((times_s >= start_s) & (times_s <= end_s))
    inside = inside[np.argsort(index.times_ns[inside], kind="stable")]
    return ChannelIndex(index.channel, index.times_ns[inside], index.places[inside])


def _activity(indexes: Sequence[ChannelIndex]) -> Iterator[TopicActivity]:
    by_topic = defaultdict(list)
    for index in indexes:
        if len(index.times_ns):
            by_topic[index.channel.topic].append(index)
    for topic, own in sorted(by_topic.items()):
        times_ns = np.sort(np.concatenate([index.times_ns for index in own]))
        first_s, last_s, gap_s = (int(ns) / 1e9 for ns in (times_ns[0], times_ns[-1], np.diff(times_ns).max(initial=0)))
        yield TopicActivity(topic, own[0].channel.type, len(times_ns), first_s, last_s, gap_s)


class _MessageCollector:
    """Decodes the messages that matter into log records, statuses and series, and counts those that fail."""

    def __init__(self, topics: Counter[str], duration_s: float) -> None:
        self.records: list[LogRecord] = []
        self.statuses: list[LogRecord] = []
        self.series = SeriesBuilder()
        self._topics, self._duration_s = topics, duration_s
        self._lost: Counter[str] = Counter()
        self._reasons: dict[str, str] = {}

    def take(self, file: BagFile) -> None:
        readers: list[_ChannelReader] = []
        columns = []
        for index in file.indexes:
            if len(index.times_ns) and (reader := self._reader_for(index.channel)):
                kept = self._thinned(index.times_ns, reader.measure) if reader.measure else slice(None)
                places = index.places[kept]
                columns.append(np.stack([places, index.times_ns[kept], np.full_like(places, len(readers))]))
                readers.append(reader)
        if not readers:
            return
        wanted = np.concatenate(columns, axis=1)
        in_order, times_ns, numbers = wanted[:, np.argsort(wanted[0], kind="stable")].tolist()
        with np.errstate(all="ignore"):
            for payload, time_ns, number in zip(file.storage.payloads(in_order), times_ns, numbers, strict=True):
                self._take_message(readers[number], time_ns / 1e9, payload)

    def notices(self) -> Iterator[str]:
        for topic, count in self._lost.items():
            yield f"{topic}: {count} message(s) could not be decoded: {self._reasons[topic]}."

    def _reader_for(self, channel: BagChannel) -> _ChannelReader | None:
        # /rosout_agg repeats /rosout.
        plain = channel.topic.removesuffix("_agg").lstrip("/")
        if is_log(channel) and channel.topic.endswith("_agg") and (self._topics[plain] or self._topics[f"/{plain}"]):
            return None
        records, measure = record_reader_for(channel), measure_for(channel)
        return _ChannelReader(channel, Decoder(channel), records, measure) if records or measure else None

    def _thinned(self, times_ns: Integers, measure: Measure) -> Integers:
        """Choose the last message of each period, so that a closing stop command is never left out."""
        periods = times_ns // int(max(measure.period_s, self._duration_s / measure.most) * 1e9)
        return np.union1d(np.flatnonzero(np.diff(periods)), [0, len(times_ns) - 1])

    def _take_message(self, reader: _ChannelReader, at_s: float, payload: bytes | None) -> None:
        topic = reader.channel.topic
        try:
            if payload is None:
                raise DamagedData("that part of the file is damaged")
            message = reader.decoder.decode(payload)
            if reader.measure:
                for quantity, value in reader.measure.read(message):
                    self.series.add(topic, quantity, at_s, value)
            elif reader.records:
                for record in reader.records(reader.channel, at_s, message):
                    (self.records if is_log(reader.channel) else self.statuses).append(record)
                    if record.values:
                        self.series.add_status(record.source, at_s, record.values)
        except (DamagedData, *_OTHER_FIELDS) as damage:
            self._lost[topic] += 1
            unusual = f"its {reader.channel.type} is not the standard one"
            self._reasons.setdefault(topic, str(damage) if isinstance(damage, DamagedData) else unusual)
