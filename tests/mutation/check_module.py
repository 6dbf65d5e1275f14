"""Check catalogue modules: `python -m tests.mutation.check_module splits growth`.

Every patch must apply, every name in it must resolve, and the suite must detect each mutant in
each of its algorithms. Only the named modules are imported, so the others may be out of date.
"""

import argparse
import importlib
import sys

from tests.mutation.name_resolution import find_stale_patches, find_unresolved_names
from tests.mutation.sweep import find_detection_errors


def check_module(module_name, is_static):
    """Print each error of a catalogue module, and return the error count."""
    module = importlib.import_module(f"boostcheck.diagnosis.catalogue.{module_name}")
    entries = {mutant.name: mutant for mutant in getattr(module, "MUTANTS", ())}
    patches = {
        name: entry.patches for name, entry in (entries or module.CONVENTION_PATCHES).items()
    }
    errors = find_stale_patches(patches)
    errors |= find_unresolved_names({name: patches[name] for name in patches if name not in errors})
    for name, mutant in entries.items():
        if not is_static and name not in errors and (messages := find_detection_errors(mutant)):
            errors[name] = "; ".join(messages)
    for name, message in errors.items():
        print(f"{module_name}: {name}: {message}")
    print(f"{module_name}: {len(errors)} of {len(patches)} entries have errors", flush=True)
    return len(errors)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.mutation.check_module")
    parser.add_argument("modules", nargs="+", help="module names in diagnosis/catalogue/")
    parser.add_argument("--static", action="store_true", help="do not run the suite on the mutants")
    options = parser.parse_args()
    sys.exit(sum(check_module(name, options.static) for name in options.modules) > 0)
