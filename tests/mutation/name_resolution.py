"""Resolve every name in patched functions, by type-checking them with mypy.

Each patched function is inserted beside its original in a temporary copy of its module, so one
mypy run checks a whole catalogue. Attributes and calls of values typed `Any` or by a type
variable are not checked.
"""

import ast
import inspect
import json
import operator
import re
import subprocess
import sys
import tempfile
import textwrap
from collections import defaultdict
from pathlib import Path

from boostcheck.diagnosis.patching import (
    StalePatchError,
    compile_patches,
    group_patches_by_function,
    patch_source,
)

ROOT = Path(__file__).parents[2]
# Other type errors are allowed: a mutant may, for example, pass a tuple where a list is declared.
ERROR_CODES = {"name-defined", "attr-defined", "union-attr", "call-arg"}


def find_stale_patches(patches_by_name):
    """Return an error message for each entry whose patches do not apply or do not compile."""
    errors = {}
    for name, patches in patches_by_name.items():
        try:
            compile_patches(tuple(patches))
        except (StalePatchError, SyntaxError) as error:
            errors[name] = str(error)
    return errors


def find_unresolved_names(patches_by_name):
    """Return an error message for each entry with an unresolved name, attribute or argument."""
    errors, entries_by_module = {}, defaultdict(list)
    for name, patches in patches_by_name.items():
        for function, function_patches in group_patches_by_function(patches).items():
            for local_name in find_unbound_locals(patch_source(function, function_patches)):
                errors[name] = f'Local "{local_name}" is read before assignment'
            entries_by_module[inspect.getmodule(function)].append(
                (name, function, function_patches)
            )
    if not entries_by_module:
        return {}
    with tempfile.TemporaryDirectory() as directory:
        entry_names = {}
        for module, entries in entries_by_module.items():
            path = Path(directory, f"patched_{module.__name__.replace('.', '_')}.py")
            lines = insert_patched_functions(module, entries)
            path.write_text("\n".join(text for text, _ in lines), encoding="utf-8")
            entry_names[path.name] = [name for _, name in lines]
        diagnostics = run_mypy(Path(directory).iterdir())
    for diagnostic in diagnostics:
        if is_unresolved_name(diagnostic, diagnostics):
            name = entry_names[Path(diagnostic["file"]).name][diagnostic["line"] - 1]
            if name is not None:
                errors.setdefault(name, diagnostic["message"])
    return errors


def is_unresolved_name(diagnostic, diagnostics):
    """Return whether a mypy diagnostic holds for every type that the value may have."""
    message = diagnostic["message"]
    if diagnostic["code"] == "union-attr":
        # mypy reports each member of the union that lacks the attribute, at the same position.
        member_count = re.search(r' of "(.*)" has no', message)[1].count(" | ") + 1
        get_position = operator.itemgetter("file", "line", "column", "code")
        return list(map(get_position, diagnostics)).count(get_position(diagnostic)) >= member_count
    # mypy types a value of an unbounded type variable as "object".
    return diagnostic["code"] in ERROR_CODES and not message.startswith('"object" has no')


def find_unbound_locals(source):
    """Return the local variables of a function that are read before their first assignment.

    A read in `x = first if condition else x` is allowed: it carries a value between iterations.
    """
    definition = ast.parse(source).body[0]
    assigned_names, unbound_names = set(), set()

    def visit(node):
        match node:
            case ast.Name(name, ast.Store()) | ast.arg(name) | ast.FunctionDef(name):
                assigned_names.add(name)
            case ast.Name(name) | ast.AugAssign(target=ast.Name(name)):
                if name not in assigned_names:
                    unbound_names.add(name)
            case ast.For() | ast.While():
                for assignment in ast.walk(node):
                    match assignment:
                        case ast.Assign([ast.Name(name)], ast.IfExp(orelse=ast.Name(carried_name))):
                            assigned_names.update({name} & {carried_name})
        # Visit the children in evaluation order, which differs from the order of the fields.
        first_fields = [getattr(node, name, None) for name in ("generators", "iter", "value")]
        first_children = [
            child
            for field in first_fields
            for child in (field if isinstance(field, list) else [field])
            if isinstance(child, ast.AST)
        ]
        for child in dict.fromkeys([*first_children, *ast.iter_child_nodes(node)]):
            visit(child)

    for child in [definition.args, *definition.body]:
        visit(child)
    return sorted(unbound_names & assigned_names)


def insert_patched_functions(module, entries):
    """Return the lines of the extended module, each with its entry's name or None."""
    insertions = defaultdict(list)
    for index, (name, function, patches) in enumerate(entries):
        original_lines, first_line_number = inspect.getsourcelines(function)
        indent = re.match(" *", original_lines[0])[0]
        source = patch_source(function, patches)
        source = source.replace(f"def {function.__name__}", f"def patched_{index}", 1)
        source = import_dependencies(source, function, patches)
        insertions[first_line_number + len(original_lines) - 1] += [
            (text, name) for text in textwrap.indent(source, indent).splitlines()
        ]
    lines = []
    for line_number, text in enumerate(inspect.getsource(module).splitlines(), 1):
        lines += [(text, None), *insertions[line_number]]
    return lines


def import_dependencies(source, function, patches):
    """Import the dependencies inside the function, where no other entry can resolve them."""
    imports = [
        f"    import {dependency.__name__}"
        if inspect.ismodule(dependency)
        else f"    from {dependency.__module__} import {dependency.__name__}"
        for patch in patches
        for dependency in patch.dependencies
        if dependency.__name__ not in function.__globals__
    ]
    definition = ast.parse(source).body[0]
    body_index = definition.body[0].lineno - 1
    lines = source.splitlines()
    return "\n".join([*lines[:body_index], *imports, *lines[body_index:]])


def run_mypy(paths):
    command = [sys.executable, "-m", "mypy", "--output=json", "--follow-imports=silent"]
    command += ["--cache-dir=.mypy_cache/patches", *paths]
    process = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    if process.returncode not in (0, 1) or (process.returncode and not process.stdout):
        raise RuntimeError(f"mypy failed: {process.stdout}{process.stderr}")
    return [json.loads(line) for line in process.stdout.splitlines() if line]
