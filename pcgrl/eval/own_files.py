"""The folder that `evaluate` writes into."""

from pcgrl.output_folder import OutputFolder

evaluation_folder = OutputFolder
