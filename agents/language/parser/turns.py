"""Decides what kind of turn a sentence is, and hands it to the stage that reads that kind."""

from collections.abc import Sequence
from dataclasses import replace

from agents.language.meaning import (
    Answer,
    DialogueContext,
    Mark,
    Meaning,
    No,
    Order,
    ParseResult,
    ResumeOrder,
    Unclear,
    Unsupported,
)
from agents.language.parser import dialogue_state
from agents.language.parser.amending import amended, corrects, dictated
from agents.language.parser.clauses import Clause, matters, split
from agents.language.parser.dialogue_state import Asked, PendingOrder, Undecided
from agents.language.parser.freetext import with_free_text
from agents.language.parser.keep_outs import read_keep_out
from agents.language.parser.mission_words import is_about_a_mission, resuming
from agents.language.parser.orders import read_order, unknown_robot
from agents.language.parser.pending_card import overlooks
from agents.language.parser.questions import answered, small_talk, topics_of
from agents.language.parser.reading import IGNORED, ClauseReader
from agents.language.parser.recounts import read_recount
from agents.language.parser.relative_corrections import reshaped
from agents.language.parser.route_phrases import tag_with_routes
from agents.language.parser.self_corrections import repaired
from agents.language.parser.step_order import prepared
from agents.language.parser.tokens import Token, any_has, as_written, of_kind
from agents.language.parser.yes_no import declines
from robots.core.action import Action
from robots.core.message import msg

_AROUND_A_KEYWORD = (*IGNORED, "all", "everyone", "comma", "period", "and")


def meaning_of(reader: ClauseReader, situation: DialogueContext) -> ParseResult:
    book, pending = reader.book, dialogue_state.pending(situation)
    tokens = with_free_text(book.marked(tag_with_routes(reader.text, book, reader.site, situation)), reader.text, book)
    if pending and (order := dictated(pending, tokens, reader) or reshaped(pending, tokens, reader)):
        return ParseResult(order)
    resumes = is_about_a_mission("resume", reader.text, tokens, book.lexicon)
    if meaning := resuming(tokens, situation) if resumes else read_recount(tokens, reader, situation):
        return ParseResult(meaning)
    if keyword := read_keep_out(reader, situation) or _keyword(tokens, reader):
        return keyword
    tokens = _asked_about(repaired(tokens, book.lexicon), situation)
    clauses = prepared([_suggestion(clause) if situation.card else clause for clause in split(tokens)])
    if not clauses:
        return ParseResult(
            Unclear(msg("I did not understand that. Ask “what can you do?” for the orders that I know."))
        )
    understood = _of_clauses(tokens, clauses, pending, reader, situation)
    offers = any(
        c.mood == "order" and (c.values or any(t.is_verb or t.has("option") for t in c.tokens)) for c in clauses
    )
    idle = isinstance(understood.meaning, Answer) or not (offers or isinstance(understood.meaning, Order))
    if situation.card and _offers_nothing_new(understood.meaning, tokens, situation.card) and declines(clauses):
        return ParseResult(No())
    if idle and situation.card and (declines(clauses) or _forbids(clauses)):
        return ParseResult(No())
    if situation.card and overlooks(understood.meaning, clauses, situation.card, reader.site):
        asks = isinstance(understood.meaning, Answer) and any(clause.mood == "question" for clause in clauses)
        return ParseResult(
            Unclear(msg("That was not plainly a yes, so nothing was sent. Please give the order again."), pending),
            notices=understood.meaning.lines if asks and isinstance(understood.meaning, Answer) else (),
        )
    return understood


def repeats_the_card(clauses: Sequence[Clause], reader: ClauseReader, situation: DialogueContext) -> bool:
    """ "Yes, land it": a firm yes, and then nothing but what the card says."""
    closing = clauses[-1].tokens if len(clauses[-1].tokens) == 1 and not clauses[-1].has("verb") else ()
    # The "go" of "spot go to A" only gives the order again.
    opening = [token for token in clauses[0].tokens if not (token.is_verb and clauses[0].values)]
    firm = any(token.has("yes") and not token.has("filler") for token in (*opening, *closing))
    if not firm or not situation.card or any(clause.mood not in ("order", "aside") for clause in clauses):
        return False
    if any(clause.has("same", "more", "also", "pace", "instead", "correction", "any") for clause in clauses):
        return False
    restated = amended(PendingOrder(situation.card), prepared(clauses), reader, situation)
    return isinstance(restated, Order) and restated.actions == situation.card


def _offers_nothing_new(meaning: Meaning, tokens: Sequence[Token], card: Sequence[Action]) -> bool:
    """ "No flying" only repeats the card, and "no, I hit enter too soon" names nothing."""
    if isinstance(meaning, Order):
        return meaning.actions == tuple(card) and not any_has(tokens, "correction", "yes")
    return not any(token.is_value or token.kind == "robot" or token.has("option", "wh") for token in tokens) and not (
        isinstance(meaning, Unclear) and isinstance(meaning.note, Undecided)
    )


def _asked_about(tokens: list[Token], situation: DialogueContext) -> list[Token]:
    """After a question about one robot, the "it" of "bring it to the stand" is that robot, and no parcel."""
    note = dialogue_state.last_note(situation)
    if situation.card or not isinstance(note, Asked) or len(note.robots) != 1 or note.actions or "stock" in note.topics:
        return tokens
    if any_has(tokens, "cargo", "from") or of_kind(tokens, "robot", "index") or len(of_kind(tokens, "place")) != 1:
        return tokens
    if sum(token.is_verb for token in tokens) > 1:
        return tokens
    return [token.tagged("asked_about") if token.has("it") else token for token in tokens]


def _suggestion(clause: Clause) -> Clause:
    """Beside a card, "how about pile 6?" corrects it."""
    suggests = any(token.has("wh") and token.has("wish") for token in clause.tokens) and not topics_of(
        [token for token in clause.tokens if not token.is_value]
    )
    return replace(clause, mood="order") if suggests and clause.values else clause


def _forbids(clauses: Sequence[Clause]) -> bool:
    return any(
        clause.mood == "negated" or (clause.mood == "statement" and clause.has("not", "blocked")) for clause in clauses
    )


def _keyword(tokens: Sequence[Token], reader: ClauseReader) -> ParseResult | None:
    """ "Resume", "done" and "failed", with no more than whom they are for."""
    others = [token for token in tokens if not token.has("resume", "done", "failed", *_AROUND_A_KEYWORD)]
    if (
        not any_has(tokens, "resume", "done", "failed")
        or any_has(tokens, "asking")
        or len(of_kind(others, "robot", "zone")) < len(others)
    ):
        return None
    if any(token.has("noun") for token in tokens):
        return None
    for token in of_kind(tokens, "robot"):
        if not token.value:
            return ParseResult(unknown_robot(as_written([token], reader.text), reader))
    robots = [robot for token in of_kind(tokens, "robot") if not token.has("robot") for robot in token.value]
    robots = robots or [robot for token in of_kind(tokens, "zone") for robot in reader.site.robots_in(token.value)]
    if any_has(tokens, "resume"):
        return ParseResult(ResumeOrder(tuple(dict.fromkeys(robots or reader.site.robots))))
    return ParseResult(Mark(not any_has(tokens, "failed"), robots[0] if len(robots) == 1 else None))


def _of_clauses(
    tokens: Sequence[Token],
    clauses: Sequence[Clause],
    pending: PendingOrder | None,
    reader: ClauseReader,
    situation: DialogueContext,
) -> ParseResult:
    orders = [clause for clause in clauses if clause.mood == "order" and not _is_topic(clause)]
    ordering = any(not clause.bare for clause in orders)
    asking = any(clause.mood == "question" for clause in clauses)
    if asking and not any(token.is_verb or token.has("deed") for clause in orders for token in clause.tokens):
        return answered(tokens, clauses, reader, situation)
    conditions = [clause for clause in clauses if clause.linked("if")]
    if situation.card and conditions and (not ordering or len(clauses) == 1):
        return ParseResult(
            Unclear(msg("I cannot wait for that. Give a start such as “at 14:00”, or the order when it is time."))
        )
    if _withdrawn(clauses):
        return ParseResult(Answer((msg("All right. Nothing will be done."),)))
    note = dialogue_state.last_note(situation)
    if isinstance(note, Undecided) and not of_kind(tokens, "index", "robot"):
        return meaning_of(
            replace(reader, text=f"{note.text}, {reader.text}"), replace(situation, history=situation.history[:-1])
        )
    fresh = read_order(clauses, reader, situation) if orders else None
    continues = not isinstance(note, Asked) or ordering or any_has(tokens, "same") or (pending and pending.candidates)
    if continues and pending and (follow_up := _follow_up(pending, fresh, tokens, clauses, reader, situation)):
        return follow_up
    if _forbids(clauses) and not ordering and any(c.mood == "negated" and (not c.bare or c.robots) for c in clauses):
        return ParseResult(Answer((msg("All right. Nothing will be done."),)))
    follows_a_question = (
        isinstance(note, Asked)
        and not any(token.is_verb for token in tokens)
        and bool(of_kind(tokens, "robot", "number", "index"))
    )
    if (not ordering and topics_of(tokens)) or (
        follows_a_question and not (fresh and isinstance(fresh.meaning, Order))
    ):
        return answered(tokens, clauses, reader, situation)
    failed = fresh and isinstance(fresh.meaning, Unclear | Unsupported) and fresh.meaning.note is None
    wonders = topics_of(tokens) or not any(token.is_verb or token.is_value for token in tokens)
    if (failed or not fresh) and wonders and any_has(tokens, "asking") and not any_has(tokens, "deed", "please"):
        return answered(tokens, clauses, reader, situation)
    chats = any_has(tokens, "greeting", "thanks") and not any(
        token.is_verb or token.is_value or token.kind == "robot" or token.has("deed", "option") for token in tokens
    )
    if (
        fresh
        and not chats
        and (ordering or any(token.plain for clause in orders for token in clause.tokens if not token.has("state")))
    ):
        return fresh
    return _remark(tokens, clauses, fresh, reader, situation)


def _is_topic(clause: Clause) -> bool:
    """ "Battery level of the forklift" asks, with no word of asking."""
    topics = ("battery", "status", "position", "skills", "link", "shift", "stock")
    acts = any((token.is_verb and not token.has(*topics)) or token.has("deed") for token in clause.tokens)
    named = any(token.has(*topics) and not token.has("filler") for token in clause.tokens)
    return named and not acts and not of_kind(clause.tokens, "quantity", "cell", "place") and not clause.has("option")


def _withdrawn(clauses: Sequence[Clause]) -> bool:
    """ "Take off, actually never mind"."""
    last = max(
        (index for index, clause in enumerate(clauses) if clause.mood == "order" and not clause.bare), default=None
    )
    if last is None:
        return False
    tail = clauses[last].tokens[max(i for i, token in enumerate(clauses[last].tokens) if matters(token)) :]
    later = [
        token
        for clause in clauses[last + 1 :]
        if clause.mood in ("aside", "negated") and clause.bare
        if not (clause.has("stop") or (clause.linked("and", "then") and clause.has("wait")))
        for token in clause.tokens
    ]
    retracts = any(token.has("no", "not", "wait") for token in later) and not any(t.plain for t in later)
    return retracts or any_has((*tail, *later), "cancel")


def _follow_up(
    pending: PendingOrder,
    fresh: ParseResult | None,
    tokens: Sequence[Token],
    clauses: Sequence[Clause],
    reader: ClauseReader,
    situation: DialogueContext,
) -> ParseResult | None:
    correcting = corrects(tokens)
    verbs = [token for token in tokens if token.is_verb and not token.has("option")]
    if not pending.open and not (
        any_has(tokens, "same")
        or (not verbs and (any_has(tokens, "also") or len(of_kind(tokens, "index")) == 1))
        or (not verbs and situation.history[-1].kind == "cancelled")
    ):
        return None
    order = fresh.meaning if fresh and isinstance(fresh.meaning, Order) else None
    adds = (
        situation.card
        and not correcting
        and (
            any_has(tokens, "also")
            or any(
                c.linked("and", "then") and not c.bare and all(e.bare for e in clauses[:i])
                for i, c in enumerate(clauses)
            )
        )
    )
    if order and situation.card and _concludes(tokens, situation) and any(c.has("verb") for c in clauses):
        return fresh
    if adds and order and _restates(order, pending, tokens):
        return ParseResult(replace(order, actions=pending.actions))
    stands_alone = (
        order
        and verbs
        and not (correcting or pending.lacking or adds or any_has(tokens, "same"))
        and any(action.args for action in order.actions)
    )
    if not stands_alone and (meaning := amended(pending, clauses, reader, situation)):
        return ParseResult(meaning)
    if order and fresh and situation.card and (adds or (any_has(tokens, "first", "earlier") and correcting)):
        steps = (
            (*order.actions, *pending.actions)
            if any_has(tokens, "first", "earlier")
            else (*pending.actions, *order.actions)
        )
        return replace(fresh, meaning=replace(order, actions=steps))
    if (
        order
        and fresh
        and pending.open
        and (correcting or not verbs)
        and len(order.actions) == len(pending.actions) == 1
    ):
        return replace(fresh, meaning=_inheriting(order, pending, reader))
    if (
        fresh
        and isinstance(fresh.meaning, Unclear | Unsupported)
        and pending.open
        and fresh.meaning.note is None
        and not verbs
    ):
        return replace(fresh, meaning=replace(fresh.meaning, note=pending))
    return None


def _concludes(tokens: Sequence[Token], situation: DialogueContext) -> bool:
    """After an answer, "ok then, send it to the pharmacy" is a decision, and no further step."""
    opens = len(tokens) > 1 and tokens[0].has("yes", "filler") and tokens[1].has("then") and " " not in tokens[1].text
    return opens and [turn.kind for turn in situation.history[-1:]] == ["answer"] and not any_has(tokens, "also")


def _restates(order: Order, pending: PendingOrder, tokens: Sequence[Token]) -> bool:
    """The "then" of "ok then, send it to the bookshop" adds no step to a card that says just that."""
    if len(order.actions) != len(pending.actions):
        return False
    same = [
        replace(new, args={**old.args, **new.args}) for new, old in zip(order.actions, pending.actions, strict=True)
    ]
    return same == list(pending.actions) and not any_has(tokens, "also", "same", "more")


def _inheriting(order: Order, pending: PendingOrder, reader: ClauseReader) -> Order:
    """ "No, the whole pile" changes the skill and keeps the pile."""
    new, old = order.actions[0], pending.actions[0]
    arguments = reader.book.skills[new.skill].arguments
    same = old.skill in reader.book.skills and [a.name for a in reader.book.skills[old.skill].arguments] == [
        a.name for a in arguments
    ]
    return (
        replace(order, actions=(replace(new, args={**old.args, **new.args}),))
        if same and not reader.book.skills[new.skill].one_of
        else order
    )


def _remark(
    tokens: Sequence[Token],
    clauses: Sequence[Clause],
    fresh: ParseResult | None,
    reader: ClauseReader,
    situation: DialogueContext,
) -> ParseResult:
    """No order and no question: a greeting, a robot's name alone, or words that mean nothing here."""
    told = any(clause.mood == "statement" for clause in clauses)
    if of_kind(tokens, "robot") and (told or any_has(tokens, "asking")):
        return replace(answered(tokens, clauses, reader, situation), sure=False)
    if talk := small_talk(tokens):
        return talk
    if told or (not any(token.plain for token in tokens) and not fresh):
        return ParseResult(Answer((msg("Noted. Nothing was sent."),)), sure=False)
    if situation.card and (not fresh or any_has(tokens, "if")):
        return ParseResult(
            Unclear(msg("That was not plainly a yes, so nothing was sent. Please give the order again."))
        )
    return fresh or read_order([replace(clause, mood="order") for clause in clauses], reader, situation)
