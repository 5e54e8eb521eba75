"""A sweep's spec: the keys of its TOML file, and the trials that follow from them."""

import itertools
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field

from pcgrl.envs.settings import EnvSettings, Targets, Whole, split_names
from pcgrl.errors import InputError, unknown_name
from pcgrl.experiments.sweep.labels import Label, label_of, label_text, trial_name
from pcgrl.files import read_table
from pcgrl.metrics.targets import parse_named
from pcgrl.runs.settings import TrainSettings, canonical_names, check_score, with_paths_from
from pcgrl.validation import Name, StrictModel, check_format_version, naming_key

SPEC_FORMAT_VERSION = 1
MAX_TRIALS, MAX_RUNS = 1000, 10_000
_OF_THE_ENV = {*EnvSettings.model_fields, "preset"}
TRAINING_MIX = {"range_share", "fixed_share", "pin_share", "vary_shape"}
SHAPING_SETTINGS = {
    "untrained": _OF_THE_ENV | {"network", "network_options", "channels", "hidden"},
    "blind": _OF_THE_ENV - TRAINING_MIX - {"observation", "lookahead_loss", "crop_size"},
}
"""For the baselines that take after a run: the settings of that run on which they depend."""
OWN_TO_A_SUITE = {"fix_trgs", "eval_controls", "bins", "targets", "control_ranges"}
_OPTION_TABLES = ("network_options", "reward_options")
_TABLES = ("targets", "control_ranges", "weights", *_OPTION_TABLES)

SlurmWord = Annotated[str, Field(pattern=r"^[\w.,:&|*()\[\]-]{1,200}$")]


def _minutes(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if not (match := re.fullmatch(r"(?:(\d+)-)?(\d+):(\d\d):(\d\d)", value)):
        raise InputError(f'should be minutes, such as 90, or a text such as "1:30:00" or "2-00:00:00", not {value!r}.')
    days, hours, minutes, seconds = (int(part or 0) for part in match.groups())
    return (days * 24 + hours) * 60 + minutes + (seconds > 0)


class Slurm(StrictModel):
    partition: SlurmWord | None = None
    # In a shorter job, the warning that time is up could come before Python has started.
    time: Annotated[int, BeforeValidator(_minutes)] = Field(60, ge=2)
    cpus: Whole | None = Field(None, ge=1)
    memory_gb: float | None = Field(None, gt=0)
    gpus: Whole | None = Field(None, ge=0)
    account: SlurmWord | None = None
    qos: SlurmWord | None = None
    constraint: SlurmWord | None = None
    requeues: Whole = Field(20, ge=0)


class EvaluationFlags(StrictModel):
    """The flags of `pcgrl evaluate`."""

    load_best: bool = False
    fix_trgs: bool = False
    eval_controls: Annotated[list[str] | None, BeforeValidator(split_names)] = None
    bins: Whole | list[Whole] | None = None
    maps: Whole | None = None
    trials: Whole = 1
    targets: Targets = Field(default_factory=dict)
    control_ranges: Targets = Field(default_factory=dict)
    seed: Whole = 0
    width: Whole | None = None
    height: Whole | None = None
    suite: Name | None = None
    max_steps: Whole | None = None
    change_percentage: float | None = None
    max_measurements: Whole | None = None


class OptunaSettings(StrictModel):
    """The keys of [search] that are not settings to vary."""

    trials: Whole = Field(20, ge=1, le=MAX_TRIALS)
    parallel: Whole = Field(2, ge=1)
    prune: bool = True
    seed: Whole = Field(0, ge=0, lt=2**32)


class Range(StrictModel):
    low: float
    high: float
    log: bool = False


class _SpecFile(StrictModel):
    format_version: int = SPEC_FORMAT_VERSION
    name: Name
    seeds: list[Annotated[Whole, Field(ge=0, lt=2**32)]] = Field([0], min_length=1)
    score: Annotated[str, BeforeValidator(check_score)] = "on_target"
    baselines: list[Literal["blind", "untrained", "random", "greedy", "search"]] | None = None
    base: dict[str, Any] = Field(default_factory=dict)
    grid: dict[str, Any] | None = None
    search: dict[str, Any] | None = None
    evaluate: Annotated[EvaluationFlags, BeforeValidator(lambda table: _renamed(table))] = EvaluationFlags()
    slurm: Slurm = Slurm.parse({})


class Axis(NamedTuple):
    """One thing that varies: a setting, an entry of one such as weights.crate, or named groups of settings."""

    name: str
    choices: list[tuple[Label, dict[str, Any]]]
    """For a range, its two ends."""
    range: Range | None = None

    @property
    def labels(self) -> list[Label]:
        return [label for label, _ in self.choices]

    def settings(self, label: Label) -> dict[str, Any]:
        return _setting(self.name, label) if self.range else self.choices[self.labels.index(label)][1]


class Trial(NamedTuple):
    labels: dict[str, Label]
    settings: dict[str, Any]

    @property
    def name(self) -> str:
        return trial_name(self.labels)


class SweepSpec(NamedTuple):
    path: Path
    name: str
    seeds: list[int]
    score: str
    baselines: Sequence[str] | None
    """None stands for the default ones, which depend on the trial."""
    base: dict[str, Any]
    axes: list[Axis]
    study: OptunaSettings | None
    """Set for a [search], whose trials Optuna chooses, and None for a [grid]."""
    evaluate: EvaluationFlags
    slurm: Slurm

    def trial(self, labels: Mapping[str, Label]) -> Trial:
        settings = dict(self.base)
        for axis in self.axes:
            for name, value in axis.settings(labels[axis.name]).items():
                is_table = name in _TABLES and name in settings
                settings[name] = parse_named(settings[name]) | parse_named(value) if is_table else value
        return Trial(dict(labels), with_paths_from(self.path.resolve().parent, settings))

    def baseline_name(self, agent: str, trial: Trial) -> str | None:
        """The part of a trial's name that its untrained or blind agent depends on."""
        axes = [axis for axis in self.axes if any(shapes(agent, name) for _, own in axis.choices for name in own)]
        return trial_name({axis.name: trial.labels[axis.name] for axis in axes}) if axes else None

    def known_trials(self) -> list[Trial]:
        """A grid's trials. For a study, enough trials to check each choice and each end of a range once."""
        first = {axis.name: axis.labels[0] for axis in self.axes}
        if self.study:
            others = [first | {axis.name: label} for axis in self.axes for label in axis.labels[1:]]
            return [self.trial(labels) for labels in (first, *others)]
        combinations = itertools.product(*(axis.labels for axis in self.axes))
        return [self.trial(dict(zip(first, labels, strict=True))) for labels in combinations]


def read_sweep_spec(path: Path) -> SweepSpec:
    table = read_table(path)
    check_format_version(table.get("format_version", SPEC_FORMAT_VERSION), SPEC_FORMAT_VERSION, path)
    with naming_key(str(path)):
        return _spec(table, path)


def shapes(agent: str, setting: str) -> bool:
    """Whether a run's untrained or blind agent depends on this setting, or on this entry of one."""
    return setting.partition(".")[0] in SHAPING_SETTINGS[agent]


def _spec(table: dict[str, Any], path: Path) -> SweepSpec:
    if stray := [key for key in table if key in TrainSettings.model_fields and key != "seed"]:
        raise InputError(f"{stray[0]} is a setting of train, so it belongs under [base], [grid] or [search].")
    file = _SpecFile.parse(table)
    if file.grid is not None and file.search is not None:
        raise InputError("Give [grid] or [search], not both.")
    if len(set(file.seeds)) < len(file.seeds):
        raise InputError("seeds lists a seed twice.")
    varied, study = canonical_names(file.grid or file.search or {}), None
    if file.search is not None:
        own = {name: varied.pop(name) for name in OptunaSettings.model_fields if name in varied}
        study = OptunaSettings.parse(own, "search")
        if not varied:
            raise InputError("[search] names no setting. Add one, such as gamma = { low = 0.9, high = 0.99 }.")
    axes = [axis for name, values in varied.items() for axis in _axes(name, values, study is not None)]
    base, owners = _settings(file.base), dict[str, str]()
    for axis in axes:
        for name in {name for _, settings in axis.choices for name in settings} - set(_TABLES):
            if owners.setdefault(name, axis.name) != axis.name:
                raise InputError(f"{owners[name]} and {axis.name} both set {name}. Keep it in one of them.")
    trials = study.trials if study else math.prod(len(axis.choices) for axis in axes)
    trials = max(trials, sum(len(axis.choices) - 1 for axis in axes))
    if trials > MAX_TRIALS or trials * len(file.seeds) > MAX_RUNS:
        raise InputError(
            f"That makes {trials:,} trials of {len(file.seeds):,} seed(s). "
            f"A sweep has up to {MAX_TRIALS:,} trials and {MAX_RUNS:,} runs."
        )
    own_targets = OWN_TO_A_SUITE & file.evaluate.model_fields_set
    if file.evaluate.suite and own_targets:
        raise InputError(f"evaluate: a suite has its own targets, so it takes no {min(own_targets)}.")
    baselines = None if file.baselines is None else list(dict.fromkeys(file.baselines))
    return SweepSpec(path, file.name, file.seeds, file.score, baselines, base, axes, study, file.evaluate, file.slurm)


def _renamed(table: Any) -> Any:
    return canonical_names(table) if isinstance(table, dict) else table


def _settings(table: Mapping[str, Any]) -> dict[str, Any]:
    settings = canonical_names(table)
    if "seed" in settings:
        raise InputError("A trial runs once for each seed, so give seeds = [0, 1] at the top in place of seed.")
    for name in settings:
        if name not in TrainSettings.model_fields:
            raise unknown_name("setting", name, TrainSettings.model_fields)
    return settings


def _setting(name: str, value: Any) -> dict[str, Any]:
    table, dot, entry = name.partition(".")
    return _settings({table: {entry: value}} if dot else {name: value})


def _axes(name: str, values: Any, in_study: bool) -> list[Axis]:
    if isinstance(values, dict) and values and name in _TABLES:
        return [axis for entry, inner in values.items() for axis in _axes(f"{name}.{entry}", inner, in_study)]
    if isinstance(values, dict) and values and all(isinstance(group, dict) for group in values.values()):
        return [Axis(name, [(label, _settings(group)) for label, group in values.items()])]
    _setting(name, None)
    if isinstance(values, dict) and in_study:
        return [_range_axis(name, values)]
    if not isinstance(values, list) or not values:
        ranges = ", or a range, such as { low = 1, high = 9 }" if in_study else ". Only [search] takes ranges"
        raise InputError(f"{name} needs a list of values, such as [1, 2]{ranges}. A single value belongs under [base].")
    axis = Axis(name, [(label_of(value), _setting(name, value)) for value in values])
    if min(len(set(axis.labels)), len(set(map(label_text, axis.labels)))) < len(values):
        raise InputError(f"{name} lists a value twice.")
    return [axis]


def _range_axis(name: str, values: dict[str, Any]) -> Axis:
    span = Range.parse(values, name)
    if span.low >= span.high or (span.log and span.low <= 0):
        raise InputError(f"{name} needs low below high, and with log = true, low above 0.")
    ends = [getattr(TrainSettings.parse(_setting(name, end)), name, end) for end in (span.low, span.high)]
    # An option's type is not known here, so it is whole if both ends are written whole.
    if name.partition(".")[0] in _OPTION_TABLES and type(values["low"]) is type(values["high"]) is int:
        ends = [values["low"], values["high"]]
    if not all(type(end) in (int, float) for end in ends):
        raise InputError(f"{name} is not a number, so it takes a list of values and not a range.")
    return Axis(name, [(end, _setting(name, end)) for end in ends], span)
