"""The projects of the LDtk editor."""

from pcgrl.files import MEGABYTE

SUFFIX, LEVEL_SUFFIX = ".ldtk", ".ldtkl"
MAX_LDTK_BYTES = 64 * MEGABYTE
"""The limit for a project together with its level files."""
