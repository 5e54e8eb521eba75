"""Kinds of metric that walk from cell to cell."""
