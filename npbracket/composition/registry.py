"""The composition models by name."""

from npbracket.common.registry import Registry
from npbracket.composition.base import Composition

ENTRY_POINT_GROUP = "npbracket.compositions"
MODELS: Registry[Composition] = Registry("composition model", ENTRY_POINT_GROUP)

register = MODELS.register
model_class = MODELS.find
