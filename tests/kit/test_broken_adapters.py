"""A broken adapter gets one message, which points at the user's code and never at the kit's."""

import warnings
from textwrap import dedent, indent

import pytest

import stppcheck
from stppcheck.adapters.loader import load_preset
from stppcheck.spec.contract import METHODS

EXAMPLES = "examples = [{'times': [1, 2, 4], 'locations': [[0, 0], [1, 1], [0.5, 0]]}]\n"
# More of the body of a sound adapter's class, and what the message must then hold.
BROKEN = {
    "syntax": ("def log_prob(:", ["SyntaxError", "mine.py, line"]),
    "import": ("rate = 1 / 0", ["ZeroDivisionError", "mine.py, line", "rate = 1 / 0"]),
    "exit": ("raise SystemExit(0)", ["SystemExit", "mine.py, line"]),
    "skip": ("import pytest; pytest.skip('no GPU')", ["no GPU", "mine.py, line"]),
    "arguments": ("def __init__(self, rate): ...", ["Mine()", "'rate'"]),
    "fit": (EXAMPLES + "def fit(self, train, rng): {}['w']", ["fit raised KeyError", "mine.py"]),
    "unfitted": ("def fit(self, *_): ...\ndef log_prob(self, _): self.w", ["give --data"]),
    "property": ("examples = property(lambda self: 1 / 0)", ["examples raised", "mine.py, line"]),
    "declaration": ("precision = 'single'", ["precision is 'single'", "float32"]),
    "domain": ("domain = (0, 1, 0, 1)", ["domain is (0, 1, 0, 1)", "((x0, x1), (y0, y1))"]),
    "shape": (
        "def ground_intensity(self, contexts, tau): return tau[:, 0]",
        ["ground_intensity returned an array of shape (3,)", "expected (R, G)"],
    ),
    "no return": ("def log_prob(self, sequences): pass", ["log_prob returned None"]),
    "in a library": (
        "@np.errstate(all='ignore')\ndef log_prob(self, _): np.linalg.inv([[0]])",
        ["LinAlgError", "mine.py, line", "np.linalg.inv", "on 3 sequences of"],
    ),
    "misspelt": ("sample_nxt = sample_next; del sample_next", ["sample_nxt for sample_next"]),
}


@pytest.fixture
def mine(write, sound):
    return lambda body: write("mine.py", dedent(sound) + indent(body, "    "))


@pytest.mark.parametrize(("body", "phrases"), BROKEN.values(), ids=BROKEN)
def test_a_broken_adapter_gets_one_message(mine, body, phrases):
    mine(body)
    report = stppcheck.check("mine")
    assert not report
    assert {each.outcome for each in report.results[1:]} == {"blocked"}
    text = repr(report)
    assert [each for each in phrases if each not in text] == [], text
    assert "stppcheck/" not in text
    assert len(text.splitlines()) < 12


def test_answers_that_change_block_the_integrals_alone(mine):
    mine("def log_prob(self, given): return [-np.random.rand(len(each)) for each in given]")
    report = stppcheck.check("mine", effort="quick")
    assert report["calls-are-repeatable"].outcome == "fail"
    assert report["nll-integrates-to-one"].details == {"reason": "calls-are-repeatable failed"}
    assert report["batch-is-irrelevant"].outcome == "fail"
    assert report["spatial-density-integrates-to-one"].outcome == "not_applicable"


def test_a_method_that_is_not_implemented_is_absent(mine):
    stubs = [each for each in METHODS if each != "sample_next"]
    mine("".join(f"def {each}(self, *_): raise NotImplementedError\n" for each in ["fit", *stubs]))
    assert list(filter(load_preset("mine").has, METHODS)) == ["sample_next"]


def test_a_warning_while_loading_is_no_failure(mine):
    mine("import warnings; warnings.warn('old weights')")
    with warnings.catch_warnings(record=True, action="error") as shown:
        assert stppcheck.check("mine", effort="quick")
    assert [str(each.message) for each in shown] == ["old weights"]


def test_the_report_says_which_methods_would_add_checks(mine):
    mine("")
    report = stppcheck.check("mine", effort="quick")
    hints = repr(report).partition("to check more")[2]
    assert "rollout (+1)" in hints
    assert "sample_next" not in hints
    assert "no verdict" in hints
    assert report["draws-are-valid"].outcome == "pass"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "say what to check"),
        ({"adapter": "hawkes", "scorer": "reference"}, "say what to check"),
        ({"adapter": "hawkes", "effort": "quik"}, "Did you mean quick"),
    ],
)
def test_a_wrong_call_is_refused(arguments, message):
    with pytest.raises(stppcheck.InputError, match=message):
        stppcheck.check(**arguments)
