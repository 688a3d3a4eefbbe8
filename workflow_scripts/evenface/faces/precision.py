"""The config's `precision`: the arithmetic in which a model's network runs."""

import logging

from evenface.faces.records import Model

log = logging.getLogger(__name__)

FULL = "float32"
TORCH_MODULES = ("deepface_zoo", "dlib_resnet", "facenet", "magface")


def precision_for(model: Model, wanted: str) -> str:
    """Return the precision that a model will run in. Only torch's own layers can lower theirs."""
    if wanted == FULL or (model.module in TORCH_MODULES and model.architecture != "ghostfacenet"):
        return wanted
    log.warning("The model %s cannot run in %s, and keeps its own precision.", model.name, wanted)
    return FULL
