import numpy as np
import pytest
from scipy.signal import lfilter

from stppcheck import InputError, paired_comparison
from stppcheck.spec.metric import metrics


@pytest.mark.parametrize(
    "case", metrics()["paired_difference"].vectors(), ids=lambda case: case["description"]
)
def test_vectors(case):
    found = paired_comparison(**case["input"], rng=np.random.default_rng(0))
    for name, value in case["expected"].items():
        assert float(getattr(found, name)) == pytest.approx(float(value), abs=case["tolerance"])


def share_resolved(lengths, gap, trials):
    rng = np.random.default_rng(0)
    resolved = 0
    for _ in range(trials):
        sequence = np.repeat(np.arange(10), lengths(rng))
        a, b = 0.3 * rng.normal(size=(2, 10))[:, sequence] + rng.exponential(
            size=(2, len(sequence))
        )
        resolved += paired_comparison(a + gap, b, sequence, rng).resolved
    return resolved / trials


@pytest.mark.parametrize(
    "lengths",
    [
        lambda rng: rng.integers(80, 130, 10),
        lambda rng: np.ceil(60 * rng.lognormal(size=10)).astype(int),
        lambda rng: np.append(1000, rng.integers(20, 80, 9)),
    ],
    ids=["alike", "log-normal", "one dominant"],
)
def test_equal_models_are_seldom_called_different(lengths):
    assert share_resolved(lengths, gap=0, trials=2000) <= 0.055


def test_a_gap_of_five_standard_errors_is_resolved():
    assert share_resolved(lambda rng: 100, gap=0.7, trials=200) > 0.9


def test_order_and_spelling_of_labels_do_not_matter():
    rng = np.random.default_rng(1)
    a, b = rng.normal(size=(2, 200))
    sequence, order = np.repeat(np.arange(10), 20), rng.permutation(200)
    plain = paired_comparison(a, b, sequence, np.random.default_rng(2))
    labels = [f"window {each}" for each in sequence[order]]
    swapped = paired_comparison(b[order], a[order], labels, np.random.default_rng(2))
    assert (swapped.low, swapped.high) == pytest.approx((-plain.high, -plain.low))


@pytest.mark.parametrize(
    ("a", "b", "message"),
    [
        ([[1.0], [2.0]], [1.0, 2.0], "one shape"),
        ([1.0, 2.0], [1.0], "one shape"),
        ([1.0, np.nan], [1.0, 2.0], "1 of the 2 targets"),
        ([np.inf, np.inf], [np.inf, 2.0], "2 of the 2 targets"),
    ],
)
def test_bad_scores_are_refused(a, b, message):
    with pytest.raises(InputError, match=message):
        paired_comparison(a, b, [0, 1], np.random.default_rng(0))


def test_blocks_of_time_resolve_a_gap_and_little_else():
    """Scores are correlated over some five events, and their mean has a standard error of 0.02."""
    rng = np.random.default_rng(0)
    noise = lfilter([0.2], [1, -0.8], rng.normal(size=(400, 2500)))
    zeros = np.zeros(2500)
    shares = [
        np.mean([paired_comparison(each + gap, zeros, zeros, rng).resolved for each in noise])
        for gap in (0, 0.12)
    ]
    assert shares[0] <= 0.05
    assert shares[1] > 0.85


def test_one_block_with_most_events_hides_no_gain_that_every_block_shows():
    rng = np.random.default_rng(0)
    times = np.append(np.linspace(0, 100, 300), np.linspace(50.1, 51, 3000))
    gains = np.append(rng.normal(0.5, 1, 300), rng.normal(6, 1, 3000))
    found = paired_comparison(gains, 0 * gains, 0 * gains, rng, times)
    assert 0 < found.low < 0.5 < found.difference < found.high < 6.1


def test_a_few_sequences_are_laid_end_to_end_whatever_their_clocks():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 300))
    sequence, times = np.repeat([0, 1, 2], 100), np.tile(np.arange(100.0) ** 2, 3)
    order = rng.permutation(300)
    plain = paired_comparison(a, b, sequence, rng, times)
    moved = (times + 1e6 * sequence)[order]
    assert np.isfinite(plain.high)
    assert paired_comparison(a[order], b[order], sequence[order], rng, moved) == plain
