"""The built-in sprites. No two share a silhouette or a pattern, so none depends on its colour."""
