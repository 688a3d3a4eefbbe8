"""Every public name of the release still imports by its path, and takes the same arguments."""

import ast
import inspect
import re
import textwrap
from collections import defaultdict
from functools import reduce
from importlib import import_module
from inspect import Parameter

import pytest

from tests.release.history import FROZEN
from tests.release.list_interface import instance_attributes

RELEASED = defaultdict(list)
for line in (FROZEN / "interface.txt").read_text().splitlines():
    module, _, entry = line.partition(":")
    RELEASED[module] += [entry] if entry else []


def check_call(function, parameters):
    """Raise a TypeError unless each released way to pass the arguments still means the same."""
    released = inspect.signature(eval(f"lambda {parameters.replace('=', '=0')}: 0")).parameters
    now = inspect.signature(getattr(function, "py_func", function))
    of_kind = defaultdict(list)
    for name, parameter in released.items():
        of_kind[parameter.kind].append(name)
    only_placed, named = of_kind[Parameter.POSITIONAL_ONLY], of_kind[Parameter.KEYWORD_ONLY]
    placed = only_placed + of_kind[Parameter.POSITIONAL_OR_KEYWORD]
    required = {name for name in released if released[name].default is Parameter.empty}
    for given in (released.keys(), required):
        for by_place in (placed, only_placed):
            bound = now.bind(
                *(name for name in by_place if name in given),
                **{name: name for name in placed + named if name in given and name not in by_place},
            )
            for name, value in bound.arguments.items():
                if isinstance(value, str) and value not in (name, *only_placed):
                    raise TypeError(f"{name} has taken the place of {value}")
    kinds = {parameter.kind for parameter in now.parameters.values()}
    for kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD):
        if of_kind[kind] and kind not in kinds:
            raise TypeError(f"it no longer takes any {kind.description} arguments")


def check(module, entry):
    """Raise an AttributeError or a TypeError if a line of the list no longer holds."""
    name, attribute, parameters = re.fullmatch(r"([\w.]+)(?:::(\w+))?(?:\((.*)\))?", entry).groups()
    value = reduce(getattr, name.split("."), module)
    if parameters is not None:
        check_call(value, parameters)
    if attribute and not hasattr(value, attribute):
        ours = [base for base in value.__mro__ if base.__module__.startswith("evenface")]
        trees = [ast.parse(textwrap.dedent(inspect.getsource(base))).body[0] for base in ours]
        if not any(attribute in instance_attributes(tree) for tree in trees):
            raise AttributeError(f"its instances have no {attribute}")


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_module_keeps_its_names_and_arguments(name):
    module, broken = import_module(name), []
    for entry in RELEASED[name]:
        try:
            check(module, entry)
        except (AttributeError, TypeError) as error:
            broken.append(f"{entry}: {error}")
    assert not broken, "\n".join(broken)


@pytest.mark.parametrize(
    "changed",
    [
        lambda a, b, *, c=0: 0,
        lambda b, a=0, *, c=0: 0,
        lambda a, renamed=0, *, c=0: 0,
        lambda a, *, b=0, c=0: 0,
        lambda a, new=0, b=0, *, c=0: 0,
        lambda a, b=0: 0,
        lambda a, b=0, *, c=0, new: 0,
    ],
)
def test_a_changed_signature_is_noticed(changed):
    check_call(lambda a, b=0, new=0, c=0: 0, "a, b=, *, c=")
    with pytest.raises(TypeError):
        check_call(changed, "a, b=, *, c=")
