import json
import re
from pathlib import Path
from textwrap import dedent

import numpy as np
import pytest


def write(name, *sequences):
    rng = np.random.default_rng(len(name))
    records = ({"times": rng.random(len(x)).cumsum().tolist(), "marks": x} for x in sequences)
    Path(name).write_text("\n".join(map(json.dumps, records)))


@pytest.mark.parametrize("preset", ["uniform", "multivariate"])
@pytest.mark.parametrize(("old", "new"), [(["fire", "theft"], "arson"), ([0, 1], 3)])
def test_the_remedy_for_a_new_category_works(cli, preset, old, new):
    write("known.jsonl", old * 20)
    write("new.jsonl", [*old * 5, new])
    name = f"{preset}_{new}"
    words = "--train=known.jsonl", "--test=new.jsonl", "--sections=nll", f"--out={name}"
    refused = cli("evaluate", f"--adapter={preset}", *words)
    assert refused.exit_code == 2
    code = dedent(refused.stderr.partition("):\n")[2])
    Path(f"{name}.py").write_text(
        code.replace("uniform", preset).replace("Uniform", preset.title())
    )
    assert cli("evaluate", f"--adapter={name}.py", *words).exit_code == 0
    assert np.isfinite(np.load(f"{name}/per_context.npz")["nll_mark"]).sum() == 10


def test_evaluate_and_compare_print_one_share(cli):
    write("thirty.jsonl", [0, 1] * 15)
    words = "--adapter=uniform", "--test=thirty.jsonl", "--sections=nll", "--out=share"
    for result in cli("evaluate", *words), cli("compare", "share"):
        assert set(re.findall(r"(\S+) of the events", result.stdout)) == {"96.7%"}  # 29 of 30
