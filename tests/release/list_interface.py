"""List the public names that the importable evenface defines, a line each, into a file.

A line is `module`, `module:name`, or `module:name(parameters)`. A name may be a class's member.
One that only instances have follows `::`. An optional parameter ends in `=`.
"""

import ast
import inspect
import pkgutil
import sys
from importlib import import_module
from pathlib import Path

import evenface

INTERNAL = ("evenface.steps", "evenface.workflow")


def parameters(function):
    """Return a signature's text, without annotations and with `=` for each default."""
    bare = [
        parameter.replace(
            annotation=parameter.empty,
            default=parameter.empty if parameter.default is parameter.empty else ...,
        )
        for parameter in inspect.signature(function).parameters.values()
    ]
    return str(inspect.Signature(bare)).replace("=Ellipsis", "=")


def defined(body):
    """Yield the name and the node of each definition and assignment in a module or a class."""
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name, node
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            for target in getattr(node, "targets", None) or [node.target]:
                for part in ast.walk(target):
                    if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store):
                        yield part.id, node


def instance_attributes(tree):
    """Return the fields that a class declares, and the attributes that its methods set."""
    return {name for name, node in defined(tree.body) if isinstance(node, ast.AnnAssign)} | {
        node.attr
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute)
        and isinstance(node.ctx, ast.Store)
        and getattr(node.value, "id", "") == "self"
    }


def is_public(name):
    return not name.startswith("_") or name in ("__call__", "__len__", "__iter__", "__version__")


def lines(owner, prefix, body):
    for name, node in dict(defined(body)).items():
        if not is_public(name) or not hasattr(owner, name):
            continue
        value = getattr(owner, name)
        value = getattr(value, "py_func", value)  # Numba's
        try:
            is_called = isinstance(node, ast.FunctionDef | ast.ClassDef) and callable(value)
            yield prefix + name + (parameters(value) if is_called else "")
        except ValueError:  # an exception's class has no signature
            yield prefix + name
        if isinstance(node, ast.ClassDef):
            yield from lines(value, f"{prefix}{name}.", node.body)
            for attribute in sorted(filter(is_public, instance_attributes(node))):
                if not hasattr(value, attribute):
                    yield f"{prefix}{name}::{attribute}"


def main(file):
    names = ["evenface", *(m.name for m in pkgutil.walk_packages(evenface.__path__, "evenface."))]
    found = []
    for module in (import_module(name) for name in names if not name.startswith(INTERNAL)):
        tree = ast.parse(Path(module.__file__).read_bytes())
        found += [module.__name__, *lines(module, f"{module.__name__}:", tree.body)]
    Path(file).write_text("\n".join(found) + "\n")


if __name__ == "__main__":
    main(sys.argv[1])
