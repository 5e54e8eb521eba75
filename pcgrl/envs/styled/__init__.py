"""The `blocks` representation, in which every edit keeps a level in the style of some examples."""
