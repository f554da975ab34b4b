"""Trains a small Gaussian regression, and prints its validation metrics after each epoch."""

import torch
from torch.utils.data import DataLoader, TensorDataset

from stppcheck import epoch

torch.manual_seed(0)
x = torch.rand(1500, 1) * 4 - 2
y = torch.sin(2 * x) + (0.1 + 0.1 * x.abs()) * torch.randn_like(x)
train = DataLoader(TensorDataset(x[:1000], y[:1000]), batch_size=50, shuffle=True)
validation = DataLoader(TensorDataset(x[1000:], y[1000:]), batch_size=128)

model = torch.nn.Sequential(torch.nn.Linear(1, 32), torch.nn.Tanh(), epoch.GaussianHead(32, 1))
optimiser = torch.optim.Adam(model.parameters(), lr=0.02)
suite = epoch.MetricSuite(
    epoch=(
        epoch.RootMeanSquaredError(),
        epoch.NegativeLogLikelihood(),
        epoch.IntervalCoverage(level=0.5),
        epoch.IntervalCoverage(level=0.9),
        epoch.SampleContinuousRankedProbabilityScore(),
    ),
    predictor=epoch.GaussianPredictor(),
    predictive_sample_count=64,
)

for number in range(1, 11):
    for inputs, targets in train:
        optimiser.zero_grad()
        loss = -model(inputs).log_prob(targets).mean()
        loss.backward()
        optimiser.step()
    values, _ = epoch.evaluate_loader(model, validation, key=0, metrics=suite)
    print(
        f"epoch {number:2}", *(f"{name} {value:6.3f}" for name, value in values.items()), sep="   "
    )
