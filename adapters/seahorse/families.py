"""Which adapter serves a trained model: decided by its parts, so a preset's name never matters."""

from stppcheck.adapters.seahorse.attention import AttentiveFlow
from stppcheck.adapters.seahorse.factorised import Factorised, GaussianHawkes
from stppcheck.adapters.seahorse.generative import Generative, native_preset
from stppcheck.adapters.seahorse.kernels import Dnsk, Nsmpp
from stppcheck.adapters.seahorse.neural import Neural, NeuralFlow, Njsde, RadialFlow
from stppcheck.adapters.seahorse.run import SavedRun
from stppcheck.adapters.seahorse.statistical import Hawkes, Poisson
from stppcheck.adapters.seahorse.trained import Trained, Unknown
from stppcheck.adapters.seahorse.windowed import Auto, Deep


def adapt(run: SavedRun, sampler: str | None = None) -> Trained:
    """With the named sampler, or else the first that Seahorse has for the model."""
    adapter = _family(getattr(run.model, "event_model", run.model))(run)
    if sampler:
        adapter.draw_with(sampler)
    return adapter


def _family(events: object) -> type[Trained]:
    parts = ("temporal_model", "spatial_model", "spatial_decoder")
    match [_name(events), *(_name(getattr(events, x)) for x in parts if hasattr(events, x))]:
        case _ if native_preset(events):
            return Generative
        case _ if getattr(events, "n_marks", 0):
            return Unknown
        case ["FactorizedEventModel", process, space] if (
            process in Factorised.PROCESSES and space in Factorised.SPACES
        ):
            return Factorised
        case ["DeepSTPPEventModel"]:
            return Deep
        case ["AutoSTPPEventModel"]:
            return Auto
        case ["NSMPPDeepBasisEventModel"]:
            return Nsmpp
        case ["DNSKEventModel"]:
            return Dnsk
        case ["NeuralSTPPEventModel", "ConditionalGMMSpatial"]:
            return Njsde
        case ["NeuralSTPPEventModel", "NeuralJumpCNFSpatial"]:
            return NeuralFlow
        case ["NeuralSTPPEventModel", "NeuralAttnCNFSpatial"]:
            return AttentiveFlow
        case ["NeuralSTPPEventModel", "JumpCNFSpatial"]:
            return RadialFlow
        case ["NeuralSTPPEventModel", _]:
            return Neural
        case ["StaticGaussianHawkesEventModel" | "GaussianPoissonEventModel"]:
            return GaussianHawkes
        case ["PoissonSTPP"]:
            return Poisson
        case ["HawkesSTPP"]:
            return Hawkes
    return Unknown


def _name(part: object) -> str:
    """The name of one of Seahorse's own classes. A user's class may compute anything."""
    return type(part).__name__ if type(part).__module__.startswith("seahorse.") else ""
