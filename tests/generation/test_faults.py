"""What is said of a level that is not playable."""

import logging

import pytest

import pcgrl
from pcgrl.games.catalog import game_from, has_builtin_rules, is_builtin, load_game
from pcgrl.generation.faults import faults_of
from pcgrl.levels.level import grid_from_rows
from pcgrl.search.measurement import describe_level

UNLOCKED = ["@.k.K", ".....", ".d..D"]


def dungeon_with(**keys):
    table = load_game("dungeon_ctrl").model_dump(mode="json")
    table["metrics"] = [metric | keys if metric["name"] == "shortcut" else metric for metric in table["metrics"]]
    return game_from(table, "dungeon")


def faults(game, rows):
    return faults_of(game, describe_level(game, grid_from_rows(rows, game.characters)))


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({}, "the gold key can be reached without opening the silver door"),
        ({"fault": "{value}% of {it} lies open."}, "100% of {it} lies open"),
        ({"fault": None}, "the player can walk straight to the gold-key"),
        (
            {"fault": None, "playable": [10, 50]},
            "the player can reach 100% of the gold-key tiles, and must reach from 10 to 50%",
        ),
    ],
)
def test_a_fault_is_in_the_games_words_or_else_its_kinds(keys, words):
    assert faults(dungeon_with(**keys), UNLOCKED) == [words]


def test_a_missing_piece_is_named_before_the_games_words():
    assert faults(dungeon_with(playable=100), ["..k.K", ".d..D"]) == ["it has no player tile, and needs 1"]


def test_words_for_a_fault_change_no_rule():
    assert is_builtin(dungeon_with(fault=None)) and has_builtin_rules(dungeon_with(fault="it is too easy"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (["@#...", "##K.."], "As drawn, it is not playable: it has no door tile, and needs 1."),
        (
            ["@.K..", "....D"],
            "As drawn, it is playable but off target: enemies is 0, not 2..5; nearest-enemy is 0, not 5+.",
        ),
        (["@@???", "?????"], "No playable level that keeps the sketch has player=1: the sketch has 2 player tiles."),
    ],
)
def test_a_repair_says_why_it_is_needed(rows, words, caplog):
    with caplog.at_level(logging.INFO, "pcgrl"):
        pcgrl.generate("zelda_ctrl", sketch=[row + "..." for row in rows], repair=True)
    assert any(message.startswith(f"The sketch has to change. {words}") for message in caplog.messages), caplog.messages
