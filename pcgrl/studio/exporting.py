"""The generator in hand, as `pcgrl export` writes it: with the level's size, style and targets."""

from pathlib import Path
from tempfile import TemporaryDirectory

from pcgrl.generation.basis import Basis
from pcgrl.generation.export.exporter import Destination, export_generator
from pcgrl.generation.request import GenerateOptions, Request
from pcgrl.runs.run import Run
from pcgrl.studio.downloads import files_in
from pcgrl.studio.goals import slider_goal
from pcgrl.studio.messages import Export
from pcgrl.studio.styles import examples_of


def exported(run: Run, asked: Export) -> dict[str, bytes]:
    """The files by name. `run` measures no more than its game's file lists, since an export pays for every metric."""
    height, width = asked.pin_mask().shape
    request = Request(Basis.of_run(run), GenerateOptions(width, height, like=examples_of(asked.style, run.task.game)))
    # The other sliders stand at targets too, which the game may not have.
    starts = slider_goal(request, {})
    measuring = run.task.game.measuring(asked.targets)
    unmoved = set(starts.asked) - measuring.lifted_by(asked.targets)
    targets = {name: target for name, target in starts.targets.items() if name in unmoved} | asked.targets
    with TemporaryDirectory() as folder:
        destination = Destination(asked.format, Path(folder), None, None, overwrite=False)
        return files_in(export_generator(request, targets, destination))
