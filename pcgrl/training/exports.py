"""A trained policy as a stable-baselines3 .zip, or as ONNX."""

import io
import logging
import warnings
from pathlib import Path

import torch
from stable_baselines3 import PPO

from pcgrl.envs.simulator_engine import make_engine
from pcgrl.errors import InputError
from pcgrl.files import PathLike, as_path
from pcgrl.generators.global_state import seeded_globals
from pcgrl.optional_packages import require_package
from pcgrl.output_folder import FileInTheWay, NamedFile, OutputFolder
from pcgrl.policies.hint_predictor import PredictorModule
from pcgrl.policies.networks import Network, NetworkError
from pcgrl.runs.methods import NETWORK
from pcgrl.runs.run import Run, as_run
from pcgrl.training.policy import NetworkPolicy, policy_arguments, ppo_arguments
from pcgrl.training.vec_env import EngineVecEnv

SUFFIXES = {"sb3": ".zip", "onnx": ".onnx"}
log = logging.getLogger("pcgrl")


def export_policy(
    run: Run | PathLike | None = None,
    *,
    format: str | None = None,
    out: PathLike | None = None,
    overwrite: bool = False,
) -> Path:
    """Write the policy as an SB3 .zip or as ONNX, and return the file.

    `out` is a file, whose suffix gives the format, or a folder. By default it is the run's folder.
    `overwrite` replaces the file that `out` names, or an earlier export in the folder.
    """
    out = None if out is None else as_path(out, "out")
    by_suffix = {suffix: name for name, suffix in SUFFIXES.items()}.get(Path(out or "").suffix.lower())
    format = format or by_suffix or "sb3"
    if by_suffix not in (None, format):
        raise InputError(f"The name {out} does not fit the format {format}, whose files end in {SUFFIXES[format]}.")
    if out and out.suffix and not by_suffix and not out.is_dir():
        raise InputError(f"Cannot export as {out.suffix}. Name a {' or '.join(SUFFIXES.values())} file, or a folder.")
    run = as_run(run)
    if run.network is None:
        raise InputError("A baseline has no network to export.")
    encode = _as_sb3 if format == "sb3" else _as_onnx
    if out and by_suffix:
        path = NamedFile(out, overwrite).write(encode(run, run.network))
    else:
        folder, name = OutputFolder(out or run.path), f"policy{SUFFIXES[format]}"
        folder.claim([name])
        if folder.claimed[name] and not overwrite:
            raise FileInTheWay(folder.path / name, "exists already. Choose another name, or pass --overwrite.")
        path = folder.write(name, encode(run, run.network))
    log.info("Saved %s", path)
    return path


def _as_sb3(run: Run, network: Network) -> bytes:
    """The bytes of a PPO .zip, with the run's PPO settings and the learning rate that it started at."""
    env, policy = EngineVecEnv(make_engine(run.task, 1)), policy_arguments(run.settings, run.task.game)
    # It warns that a minibatch does not fit the rollout of this one env, which is not saved.
    with warnings.catch_warnings(action="ignore"), seeded_globals(0):
        model = PPO(NetworkPolicy, env, policy_kwargs=policy, device="cpu", **ppo_arguments(run.settings))  # type: ignore[arg-type]
    model.policy.network.load_state_dict(network.state_dict())  # type: ignore[union-attr]
    model.num_timesteps = run.frames
    data = io.BytesIO()
    model.save(data)
    return data.getvalue()


class _Logits(torch.nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, observation: dict[str, torch.Tensor]) -> torch.Tensor:
        return self.network(observation)[0]


def _as_onnx(run: Run, network: Network) -> bytes:
    if any(isinstance(module, PredictorModule) for module in network.modules()):
        raise InputError("This policy predicts its hints in compiled code, which ONNX cannot hold. Export a .zip.")
    require_package("ONNX", "This export")
    # Our networks that see the whole map take any size. A plugin's is exported for the size that it was trained at.
    any_size = run.task.editing.sees_whole_map and network.name in NETWORK.builtin
    # Torch fixes any axis whose example has length 1.
    small: dict[str, object] = {
        "width": 5,
        "height": 4,
        "start_maps": None,
        "pinned": None,
        "targets": {},
        "control_ranges": {},
    }
    task = run.task.changed(**small) if any_size else run.task
    engine = make_engine(task, 3, seed=0)
    engine.reset()
    example = {name: torch.as_tensor(part, device=network.device) for name, part in engine.observe().items()}
    axes = {name: {0: "batch"} for name in example}
    if any_size:
        axes["view"] |= {1: "height", 2: "width"}
        axes.get("lookahead", {})[1] = "actions"
    exporter_log = logging.getLogger("torch.onnx")
    level = exporter_log.level
    exporter_log.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                _Logits(network).eval(),
                kwargs={"observation": example},
                input_names=list(example),
                output_names=["logits"],
                dynamic_shapes={"observation": axes},
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).partition("\n")[0]
        raise NetworkError(network.name, f"cannot be exported as ONNX, though it can as sb3: {cause:.300}") from error
    finally:
        exporter_log.setLevel(level)
    assert program is not None
    # The exporter names results after their operations, and one of those is called view.
    for result in (result for node in program.model.graph for result in node.outputs if result.name in example):
        result.name = f"{result.name}_result"
    return program.model_proto.SerializeToString()
