"""Everything that `pcgrl train` can be told. Flags, settings files and Python keywords all pass through here."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from pcgrl.envs.settings import EnvSettings, ObservationKind, Representation, Whole, path_as_text
from pcgrl.errors import InputError, unknown_name
from pcgrl.files import read_table
from pcgrl.metrics.targets import parse_named
from pcgrl.migrations.runs import RUN_FORMAT_VERSION, migrate_run
from pcgrl.runs.aliases import ALIASES
from pcgrl.validation import Name, Share, StrictModel, check_format_version

AIDS = (
    *("observation", "lookahead_loss", "swaps", "stamps", "back_and_forth", "revisits"),
    *("guard", "guard_temperature", "lenient_guard"),
)
"""What an agent sees, and the help that it gets in editing."""

ADJUSTABLE = frozenset({"frames", "stop_at", "checkpoint_every", "keep_every", "eval_every", "device", "threads"})
"""These may change when a run resumes. All others define it."""

ExperimentId = Annotated[Name, BeforeValidator(lambda value: str(value) if type(value) is int else value)]

SCORES = ("on_target", "exact", "playable", "progress", "ctrl_progress", "fixed_progress", "diversity")
"""Those that a run can stop at or be ranked by. All go from 0 to 1, and higher is better."""


def as_list(value: Any) -> list[Any]:
    """The items of a list or a tuple, or else a list of this one value."""
    return list(value) if isinstance(value, list | tuple) else [value]


def check_score(name: object) -> str:
    if (score := str(name).replace("-", "_")) not in SCORES:
        raise unknown_name("score", name, SCORES)
    return score


def _named_scores(value: Any) -> dict[str, Any]:
    """Parse --stop-at. A number without a score's name stands for on_target."""
    if not isinstance(value, Mapping):
        value = parse_named([item if "=" in str(item) else f"on_target={item}" for item in as_list(value)])
    return {check_score(name): least for name, least in value.items()}


def _named_options(value: Any) -> Any:
    if not isinstance(value, Mapping):
        for text in as_list(value):
            if "=" not in str(text):
                raise InputError(f"Write an option's name, = and its value, such as heads=4, not {text!r}.")
    return parse_named(value)


Options = Annotated[dict[str, Any], BeforeValidator(_named_options)]


def has_reached(scores: Mapping[str, float], stop_at: Mapping[str, float]) -> bool:
    # train.csv and eval.csv keep seven digits.
    return bool(stop_at) and all(scores.get(name, -1) >= least - 1e-7 for name, least in stop_at.items())


class TrainingEnvSettings(EnvSettings):
    """The env's settings in training, which has the aids on by default, a curriculum, and its own reward."""

    observation: ObservationKind | None = Field(  # type: ignore[assignment]
        None, description="What the agent sees: tiles, map, hints or lookahead. The preset chooses one."
    )
    swaps: bool | None = Field(  # type: ignore[assignment]
        None, description="Add an action for each piece that moves it to the cursor."
    )
    stamps: bool | None = Field(  # type: ignore[assignment]
        None, description="Add an action for each of the game's stamps."
    )
    guard: bool | None = Field(  # type: ignore[assignment]
        None, description="Measure each edit once, and take it back if it is worse."
    )
    back_and_forth: bool | None = Field(  # type: ignore[assignment]
        None, description="Narrow's cursor turns round after each sweep's worth of steps."
    )
    revisits: bool | None = Field(  # type: ignore[assignment]
        None, description=EnvSettings.model_fields["revisits"].description
    )
    lenient_guard: bool | None = Field(  # type: ignore[assignment]
        None, description=EnvSettings.model_fields["lenient_guard"].description
    )
    pin_share: Share = Field(0.1, description=EnvSettings.model_fields["pin_share"].description)
    stretch: float = Field(
        1.0, ge=1, le=100, description="Train on headline targets up to this many times the highest."
    )
    budget_share: float | None = Field(
        None, gt=0, le=1, description="The share of the step budget that training's own episodes get."
    )
    alp_gmm: bool = Field(False, description="Draw targets where learning is fastest, not uniformly.")
    midep_trgs: bool = Field(False, description="Give levels new targets in mid-episode.")
    reward: Name | None = Field(
        None, description="ratchet, aim, log (the fall in log(1 + gap)), linear (in the gap), or a plugin's."
    )
    reward_options: Options = Field(default_factory=dict, description="An option of the reward: name=value.")
    success_bonus: float = Field(2.0, ge=0, description="Added to the reward when every target is met.")


class NetworkSettings(StrictModel):
    """Which network is trained, and the weights that it starts with."""

    network: Name = Field("default", description="default, paper, or a plugin's.")
    network_options: Options = Field(default_factory=dict, description="An option of a plugin's network: name=value.")
    channels: Whole | None = Field(
        None, ge=0, le=512, description="Channels of the network's convolutions, or 0 for none."
    )
    hidden: Whole | None = Field(None, ge=1, le=4096, description="Width of its dense layers.")
    optimizer: Literal["adam", "muon"] | None = Field(
        None, description="adam, or muon, which orthogonalises the steps of the hidden dense layers."
    )
    init_from: Annotated[str | None, BeforeValidator(path_as_text)] = Field(
        None, min_length=1, description="Start from the weights of a run, or of a game's shipped generator."
    )
    pretrain: Annotated[str | None, BeforeValidator(path_as_text)] = Field(
        None, min_length=1, description="A dataset from `pcgrl collect`, whose actions are cloned before PPO."
    )
    pretrain_epochs: Whole = Field(4, ge=1, le=1000, description="Passes over that dataset.")


class PpoSettings(StrictModel):
    """PPO's hyperparameters, under stable-baselines3's names."""

    n_envs: Whole | None = Field(None, ge=1, le=65_536, description="Levels stepped at once.")
    n_steps: Whole | None = Field(None, ge=2, le=65_536, description="Steps of each level between updates.")
    batch_size: Whole | None = Field(None, ge=2, description="Frames in a minibatch. It must divide a rollout.")
    n_epochs: Whole | None = Field(None, ge=1, le=1000, description="Passes over each rollout.")
    learning_rate: float = Field(
        3e-3, gt=0, le=1, description="Adam's rate at the start. It falls linearly to 0. The preset guard has its own."
    )
    gamma: Share = Field(0.99, description="Discount. The preset no-aids has its own.")
    gae_lambda: Share | None = Field(None, description="The advantage estimate's lambda.")
    ent_coef: float | None = Field(None, ge=0, description="Weight of the entropy bonus.")
    clip_range: float = Field(0.2, gt=0, description="PPO's clipping range.")


class ScheduleSettings(StrictModel):
    """How long a run trains and where, and how often it is evaluated and saved."""

    frames: Whole | None = Field(
        None, ge=1, le=10**12, description="Steps to train for. A larger number extends a run."
    )
    stop_at: Annotated[dict[str, Share], BeforeValidator(_named_scores)] = Field(
        default_factory=dict, description="Stop once an evaluation reaches this score: 0.9 (on target) or exact=0.9."
    )
    checkpoint_every: Whole | None = Field(None, ge=1, description="Frames between checkpoints. It follows --frames.")
    keep_every: Whole | None = Field(None, ge=1, description="Frames between numbered checkpoints, which are all kept.")
    eval_every: Whole | None = Field(
        None, ge=1, description="Frames between the evaluations that pick the best weights. It follows --frames."
    )
    eval_episodes: Whole | None = Field(None, ge=1, le=10_000, description="Episodes in each of those evaluations.")
    device: str = Field("auto", description="auto (a CUDA GPU if there is one), cpu, cuda, cuda:N or mps.")
    threads: Whole | None = Field(None, ge=1, description="CPU threads. By default one a core, up to 4.")


class TrainSettings(PpoSettings, ScheduleSettings, NetworkSettings, TrainingEnvSettings):
    """Every setting of `train`, by the names that flags, files and keywords use. `defaults.complete` fills in None."""

    preset: Literal["guard", "lookahead", "no-aids", "paper"] | None = Field(
        None,
        description="A set of aids, with a network, reward and PPO settings that suit them: guard (narrow's default), "
        "lookahead (that of the other representations), no-aids, or paper (the published set-up).",
    )
    experiment_id: ExperimentId = Field("0", description="Ends the run folder's name, to tell experiments apart.")
    seed: Whole = Field(0, ge=0, lt=2**32, description="Seeds the weights, maps, targets and actions.")

    @classmethod
    def _usual_in_a_style(cls, values: Mapping[str, Any]) -> Representation:
        """The search's proposals are of little use without its accept rule."""
        return "proposals" if values.get("preset") in (None, "guard") else "blocks"


def setting_differences(stored: Mapping[str, Any], asked: Mapping[str, Any], names: Iterable[str]) -> list[str]:
    """A phrase for each of these settings that differs, such as "width is 8 there and 9 here"."""
    changed = [name for name in names if stored.get(name) != asked.get(name)]
    return [f"{name} is {stored.get(name)!s:.60} there and {asked.get(name)!s:.60} here" for name in changed]


def canonical_names(values: Mapping[str, Any]) -> dict[str, Any]:
    """The same values, with aliases and dashed names replaced by the settings' own names."""
    named: dict[str, Any] = {}
    for key, value in values.items():
        name = key.replace("-", "_")
        name = ALIASES.get(name, name)
        if name == "ca_action":
            if not value:
                continue
            name, value = "representation", "cellular"
        if name in named:
            raise InputError(f"The setting {name} is given twice, once as {key}.")
        named[name] = value
    return named


def _settings_file(path: Path) -> Path:
    return path / "settings.json" if path.is_dir() else path


def given_in_settings_file(path: Path) -> list[str] | None:
    """For a run's own settings, the names of those that its user chose. None for any other file."""
    given = read_table(_settings_file(path)).get("given")
    return list(map(str, given)) if isinstance(given, list) else None


def read_settings_file(path: Path) -> dict[str, Any]:
    """Read settings from a TOML or JSON table, from a run's settings.json, or from a run's folder."""
    path = _settings_file(path)
    table = read_table(path)
    # Only a run's own file has `given`. Any other names just some settings, and leaves the rest to today's defaults.
    if "format_version" in table and "given" in table:
        table = migrate_run(table, path)
    if "format_version" in table:
        check_format_version(table.pop("format_version"), RUN_FORMAT_VERSION, path)
        if isinstance(table.get("settings"), dict):
            # The run's own copy of its game, which may be nowhere else.
            own_game = {"game": str(path)} if isinstance(table.get("game"), dict) else {}
            table = table["settings"] | own_game
    values = with_paths_from(path.parent, canonical_names(table))
    TrainSettings.parse(values, path)
    return values


def with_paths_from(folder: Path, values: Mapping[str, Any]) -> dict[str, Any]:
    """Resolve the paths of a game, a dataset, a parent run and examples, which a settings file gives from `folder`."""
    values = dict(values)
    for name, ending in (("game", ".toml"), ("pretrain", ""), ("init_from", "")):
        path = values.get(name)
        if isinstance(path, str) and path and path.lower().endswith(ending) and os.path.lexists(folder / path):
            values[name] = str(folder / path)
    if isinstance(like := values.get("like"), str | list):
        values["like"] = [
            str(folder / each) if isinstance(each, str) and each and os.path.lexists(folder / each) else each
            for each in as_list(like)
        ]
    return values
