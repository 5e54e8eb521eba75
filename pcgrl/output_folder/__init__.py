"""The one rule for writing: pcgrl replaces or deletes only its own files, or the one file named with --overwrite.

A command claims its files before any work, writes them into a hidden `Draft`, and publishes that whole or not at all.
Only the folder's ledger says which files are pcgrl's own.
"""

from pcgrl.output_folder.commit import undo_killed_commits
from pcgrl.output_folder.folder import Draft, FileInTheWay, NamedFile, OutputFolder, check_writable, is_bookkeeping
from pcgrl.output_folder.ledger import LEDGER

__all__ = [
    "LEDGER",
    "Draft",
    "FileInTheWay",
    "NamedFile",
    "OutputFolder",
    "check_writable",
    "is_bookkeeping",
    "undo_killed_commits",
]
