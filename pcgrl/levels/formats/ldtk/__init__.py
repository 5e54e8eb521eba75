"""The projects of the LDtk editor."""
