"""`pcgrl collect`."""

from typing import Annotated

from typer import Option

from pcgrl.cli import options


def collect(
    run: options.RunFolder = None,
    game: options.Game = None,
    representation: options.Representation = None,
    controls: options.Controls = None,
    experiment_id: options.ExperimentId = None,
    load_best: options.LoadBest = False,
    checkpoints: options.Checkpoints = None,
    agent: options.Agent = "policy",
    tries: options.Tries = None,
    n: Annotated[int, Option("-n", help="How many episodes to record, each of which makes one level.")] = 100,
    temperature: Annotated[
        float | None, Option(help="Divides the logits; 0 takes the best action.  [default: 1, or 0 for a baseline]")
    ] = None,
    epsilon: Annotated[float, Option(help="Share of actions that are drawn evenly from all.")] = 0,
    targets: options.Targets = None,
    seed: options.Seed = 0,
    width: options.Width = None,
    height: options.Height = None,
    out: options.Out = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the dataset that is already there.")] = False,
    device: options.Device = "auto",
) -> None:
    """Record editing episodes as a Minari dataset, for imitation and offline RL. Prints its folder. Needs Minari."""
    from pcgrl.experiments.datasets.collector import collect
    from pcgrl.runs.run import load

    generator = load(
        run,
        game=game,
        representation=representation,
        controls=controls,
        experiment_id=experiment_id,
        best=load_best,
        agent=agent,
        tries=tries,
        device=device,
    )
    folder = collect(
        generator,
        n=n,
        checkpoints=checkpoints,
        temperature=temperature,
        epsilon=epsilon,
        targets=targets,
        seed=seed,
        width=width,
        height=height,
        out=out,
        overwrite=overwrite,
        progress=True,
    )
    print(folder)
