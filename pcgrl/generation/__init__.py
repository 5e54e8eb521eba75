"""From a request to verified levels, and from a file to a verdict."""
