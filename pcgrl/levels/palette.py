"""The colours of sprites and figures. The strong ones come from the Okabe-Ito palette."""

FLOOR, FLOOR_LINE = "#f4efe4", "#e4ddcc"
WALL, WALL_FACE, INK, WHITE = "#2b3242", "#414b61", "#1b1e28", "#ffffff"
BLUE, SKY, GREEN, ORANGE, VERMILION, PURPLE = "#0072b2", "#56b4e9", "#009e73", "#e69f00", "#d55e00", "#a8527f"
YELLOW, WOOD, SILVER = "#f0d442", "#7a4a12", "#c3ccd9"
WATER, GRASS, LAVA = "#3a8fcb", "#b9dc9b", "#c23b16"
AIR, SOIL, STONE, STEEL = "#c4e4f7", "#7d5637", "#d9b27c", "#5c7891"
ICE, ROCK, CAVE, RED = "#d6eefa", "#767d8d", "#14161f", "#d7263d"
