"""Two robots agree to swap or pass on a task, if that gets the later of them done sooner, and then ask together."""

from dataclasses import dataclass

from agents.dispatch.goals.member import Member

WORTH_S = 5.0


@dataclass(frozen=True)
class Swap:
    asker: Member
    other: Member
    takes: int
    gives: int | None
    saves_s: float


def agreed_swap(asker: Member) -> Swap | None:
    """It makes an offer to the robot that will be done last. Each works out its own side, from its own state."""
    crew, own = asker.crew, asker.outlook()
    other = _busiest(asker)
    if other is None or not own.possible or other[1] < own.busy_s + 2 * WORTH_S:
        return None
    partner, queue = other[0], list(asker.queue)
    offers = [
        (takes, gives, asker.outlook([*kept, takes]).busy_s)
        for takes in list(partner.queue)[-2:]
        for gives, kept in ([(None, queue), (queue[-1], queue[:-1])] if queue else [(None, queue)])
        if asker.objection(takes, kept) is None
    ]
    if not any(done_s < other[1] - WORTH_S for _, _, done_s in offers):
        return None
    swaps = [swap for offer in offers if (swap := _weighed(asker, partner, *offer))]
    best = max(swaps, key=lambda swap: swap.saves_s, default=None)
    crew.messages.count(news=True)
    crew.messages.count(news=True)
    answer = f"agreed, task {best.takes + 1}" if best else "no gain"
    crew.messages.note(f"{asker.name} → {partner.name}: shall I take a task of yours? {partner.name}: {answer}")
    return best


def _busiest(asker: Member) -> tuple[Member, float] | None:
    """From the pool, or else by asking every robot."""
    crew, ends = asker.crew, []
    skills = asker.agent.robot.skills
    for other in crew.members.values():
        if other is asker or not any(crew.envelope.checked_tasks[n].task.skill in skills for n in other.queue):
            continue
        if not crew.teamwork.pool:
            crew.messages.count(news=False)
            crew.messages.count(news=True)
            ends.append((other, other.outlook().busy_s))
        elif fact := crew.pool.robot(other.name):
            ends.append((other, fact.free_in_s))
    return max(ends, key=lambda end: end[1], default=None)


def _weighed(asker: Member, other: Member, takes: int, gives: int | None, asker_done_s: float) -> Swap | None:
    kept = [number for number in other.queue if number != takes]
    if gives is not None and other.objection(gives, kept):
        return None
    done_s = max(asker_done_s, other.outlook(kept if gives is None else [*kept, gives]).busy_s)
    saves_s = other.outlook().busy_s - done_s
    return Swap(asker, other, takes, gives, saves_s) if saves_s >= WORTH_S else None
