"""Has the site's language model, if there is one, say which of the people in view a description means."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from functools import partial
from typing import TYPE_CHECKING, Any

from agents.language.model.choose import choose_person
from backends.chat.protocol import ChatError
from backends.errors import InputError

if TYPE_CHECKING:
    from console.station.station import Station


def ask_who(
    station: Station, robot: str, description: str, people: Sequence[Mapping[str, Any]]
) -> Future[int | None] | None:
    if (model := station.models.for_agent("dialogue")) is None:
        return None
    answer: Future[int | None] = Future()

    def tell(reply: Future[int | None]) -> None:
        number = None
        try:
            number = reply.result()
        except (ChatError, InputError) as error:
            station.broadcast.say("notice", f"{model.name} could not choose a person for {robot}: {error}.")
        finally:
            answer.set_result(number)
        for person in people:
            if person["number"] == number:
                looks = f"a {person['top']} top, {person['ahead_m']:g} m ahead of {robot}"
                station.broadcast.say("notice", f"{model.name} takes “{description}” to be the person with {looks}.")

    station.worker.run(partial(choose_person, model, description, people, station.site.knowledge), tell)
    return answer
