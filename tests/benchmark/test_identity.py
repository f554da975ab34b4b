import json
import shutil
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from stppcheck import AdapterError
from stppcheck.adapters.identity import identify, presets_among, same_model
from stppcheck.adapters.loader import load_preset
from stppcheck.adapters.local_files import watching
from stppcheck.reference_impl.data import read_splits


def events(seed, n=700):
    rng = np.random.default_rng(seed)
    return [{"times": rng.exponential(size=n).cumsum(), "locations": rng.normal(size=(n, 2))}]


TEST, TRAIN = events(0), events(1)


@pytest.fixture(autouse=True)
def own_imports(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.chdir(tmp_path)


def origin(adapter, train=None, seed=0, test=TEST):
    """As a result records it, from a process that has not yet imported the helper modules."""
    for name in [each for each in sys.modules if each.startswith("helper")]:
        del sys.modules[name]
    splits = read_splits({"test": test, "train": train})
    with watching() as opened:
        preset = load_preset(adapter, splits.get("train"), seed)
        return json.loads(json.dumps(asdict(identify(preset, splits, opened))))


class Scored:
    """Its score is a function of its settings and of the sequence."""

    def __init__(self, score=lambda settings, each: -each.times, settings=None):
        self.score, self.settings, self.calls = score, settings, 0

    def log_prob(self, sequences):
        self.calls += 1
        return [self.score(self.settings, each) + 0 * each.times for each in sequences]


PAIRS = {
    "swapped": (
        {"rate": 1.5, "spread": 0.2},
        {"spread": 1.5, "rate": 0.2},
        lambda s, each: np.log(s["rate"]) - (each.locations[:, 0] / s["spread"]) ** 2,
    ),
    "origin": (1.7e9, 1.7e9 + 60, lambda s, each: np.sin((each.times - s) / 86_400)),
    "sets": ({3, 500}, {3, 501}, lambda s, each: np.isin(each.times // 1, [*s]) * each.times),
    "units": ("1/day", "1/s", lambda s, each: {"1/day": 0.0, "1/s": 11.4}[s]),
    "shapes": (np.ones((2, 3)), np.ones((3, 2)), lambda s, each: s[0].sum()),
    "memo": ({"memo": {"rate": 1}}, {"memo": {"rate": 2}}, lambda s, each: s["memo"]["rate"]),
    "late": (0.0, 0.01, lambda s, each: s * (np.arange(len(each)) > 650)),
}


@pytest.mark.parametrize("pair", PAIRS)
def test_objects_that_answer_differently_are_two_models(pair):
    first, second, score = PAIRS[pair]
    one, again, other = (origin(Scored(score, each)) for each in (first, first, second))
    assert same_model(one, again)
    assert not same_model(one, other)
    assert presets_among([one, other, again]) == [0, 1, 0]


def test_use_and_the_last_digits_make_no_other_model():
    used = Scored()
    first = origin(used)
    assert used.calls
    assert same_model(first, origin(used))
    assert same_model(first, origin(Scored(lambda _, each: -each.times * (1 + 1e-13))))


@pytest.mark.parametrize("draw", [np.random.default_rng(0).normal, np.random.normal])
def test_a_noisy_likelihood_is_known_to_within_its_noise(draw):
    def noisy(level):
        return origin(Scored(lambda _, each: level + 0.1 * draw(size=len(each))))

    first = noisy(-1.0)
    assert all(same_model(first, noisy(-1.0)) for _ in range(30))
    assert not same_model(first, noisy(-1.2))


def test_a_sampler_is_known_by_its_draws():
    class Sampler:
        def __init__(self, rate=1.0, spread=1.0):
            self.rate, self.spread = rate, spread

        def sample_next(self, contexts, n, rng):
            waits = rng.exponential(1 / self.rate, (len(contexts), n))
            return waits, rng.normal(0, self.spread, (*waits.shape, 2))

    samplers = Sampler(), Sampler(), Sampler(rate=1.001), Sampler(spread=1.001)
    assert presets_among(list(map(origin, samplers))) == [0, 0, 1, 2]


def test_dates_are_probed_alike_with_and_without_training_data():
    for name, year in ("train", 2020), ("test", 2022):
        rows = (f"{year}-01-{day:02}T06:00,{day % 3},{day % 5}" for day in range(1, 29))
        Path(f"{name}.csv").write_text("\n".join(["time,x,y", *rows]))
    assert same_model(origin(Scored, test="test.csv"), origin(Scored, "train.csv", test="test.csv"))


HEAD = "from pathlib import Path\nimport numpy as np\nHERE = Path(__file__).parent\nclass Model:\n"
SCORES = "  return [-each.times for each in s]\n"
# None of these edits shows in the model's answers.
WAYS_TO_DEPEND = {
    "helper_a.py": " from helper_a import X\n def log_prob(self, s):\n",
    "helper_b.py": " def log_prob(self, s):\n  import helper_net\n",
    "helper_c.py": " def save(self, folder):\n  import helper_c\n def log_prob(self, s):\n",
    "helper_d.py": " def log_prob(self, s):\n  __import__('helper_' + 'd')\n",
    "helper_pack/inner.py": " import helper_pack\n def log_prob(self, s):\n",
    "at_import.cfg": " text = (HERE / 'at_import.cfg').read_text()\n def log_prob(self, s):\n",
    "late0": " def log_prob(self, s):\n  (HERE / f'late{0}').read_text()\n",
    "weights/listed": " model_files = [HERE / 'weights']\n def log_prob(self, s):\n",
}


@pytest.mark.parametrize("edited", WAYS_TO_DEPEND)
def test_a_copy_is_the_same_model_until_a_file_that_it_uses_changes(edited):
    texts = {
        "model.py": HEAD + WAYS_TO_DEPEND[edited] + SCORES,
        "helper_net.py": "from helper_b import X\n",
        "helper_pack/__init__.py": "def later():\n from . import inner\n",
        edited: "X = 1\n",
    }
    for folder, newline in ("first", "\n"), ("second", "\r\n"):
        for name, text in texts.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(text, newline=newline if "." in name else "\n")
    first = origin("first/model.py")
    shutil.rmtree("first")
    Path("second/unused.py").write_text("X = 3")
    assert same_model(first, origin("second/model.py"))
    Path("second", edited).write_text("X = 22\n")
    assert not same_model(first, origin("second/model.py"))


def test_a_log_that_the_model_writes_and_reads_is_no_part_of_it():
    def score(_, each):
        with Path("calls.log").open("a") as log:
            log.write("called\n")
        return -each.times * bool(Path("calls.log").read_text())

    assert same_model(origin(Scored(score)), origin(Scored(score)))


def test_a_missing_model_file_is_named():
    Path("model.py").write_text(HEAD + WAYS_TO_DEPEND["weights/listed"] + SCORES)
    with pytest.raises(AdapterError, match="weights, which does not exist"):
        origin("model.py")


class Fitted(Scored):
    def __init__(self, prior=0.0):
        super().__init__(lambda level, _: level)
        self.prior, self.start = prior, np.random.rand()

    def fit(self, train, rng):
        Path("settings.txt").exists() and Path("settings.txt").read_text()
        self.settings = self.prior + self.start + np.random.rand()


def test_a_fit_on_global_streams_follows_the_seed_and_leaves_them_alone():
    np.random.seed(5)
    assert same_model(origin(Fitted, TRAIN), origin(Fitted, TRAIN))
    assert not same_model(origin(Fitted, TRAIN), origin(Fitted, TRAIN, seed=1))
    assert np.random.rand() == np.random.RandomState(5).rand()


def test_fits_are_seeds_if_only_the_seed_sets_them_apart():
    Path("settings.txt").write_text("one")
    seeds = [origin(Fitted, TRAIN, seed) for seed in (0, 1)]
    assert presets_among([*seeds, origin(Fitted, events(2), 2)]) == [0, 0, 1]
    assert presets_among([*seeds, origin(Fitted(prior=9), TRAIN, 1)]) == [0, 1, 2]
    Path("settings.txt").write_text("two")
    assert presets_among([*seeds, origin(Fitted, TRAIN, 2)]) == [0, 0, 1]


def test_what_a_fit_saves_does_not_set_its_seeds_apart():
    class Saves(Fitted):
        def fit(self, train, rng):
            super().fit(train, rng)
            self.model_files = [Path("weights.npy")]
            np.save("weights.npy", self.settings)
            self.settings = np.load("weights.npy")

    assert presets_among([origin(Saves, TRAIN, seed) for seed in (0, 1)]) == [0, 0]


def test_trained_models_are_seeds_only_if_they_name_one_recipe():
    def trained(level, recipe=None):
        model = Scored(lambda level, _: level, level)
        model.recipe = recipe
        return origin(model)

    models = [trained(1), trained(2), trained(3, "gru"), trained(4, "gru"), trained(5, "lstm")]
    assert presets_among(models) == [0, 1, 2, 2, 3]
