from PIL import Image

import pcgrl


def test_an_evaluation_stacks_its_strips(run):
    data = pcgrl.evaluate(run, eval_controls=["path-length"], bins=4, maps=1, width=36, height=4)
    assert data.levels_image.width < 36 * 20 and data.levels_image.height > 4 * 4 * 16
    with Image.open(next((run / "eval").glob("*levels.png"))) as figure:
        assert figure.size == data.levels_image.size
