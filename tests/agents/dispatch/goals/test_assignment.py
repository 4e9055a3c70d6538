from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.dispatch.goals.assignment import optimal_pairs

PAIRS = st.tuples(st.sampled_from("abcd"), st.integers(0, 3))


@settings(max_examples=60)
@given(st.dictionaries(PAIRS, st.integers(0, 50).map(float), min_size=1))
def test_the_assignment_is_as_large_and_as_cheap_as_brute_force_finds(costs):
    def worth(pairs):
        return len(pairs), -sum(costs[pair] for pair in pairs)

    every = ([pair for pair in zip("abcd", order, strict=True) if pair in costs] for order in permutations(range(4)))
    found = optimal_pairs(costs)
    assert worth(found) == pytest.approx(max(map(worth, every)))
    assert len({side for pair in found for side in pair}) == 2 * len(found)
