import shutil
import sys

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
