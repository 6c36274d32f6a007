"""The registry. A model's module is imported only when the model is asked for."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from pydantic import ValidationError

from penchant.domain.errors import InputError
from penchant_trainer.models.model import Model

MODELS = {
    "gibbs": "gibbs.Gibbs",
    "als": "als.Als",
    "als-bias": "als_bias.AlsBias",
    "baseline": "baseline.Baseline",
    "svd": "svd.Svd",
    "svp": "svp.Svp",
    "nnr": "nnr.Nnr",
    "als-sigmoid": "als_sigmoid.AlsSigmoid",
    "deep-sigmoid": "deep_sigmoid.DeepSigmoid",
    "als-sigmoid-bias": "als_sigmoid_bias.AlsSigmoidBias",
    "bfm": "bfm.Bfm",
    "fm": "fm.Fm",
    "funk-svd": "funk_svd.FunkSvd",
    "svd++": "svd_plus_plus.SvdPlusPlus",
    "asymmetric-svd": "asymmetric_svd.AsymmetricSvd",
    "time-svd++": "time_svd_plus_plus.TimeSvdPlusPlus",
    "user-knn": "user_knn.UserKnn",
    "item-knn": "item_knn.ItemKnn",
    "content": "content.Content",
}


def model_class(name: str) -> type[Model]:
    if name not in MODELS:
        raise InputError(f"unknown model {name!r}; the models are {', '.join(MODELS)}")
    module, attribute = MODELS[name].split(".")
    found: type[Model] = getattr(import_module(f"{__name__}.{module}"), attribute)
    return found


def configure(name: str, parameters: Mapping[str, Any]) -> Model:
    """Return the named model with these parameters, which may be text as typed on a command line."""
    kind = model_class(name)
    try:
        return kind.model_validate(parameters)
    except ValidationError as error:
        causes = "; ".join(
            f"unknown parameter {each['loc'][0]!r}"
            if each["type"] == "extra_forbidden"
            else ": ".join((*map(str, each["loc"][:1]), each["msg"]))
            for each in error.errors()
        )
        raise InputError(f"{name}: {causes}. Its parameters are {', '.join(kind.model_fields)}") from None
