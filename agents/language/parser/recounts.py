"""Reads an operator's correction of the stock. It has no card, so every word must fit."""

from collections.abc import Sequence

from agents.language.meaning import DialogueContext, Meaning, Recount, Unclear
from agents.language.parser.mission_words import word_classes
from agents.language.parser.reading import ClauseReader
from agents.language.parser.storage import storage_in
from agents.language.parser.tokens import Token, of_kind
from robots.core.message import msg


def read_recount(tokens: Sequence[Token], reader: ClauseReader, situation: DialogueContext) -> Meaning | None:
    """ "Aisle 2 pile 3 has four bales", "the truck is empty", "set the stock of the truck to 0"."""
    names = of_kind(tokens, "index", "place", "zone", "number")
    if not of_kind(names, "index", "place"):
        return None
    lexicon, text = reader.book.lexicon, reader.text
    classes = word_classes(text, names, lexicon, lexicon.language.stock)
    counts = [number.value for number in of_kind(names, "number")] + [0] * classes.count("empty")
    if "" in classes or len(counts) != 1:
        return None
    sets = {"set", "stock"} <= set(classes)
    # "Is the truck empty" asks, and beside a card a remark may be a reason to decline it.
    opens = word_classes(text[: names[0].start], (), lexicon, lexicon.language.stock)[:1]
    tells = "has" in classes and {"bales", "empty"} & set(classes) and {"set", "to"}.isdisjoint(classes)
    if not (sets or (tells and opens != ["has"] and not situation.card)):
        return None
    indices, places = of_kind(names, "index"), [token.value for token in of_kind(names, "place")]
    numbers, named = {token.label: token.value for token in indices}, {t.value for t in of_kind(names, "zone")}
    stores = {n: own for n, z in reader.site.zones.items() if (own := storage_in(z)) and (not named or n in named)}
    if places and (indices or len(places) > 1 or all(store.truck.name != places[0] for store in stores.values())):
        return None
    whole = places or (len(indices) == 2 and numbers.keys() == {"aisle", "pile"})
    if len(stores) != 1 or not whole or type(counts[0]) is not int:
        example = msg("aisle 1 pile 2 in {zone} has 3 bales", zone=min(stores or reader.site.zones))
        return Unclear(msg("No count was changed. Say it in full, as in “{example}”.", example=example))
    zone = min(stores)
    return Recount(zone, places[0] if places else stores[zone].pile_name(numbers["aisle"], numbers["pile"]), counts[0])
