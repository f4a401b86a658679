"""Makes `import pyspark`, and that of its add-ons, resolve to Pyrite."""

from __future__ import annotations

import importlib
import importlib.util
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

_ALIAS = "pyspark"
_PACKAGES = {_ALIAS: "pyrite", "delta": "pyrite.delta", "graphframes": "pyrite.graphframes"}


class _AliasFinder:
    """Answers `pyspark.x` with the very module `pyrite.x`, so that classes are the same under both names."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package = name.partition(".")[0]
        if package not in _PACKAGES or (package != _ALIAS and _is_someone_elses(package)):
            return None
        real = importlib.util.find_spec(_real_name(name))
        if real is None:
            return None
        spec = ModuleSpec(name, self, origin=real.origin)  # type: ignore[arg-type]
        spec.submodule_search_locations = real.submodule_search_locations
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        # The import system hands out whatever it finds in sys.modules after this call.
        real = sys.modules[module.__name__] = importlib.import_module(_real_name(module.__name__))
        if take_names := vars(real).get("_take_pyspark_names"):
            take_names()


_FINDER = _AliasFinder()


def _real_name(alias: str) -> str:
    package = alias.partition(".")[0]
    return _PACKAGES[package] + alias.removeprefix(package)


def _is_someone_elses(package: str) -> bool:
    """A program may have a module of its own by that name. The real add-on has the same modules as Pyrite's."""
    found = PathFinder.find_spec(package)
    if found is None or found.origin is None:  # Only a folder of data has that name.
        return False
    ours = importlib.util.find_spec(_PACKAGES[package])
    assert ours is not None
    return not _modules_in(ours) <= _modules_in(found)


def _modules_in(package: ModuleSpec) -> set[str]:
    import pkgutil

    return {module.name for module in pkgutil.iter_modules(package.submodule_search_locations or [])}


def is_active() -> bool:
    return _FINDER in sys.meta_path


def activate() -> None:
    """Make `import pyspark` mean Pyrite, in this process and in its workers."""
    if is_active():
        return
    if _ALIAS in sys.modules:
        raise RuntimeError("PySpark is already imported: call pyrite.activate() before the first `import pyspark`.")
    sys.meta_path.insert(0, _FINDER)


def real_name(name: str) -> str | None:
    """The module of Pyrite's that would answer to this name, if it is in a package that Pyrite stands in for."""
    package = name.partition(".")[0]
    return _real_name(name) if package in _PACKAGES else name if package == "pyrite" else None
