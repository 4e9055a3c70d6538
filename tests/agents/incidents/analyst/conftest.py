import pytest

from agents.incidents.analyst.analyst import Analyst
from robots.core.recording import Level, LogRecord, Recording


@pytest.fixture(scope="session")
def analyst():
    return Analyst()


@pytest.fixture(scope="session")
def log():
    """A recording from lines of the form "LEVEL source message", a second apart; the source `-` is none."""

    def recording(*lines, **others):
        rows = [line.split(" ", 2) for line in lines]
        records = [
            LogRecord(float(n), Level[level], source.strip("-"), message)
            for n, (level, source, message) in enumerate(rows)
        ]
        return Recording("log", records, **others)

    return recording
