"""Other names for settings: those of the published tool, and the singular names of flags that may be repeated."""

ALIASES = {
    "problem": "game",
    "conditionals": "controls",
    "n_frames": "frames",
    "n_cpu": "threads",
    "max_step": "max_steps",
    "map_width": "width",
    "target": "targets",
    "control_range": "control_ranges",
    "weight": "weights",
    "network_option": "network_options",
    "reward_option": "reward_options",
}
