"""Which adapter serves a trained model: decided by its parts, so a preset's name never matters."""

from stppcheck.adapters.seahorse.attention import AttentiveFlow
from stppcheck.adapters.seahorse.factorised import Factorised
from stppcheck.adapters.seahorse.neural import NeuralClock, NeuralFlow, Njsde
from stppcheck.adapters.seahorse.nsmpp import Nsmpp
from stppcheck.adapters.seahorse.parametric import GaussianHawkes
from stppcheck.adapters.seahorse.run import Run
from stppcheck.adapters.seahorse.sampler import Sampler
from stppcheck.adapters.seahorse.statistical import Hawkes, Poisson
from stppcheck.adapters.seahorse.trained import Trained, Unknown
from stppcheck.adapters.seahorse.windowed import Auto, Deep


def adapt(run: Run) -> Trained:
    events = getattr(run.model, "event_model", run.model)
    parts = ("temporal_model", "spatial_model", "spatial_decoder")
    match [
        _name(events),
        *(_name(getattr(events, each)) for each in parts if hasattr(events, each)),
    ]:
        case ["FactorizedEventModel", process, space] if (
            process in Factorised.PROCESSES and space in Factorised.SPACES
        ):
            return Factorised(run)
        case ["DeepSTPPEventModel"]:
            return Deep(run)
        case ["AutoSTPPEventModel"]:
            return Auto(run)
        case ["NSMPPDeepBasisEventModel"]:
            return Nsmpp(run)
        case ["NeuralSTPPEventModel", "ConditionalGMMSpatial"]:
            return Njsde(run)
        case ["NeuralSTPPEventModel", "NeuralJumpCNFSpatial"]:
            return NeuralFlow(run)
        case ["NeuralSTPPEventModel", "NeuralAttnCNFSpatial"]:
            return AttentiveFlow(run)
        case ["NeuralSTPPEventModel", _]:
            return NeuralClock(run)
        case ["StaticGaussianHawkesEventModel" | "GaussianPoissonEventModel"]:
            return GaussianHawkes(run)
        case ["PoissonSTPP"]:
            return Poisson(run)
        case ["HawkesSTPP"]:
            return Hawkes(run)
        case ["SMASHEventModel" | "DiffusionEventModel" | "GLIDEEventModel"]:
            return Sampler(run)
    return Unknown(run)


def _name(part: object) -> str:
    """The name of one of Seahorse's own classes. A user's class may compute anything."""
    return type(part).__name__ if type(part).__module__.startswith("seahorse.") else ""
