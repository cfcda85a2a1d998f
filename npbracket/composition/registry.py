"""The composition models by name."""

from npbracket.composition.base import Composition
from npbracket.registry import Registry

ENTRY_POINT_GROUP = "npbracket.compositions"
MODELS: Registry[Composition] = Registry("composition model", ENTRY_POINT_GROUP)

register = MODELS.register
model_class = MODELS.find
lasting_name = MODELS.lasting_name
