"""A game as data: its file's keys, checked against one another, and what follows from them."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from difflib import get_close_matches
from functools import cached_property
from typing import Any, Self

from pydantic import model_validator

from pcgrl.errors import InputError, unknown_name
from pcgrl.games.checks import check_added_metric, check_game
from pcgrl.games.game_file import MAX_METRICS, GameFile, Tile
from pcgrl.games.puzzlescript.key import askable_metrics
from pcgrl.games.symbols import symbols_in_characters
from pcgrl.levels.level import LargeTile, Legend, SavedText
from pcgrl.levels.sprites import check_look, stacked_look
from pcgrl.metrics.fitting import fitted_metric
from pcgrl.metrics.metric import Metric
from pcgrl.metrics.registry import KINDS, parse_metric
from pcgrl.validation import naming_key


class Game(GameFile):
    @property
    def pieces(self) -> list[int]:
        return [index for index, tile in enumerate(self.tiles) if tile.piece]

    @cached_property
    def is_users_file(self) -> bool:
        """Whether it was read from a game file that a user named. It is no key, so nothing stores or compares it."""
        return False

    @cached_property
    def start_shares(self) -> list[float]:
        """Each tile's usual share of a start map."""
        given = [sum(tile.share) / 2 if isinstance(tile.share, tuple | list) else tile.share for tile in self.tiles]
        left = max(0.0, 1 - sum(filter(None, given))) / max(1, given.count(None))
        shares = [left if share is None else share for share in given]
        return [share / sum(shares) for share in shares]

    @property
    def is_rugged(self) -> bool:
        """Whether most edits ruin a level and a rare one improves it a lot, as in any push puzzle."""
        return any(metric.push_parts() for metric in self.metrics)

    @property
    def is_side_on(self) -> bool:
        return any(metric.is_side_on for metric in self.metrics)

    @property
    def entity_counts(self) -> list[str]:
        """The names of the metrics that count tiles such as monsters, and no floor, wall or other terrain."""
        ground = (self.legend.floor, self.legend.solid)
        terrain = {tile.name for tile in self.tiles if tile.terrain or tile.char in ground}
        counts = {metric.name: metric.tile_roles().counted for metric in self.metrics}
        return [name for name, tiles in counts.items() if tiles and terrain.isdisjoint(tiles)]

    @property
    def solution_metric(self) -> int | None:
        """The number of the metric whose solution is shown: one that playable needs, if any; moves before a path."""
        ranks = [
            (metric.playable is not None and metric.searches, metric.solution_is, index)
            for index, metric in enumerate(self.metrics)
            if metric.solution_is
        ]
        return max(ranks)[-1] if ranks else None

    @property
    def headline(self) -> str:
        """The metric to caption a level with: the last control, or else the last with a target."""
        with_targets = [metric.name for metric in self.metrics if metric.target is not None]
        return (self.controls or with_targets or self.metric_names)[-1]

    @cached_property
    def legend(self) -> Legend:
        full, characters = self.with_stacks(), {tile.name: tile.char for tile in self.tiles}
        blocking = [names for metric in self.metrics if (names := metric.tile_roles().walls) is not None]
        fillers = {tile.filler for tile in self.tiles}
        terrain = [tile for tile in self.tiles if not (tile.piece or tile.is_large or tile.name in fillers)]
        walls = [tile.char for tile in terrain if blocking and all(tile.name in names for names in blocking)]
        floors = [tile.char for tile in terrain if tile.char not in walls and check_look(tile.look).is_ground]
        floor = floors[0] if floors else self.tiles[0].char
        special = self._tiles_unlike((self.play and self.play.floor) or self.tile_names[self.characters.index(floor)])
        script, symbols = self.puzzlescript, symbols_in_characters(self)
        if script:
            symbols = {"puzzlescript": script.characters_by_symbol(characters)}
        return Legend(
            name=self.name,
            tile_names=tuple(full.tile_names),
            characters=full.characters,
            looks=tuple(full.looks),
            stacks=tuple(stack.char + characters[stack.top] + characters[stack.bottom] for stack in self.stacks),
            wall=walls[0] if walls and not (self.is_side_on or script) else None,
            floor=floor,
            blank=self.blank,
            pieces="".join(tile.char for tile in self.tiles if tile.piece),
            symbols=symbols,
            has_own_rules=self.has_own_rules,
            special_terrain="".join(tile.char for tile in terrain if tile.name in special),
            solid=walls[0] if walls else None,
            large=tuple(
                LargeTile(tile.char, *tile.sides, characters[tile.filler]) for tile in self.tiles if tile.filler
            ),
            puzzlescript=SavedText(script.text, script.encoding) if script else None,
        )

    def _tiles_unlike(self, floor: str) -> set[str]:
        """The tiles that play unlike the floor: walls, hazards, and those that a rule tells apart from it."""
        sets = [{*(metric.tile_roles().walls or ()), *metric.tile_roles().deadly} for metric in self.metrics]
        # A metric that the floor blocks, such as a count of lakes, says nothing about walking.
        special = {name for names in sets if floor not in names for name in names}
        if self.play:
            for word in re.findall(r"[\w-]+", " ".join([*self.play.rules, *self.play.win, *self.play.lose])):
                named = set((self.groups | self.play.facing_groups).get(word, [word]))
                special |= set(self.tile_names) - named if floor in named else named
        if rules := self.script_rules():
            backgrounds = set(rules.script.cast.meanings["background"].objects)
            special |= {name for name, held in rules.contents.items() if name != floor and not held <= backgrounds}
        return special

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """The copy drops the cached properties, which the update may make wrong."""
        copy = super().model_copy(update=update, deep=deep)
        for name in ("legend", "start_shares"):
            vars(copy).pop(name, None)
        return copy

    def with_stacks(self) -> "Game":
        """The game with its stacks as further tiles, each of which its metrics take for both of its parts."""
        if not self.stacks:
            return self
        looks = {tile.name: tile.look for tile in self.tiles}
        tiles = [
            Tile.model_construct(
                name=stack.name, char=stack.char, look=stacked_look(looks[stack.top], looks[stack.bottom]), share=0.0
            )
            for stack in self.stacks
        ]

        def widened(names: list[str]) -> list[str]:
            return names + [stack.name for stack in self.stacks if stack.top in names or stack.bottom in names]

        metrics = {
            key: [metric.with_stacks(widened) for metric in getattr(self, key)]
            for key in ("metrics", "optional_metrics")
        }
        groups = {name: [name] for name in self.tile_names} | self.groups
        groups = {name: widened(names) for name, names in groups.items()}
        return self.model_copy(update={"tiles": self.tiles + tiles, "stacks": [], "groups": groups} | metrics)

    def measuring(self, names: Collection[str], observed: bool = True) -> "Game":
        """The game with the optional and fitted metrics that are named, after the metrics that it has."""
        optional = self.optional_metrics + [self._made(table) for table in self._askable if table["name"] in names]
        unlisted = sorted(set(names) - {metric.name for metric in (*self.metrics, *optional)}, key=str)
        if fitted := [metric for metric in map(self._fitted, unlisted) if metric]:
            optional += fitted
            if len(self.usual_metrics) + len(optional) > MAX_METRICS:
                raise InputError(f"With {fitted[-1].name}, {self.name} would have more than {MAX_METRICS} metrics.")
        added = [
            metric if observed else metric.model_copy(update={"observed": False})
            for metric in optional
            if metric.name in names and metric.name not in self.metric_names
        ]
        return (
            self.model_copy(update={"metrics": self.metrics + added, "optional_metrics": optional}) if added else self
        )

    @property
    def askable_names(self) -> list[str]:
        """The listed metrics that `measuring` can add. A PuzzleScript game's become optional once asked for."""
        return [*self.optional_names, *(table["name"] for table in self._askable)]

    @property
    def _askable(self) -> list[dict[str, Any]]:
        rules, taken = self.script_rules(), {*self.metric_names, *self.optional_names}
        return [table for table in askable_metrics(rules) if table["name"] not in taken] if rules else []

    def _made(self, table: dict[str, Any]) -> Metric:
        metric = parse_metric(table)
        metric.take_rules(self.script_rules(), self.usual_metrics)
        return metric

    def _fitted(self, name: object) -> Metric | None:
        """The metric of this name that `metrics.fitting` makes. Raises InputError if its kind does not fit."""
        usual = self.usual_metrics
        # The walls and the player are first of all those of the solution.
        by_solution = sorted(usual, key=lambda metric: -metric.solution_is)
        with naming_key(f"Unknown {self.name} metric {name!r}", ". "):
            metric = fitted_metric(name, self.tile_names, by_solution) if isinstance(name, str) else None
        if metric:
            check_added_metric(self, metric)
        return metric

    def _is_fitted(self, metric: Metric) -> bool:
        with suppress(InputError):
            return (fitted := self._fitted(metric.name)) is not None and fitted.model_dump() == metric.model_dump()
        return False

    def lifted_by(self, asked: Collection[str]) -> set[str]:
        """The metrics whose fixed targets give way when these are asked for."""
        return {name for metric in self.metrics if metric.name in asked for name in metric.lifts} - set(asked)

    def as_published(self) -> "Game":
        """The game with the targets and weights of its `paper` tables, and with narrow's sweep in reading order."""
        metrics = [
            metric.model_copy(update=metric.paper.model_dump(exclude_none=True)) if metric.paper else metric
            for metric in self.metrics
        ]
        return self.model_copy(update={"metrics": metrics, "sweep": "reading"})

    def metric_index(self, name: str) -> int:
        if name not in self.metric_names:
            self.check_metric_name(name)
            raise InputError(f"{name} is optional, and was not asked for. Name it in the targets or the controls.")
        return self.metric_names.index(name)

    def check_metric_name(self, name: str) -> None:
        known = [*(metric.name for metric in self.usual_metrics), *self.askable_names]
        if name not in known and not self._fitted(name):
            # A kind can be asked for by name too, but they are too many to list.
            kinds = get_close_matches(str(name), KINDS.keys() - known, n=1, cutoff=0.8)
            raise unknown_name(f"{self.name} metric", name, known + kinds)

    def differences_from(self, other: "Game") -> list[str]:
        """The keys that differ and matter to a trained run. Looks, words and defaults of commands do not."""
        cosmetic: Any = {
            "description": True,
            "frames": True,
            "suites": True,
            "search_temperature": True,
            "symbols": True,
            "tiles": {"__all__": {"look"}},
            "metrics": {"__all__": {"fault"}},
        }
        if self.puzzlescript:
            cosmetic |= {"optional_metrics": True, "puzzlescript": {"encoding"}}
        mine, theirs = (game._as_listed().model_dump(exclude=cosmetic) for game in (self, other))
        return [key for key in mine | theirs if mine.get(key) != theirs.get(key)]

    def _as_listed(self) -> "Game":
        """Without the metrics that were asked for."""
        optional = [metric for metric in self.optional_metrics if not self._is_fitted(metric)]
        return self.model_copy(update={"metrics": self.usual_metrics, "optional_metrics": optional})

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_game(self)
        return self
