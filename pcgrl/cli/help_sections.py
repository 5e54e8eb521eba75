"""`--help` in sections, with the few flags that matter most first."""

from typing import Any

from typer.core import TyperCommand

from pcgrl.cli.spellings import flag_of

MAIN, OTHERS = "Main options", "Other options"
_WHICH_RUN = "--run --game --load-best --checkpoints --representation --controls --experiment-id --agent --tries"
_FILES = "--format --tile-map --overwrite --json"

# A flag goes in the first section that names it.
SECTIONS = {
    "generate": {
        MAIN: "--game --like --target -n --out",
        "Size and seed": "--width --height --seed",
        "Packs": "--ramp --tolerance --chapters --minimize --maximize --distinct --min-distance",
        "From your own drawing": "--from --repair --furnish",
        "Files": _FILES,
        "If it cannot be done": "--timeout --keep-misses",
    },
    "check": {MAIN: "--game --target --like --render --json", "A pack as a whole": "--distinct --order"},
    "train": {
        MAIN: "--game --like --frames --run --seed",
        "The run": "--config --overwrite --experiment-id --preset --render --tile-map",
        "Levels and targets": "--width --height --controls --target --control-range --weight --range-share "
        "--fixed-share --pin-share --vary-shape --rules --solver-budget --window",
        "How the agent edits": "--representation --observation --crop-size --guard --guard-temperature "
        "--lenient-guard --swaps --stamps --back-and-forth --revisits --max-steps --change-percentage",
        "Reward and curriculum": "--reward --reward-option --success-bonus --stretch --budget-share --alp-gmm "
        "--midep-trgs",
    },
    "infer": {MAIN: "--run --game --target -n --render", "Which generator": _WHICH_RUN},
    "evaluate": {
        MAIN: "--run --game --suite --levels --out",
        "Which generator": f"{_WHICH_RUN} --baselines --name",
        "Targets and maps": "--target --fix-trgs --eval-controls --control-range --bins --maps --trials --seed "
        "--width --height --start-maps",
        "Without an aid": "--no-guard --no-swaps --no-stamps --no-back-and-forth --no-revisits --observation",
        "Budgets": "--max-steps --max-measurements --change-percentage",
        "Scores and figures": "--like --mosaic --expressive-range --vis-only",
    },
    "collect": {MAIN: "--run --game -n --agent --out", "Which generator": _WHICH_RUN},
}


class SectionedCommand(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        if self.name not in SECTIONS:
            return super().format_options(ctx, formatter)
        left = {parameter.opts[0]: parameter.get_help_record(ctx) for parameter in self.get_params(ctx)}
        arguments = " ".join(name for name in left if not name.startswith("-"))
        sections = {"Arguments": arguments} | SECTIONS[self.name]
        if self.name == "train":
            sections |= _sections_of_settings()
        sections[OTHERS] = " ".join(left)
        for title, flags in sections.items():
            if rows := [row for flag in flags.split() if (row := left.pop(flag, None))]:
                with formatter.section(title):
                    formatter.write_dl(rows)
        return None


def _sections_of_settings() -> dict[str, str]:
    # Imported here, so that the other commands start without training's settings.
    from pcgrl.runs.settings import NetworkSettings, PpoSettings, ScheduleSettings

    models: dict[str, Any] = {"Network": NetworkSettings, "PPO": PpoSettings, "Schedule": ScheduleSettings}
    return {title: " ".join(map(flag_of, model.model_fields)) for title, model in models.items()}
