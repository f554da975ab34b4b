"""Small torch parts that return what the predictors take."""

from typing import Any

import torch
from torch.distributions import Categorical, MixtureSameFamily, Normal


class GaussianHead(torch.nn.Module):
    """Maps features (..., in_features) to a `Normal` of the shape (..., out_features)."""

    def __init__(self, in_features: int, out_features: int, *, eps: float = 1e-6) -> None:
        super().__init__()
        self.linear, self.eps = torch.nn.Linear(in_features, 2 * out_features), eps

    def forward(self, features: torch.Tensor) -> Normal:
        loc, raw_scale = self.linear(features).chunk(2, dim=-1)
        return Normal(loc, torch.nn.functional.softplus(raw_scale) + self.eps)


def PosteriorPredictive(draws: torch.Tensor, aleatoric_variance: Any) -> MixtureSameFamily:
    """The equal mixture of Gaussians about the posterior's `draws` of the mean, (D, ...)."""
    variance = torch.as_tensor(aleatoric_variance, dtype=draws.dtype, device=draws.device)
    normals = Normal(draws.movedim(0, -1), variance.sqrt().expand_as(draws).movedim(0, -1))
    return MixtureSameFamily(Categorical(logits=torch.zeros_like(normals.loc)), normals)
