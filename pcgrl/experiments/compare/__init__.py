"""`pcgrl compare`: tables and figures from finished runs."""
