"""Keeps the import paths of earlier releases working after their modules have moved.

Nothing in the package itself imports by these paths. A name that changed within a module keeps an
alias at the foot of that module.
"""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType


def _moved(old: str, new: str, modules: str) -> dict[str, list[str]]:
    return {f"{old}.{name}": [f"{new}.{name}"] for name in modules.split()}


PACKAGES = ("audit", "beard_study")
MODULES = {
    **_moved("evaluation", "core", "all_pairs calibration_error curves fairness intervals"),
    **_moved("evaluation", "core", "names products rates"),
    **_moved("audit", "core", "breakdowns counting culprits tables"),
    **_moved("beard_study", "analyses.beards", "categories histograms photos study thresholds"),
    "audit.impostors": ["core.sampling"],
    "audit.label_errors": ["analyses.label_errors"],
    "audit.models": ["analyses.comparison"],
    "audit.scoring": ["core.sources", "core.listed"],
    "audit.tally": ["core.people", "core.tally"],
    "audit.thresholds": ["core.histogram", "released_adapters"],
    "beard_study.tally": ["released_adapters"],
    "calibrators.confidence": ["core.confidence", "released_adapters"],
    "faces.compiled.products": ["faces.compiled.released"],
    "faces.compiled.winograd": ["faces.winograd"],
    "report.results": ["core.results"],
    "report.wording": ["wording"],
}
"""For each released module, the modules that hold its names now. A later one wins."""


class _Importer(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        package, _, old = name.partition(".")
        if package == "evenface" and (old in PACKAGES or old in MODULES):
            return ModuleSpec(name, self, is_package=old in PACKAGES)
        return None

    def exec_module(self, module: ModuleType) -> None:
        names = MODULES.get(module.__name__.partition(".")[2], [])
        homes = [import_module(f"evenface.{name}") for name in names]
        if len(homes) == 1:
            sys.modules[module.__name__] = homes[0]
        else:
            for home in homes:
                vars(module).update({k: v for k, v in vars(home).items() if k[0] != "_"})


def install() -> None:
    """Answer imports of the released paths from now on."""
    sys.meta_path.insert(0, _Importer())
