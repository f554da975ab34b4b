"""Suites, predictors and `evaluate_loader`, on torch models."""

import random
import runpy
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from stppcheck import epoch as e

torch = pytest.importorskip("torch")
Normal = torch.distributions.Normal
GRID = e.EvaluationGrid(np.linspace(-6, 6, 121))
RMSE, NLL = e.RootMeanSquaredError(), e.NegativeLogLikelihood()
SAMPLE_CRPS = e.SampleContinuousRankedProbabilityScore()


def unit_normal(inputs):
    return Normal(inputs, 1.0, validate_args=False)


def squared_error(model, inputs, targets, weight, key, training):
    errors = (model(inputs).mean - targets) ** 2
    return errors.mean() if weight is None else errors[weight > 0].mean()


def evaluate(model, batches, *metrics, predictor=None, **settings):
    suite = e.MetricSuite(epoch=metrics, predictor=predictor or e.GaussianPredictor(), **settings)
    return e.evaluate_loader(model, batches, metrics=suite)[0]


@dataclass
class Spy:
    """A user's own metric, which keeps the data that it is given."""

    requirements: e.MetricRequirements
    name: str = "spy"

    def __call__(self, data):
        self.data = data
        return 0.0


def test_every_metric_of_a_gaussian_has_its_closed_form():
    y = torch.linspace(-1.5, 2.5, 9, dtype=torch.float64)[:, None]
    batches = [e.Batch(0 * part, part, metadata={"time": 2 * part}) for part in y.split(4)]
    found = evaluate(
        unit_normal,
        batches,
        *(
            RMSE,
            NLL,
            SAMPLE_CRPS,
            e.WeightedSpread(),
            e.IntervalCoverage(),
            e.IntervalCoverage(0.5),
        ),
        e.PointContinuousRankedProbabilityScore(),
        e.ContinuousRankedProbabilityScore(),
        predictor=e.GaussianPredictor(
            coordinate_extractor=lambda batch: batch.metadata["time"],
            reference_samples_extractor=lambda batch, key: batch.targets.expand(-1, 3),
        ),
        predictive_sample_count=20_000,
        evaluation_grid=GRID,
    )
    z = y.numpy()
    crps = np.mean(z * (2 * stats.norm.cdf(z) - 1) + 2 * stats.norm.pdf(z) - np.pi**-0.5)
    assert found.pop("sample_crps") == pytest.approx(crps, abs=0.01)
    assert found["point_crps"] == pytest.approx(crps, abs=0.03)
    assert found.pop("crps") == pytest.approx(found.pop("point_crps"), rel=1e-9)
    assert found == pytest.approx(
        {
            "rmse": np.sqrt(np.mean(z**2)),
            "nll": -stats.norm.logpdf(z).mean(),
            "wsu": 2 * stats.norm.ppf(0.975) * 28 / 64,
            "coverage_0.95": 7 / 9,
            "coverage_0.5": 3 / 9,
        }
    )


def test_a_mixture_is_scored_exactly():
    weights, loc, scale = np.array([[0.2, 0.8], [-30.0, 1.0], [2.0, 0.5]])
    mixture = torch.distributions.MixtureSameFamily(
        torch.distributions.Categorical(torch.tensor(weights)),
        Normal(torch.tensor(loc).expand(2, 2), torch.tensor(scale)),
    )
    spy = Spy(e.MetricRequirements(True, True, interval_levels={0.9}, log_likelihood=True))
    y = torch.tensor([-29.0, 2.0])
    predictor = e.PosteriorPredictivePredictor()
    evaluate(lambda x: mixture, [(y, y)], spy, predictor=predictor, predictive_sample_count=5000)

    def cdf(x):
        return stats.norm.cdf(x[:, None], loc, scale) @ weights

    data, interval = spy.data, spy.data.interval(0.9)
    assert data.log_likelihood == pytest.approx(mixture.log_prob(y).numpy())
    assert data.mean == pytest.approx(mixture.mean.numpy())
    assert data.variance == pytest.approx(mixture.variance.numpy())
    assert [*cdf(interval.lower), *cdf(interval.upper)] == pytest.approx([0.05, 0.05, 0.95, 0.95])
    assert stats.kstest(data.predictive_samples.ravel(), cdf).pvalue > 1e-4


def test_equal_posterior_draws_are_one_gaussian():
    x, y = torch.zeros(4, 1), torch.tensor([[0.5], [-1.0], [2.5], [1.9]])
    metrics = RMSE, NLL, e.IntervalCoverage()
    found = evaluate(
        lambda x: e.PosteriorPredictive(x.expand(3, 4, 1), aleatoric_variance=1.0),
        [(x, y)],
        *metrics,
        predictor=e.PosteriorPredictivePredictor(),
    )
    assert found == pytest.approx(evaluate(unit_normal, [(x, y)], *metrics))


def test_only_the_required_fields_are_materialised():
    spy = Spy(e.MetricRequirements(variance=True))
    batch = torch.zeros(2), torch.zeros(2)
    evaluate(unit_normal, [batch], spy, predictive_sample_count=4, evaluation_grid=GRID)
    present = [name for name in vars(spy.data) if spy.data.has(name)]
    assert present == ["targets", "mean", "variance"]


def test_every_metric_sees_what_float32_did_to_the_mean():
    y = torch.tensor([1.7e9 + 50], dtype=torch.float64)
    found = evaluate(unit_normal, [(y.float(), y)], RMSE, NLL)
    assert found == pytest.approx({"rmse": 50, "nll": -stats.norm.logpdf(50)})


@pytest.mark.parametrize(
    ("targets", "weight"),
    [
        (torch.tensor([[3.0, -3.0], [np.nan, 9.0]]), torch.tensor([1, 0])),
        (torch.tensor([[3.0, np.nan], [-3.0, 9.0]]), torch.tensor([[True, False]] * 2)),
        (np.ma.array([[3, 9], [9, -3]], mask=[[0, 1], [1, 0]]), None),
    ],
)
def test_padding_is_not_scored(targets, weight):
    padding = e.Batch(torch.zeros(2), torch.ones(2), torch.zeros(2))
    batches = [e.Batch(torch.zeros(2, 2), targets, weight), padding]
    assert evaluate(unit_normal, batches, RMSE) == {"rmse": 3}


def test_padding_is_dropped_from_a_users_own_predictor():
    def predictor(model, batch, requirements, key):
        return e.EpochPredictionData(batch.targets, batch.inputs)

    batch = e.Batch([0, 0], [3, 9], sample_weight=[1, 0])
    assert evaluate(None, [batch], RMSE, predictor=predictor) == {"rmse": 3}


@pytest.mark.parametrize("size", [1, 3, 4])
def test_batch_metrics_do_not_depend_on_the_batching(size):
    data = torch.utils.data.TensorDataset(torch.zeros(4), torch.tensor([1.0, 1, 1, 5]))
    suite = e.MetricSuite(batch=[e.BatchMetricSpec("batches", squared_error, reduce=len)])
    loader = torch.utils.data.DataLoader(data, batch_size=size)
    found, _ = e.evaluate_loader(
        unit_normal, loader, metrics=suite, loss=squared_error, stage="fit", split="validation"
    )
    assert found == {"fit/validation/loss": 7, "fit/validation/batches": len(loader)}


class Restless(torch.nn.Module):
    """Changes a buffer and draws from every random stream, in either mode."""

    def __init__(self):
        super().__init__()
        layers = torch.nn.Linear(1, 4), torch.nn.BatchNorm1d(4), torch.nn.Dropout()
        self.layers = torch.nn.Sequential(*layers, e.GaussianHead(4, 1))
        self.register_buffer("calls", torch.zeros(()))
        self.generator = torch.Generator().manual_seed(1)

    def forward(self, x):
        self.calls += 1
        noise = torch.rand(1) + torch.rand(1, generator=self.generator)
        return self.layers(x + noise + random.random() + np.random.rand() + self.calls)


def train(watch):
    for seed in (torch.manual_seed, random.seed, np.random.seed):
        seed(0)
    model, x = Restless(), torch.randn(16, 1)
    model.layers[2].eval()
    loader = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(x, x), 8, shuffle=True)
    optimiser = torch.optim.SGD(model.parameters(), 0.1)
    for _ in range(3):
        for inputs, targets in loader:
            loss = -model(inputs).log_prob(targets).mean()
            watch(model, loader)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
    modes = [each.training for each in model.modules()]
    return modes, {name: each.tolist() for name, each in model.state_dict().items()}


def test_training_is_bit_identical_with_and_without_a_suite():
    def watch(model, loader):
        evaluate(model, loader, RMSE, SAMPLE_CRPS, predictive_sample_count=8)
        with pytest.raises(TypeError, match="MixtureSameFamily"):
            evaluate(model, loader, RMSE, predictor=e.PosteriorPredictivePredictor())

    assert train(watch) == train(lambda model, loader: None)


def test_batch_and_epoch_metrics_both_see_inference_mode():
    dropout, x = torch.nn.Dropout(), torch.ones(64)
    model = torch.nn.Sequential(dropout)
    model.forward = lambda x: unit_normal(dropout(x))
    found = evaluate(model, [(x, x)], RMSE, batch=[e.BatchMetricSpec("mse", squared_error)])
    assert found == {"mse": 0, "rmse": 0}


class Noisy(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = torch.nn.BatchNorm1d(1, eps=1e-12)

    def forward(self, x):
        dropped = torch.nn.functional.dropout(x, training=self.training)
        return unit_normal(self.norm(dropped[:, None])[:, 0])


@pytest.mark.parametrize(
    "wrap",
    [
        lambda network: lambda x: network(x),
        lambda network: lambda x: network.forward(x),
        lambda network: partial(lambda parts, x: parts["net"](x), {"net": network}),
    ],
)
def test_a_network_behind_a_function_is_in_inference_mode_and_is_put_back(wrap):
    network, x = Noisy(), torch.arange(64.0)
    assert evaluate(wrap(network), [(x, x)] * 2, RMSE) == {"rmse": 0}
    assert network.training and network.norm.training
    assert network.norm.num_batches_tracked == 0
    network(x)
    assert network.training and network.norm.num_batches_tracked == 1


@pytest.mark.parametrize("key", [7, np.random.default_rng(7), torch.Generator().manual_seed(7)])
def test_the_key_alone_decides_the_draws(key):
    def run(key, *metrics):
        suite = e.MetricSuite((), metrics, e.GaussianPredictor(), predictive_sample_count=8)
        return e.evaluate_loader(
            lambda x: unit_normal(torch.randn(3)),
            [(None, torch.zeros(3))] * 2,
            key=key,
            metrics=suite,
            loss=squared_error,
        )

    first, following = run(key, SAMPLE_CRPS)
    assert type(following) is type(key)
    assert first == run(key, SAMPLE_CRPS)[0] != run(following, SAMPLE_CRPS)[0]
    assert first["loss"] == run(key)[0]["loss"]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"epoch": [RMSE], "predictor": None}, "need a predictor"),
        ({"epoch": [e.RootMeanSquaredError("loss")]}, "reserved"),
        ({"epoch": [e.RootMeanSquaredError("a/b")]}, "no '/'"),
        ({"epoch": [RMSE], "batch": [e.BatchMetricSpec("rmse", squared_error)]}, "repeated"),
        ({"epoch": [e.IntervalCoverage(0.3), e.IntervalCoverage(1 - 0.7)]}, "repeated"),
        ({"epoch": [e.PointContinuousRankedProbabilityScore()]}, "predictive_sample_count"),
        ({"epoch": [Spy(e.MetricRequirements(evaluation_grid=True))]}, "evaluation_grid"),
        ({"epoch": [Spy(e.MetricRequirements(reference_samples=True))]}, "samples_extractor"),
        ({"epoch": [e.WeightedSpread()]}, "coordinate_extractor"),
        *(({"predictive_sample_count": n}, "positive integer") for n in (0, 2.5, True, np.nan)),
    ],
)
def test_a_suite_that_cannot_run_is_refused_at_construction(settings, message):
    with pytest.raises(ValueError, match=message):
        e.MetricSuite(**{"predictor": e.GaussianPredictor()} | settings)


@pytest.mark.parametrize(
    ("model", "batches", "message"),
    [
        (unit_normal, [], "no batches"),
        (unit_normal, [e.Batch(torch.zeros(2))], "no targets"),
        (unit_normal, [(torch.zeros(2, 1), torch.zeros(2))], r"shape \(2, 1\), but"),
        (unit_normal, [(torch.full([1], np.nan), torch.zeros(1))], "batch 0: the model's mean"),
        (unit_normal, [e.Batch(torch.zeros(2), torch.zeros(2), torch.ones(3))], "sample_weight"),
        (unit_normal, [torch.zeros(2)], "expected each batch"),
        (
            lambda x: torch.distributions.Independent(unit_normal(x), 1),
            [(torch.zeros(2, 2), torch.zeros(2, 2))],
            "scalar event",
        ),
    ],
)
def test_a_batch_that_cannot_be_scored_is_refused(model, batches, message):
    with pytest.raises(ValueError, match=message):
        evaluate(model, batches, RMSE)


def test_a_reducer_cannot_hide_a_nan():
    suite = e.MetricSuite(batch=[e.BatchMetricSpec("worst", squared_error, max)])
    batches = [(torch.zeros(1), torch.tensor([y])) for y in (1.0, np.nan)]
    with pytest.raises(ValueError, match="worst on batch 1"):
        e.evaluate_loader(unit_normal, batches, metrics=suite)


def test_the_example_learns(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "epoch_metrics.py"))
    lines = capsys.readouterr().out.splitlines()
    first, last = (float(each.partition("nll ")[2].split()[0]) for each in (lines[0], lines[-1]))
    assert last < first - 0.5
