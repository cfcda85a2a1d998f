"""Scores, intervals and paired tests over items, against scipy and scikit-learn."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import f1_score

from npbracket.evaluation.items import ITEMS_FILE, Items, paired_test, read_items, write_items

SIZE = 200
NAMES = np.array([f"=item {n}" for n in range(SIZE)])
ONE_GROUP = np.full(SIZE, "")
RATINGS = np.random.default_rng(0).integers(-3, 4, SIZE).astype(float)
LABELS = np.random.default_rng(0).choice(["a", "b", "-c"], SIZE, p=[0.6, 0.3, 0.1])


def rated(noise, seed=1):
    random = np.random.default_rng(seed)
    predicted = (RATINGS + random.normal(0, noise, SIZE)).round(1)
    return Items("spearman", NAMES, ONE_GROUP, RATINGS, predicted, random.random(SIZE) < 0.9)


def labelled(noise, seed=1):
    random = np.random.default_rng(seed)
    predicted = np.where(random.random(SIZE) < noise, random.choice(["a", "b", "d"], SIZE), LABELS)
    return Items("f1", NAMES, ONE_GROUP, LABELS, predicted, random.random(SIZE) < 0.9)


def reference(items):
    if items.statistic == "spearman":
        covered = items[items.is_covered]
        return stats.spearmanr(covered.gold, covered.predicted).statistic
    answers = np.where(items.is_covered, items.predicted, "none")
    return f1_score(items.gold, answers, average="weighted")


@pytest.mark.parametrize("items", [rated(2), labelled(0.4)])
def test_a_score_and_its_interval_agree_with_the_libraries(items):
    assert items.score() == pytest.approx(reference(items))
    draws = np.random.default_rng(5).integers(SIZE, size=(200, SIZE))
    expected = np.quantile([reference(items[draw]) for draw in draws], [0.025, 0.975])
    assert items.interval() == pytest.approx(expected, abs=0.02)


def test_groups_are_averaged_and_a_repeated_item_is_no_new_evidence():
    items = labelled(0.4)
    halves = replace(items, groups=np.repeat(["x", "y"], SIZE // 2))
    assert halves.score() == pytest.approx(np.mean([*map(reference, halves.by_group().values())]))
    twice = replace(items[np.tile(np.arange(SIZE), 2)], groups=np.repeat(["x", "y"], SIZE))
    assert twice.interval() == pytest.approx(items.interval())


@pytest.mark.parametrize(
    ("good", "bad"), [(rated(1), rated(4, 2)), (labelled(0.1), labelled(1, 2))]
)
def test_a_paired_test_takes_the_items_that_both_cover(good, bad):
    both = good.is_covered & bad.is_covered
    found = paired_test(good, bad[np.arange(SIZE)[::-1]])
    assert found.gain == pytest.approx(reference(good[both]) - reference(bad[both]))
    assert found.items == both.sum()
    assert 0 < found.low < found.gain < found.high
    assert found.p < 1e-5
    assert paired_test(good, good) == (0, 0, 0, 1, good.is_covered.sum())
    assert paired_test(good, bad[np.arange(1, SIZE)]) is None


def test_equally_good_models_seldom_differ():
    p_values = [paired_test(rated(2, seed), rated(2, seed + 50)).p for seed in range(1, 21)]
    assert sum(p < 0.05 for p in p_values) <= 3
    assert min(p_values) < 0.3


def test_an_undefined_score_has_no_interval_or_test():
    items = rated(1)
    constant = replace(items, predicted=np.ones(SIZE))
    for undefined in (constant, replace(items, is_covered=np.zeros(SIZE, bool))):
        assert undefined.score() is undefined.interval() is paired_test(undefined, items) is None


def test_items_are_read_back_as_they_were_written(tmp_path):
    assert read_items(tmp_path) == {}
    tests = {"bird": rated(1), "relations": labelled(0.4)}
    write_items(tmp_path, tests)
    for measure, items in read_items(tmp_path).items():
        assert items.score() == pytest.approx(tests[measure].score())
        assert paired_test(items, tests[measure]).gain == 0
    path = tmp_path / ITEMS_FILE
    path.write_text(path.read_text()[:-8])
    with pytest.raises(ValueError, match="cut short"):
        read_items(tmp_path)
