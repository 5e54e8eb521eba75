"""What an environment can be told: the keywords of `gymnasium.make`, and the task's half of a run's settings."""

import os
from collections.abc import Mapping
from typing import Annotated, Any, Literal, get_args

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from pcgrl.errors import InputError, unknown_name
from pcgrl.games.catalog import usual_name
from pcgrl.games.game_file import Side
from pcgrl.levels.level import MAX_SIDE
from pcgrl.metrics.metric import Weight
from pcgrl.metrics.targets import Target, parse_named, parse_targets
from pcgrl.search.problem import MAX_SOLVER_BUDGET
from pcgrl.styles.examples import Examples, as_examples
from pcgrl.styles.windows import LARGEST_SIDE
from pcgrl.validation import Share, StrictModel

Representation = Literal[
    "narrow", "turtle", "wide", "narrowcast", "turtlecast", "narrowmulti", "cellular", "blocks", "proposals"
]
ObservationKind = Literal["tiles", "map", "hints", "lookahead"]
Rules = Literal["exact", "legacy"]


def _whole_number(value: Any) -> Any:
    """Lets counts be written as 5e8, and keeps true and false from passing as 1 and 0."""
    if isinstance(value, bool):
        raise InputError(f"should be a whole number, not {value}.")
    if isinstance(value, str) and "e" in value.lower():
        try:
            return float(value)
        except ValueError:
            pass
    return value


def split_names(value: Any) -> Any:
    """Names from a list, a comma-separated text, or a list of such texts."""
    texts = [value] if isinstance(value, str) else value
    if isinstance(texts, list | tuple) and all(isinstance(text, str) for text in texts):
        return [name for text in texts for name in text.replace(",", " ").split()]
    return value


def path_as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _mask(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray) else value


Whole = Annotated[int, BeforeValidator(_whole_number)]
Targets = Annotated[dict[str, Target], BeforeValidator(parse_targets)]
Weights = Annotated[dict[str, Weight], BeforeValidator(parse_named)]


class EnvSettings(StrictModel):
    """None stands for the game's own value, which may follow the map's size."""

    game: Annotated[str, BeforeValidator(path_as_text), AfterValidator(usual_name)] = Field(
        "binary_ctrl", description="The game to make levels for: its name, or its TOML file."
    )
    representation: Representation = Field(
        "narrow",
        description=f"How the agent edits: {', '.join(get_args(Representation))}. The last two are for a style.",
    )
    observation: ObservationKind = Field("tiles", description="What the agent sees: tiles, map, hints or lookahead.")
    lookahead_loss: Literal["training", "gaps"] = Field(
        "training", description="The loss that lookahead shows: training's, or gaps, without the charge for open cells."
    )
    controls: Annotated[list[str] | None, BeforeValidator(split_names)] = Field(
        None, description="Metrics whose targets change each episode: their names, or DEFAULT, NONE or ALL."
    )
    width: Annotated[Side, BeforeValidator(_whole_number)] | None = Field(
        None, description="Map width, 1 to 256; for a platformer, to 1,024."
    )
    height: Annotated[Side, BeforeValidator(_whole_number)] | None = Field(
        None, description="Map height, 1 to 256; for a platformer, to 58."
    )
    targets: Targets = Field(
        default_factory=dict, description="A target to hold in every episode: name=40, name=40..50 or name=40.."
    )
    control_ranges: Targets = Field(
        default_factory=dict, description="The range that a control's targets are drawn from: name=10..90."
    )
    weights: Weights = Field(default_factory=dict, description="A metric's weight in the loss: name=2.")
    range_share: Share = Field(0.2, description="Share of drawn targets that are ranges rather than points.")
    fixed_share: Share | None = Field(None, description="Share of episodes in which a control keeps its fixed target.")
    pin_share: Share = Field(0, description="Share of episodes in which some cells of the start map are pinned.")
    vary_shape: bool = Field(False, description="Draw each episode's width and height, from half to all of the map's.")
    swaps: bool = Field(
        False, description="Add an action for each piece, such as the player, that moves it to the cursor."
    )
    stamps: bool = Field(False, description="Add an action for each of the game's stamps, such as a whole pipe.")
    back_and_forth: bool = Field(False, description="Narrow's cursor turns round after each sweep's worth of steps.")
    revisits: bool = Field(False, description="After an edit, a sweeping cursor goes back to the cells beside it.")
    guard: bool = Field(False, description="Measure each edit once, and take it back if the log loss rose.")
    guard_temperature: float | None = Field(
        None,
        ge=0,
        le=100,
        description="The guard keeps an edit that raises the loss by d with a chance of exp(-d / this).",
    )
    lenient_guard: bool = Field(False, description="The guard lets a maze's path that is well above its target grow.")
    max_steps: Whole | None = Field(None, ge=1, le=10**9, description="Step budget of an episode.")
    change_percentage: float | None = Field(
        None, description="Edit budget of an episode, as a share of the map's cells (0.6 is 60%). Unlimited if unset."
    )
    crop_size: Whole | None = Field(None, ge=1, le=2 * MAX_SIDE, description="Side of the view around the cursor.")
    rules: Rules = Field("exact", description="exact, or legacy to measure as the published code does.")
    solver_budget: Whole | None = Field(
        None, ge=1, le=MAX_SOLVER_BUDGET, description="Search steps after which a solver answers 'unknown'."
    )
    start_maps: list[list[str]] | None = Field(None, min_length=1, description="Levels that episodes start from.")
    pinned: Annotated[list[list[bool]] | None, BeforeValidator(_mask)] = Field(
        None, description="A height x width mask of the cells that no action changes."
    )
    like: Annotated[Examples | None, BeforeValidator(as_examples)] = Field(
        None,
        description="Edit in the style of these examples: a file, a folder, or a style's name.",
    )
    window: Whole | None = Field(None, ge=2, le=LARGEST_SIDE, description="Side of a style's windows.")

    @model_validator(mode="before")
    @classmethod
    def _edit_in_a_style(cls, values: Any) -> Any:
        is_styled = isinstance(values, Mapping) and values.get("like") is not None
        if is_styled and values.get("representation") is None:
            return {**values, "representation": cls._usual_in_a_style(values)}
        if is_styled and values["representation"] == "narrow":
            return {**values, "representation": "blocks"}
        return values

    @classmethod
    def _usual_in_a_style(cls, _values: Mapping[str, Any]) -> Representation:
        return "blocks"

    @field_validator("representation", "observation", "rules", mode="before")
    @classmethod
    def _suggest_choice(cls, value: Any, info: ValidationInfo) -> Any:
        choices = get_args(EnvSettings.model_fields[str(info.field_name)].annotation)
        if value is not None and value not in choices:
            raise unknown_name("value", value, choices)
        return value

    @field_validator("change_percentage")
    @classmethod
    def _check_share(cls, value: float | None) -> float | None:
        if value is not None and not 0 < value <= 1:
            raise InputError(f"should be above 0 and at most 1 (0.6 is 60% of the cells), not {value:g}.")
        return value
