"""The one inequality by which a Monte Carlo integral convicts."""

import numpy as np

from stppcheck.spec.contract import Floats

_BETS = 0.9 * 0.5 ** np.arange(14)


def lower_bound(values: Floats, centres: Floats | float, alpha: float) -> float:
    """A bound that Σ E[Xᵢ | past] falls below with chance at most `alpha`, for any Xᵢ ≥ 0.

    Each centre mᵢ ≥ 0 is a guess at Xᵢ that was made before it. With s the largest centre and
    ξᵢ = (Xᵢ − mᵢ) / s ≥ −1, the product Π (1 + b ξᵢ) exp(−b E[ξᵢ | past]) is a positive
    supermartingale for any bet b < 1, since 1 + x ≤ eˣ. By Ville's inequality it ever reaches 1/α
    with chance at most α, so

        Σ E[Xᵢ | past] ≥ Σ mᵢ + (s / b) (Σ log(1 + b ξᵢ) − log(1 / α)).

    Several bets share α. The bound holds however heavy the tails are, and with constant centres
    however often it is looked at while the values accrue.
    """
    centres = np.broadcast_to(centres, values.shape)
    scale = centres.max(initial=0.0)
    if not scale > 0:
        return 0.0
    excess, price = (values - centres) / scale, np.log(len(_BETS) / alpha)
    gain = max((np.log1p(bet * excess).sum() - price) / bet for bet in _BETS)
    return max(float(centres.sum() + scale * gain), 0.0)
