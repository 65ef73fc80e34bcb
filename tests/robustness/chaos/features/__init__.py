"""Each module here holds one `Feature`, which goes by the module's name."""

import importlib
import pkgutil

from ..feature import Feature


def _feature_in(name):
    module = importlib.import_module(f"{__name__}.{name}")
    classes = (each for each in vars(module).values() if isinstance(each, type))
    (feature,) = (c for c in classes if issubclass(c, Feature) and c.__module__ == module.__name__)
    return feature


FEATURES = {module.name: _feature_in(module.name) for module in pkgutil.iter_modules(__path__)}
