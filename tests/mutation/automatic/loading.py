"""Import a second boostref from source text, beside the one that the suite uses.

The referee and several checks import boostref. They keep the original, so a mutant never computes
its own expected values, and no file is modified.
"""

import importlib
import sys
from functools import cache
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path

import boostref

PACKAGE_DIRECTORY = Path(boostref.__file__).parent
ADAPTER_MODULE = "boostcheck.adapters.reference"
FILENAME_PREFIX = "<copy>/"


def read_sources():
    """Return the text of each file of boostref, by its path within the package."""
    return {
        path.relative_to(PACKAGE_DIRECTORY).as_posix(): path.read_text("utf-8")
        for path in sorted(PACKAGE_DIRECTORY.rglob("*.py"))
    }


def load_adapter(sources):
    """Return a copy of the reference's adapter that imports boostref from `sources`."""
    original_modules, importer = _unload_modules(), _SourceImporter(sources)
    sys.meta_path.insert(0, importer)
    try:
        return importlib.import_module(ADAPTER_MODULE)
    finally:
        sys.meta_path.remove(importer)
        _unload_modules()
        sys.modules.update(original_modules)
        for name, module in original_modules.items():
            if name.startswith(ADAPTER_MODULE):
                parent_name, _, attribute = name.rpartition(".")
                setattr(sys.modules[parent_name], attribute, module)


def _unload_modules():
    """Remove boostref and its adapter from sys.modules, and return the removed modules."""
    names = [name for name in sys.modules if name.startswith(("boostref", ADAPTER_MODULE))]
    return {name: sys.modules.pop(name) for name in names}


class _SourceImporter(MetaPathFinder, Loader):
    def __init__(self, sources):
        self.sources = sources

    def find_spec(self, name, path, target=None):
        package_name, *parts = name.split(".")
        if package_name != "boostref":
            return None
        init_path = "/".join([*parts, "__init__.py"])
        origin = init_path if init_path in self.sources else "/".join(parts) + ".py"
        return ModuleSpec(name, self, origin=origin, is_package=origin == init_path)

    def exec_module(self, module):
        path = module.__spec__.origin
        exec(_compile_source(path, self.sources[path]), vars(module))


@cache
def _compile_source(path, source):
    return compile(source, FILENAME_PREFIX + path, "exec")
