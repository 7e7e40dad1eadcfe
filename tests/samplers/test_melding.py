from functools import partial
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import betabinom

from samplers import Tally, all_failures, melded, melded_share, real_failures
from samplers.tiers import narrowest_split


def tiers(*counts):
    return [Tally(size, found, read - found) for size, read, found in counts]


@pytest.mark.parametrize(
    ("added", "taken", "tail", "limits"),
    [
        ([(400, 30, 24), (9600, 30, 1)], [], 0.025, (304, 1974)),
        ([(400, 30, 24), (9600, 30, 1)], [], 0.0175, (296, 2086)),
        ([(400, 30, 30), (9600, 30, 0)], [], 0.025, (356, 1509)),
        ([(2000, 30, 0), (2000, 30, 1)], [], 0.025, (2, 446)),
        ([(35, 30, 5), (35, 30, 1)], [], 0.025, (6, 10)),
        ([(100, 10, 9), (300, 15, 8), (200, 12, 5), (2400, 23, 0)], [], 0.025, (224, 715)),
        ([(150, 30, 24), (850, 30, 3)], [(400, 30, 24), (600, 30, 3)], 0.025, (-317, -2)),
    ],
)
def test_worked_values(added, taken, tail, limits):
    assert melded([(1, tiers(*added)), (-1, tiers(*taken))], tail)[1:] == limits


@given(st.integers(2, 20_000), st.integers(1, 200), st.floats(0, 1))
def test_one_tier_gives_the_exact_hypergeometric_interval(size, read, share):
    read = min(read, size - 1)
    side = tiers((size, read, round(read * share)))
    assert melded([(1, side)])[1:] == real_failures(side)[1:]


def upper(size, read, found):
    return found + np.arange(size - read + 1), betabinom.pmf(
        np.arange(size - read + 1), size - read, found + 1, read - found
    )


def quantile(values, chances):
    order = np.argsort(values, axis=None)
    return values.flat[order[np.searchsorted(chances.flat[order].cumsum(), 0.975)]]


def test_unequal_weights_round_outwards_by_little():
    (a, on_a), (oks, on_oks) = upper(300, 20, 6), upper(700, 25, 21)
    exact = quantile(np.subtract.outer(a / 310, (700 - oks) / 720), np.outer(on_a, on_oks))
    high = melded([(1 / 310, tiers((300, 20, 6))), (-1 / 720, tiers((700, 25, 4)))]).high
    assert exact <= high <= exact + 0.001


def test_a_shares_limit_is_where_the_limit_of_the_weighted_difference_is_zero():
    hits, passes = tiers((400, 30, 24)), tiers((900, 30, 7))
    _, low, high = melded_share(hits, passes)
    assert melded([(1 - low, hits), (-low, passes)]).low == approx(0, abs=0.3)
    assert melded([(1 - high, hits), (-high, passes)]).high == approx(0, abs=0.3)


def test_doubt_takes_whichever_verdict_widens_the_limit_under_either_sign():
    doubtful, [ok], [failed] = Tally(500, 6, 20, 4), tiers((500, 30, 6)), tiers((500, 30, 10))
    other = tiers((300, 30, 9))
    for sign, least, most in ((1, ok, failed), (-1, failed, ok)):
        _, low, high = melded([(1, other), (sign, [doubtful])])
        assert low == melded([(1, other), (sign, [least])]).low
        assert high == melded([(1, other), (sign, [most])]).high


def test_known_attempts_are_a_constant_and_one_no_longer_known_could_be_either():
    [drawn] = tiers((9600, 30, 1))
    known = Tally(500, other_failures=40, other_oks=460, set_aside=True)
    assert real_failures([drawn, known]) == (360, 49, 1690)
    lapsed = Tally(500, other_failures=40, other_oks=450, set_aside=True)
    assert all_failures([], [drawn, lapsed]) == (None, 49, 1700)


def test_a_million_attempts_give_the_limits_of_melded_betas():
    _, low, high = all_failures(tiers((40_000, 30, 24)), tiers((960_000, 30, 1)))
    beta = partial(np.random.default_rng(1).beta, size=400_000)
    assert low == approx(np.quantile(40_000 * beta(24, 7) + 960_000 * beta(1, 30), 0.025), rel=0.01)
    assert high == approx(
        np.quantile(40_000 * beta(25, 6) + 960_000 * beta(2, 29), 0.975), rel=0.01
    )


def test_many_tiers_are_pooled_by_side():
    side = tiers(*[(1000, 3, 0)] * 10)
    assert all_failures([], side).high == approx(real_failures(side).high, abs=3)
    assert all_failures([], side).high == approx(10_000 * (1 - 0.025 ** (1 / 30)), abs=3)


@pytest.mark.parametrize(
    ("sizes", "counts"), [((400, 9600), [5, 55]), ((300, 700), [21, 39]), ((3, 9600), [3, 57])]
)
def test_worked_splits_of_sixty_reads(sizes, counts):
    assert narrowest_split(sizes, [1, 1], [0, 0], 60) == counts


def test_a_split_in_two_steps_ends_where_one_step_does():
    sizes, weights = (40, 700, 9), (1, -0.5, 1)
    for first, second in product((0, 7, 20), (20, 61, 900)):
        begun = narrowest_split(sizes, weights, [0] * 3, first)
        at_once = narrowest_split(sizes, weights, [0] * 3, second)
        assert narrowest_split(sizes, weights, begun, second) == at_once
        assert sum(at_once) == min(second, sum(sizes))
