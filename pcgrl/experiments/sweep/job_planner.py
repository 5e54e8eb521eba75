"""The jobs of a trial, and the checks that are made before any of them starts."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from pcgrl.envs.settings import EnvSettings
from pcgrl.errors import InputError
from pcgrl.eval.agent_choice import suite_baselines
from pcgrl.eval.plans import EvalPlan, plan_evaluation
from pcgrl.eval.suites import find_suite, plan_suite
from pcgrl.experiments.sweep.jobs import SweepJob
from pcgrl.experiments.sweep.manifest import BASELINES_FOLDER, run_folder
from pcgrl.experiments.sweep.spec import OWN_TO_A_SUITE, SHAPING_SETTINGS, TRAINING_MIX, SweepSpec, Trial
from pcgrl.generators.agent import Agent
from pcgrl.generators.blind import BLIND
from pcgrl.migrations.digests import digest, game_fingerprint
from pcgrl.migrations.sweep_defaults import DEFAULTS_VERSION, defaults_version_in, earlier_defaults, in_blocks
from pcgrl.migrations.sweeps import stored_baseline_folder
from pcgrl.runs.resumption import chosen_settings, new_spec
from pcgrl.runs.run import UNTRAINED, Run, load, open_without_weights, with_agent
from pcgrl.runs.settings import ADJUSTABLE, AIDS, setting_differences
from pcgrl.runs.spec import RunSpec
from pcgrl.validation import naming_key

CURVE_POINTS = 10
# With the ten bins of one control, these make as many levels as the standard benchmark.
GRID_MAPS, FIXED_MAPS = 40, 400
DEV = {"n_envs": 8, "n_steps": 16, "batch_size": 32, "frames": 512, "eval_episodes": 2, "pretrain_epochs": 1}
DEV_STEPS = 50
# The settings that shape the levels which an evaluation asks for, and not a policy or its training.
_OF_THE_LEVELS = {*EnvSettings.model_fields, "preset"} - {*AIDS, *TRAINING_MIX, "representation", "crop_size"}


class JobPlanner(NamedTuple):
    """Turns the trials of a sweep's spec into jobs in the sweep's folder."""

    spec: SweepSpec
    folder: Path
    dev: bool = False
    defaults_version: int = DEFAULTS_VERSION

    def runs(self, trial: Trial) -> list[SweepJob]:
        jobs, by_version = [], dict[int, SweepJob]()
        for seed in self.spec.seeds:
            folder, version = run_folder(self.folder, trial.labels, seed), self.defaults_version
            if version < DEFAULTS_VERSION:
                # Two releases may each have trained some of its runs.
                version = defaults_version_in([folder], version)
            if version not in by_version:
                by_version[version] = self._without_seed(trial, version)
            job = by_version[version]
            jobs.append(
                job._replace(name=f"{job.name}, seed {seed}", folder=folder, settings=job.settings | {"seed": seed})
            )
        return jobs

    def _without_seed(self, trial: Trial, defaults_version: int) -> SweepJob:
        settings = {"threads": 1} | trial.settings
        # A trial that names one of the later presets asks for that preset's settings.
        if defaults_version < DEFAULTS_VERSION and settings.get("preset") in (None, "paper"):
            settings = in_blocks(settings)
            chosen = chosen_settings(settings)[0].model_dump(exclude_unset=True)
            settings |= earlier_defaults(defaults_version, chosen, new_spec(settings).task)
        if self.dev:
            settings |= DEV | {"max_steps": min(DEV_STEPS, new_spec(settings).task.max_steps), "eval_every": 128}
        run = new_spec(settings)
        frames = run.settings.frames or 1
        settings.setdefault("eval_every", max(1, min(run.settings.eval_every or 1, frames // CURVE_POINTS)))
        return SweepJob(trial.name, self.folder, settings, self._evaluation(run), frames)

    def baselines(self, trial: Trial, job: SweepJob) -> list[SweepJob]:
        """The baseline jobs to compare with a trial's `job`. Trials that differ only in how they learn share them."""
        run, jobs = new_spec(job.settings), []
        game = game_fingerprint(run.game)
        usual = dict.fromkeys(suite_baselines(run.task) + ([] if self.spec.evaluate.suite else ["random"]))
        for agent in usual if self.spec.baselines is None else self.spec.baselines:
            # These take edits back, which a simulator cannot.
            if agent in ("greedy", "search") and run.game.simulator:
                continue
            # It looks ahead, and a block's redrawing is random.
            if agent == "greedy" and run.task.style:
                continue
            settings = run.settings.model_dump(mode="json", include=SHAPING_SETTINGS.get(agent, _OF_THE_LEVELS))
            terms = job.evaluation
            if agent != UNTRAINED:
                # Only the paper's preset changes the game.
                settings["preset"] = "paper" if settings["preset"] == "paper" else None
            if agent not in SHAPING_SETTINGS:
                settings["controls"] = terms["eval_controls"] or settings["controls"]
                # Otherwise the game's own examples would give it a style, and other start maps than the run's.
                if run.game.examples and not run.task.style:
                    settings["representation"] = "narrow"
            stem = f"{agent}-{digest([_set_values(settings), game, _set_values(terms)])}"
            folder = stored_baseline_folder(self.folder / BASELINES_FOLDER / stem, settings, game, terms)
            settings["game"] = job.settings.get("game", settings["game"])
            if run.task.style:
                # Trials share the others whatever their representation, which is narrow where there is no style.
                settings.setdefault("representation", "blocks")
            title = f"{agent} baseline"
            if agent in SHAPING_SETTINGS:
                name = self.spec.baseline_name(agent, trial)
                settings, terms = settings | {"seed": self.spec.seeds[0]}, terms | {"name": name}
                title += f" ({name})" if name else ""
            jobs.append(SweepJob(title, folder, settings, terms, agent=agent))
        return jobs

    def check(self, trial: Trial, on_this_machine: bool) -> None:
        """Raise InputError for a trial that training or evaluation would refuse."""
        with naming_key(f"{self.spec.path}, trial {trial.name}"):
            job = self.runs(trial)[0]
            # Imported here, since it loads torch, which --status does not need.
            from pcgrl.training.trainer import check_trainable

            run = new_spec(job.settings)
            check_trainable(run, run.settings.device if on_this_machine else "cpu")
            for each in (job, *self.baselines(trial, job)):
                plans_for(each, _stand_in(each))

    def _evaluation(self, run: RunSpec) -> dict[str, Any]:
        """A run's evaluation keywords. By default they sweep its headline control, or else use the fixed targets."""
        terms = self.spec.evaluate.model_dump(mode="json")
        if terms["suite"]:
            return terms | ({"maps": 2, "trials": 1, "max_steps": DEV_STEPS} if self.dev else {})
        if not terms["fix_trgs"] and not terms["eval_controls"]:
            held = run.settings.targets | terms["targets"]
            free = [name for name in run.task.controls or run.game.controls if name not in held]
            usual = [name for name in run.game.controls if name in free]
            terms["eval_controls"] = list(terms["control_ranges"]) or (usual or free)[-1:] or None
            terms["fix_trgs"] = not terms["eval_controls"]
        if terms["maps"] is None and len(terms["eval_controls"] or []) < 2:
            terms["maps"] = FIXED_MAPS if terms["fix_trgs"] else GRID_MAPS
        return terms | ({"maps": 2, "trials": 1, "bins": None if terms["fix_trgs"] else 2} if self.dev else {})


def _set_values(table: dict[str, Any]) -> dict[str, Any]:
    """The entries that are not None. Only these name a job's folder, so a new optional setting renames none."""
    return {key: value for key, value in table.items() if value is not None}


def plans_for(job: SweepJob, run: Run) -> list[EvalPlan]:
    """The plan of the job's evaluation, or one for each case of its suite."""
    terms = {name: value for name, value in job.evaluation.items() if name != "load_best"}
    if not (suite := terms.pop("suite")):
        return [plan_evaluation(run, **terms)]
    changes = {name: value for name, value in terms.items() if name not in OWN_TO_A_SUITE}
    return plan_suite(run, suite, find_suite(run.task.game, suite), **changes)


def baseline_run(job: SweepJob) -> Run:
    if job.beside_run:
        policy = load(job.beside_run, best=job.evaluation["load_best"], device="cpu")
        return replace(with_agent(policy, BLIND), path=job.folder)
    spec = new_spec(job.settings)
    return open_without_weights(job.folder, spec.settings, spec.task, job.agent)


def claim_job_folder(job: SweepJob) -> None:
    """Check that the job would replace no user's file in its folder."""
    from pcgrl.eval.outputs import claim_outputs

    if job.agent == "policy":
        job.files.check_ours()
    if job.files.evaluations.exists():
        for plan in plans_for(job, run := _stand_in(job)):
            claim_outputs(job.files.evaluations, plan.stem, plan.terms(run), drawn=job.agent == "policy")


def _stand_in(job: SweepJob) -> Run:
    """A Run from which the job's evaluation can be planned before its policy has any weights."""
    if job.agent != "policy":
        return baseline_run(job)
    spec, checkpoint = new_spec(job.settings), "best" if job.evaluation["load_best"] else "latest"
    return Run(job.folder, spec.settings, checkpoint, 0, spec.task, Agent(lambda _, draws: draws))


def check_unchanged(job: SweepJob) -> None:
    """Raise InputError if the job's folder holds a run with other settings than the spec now asks for."""
    if not job.files.has_settings:
        return
    try:
        stored = job.files.read_spec()
    except InputError:
        # Its own job reports that, and the others go on.
        return
    asked = new_spec(job.settings)
    # A preset that the spec names anew stands for many settings.
    names = set(vars(asked.settings)) if "preset" in asked.given - stored.given else set(stored.given | asked.given)
    names -= {"game", *ADJUSTABLE - {"frames", "stop_at"}}
    changes = setting_differences(vars(stored.settings), vars(asked.settings), sorted(names))
    changes += [f"the game differs in {key}" for key in stored.game.differences_from(asked.game)[:1]]
    if changes:
        raise InputError(
            f"{job.folder} was trained with other settings: {'; '.join(changes)}. "
            "Give the sweep another name or --out, or delete that folder."
        )
