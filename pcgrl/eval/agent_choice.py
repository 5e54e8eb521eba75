"""Which agent `evaluate` means: a run's policy, a baseline by name, or the user's own model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import gymnasium

from pcgrl.envs.settings import EnvSettings, path_as_text, split_names
from pcgrl.envs.task import AGENTS_SETTINGS, Task
from pcgrl.errors import InputError, unknown_name
from pcgrl.eval.ablation import without_aids
from pcgrl.eval.plans import name_in_files
from pcgrl.eval.recipe_agent import GENERATE, RecipeAgent
from pcgrl.eval.terms import kind_of
from pcgrl.files import PathLike, as_path
from pcgrl.games.catalog import GameLike, load_game
from pcgrl.generation.basis import Basis
from pcgrl.generation.generator_choice import run_for
from pcgrl.generators.baselines import BASELINES
from pcgrl.generators.blind import BLIND, unobserved
from pcgrl.generators.user_agent import UserAgent
from pcgrl.runs.defaults import complete
from pcgrl.runs.folder import RUNS, RunFolder
from pcgrl.runs.lookup import SHOWCASE_GAME, find_source, game_mismatch
from pcgrl.runs.resumption import new_spec
from pcgrl.runs.run import UNTRAINED, Run, load, open_without_weights, with_agent
from pcgrl.runs.settings import TrainSettings

LONGEST_NAME = 200


def checked_name(name: Any) -> str | None:
    if name is not None and not (isinstance(name, str) and name.strip() and name.isprintable()):
        raise InputError(f"name should be one line of text, not {name!r:.60}.")
    if name and len(name) > LONGEST_NAME:
        raise InputError(f"name may have up to {LONGEST_NAME} characters, not {len(name)}.")
    return name


def open_agent(
    run: Run | PathLike | None,
    agent: Any,
    game: GameLike | None,
    env_kwargs: Mapping[str, Any] | None,
    name: str | None,
    has_examples: bool = False,
) -> tuple[Run, str | None]:
    """The agent on its env, and the name that its results go by. A user's model always has one."""
    if run is not None and env_kwargs is not None:
        raise InputError("A run has its own env, so give either a run or env_kwargs.")
    if isinstance(run, Run) and game is not None and (mismatch := game_mismatch(run.task.game, game)):
        raise InputError(f"The run {run.path} has {mismatch}.")
    if isinstance(agent, str) and agent == GENERATE:
        if env_kwargs is not None:
            raise InputError("The agent generate has its own env. Give a run or a game, and no env_kwargs.")
        return open_recipe(run, game, searches=has_examples), name
    if agent is None or isinstance(agent, str):
        return _named_agent(run, agent or "policy", game, env_kwargs), name
    model = UserAgent(agent, name)
    name = name or model.name
    if run is None:
        host = _env_without_run(game, env_kwargs)
        host = replace(host, path=RUNS / f"{host.task.game.name}_{name_in_files(name)}")
    else:
        host = run if isinstance(run, Run) else _stored_env(run, game)
    return Run(host.path, host.settings, "external", 0, Task(host.settings, host.task.game), model), name


def suite_baselines(task: Task) -> list[str]:
    """The baselines that a suite or a sweep sets beside an agent by default."""
    if task.game.simulator:
        return [BLIND, UNTRAINED, "random"]
    return [BLIND, UNTRAINED, "search"] if task.style else [BLIND, UNTRAINED, "greedy", "search"]


def baselines_beside(run: Run, asked: Sequence[str] | None, in_suite: bool) -> list[Run]:
    """The other rows of a table. A suite has some by default, and `asked` may be "none"."""
    kind = kind_of(run.checkpoint)
    if asked is None:
        # A baseline has no network of its own to leave untrained.
        names = [
            name for name in suite_baselines(run.task) if in_suite and not (name == UNTRAINED and kind in BASELINES)
        ]
    elif not isinstance(names := split_names(asked), list):
        raise InputError(f"baselines should be a list of names, not {asked!r:.60}.")
    if names == ["none"]:
        return []
    for name in names:
        if name not in (UNTRAINED, *BASELINES, GENERATE):
            raise unknown_name("baseline", name, (UNTRAINED, *BASELINES, GENERATE, "none"))
    return [without_aids(_in_place_of(run, name), run.without) for name in dict.fromkeys(names) if name != kind]


def _in_place_of(run: Run, agent: str) -> Run:
    """Another agent, on the run's starts and targets."""
    if agent == GENERATE and run.without:
        raise InputError(f"generate runs a policy with all its aids, so it cannot go with --no-{run.without[0]}.")
    if agent == GENERATE:
        return _with_recipe(run, _trained_beside(run))
    # Beside a user's agent, it keeps that agent's env.
    trained = _trained_beside(run) if agent == BLIND and run.checkpoint != "external" else None
    task = Task(run.settings, run.task.game)
    if trained is None or trained is run or bool(trained.task.style) != bool(task.style):
        return with_agent(run, agent)
    task = unobserved(_seen_as(task, trained.task))
    return replace(with_agent(trained, BLIND), path=run.path, settings=run.settings, task=task)


def open_recipe(run: Run | PathLike | None, game: GameLike | None, searches: bool = False) -> Run:
    """What `pcgrl generate` would use for this run or game, as the agent to score. `searches` is as with `--like`."""
    if run is None:
        game = game or SHOWCASE_GAME
        run = None if searches else run_for(game, load_game(game))
    if run is None:
        return _with_recipe(load(game=game, agent="search"), None)
    run = run if isinstance(run, Run) else load(run, game=game, device="cpu")
    return _with_recipe(run, _trained_beside(run))


def in_style_of(run: Run, examples: list[list[str]]) -> Run:
    """The agent `generate` as `pcgrl generate --like` runs it: on an env in that style, which its baselines share."""
    if run.task.style and run.task.style.rows == examples:
        return run
    game = run.task.game
    settings = complete(TrainSettings.parse({"game": game.name, "like": examples}), game)
    host = open_without_weights(run.path, settings, Task(settings, game), "search")
    return replace(host, checkpoint=GENERATE, agent=run.agent)


def _with_recipe(run: Run, trained: Run | None) -> Run:
    """The run's starts and targets, for the recipe that `generate` would make of this policy, or of none."""
    basis = Basis.of_run(trained) if trained else Basis.of_game(run.task.game)
    task = with_agent(run, "search").task
    if trained and bool(trained.task.style) == bool(task.style):
        # So that the results name the policy's aids.
        task = _seen_as(task, trained.task)
    return replace(run, checkpoint=GENERATE, task=task, agent=RecipeAgent(basis))


def _seen_as(task: Task, other: Task) -> Task:
    """The same starts, targets and budgets, with the other task's observations, actions and guard."""
    kept = ("weights", "max_steps", "change_percentage")
    return task.changed(**{name: getattr(other.settings, name) for name in AGENTS_SETTINGS if name not in kept})


def _trained_beside(run: Run) -> Run | None:
    """The policy that an agent stands beside: its run's, or else the one that `generate` would choose for its game."""
    if run.is_trained:
        return run
    path = run.path if RunFolder(run.path).has_checkpoint else run_for(run.settings.game, run.task.game)
    return load(path, device="cpu") if path else None


def stored_folder(run: Run | PathLike | None, agent: Any, wanted: Mapping[str, object]) -> Path:
    """Where `evaluate` writes for a run or a baseline when it is given no folder."""
    if isinstance(run, Run):
        return RunFolder(run.path).evaluations
    if not isinstance(agent, str | None):
        raise InputError("To redraw the results of your own agent, give their folder as `out`.")
    if agent == GENERATE:
        return RunFolder(open_recipe(run, wanted.get("game")).path).evaluations  # type: ignore[arg-type]
    source = find_source(
        None if run is None else as_path(run, "run"), agent if agent in BASELINES else "policy", wanted
    )
    return RunFolder(source.output).evaluations


def _named_agent(
    run: Run | PathLike | None, agent: str, game: GameLike | None, env_kwargs: Mapping[str, Any] | None
) -> Run:
    if isinstance(run, Run):
        return run if agent in ("policy", run.checkpoint) else _in_place_of(run, agent)
    if env_kwargs is None:
        return load(run, game=game, agent=agent)
    if agent == "policy":
        raise InputError("A trained policy has its own env. env_kwargs goes with your own agent, or with a baseline.")
    return with_agent(_env_without_run(game, env_kwargs), agent)


def _stored_env(run: PathLike, game: GameLike | None) -> Run:
    """A run's env, with the random baseline standing in as its agent."""
    source = find_source(as_path(run, "run"), "random", {"game": game})
    return open_without_weights(source.output, source.spec.settings, source.spec.task, "random")


def _env_without_run(game: GameLike | None, env_kwargs: Mapping[str, Any] | None) -> Run:
    """The env that `gymnasium.make` builds from these keywords, with the random baseline standing in as its agent."""
    if not isinstance(env_kwargs, Mapping | None):
        raise InputError(f"env_kwargs should be a dict of the env's keywords, not {env_kwargs!r:.60}.")
    keywords = {key: value for key, value in (env_kwargs or {}).items() if key != "render_mode"}
    game = path_as_text(game)
    if isinstance(game, str) and game in gymnasium.registry and "representation" in gymnasium.registry[game].kwargs:
        keywords = gymnasium.registry[game].kwargs | keywords
    elif isinstance(game, str) and game in gymnasium.registry and game.endswith("-play-v0"):
        raise InputError(f"{game} plays levels, and evaluate scores agents that make them. See docs/playing.md.")
    elif game is not None and keywords.setdefault("game", game) != game:
        raise InputError(f"game is {game}, but env_kwargs says {keywords['game']}.")
    if "game" not in keywords:
        raise InputError('Say which game the agent plays, as in game="zelda_ctrl".')
    task = Task(EnvSettings.parse(keywords, "env_kwargs"))
    # Every key is given, so that none takes the default that training has for it.
    settings = new_spec(task.settings.model_dump()).settings
    return open_without_weights(RUNS / f"{task.game.name}_baselines", settings, task, "random")
