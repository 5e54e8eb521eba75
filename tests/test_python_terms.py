import pickle

import gymnasium
import pytest

import pcgrl
from pcgrl.python_terms import in_python_terms


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Choose another --out, or pass --overwrite.", "Choose another `out`, or pass `overwrite=True`."),
        ("--repair needs --from FILE.", "`repair=True` needs `sketch=FILE`."),
        ("Use --agent search.", 'Use `agent="search"`.'),
        ("which --target enemies=0.. lifts.", 'which `targets={"enemies": "0.."}` lifts.'),
        ("As in --ramp length=20..80.", 'As in `ramp={"length": "20..80"}`.'),
        ("So --no-back-and-forth does nothing for -n.", "So `back_and_forth=False` does nothing for `n`."),
        ("The run's --tile-map isn't read.", "The run's `tile_map` isn't read."),
        ("Give the file that registers it with --plugin FILE.py.", "Import the file that registers it."),
        ("Run `pcgrl train --game x`, or give --run.", "Run `pcgrl train --game x`, or give `run`."),
        ("Next: pcgrl infer --render --run a", None),
        ("Row ' --x ' of a/--b and --c.txt is --#--", None),
    ],
)
def test_flags_become_keywords(message, expected):
    assert in_python_terms(message) == (expected or message)


def test_each_caller_is_advised_in_its_own_terms(cli):
    with pytest.raises(pcgrl.InputError, match=r"^`repair=True` changes .* `sketch=FILE`\.$"):
        pcgrl.generate(repair=True)
    with pytest.raises(pcgrl.InputError, match="`like` cannot go with wide"):
        gymnasium.make("zelda_ctrl-wide-v0", like="rooms")
    assert "--repair changes the cells of a sketch, so it needs --from FILE" in cli("generate", "--repair")[2]


def test_a_public_function_can_be_sent_to_another_process():
    assert pickle.loads(pickle.dumps(pcgrl.measure)) is pcgrl.measure
