import random
from itertools import product

import pytest
from scipy.stats import hypergeom

from samplers.change import Change, chance_of_cluster


def change_over(payloads):
    change = Change()
    for counts in payloads:
        change.add(*counts)
    return change


def test_it_agrees_with_r_on_the_berkeley_admissions():
    # mantelhaen.test(UCBAdmissions) gives 0.2323, though the pooled rates differ by 14 points.
    departments = [
        (512, 825, 89, 108),
        (353, 560, 17, 25),
        (120, 325, 202, 593),
        (138, 417, 131, 375),
        (53, 191, 94, 393),
        (22, 373, 24, 341),
    ]
    assert change_over(departments).p_value == pytest.approx(0.2323, abs=5e-5)


def test_single_trials_need_six_flips_one_way_as_the_sign_test_does():
    assert change_over([(1, 1, 0, 1)] * 5).p_value > 0.05
    assert change_over([(1, 1, 0, 1)] * 6).p_value < 0.05


@pytest.mark.parametrize("trials", [1, 5])
def test_an_unchanged_target_is_seldom_called_changed(trials):
    chance = random.Random(1)
    rates = [chance.betavariate(0.4, 1) for _ in range(40)]

    def hits(rate):
        return sum(chance.random() < rate for _ in range(trials))

    reruns = [change_over((hits(r), trials, hits(r), trials) for r in rates) for _ in range(1000)]
    assert sum(change.p_value < 0.05 for change in reruns) <= 50


def test_the_lady_tasting_tea():
    assert chance_of_cluster(3, 4, 4, 8) == pytest.approx(17 / 70)


def test_the_chance_of_a_cluster_is_the_hypergeometric_tail():
    for group, marked in product((1, 7, 30, 40), (0, 3, 25, 40)):
        for found in range(max(0, group + marked - 40), min(group, marked) + 1):
            expected = hypergeom.sf(found - 1, 40, marked, group)
            assert abs(chance_of_cluster(found, group, marked, 40) - expected) < 1e-9
