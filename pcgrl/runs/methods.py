"""Registering and finding networks and rewards, which plugins can supply. A run stores only their names."""

import inspect
import json
import re
import sys
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple, TypeVar

from pydantic import ConfigDict, PydanticUserError, TypeAdapter, ValidationError

from pcgrl.envs.task import Task
from pcgrl.errors import InputError, unknown_name
from pcgrl.games import plugins
from pcgrl.runs.settings import TrainSettings
from pcgrl.runs.spec import RunSpec
from pcgrl.validation import NAME, PATTERNS_IN_WORDS

Definition = TypeVar("Definition", bound=Callable[..., Any])
_EMPTY = inspect.Parameter.empty


class PluginKind(NamedTuple):
    """Networks or rewards. Each is defined by a class or a function, whose keyword parameters are its options."""

    kind: str
    """The setting that chooses one: network or reward."""
    group: str
    """The entry-point group in which packages declare them."""
    builtin: Mapping[str, str]
    """pcgrl's own, as "module:name", so that none is imported before it is needed."""
    leading: Callable[[Any], int]
    """How many positional arguments pcgrl passes to a definition."""
    shared: tuple[str, ...]
    """Settings of the run that a definition gets by having a parameter of that name."""

    @property
    def options_setting(self) -> str:
        return f"{self.kind}_options"

    def register(self, name: str) -> Callable[[Definition], Definition]:
        if not isinstance(name, str) or not re.fullmatch(NAME, name):
            raise InputError(f'Write @pcgrl.register_{self.kind}("name"), with a name of {PATTERNS_IN_WORDS[NAME]}.')
        if name in self.builtin:
            raise InputError(f"{name} is a built-in {self.kind}. Give yours another name.")

        def decorate(definition: Definition) -> Definition:
            self._parameters(name, definition)
            plugins.register(self.group, name, definition)
            return definition

        return decorate

    def find(self, name: str) -> Any:
        definition = resolve_name(self.builtin[name]) if name in self.builtin else plugins.find(self.group, name)
        if definition is None:
            error = unknown_name(self.kind, name, [*self.builtin, *plugins.names(self.group)])
            raise InputError(f"{error} For one of your own, give the file that registers it with --plugin FILE.py.")
        return definition

    def origin(self, settings: TrainSettings) -> str:
        """The name of the plugin's file or module that defines the run's choice. Empty for a built-in one."""
        name = getattr(settings, self.kind)
        module = "" if name in self.builtin else str(getattr(self.find(name), "__module__", ""))
        if module == "__main__" or module.startswith("pcgrl_plugin_"):
            return Path(getattr(sys.modules.get(module), "__file__", None) or "").name
        return module

    def check_available(self, spec: RunSpec, folder: Path) -> None:
        """Raise InputError, naming the plugin, if this stored run needs one that is not there."""
        name = getattr(spec.settings, self.kind)
        if name not in self.builtin and plugins.find(self.group, name) is None:
            came_from = f" It came from {origin!s:.80}." if (origin := spec.plugins.get(self.kind)) else ""
            raise InputError(
                f"{folder} needs the {self.kind} {name!r}, which is not registered.{came_from} "
                "Give the file that registers it with --plugin FILE.py, or install its package."
            )

    def with_options(self, settings: TrainSettings, given: Collection[str]) -> TrainSettings:
        """The settings with every option checked and written out, so that a run never depends on later defaults."""
        name, asked = getattr(settings, self.kind), getattr(settings, self.options_setting)
        if name in self.builtin and not asked:
            return settings
        options = self._options(name, self.find(name))
        values = {key: option.default for key, option in options.items() if _is_plain(option.default)}
        values |= {key: getattr(settings, key) for key in self.shared if key in options and key in given}
        values |= self._checked(name, options, asked)
        try:
            plain = json.loads(json.dumps(values, allow_nan=False))
        except (TypeError, ValueError):
            raise InputError(
                f"A run stores the options of the {self.kind} {name!r}, so they must be finite numbers, texts, "
                f"true or false, or lists of those, not {values!r:.100}."
            ) from None
        return settings.model_copy(update={self.options_setting: plain})

    def prepare(self, settings: TrainSettings, task: Task) -> tuple[Any, dict[str, Any]]:
        """The definition that the settings name, and the keywords to call it with."""
        definition = self.find(name := getattr(settings, self.kind))
        supplied = {"task": task} | {key: getattr(settings, key) for key in self.shared}
        keywords = {
            key: supplied[key]
            for key, parameter in self._parameters(name, definition).items()
            if self._is_supplied(parameter)
        }
        options = self._checked(name, self._options(name, definition), getattr(settings, self.options_setting))
        return definition, keywords | options

    def _parameters(self, name: str, definition: Any) -> dict[str, inspect.Parameter]:
        """The definition's parameters that can be given by keyword, after the positional ones that pcgrl passes."""
        try:
            signature, leading = inspect.signature(definition), self.leading(definition)
            signature.bind_partial(*range(leading))
        except (TypeError, ValueError):
            form = _FORMS[self.kind]
            raise InputError(f"The {self.kind} {name!r} should be {form}, not {definition!r:.80}.") from None
        # An annotation may name what is imported only for type checkers.
        with suppress(NameError, AttributeError):
            signature = inspect.signature(definition, eval_str=True)
        parameters = list(signature.parameters.values())
        skipped = {each.name for each in parameters[:leading] if each.kind != each.KEYWORD_ONLY}
        by_keyword = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
        return {each.name: each for each in parameters if each.kind in by_keyword and each.name not in skipped}

    def _is_supplied(self, parameter: inspect.Parameter) -> bool:
        return parameter.name == "task" or (parameter.name in self.shared and parameter.default is _EMPTY)

    def _options(self, name: str, definition: Any) -> dict[str, inspect.Parameter]:
        return {key: each for key, each in self._parameters(name, definition).items() if not self._is_supplied(each)}

    def _checked(self, name: str, options: Mapping[str, inspect.Parameter], asked: Mapping[str, Any]) -> dict[str, Any]:
        who, checked = f"The {self.kind} {name!r}", {}
        for written, value in asked.items():
            key = written.replace("-", "_")
            if key not in options:
                known = f"Its options are {', '.join(options)}." if options else "It takes none."
                raise InputError(f"{who} has no option {written!r}. {known}")
            try:
                checked[key] = _converted(value, options[key])
            except ValidationError as error:
                problem = error.errors()[0]["msg"].removeprefix("Input ")
                raise InputError(f"{who} cannot take {key}={value!r:.60}: it {problem}.") from None
        for key, option in options.items():
            if option.default is _EMPTY and key not in checked:
                raise InputError(f"{who} needs --{self.kind}-option {key}=VALUE.")
        return checked


def _is_plain(default: object) -> bool:
    with suppress(TypeError, ValueError):
        return bool(json.dumps(default, allow_nan=False))
    return False


def _converted(value: Any, option: inspect.Parameter) -> Any:
    """Convert `value` to the type of the option's annotation or default. Text may be JSON, as in sizes=[8,8]."""
    if value is None and option.default is None:
        return None
    wanted = option.annotation
    if wanted is _EMPTY or isinstance(wanted, str):
        wanted = type(option.default) if option.default is not None and _is_plain(option.default) else Any
    try:
        adapter = TypeAdapter(wanted, config=ConfigDict(allow_inf_nan=False, arbitrary_types_allowed=True))
    except PydanticUserError:
        return value
    if isinstance(value, str) and wanted is not str:
        with suppress(ValidationError):
            return adapter.validate_json(value)
    return adapter.validate_python(value)


NETWORK = PluginKind(
    "network",
    plugins.NETWORKS,
    {"default": "pcgrl.policies.default:default_network", "paper": "pcgrl.policies.paper:PaperNetwork"},
    lambda _: 2,
    ("channels", "hidden"),
)
REWARD = PluginKind(
    "reward",
    plugins.REWARDS,
    {
        "ratchet": "pcgrl.training.aim_reward:RatchetReward",
        "aim": "pcgrl.training.aim_reward:aim_reward",
        "log": "pcgrl.training.rewards:log_reward",
        "linear": "pcgrl.training.rewards:linear_reward",
    },
    lambda definition: 0 if inspect.isclass(definition) else 1,
    ("success_bonus", "gamma", "n_envs"),
)
PLUGIN_KINDS = (NETWORK, REWARD)
_FORMS = {
    "network": "a class or function that takes (observation_space, action_space) and then its options",
    "reward": "a function that takes (step) and then its options, or a class whose objects take (step)",
}


def register_network(name: str) -> Callable[[Definition], Definition]:
    """A decorator for a torch module's class, or a function that returns a module. `train --network NAME` then uses it.

    It is made with `(observation_space, action_space, **options)`. Its `forward` takes a dict of float32 tensors, each
    with a leading batch axis, and returns logits of shape (batch, actions) and values of shape (batch,).
    """
    return NETWORK.register(name)


def register_reward(name: str) -> Callable[[Definition], Definition]:
    """A decorator for a function `(step, **options)` that returns one reward for each level, as an array.

    `train --reward NAME` then uses it. `step` is a `pcgrl.training.transition.Transition`. A reward that remembers
    is a class instead: it is made with its options, called with `step`, and saved in checkpoints by its attributes.
    """
    return REWARD.register(name)
