"""`pcgrl collect`: episodes recorded as Minari datasets."""
