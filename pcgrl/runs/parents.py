"""The run or shipped generator that `train --init-from` starts from, and the settings that a child takes from it."""

from pathlib import Path
from typing import Any, NamedTuple

from pcgrl.errors import InputError
from pcgrl.games.catalog import builtin_game_names
from pcgrl.games.game import Game
from pcgrl.runs.checkpoints import Checkpoint, read_checkpoint
from pcgrl.runs.folder import RunFolder, named_run
from pcgrl.runs.methods import NETWORK
from pcgrl.runs.settings import AIDS, TrainSettings, setting_differences
from pcgrl.runs.shipped import SHIPPED
from pcgrl.runs.spec import RunSpec

_SEEN_AIDS = ("observation", "lookahead_loss", "swaps", "stamps")
# These decide the shapes of the weights, as do the game and, for some networks, the map's size.
_SHAPING = ("representation", *_SEEN_AIDS, "crop_size", "network", "network_options", "channels", "hidden")


class Parent(NamedTuple):
    folder: RunFolder
    spec: RunSpec
    file: Path | None
    """The checkpoint, where the user named one."""

    def read_weights(self) -> Checkpoint:
        return read_checkpoint(self.file) if self.file else self.folder.read_weights()

    def differences_from(self, child: RunSpec) -> str:
        """The settings that differ from the child's and shape the weights, in words."""
        found = setting_differences(vars(self.spec.settings), vars(child.settings), ("game", *_SHAPING))
        sizes = [f"{spec.settings.width}x{spec.settings.height}" for spec in (self.spec, child)]
        if not found and sizes[0] != sizes[1]:
            found = [f"the map is {sizes[0]} there and {sizes[1]} here"]
        return "; ".join(found)


def parent_folder(name: str) -> RunFolder:
    """The folder that --init-from names: a run's, a checkpoint's run's, or a shipped generator's. It may not exist."""
    path = Path(name)
    if path.suffix == ".safetensors":
        return RunFolder(path.parent if RunFolder(path.parent).has_settings else path.absolute().parent.parent)
    folder = named_run(path)
    return RunFolder(SHIPPED / name) if not folder.has_settings and name in _shipped_games() else folder


def find_parent(name: str) -> Parent:
    folder = parent_folder(name)
    if not folder.has_settings:
        raise InputError(
            f"--init-from takes a run's folder or a shipped generator ({', '.join(_shipped_games())}), and {name} is "
            "neither."
        )
    return Parent(folder, folder.read_spec(), Path(name) if name.endswith(".safetensors") else None)


def _shipped_games() -> list[str]:
    return [name for name in builtin_game_names() if (SHIPPED / name).is_dir()]


def inherited_settings(parent: RunSpec, asked: TrainSettings, game: Game) -> dict[str, Any]:
    """The settings that a child takes by default: the parent's network, observation, aids, map size and controls."""
    old, given = parent.settings, asked.model_fields_set
    names = {*_SHAPING, *AIDS, "preset", "rules"}
    if game.name == parent.game.name:
        names |= {"controls"} if asked.start_maps or asked.pinned else {"controls", "width", "height"}

    def is_changed(name: str) -> bool:
        return name in given and getattr(asked, name) != getattr(old, name)

    if not is_changed("network"):
        NETWORK.check_available(parent, Path(str(asked.init_from)))
    if is_changed("representation") or is_changed("preset"):
        names -= set(AIDS)
    return {"game": game.name} | old.model_dump(include=names)
