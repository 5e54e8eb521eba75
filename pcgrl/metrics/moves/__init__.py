"""The kinds of metric that come from solving a level by the rules in its game's [play] table."""
