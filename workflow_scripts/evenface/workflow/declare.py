"""The terms in which `jobs/` declares each kind of job. `docs/code.md` has an example.

A subclass of `Job` is the dataclass that a step receives, and each field says where its value comes
from. `@rule` enters it in `RULES`. Paths are patterns that start at the folder of results.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar, cast, dataclass_transform

from evenface.workflow.context import Context, of_system, wildcards_in

T = TypeVar("T")
PerJob: TypeAlias = T | Callable[[Context], T]
"""One value for all the jobs of a rule, or a function that gives each its own."""


@dataclass_transform(kw_only_default=True)
@dataclass(kw_only=True)
class Job:
    """What a step's `run` receives. Every subclass is a dataclass."""

    threads: int = 1

    def __init_subclass__(cls) -> None:
        dataclass(kw_only=True)(cls)


class Source(NamedTuple):
    """Where a field's value comes from. It passes through JSON, and all but settings are paths."""

    role: Literal["setting", "input", "output", "store"]
    value: Callable[[Context], Any]
    patterns: tuple[str, ...] = ()
    """Of an output. A folder's ends in `/`."""


class Cost(NamedTuple):
    """A job's memory and time on the CPU: fixed, and for each photo and pair of its data set.

    Leave room to spare for vectors of 512 values. Time is for all of the job's threads.
    """

    mb: float = 2000
    minutes: float = 0
    photo_kb: float = 0
    photo_seconds: float = 0
    pair_kb: float = 0
    pair_seconds: float = 0
    per_calibrator: float = 0
    """The share by which each calibrator of the data set raises the cost of a pair."""
    sweeps: int = 0
    """How often the job compares all pairs of photos."""


PER_PHOTO = Cost(1500, photo_kb=3, photo_seconds=0.001)
PER_PAIR = Cost(photo_kb=8, photo_seconds=0.002, pair_kb=3, pair_seconds=0.002, per_calibrator=0.25)


@dataclass(frozen=True)
class Rule:
    """A kind of job. There is one job for each value of its outputs' wildcards, if `when` holds."""

    name: str
    sources: Mapping[str, Any]
    """A `Source` for each field of the dataclass that the step takes."""
    when: PerJob[bool] = True
    stage: str = ""
    """The name by which targets and later jobs ask for its outputs. See the Snakefile."""
    step: str = ""
    """The module of `evenface.steps` that it runs, if that is not named after the rule."""
    log: str = ""
    """The name of its logs and benchmarks, if that is not the rule's."""
    imports: PerJob[Iterable[str]] = ()
    """Modules that the step imports by name or only as it runs. A local run imports them once for
    all its jobs, and evenface's own count towards the digest of the step's source."""
    environment: PerJob[str] = "statistics"
    threads: PerJob[int] = 1
    forks: bool = False
    """Whether it spends its threads on processes, so that its libraries are to start none."""
    cost: PerJob[Cost] = PER_PAIR
    gpu: PerJob[bool] = False
    """Whether it computes on the config's `device`."""
    local: bool = False
    """Whether it runs on a cluster's login node."""
    temporary: bool = False
    """Whether its output is an empty marker that lasts for one run."""

    @property
    def outputs(self) -> list[str]:
        """The patterns of the files and folders that it writes."""
        return [pattern for source in self.sources.values() for pattern in source.patterns]

    @property
    def wildcards(self) -> list[str]:
        """The wildcards that tell its jobs apart, each in its braces."""
        return [f"{{{name}}}" for name in wildcards_in(self.outputs[0])]

    def jobs(self, everything: Context) -> list[Context]:
        """Return the context of each of its jobs."""
        return [at for at in everything.expand(self.outputs[0]) if value_at(self.when, at)]


RULES: dict[str, Rule] = {}


def rule(name: str, **options: Any) -> Callable[[type[T]], type[T]]:
    """Declare a rule whose sources are the fields of a `Job`. The options are those of `Rule`."""

    def enter(job: Any) -> Any:
        sources = {one.name: one.default for one in fields(job) if isinstance(one.default, Source)}
        RULES[name] = Rule(name, sources, **options)
        return job

    return enter


def for_each_system(name: str, twin: str) -> None:
    """Add a `twin` of a data set's rule, which takes its place once for each of the `systems`."""
    shared = RULES[name]
    sources = {
        field: source._replace(patterns=tuple(map(of_system, source.patterns)))
        for field, source in shared.sources.items()
    }
    RULES[name] = replace(
        shared, when=lambda at: not at.dataset.systems and value_at(shared.when, at)
    )
    RULES[twin] = replace(
        shared,
        name=twin,
        sources=sources,
        when=lambda at: bool(at.system) and value_at(shared.when, at),
        step=shared.step or name,
    )


def value_at(given: PerJob[T], at: Context) -> T:
    """Return one job's value."""
    return given(at) if callable(given) else given


def setting(value: Callable[[Context], T]) -> T:
    """A plain value. The job runs again when it changes."""
    return cast(T, Source("setting", value))


def config(key: str, default: Any = None) -> Any:
    """A key of the job's data set, or else of the config."""
    return setting(lambda at: at.config.get(key, default))


def reads(pattern: str) -> Path:
    """An input."""
    return reads_from(lambda at: at.path(pattern))


def may_read(pattern: str, when: PerJob[bool] = True) -> Path | None:
    """An input, if some job of the plan writes it."""
    return reads_from(lambda at: [*at.planned(pattern), None][0] if value_at(when, at) else None)


def reads_all(*patterns: str) -> list[Path]:
    """The planned files for all values of the wildcards that the job does not have itself."""
    return reads_from(lambda at: at.planned(*patterns))


def reads_from(paths: Callable[[Context], Any]) -> Any:
    """Inputs that a function names, in any nesting of lists and dicts."""
    return Source("input", paths)


def writes(pattern: str) -> Path:
    """An output. A folder's pattern ends in `/`."""
    return cast(Path, Source("output", lambda at: at.path(pattern), (pattern,)))


def writes_each(patterns: Mapping[str, str]) -> dict[str, Path]:
    """Several outputs, by name."""

    def paths(at: Context) -> dict[str, str]:
        return {name: at.path(pattern) for name, pattern in patterns.items()}

    return cast(dict[str, Path], Source("output", paths, (*patterns.values(),)))


def keeps(pattern: str) -> Path:
    """A store: a folder that outlives the job's outputs, and that Snakemake knows nothing of."""
    return cast(Path, Source("store", lambda at: at.path(pattern)))
