import shutil
import sys
import time
from functools import cached_property
from pathlib import Path

import numpy as np
import pytest

from stppcheck import AdapterError
from stppcheck.adapters.loader import load_preset
from stppcheck.reference_impl.data import unit_examples

HEAD = """
import logging
from pathlib import Path
import numpy as np
HERE = Path(__file__).parent
"""
WAYS_TO_LOAD_WEIGHTS = {
    "at import, by a computed name": """
RATE = np.loadtxt(HERE / f"rate{0}.txt")
class Model:
    def log_prob(self, sequences): return RATE
""",
    "into a nested object with slots": """
class Layer:
    __slots__ = ("rate",)
class Model:
    def __init__(self):
        self.log, self.layers = logging.getLogger(str(HERE)), [Layer()]
        self.layers[0].rate = float(np.loadtxt(HERE / "rate0.txt"))
    def log_prob(self, sequences): ...
""",
    "when first needed": """
class Model:
    def log_prob(self, sequences): return np.load(HERE / "rate.npy")
""",
    "when first needed, from a table": """
class Model:
    def log_prob(self, sequences): return np.loadtxt(HERE / "rate0.txt")
""",
    "when first needed, from a folder": """
class Model:
    folder = HERE / "weights"
    def log_prob(self, sequences): return np.load(self.folder / "late.npy")
""",
    "when first needed, by a computed name": """
from functools import cached_property
class Model:
    @cached_property
    def rate(self): return np.loadtxt(HERE / f"rate{0}.txt")
    @cached_property
    def twin(self): return Model()
    def log_prob(self, sequences): ...
""",
    **{
        form: f"""
from types import MappingProxyType
rate = float(np.loadtxt(HERE / "rate0.txt"))
class Model:
    weights = {form}
    def log_prob(self, sequences): ...
"""
        for form in (
            "np.float64(rate).tobytes()",
            "np.array([{'rate': rate}])",
            "np.array([(rate, 'a')], 'f8,U1')",
            "np.array([1j * rate])",
            "MappingProxyType({'rate': rate})",
            "np.load(HERE / 'rates.NPZ'.lower())",
        )
    },
    "listed": """
class Model:
    model_files = [HERE / "rate0.txt"]
    def log_prob(self, sequences): ...
""",
}


@pytest.fixture(autouse=True)
def own_import_path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


def train(folder, rate):
    np.savetxt(folder / "rate0.txt", [rate])
    np.save(folder / "rate.npy", rate)
    np.savez(folder / "rates.npz", rate=rate)
    (folder / "weights").mkdir(exist_ok=True)
    np.save(folder / "weights/late.npy", rate)


def hashes(path, *fit):
    origin = load_preset(path, *fit).origin
    return origin.adapter_sha256, origin.model_sha256


@pytest.mark.parametrize("way", WAYS_TO_LOAD_WEIGHTS)
def test_a_copy_is_the_same_model_and_a_retrained_one_is_not(tmp_path, way):
    first, second = tmp_path / "first", tmp_path / "second"
    first.mkdir()
    (first / "model.py").write_text(HEAD + WAYS_TO_LOAD_WEIGHTS[way])
    train(first, 1.0)
    shutil.copytree(first, second)
    (second / "model.py").write_text(HEAD + WAYS_TO_LOAD_WEIGHTS[way], newline="\r\n")
    source, model = hashes(first / "model.py")
    assert hashes(second / "model.py") == (source, model)
    train(second, 1.001)
    retrained = hashes(second / "model.py")
    assert retrained[0] == source
    assert retrained[1] != model


@pytest.mark.parametrize(
    "text",
    [
        "from kernel_a import f\nclass Model:\n def log_prob(self, s): return f()",
        "import kernel_b\nclass Model:\n def log_prob(self, s): return kernel_b.f()",
        "class Model:\n def log_prob(self, s):\n  from kernel_c import f\n  return f()",
    ],
)
def test_an_edit_to_a_neighbouring_module_changes_the_source_hash(tmp_path, text):
    def write(body):
        for name in "abc":
            (tmp_path / f"kernel_{name}.py").write_text(f"def f(): return {body}")

    (tmp_path / "model.py").write_text(text)
    write("1")
    before = hashes(tmp_path / "model.py")[0]
    write("22")
    assert hashes(tmp_path / "model.py")[0] != before


class Fitted:
    def __init__(self, noise=0.0):
        self.noise = lambda: noise * np.random.default_rng().random()

    def fit(self, train, rng):
        self.rate = 1 + self.noise()

    def log_prob(self, sequences): ...


def test_a_fitted_model_is_known_by_its_data_its_seed_and_what_it_learnt():
    data = unit_examples()
    assert hashes(Fitted, data, 0) == hashes(Fitted, data, 0)
    assert hashes(Fitted, data, 0) != hashes(Fitted, data, 1)
    assert hashes(Fitted, data, 0) != hashes(Fitted, data[1:], 0)
    assert hashes(Fitted(noise=1), data, 0) != hashes(Fitted(noise=1), data, 0)


def test_a_trained_model_does_not_depend_on_the_data_or_the_seed():
    class Trained:
        def log_prob(self, sequences): ...

    assert hashes(Trained, unit_examples(), 3) == hashes(Trained)


def test_a_library_function_in_use_is_part_of_the_model():
    class Activated:
        def __init__(self, activation):
            self.activation = activation

        def log_prob(self, sequences): ...

    assert hashes(Activated(np.exp)) != hashes(Activated(np.tanh))


def test_torch_weights_count():
    torch = pytest.importorskip("torch")

    class Network(torch.nn.Module):
        def __init__(self, seed):
            super().__init__()
            torch.manual_seed(seed)
            self.layers = torch.nn.Sequential(torch.nn.GRU(2, 3))

        def log_prob(self, sequences): ...

    assert hashes(Network(0)) == hashes(Network(0)) != hashes(Network(1))


def test_a_missing_model_file_is_named(tmp_path):
    (tmp_path / "model.py").write_text(HEAD + WAYS_TO_LOAD_WEIGHTS["listed"])
    with pytest.raises(AdapterError, match=r"rate0\.txt, which does not exist"):
        load_preset(tmp_path / "model.py")


started = time.time()


class Ordinary:
    def __init__(self, path="rate.npy", log="rate0.txt", device="cpu"):
        self.path, self.log, self.device, self.started = path, log, device, True
        self.rng, self._cache = np.random.default_rng(), {}

    @cached_property
    def rate(self):
        return np.load(self.path)

    def log_prob(self, sequences):
        self._cache[len(sequences)] = self.rate * self.rng.random() * self.started
        np.save("disk_cache.npy", self.rng.random())


def test_use_paths_and_devices_do_not_make_another_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train(tmp_path, 1.0)
    fresh, used = hashes(Ordinary), Ordinary()
    used.log_prob([])
    monkeypatch.setitem(globals(), "started", 0.0)
    assert hashes(used) == fresh
    assert hashes(Ordinary(str(tmp_path / "rate.npy"), tmp_path / "rate0.txt", "cuda:1")) == fresh
    assert hashes(Ordinary(Path("rate.npy"))) == fresh
    train(tmp_path, 2.0)
    assert hashes(Ordinary) != fresh


def test_the_name_that_a_file_is_imported_under_does_not_count(tmp_path):
    for name in ("one", "two"):
        (tmp_path / f"{name}.py").write_text("class Model:\n def log_prob(self, s): __name__")
    assert hashes(tmp_path / "one.py") == hashes(tmp_path / "two.py")


@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_a_fit_on_global_streams_follows_the_seed_and_leaves_them_alone(library):
    module = pytest.importorskip(library)
    draw = module.rand if library == "torch" else module.random.rand

    class Careless:
        def __init__(self):
            self.start = draw(3)

        def fit(self, train, rng):
            self.weights = self.start + draw(3)

        def log_prob(self, sequences): ...

    data, following = unit_examples(), []
    for _ in "12":
        following.append((hashes(Careless, data, 0), float(draw(1)[0])))
    (first, after_first), (second, after_second) = following
    assert first == second
    assert after_first != after_second
    assert (
        load_preset(Careless, data, 1).adapter.start != load_preset(Careless, data).adapter.start
    ).all()


def test_a_data_frame_of_names_and_numbers_counts():
    pandas = pytest.importorskip("pandas")

    class Tabled:
        def __init__(self, rate):
            self.table = pandas.DataFrame({"name": ["rate"], "value": [rate]})

        def log_prob(self, sequences): ...

    assert hashes(Tabled(1.0)) == hashes(Tabled(1.0)) != hashes(Tabled(2.0))
