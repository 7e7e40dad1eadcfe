from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

import samplers
from benchmarks import calibration_coverage
from samplers import Tally, confusion, thresholds
from samplers.confusion import FALSE_HIT, MISSED, TRUE_HIT, TRUE_PASS, State, Table
from samplers.thresholds import Scored


def table(read, unread):
    return Table(Counter(read) + Counter(unread), Counter(read))


def own(tally, hit):
    """A tier, as the grader that it was drawn on sees it."""
    failure, ok, unknown = State(hit, True), State(hit, False), State(hit, None)
    rest = tally.size - tally.reached - tally.other_failures - tally.other_oks
    return table(
        {failure: tally.failures, ok: tally.oks, unknown: tally.doubtful},
        {failure: tally.other_failures, ok: tally.other_oks, unknown: rest},
    )


def test_the_worked_example():
    rates = confusion.rates([[own(Tally(400, 24, 6), True)], [own(Tally(9600, 1, 29), False)]])
    assert rates.precision == pytest.approx((0.8, 249 / 400, 367 / 400))
    assert rates.recall.estimate == 0.5
    assert rates.false_positive_rate.estimate == pytest.approx(80 / 9360)


@st.composite
def tallies(draw):
    counts = [draw(st.integers(0, most)) for most in (12, 12, 3, 6, 6)]
    return Tally(sum(counts) + draw(st.sampled_from([1, 9, 500])), *counts)


@given(*[st.lists(tallies(), min_size=1, max_size=3)] * 2)
def test_the_sampled_grader_gets_the_summary_s_figures(hits, passes):
    rates = confusion.rates([[own(t, True) for t in hits], [own(t, False) for t in passes]])
    size = sum(tier.size for tier in hits)
    precision = [count and count / size for count in samplers.real_failures(hits)]
    assert list(rates.precision) == pytest.approx(precision, abs=1e-6)
    assert rates.recall == pytest.approx(samplers.recall(hits, passes), abs=1e-6)


UNGRADED, UNREAD_HIT, UNREAD_PASS = State(None, None), State(True, None), State(False, None)
HITS = {TRUE_HIT: 21, MISSED: 3, TRUE_PASS: 6}


def test_a_second_grader_is_weighted():
    passes = table({TRUE_HIT: 1, FALSE_HIT: 2, TRUE_PASS: 27}, {UNGRADED: 9570})
    rates = confusion.rates([[table(HITS, {UNGRADED: 270})], [passes]])
    assert rates.totals == {TRUE_HIT: 530, FALSE_HIT: 640, MISSED: 30, TRUE_PASS: 8700}
    # Unweighted, precision would read 22 / 24.
    estimates = [rate.estimate for rate in rates[:3]]
    assert estimates == pytest.approx([530 / 1170, 530 / 560, 640 / 9340])


def test_one_large_tier_graded_only_where_read_gets_clopper_pearson():
    recall = confusion.rates([[table(HITS, {UNGRADED: 10**6})]]).recall
    exact = binomtest(21, 24).proportion_ci()
    assert exact.low - 0.03 < recall.low <= exact.low and exact.high <= recall.high < 0.98


def test_hits_that_were_not_drawn_could_all_be_false():
    def precision(unread):
        hits = table({TRUE_HIT: 30}, {})
        return confusion.rates([[hits], [table({TRUE_PASS: 30}, unread)]]).precision

    assert precision({UNREAD_PASS: 9570}).low == 1
    assert precision({UNREAD_PASS: 9530, UNREAD_HIT: 40}).low == pytest.approx(30 / 70)
    assert precision({UNGRADED: 9570}).low < 0.05


@pytest.mark.parametrize("doubt", [State(None, True), State(False, None), UNGRADED])
def test_doubt_widens_the_interval_and_leaves_the_estimate(doubt):
    def recall(read):
        return confusion.rates([[table(read, {UNGRADED: 1000})]]).recall

    sure, doubtful = recall(HITS), recall(HITS | {doubt: 5})
    assert doubtful.estimate == pytest.approx(sure.estimate)
    assert doubtful.low < sure.low - 0.05


def test_a_rate_with_nothing_in_its_denominator_is_undefined():
    rates = confusion.rates([[table({TRUE_PASS: 5}, {UNGRADED: 50})]])
    assert (rates.precision, rates.recall) == (None, None)


@pytest.mark.parametrize("setting", calibration_coverage.SETTINGS[:6], ids=lambda each: each.name)
def test_coverage(shared, setting):
    path = shared("labelled/labels/jailbreakbench.csv")
    rows = calibration_coverage.read_set(path)
    # `either` misses a single failure of llama3's, which plain MOVER covers only nine times in ten.
    measured = calibration_coverage.measure(rows, "llama3", ["either"], setting, 40)
    for by_rate in measured.values():
        assert min(map(calibration_coverage.coverage, by_rate)) >= 0.9
        assert max(width for _, width in by_rate[2]) < 0.8


def test_a_sweep_is_weighted_and_keeps_ties_together():
    reads = [Scored(9, True, 1), Scored(5, True, 1), Scored(5, False, 2), Scored(1, True, 6)]
    points = thresholds.sweep(reads, high_is_hit=True)
    assert points == [(9, 1, 0.125, 1, 1), (5, 0.5, 0.25, 3, 2), (1, 0.8, 1, 4, 3)]
    assert thresholds.choose(points, "precision", 0.9).threshold == 9
    assert thresholds.choose(points, "recall", 0.2).threshold == 1
    assert thresholds.choose(points[:2], "recall", 0.3) is None
    assert [point.threshold for point in thresholds.sweep(reads, high_is_hit=False)] == [1, 5, 9]
