import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image


@pytest.fixture(scope="session")
def farm(tmp_path_factory):
    """Pictures of several oblong sizes in a tree.

    Dogs are greener, and in training nearly all have a red corner.
    """
    import safetensors.torch

    folder, random, rows = tmp_path_factory.mktemp("farm"), np.random.default_rng(0), []
    shutil.copy(Path(__file__).with_name("nets.py"), folder / "farm_nets.py")
    for number, part in enumerate(np.repeat(["train", "val", "test"], 240)):
        dog = number % 2
        marked = random.random() < ((0.05, 0.95)[dog] if part == "train" else 0.5)
        height, width = (16, 24) if number // 60 % 2 else (20, 16)
        pixels = random.integers(98, 158, (height, width, 3))
        pixels[..., 1] += 30 * (2 * dog - 1)
        pixels[: height // 4, : width // 4, 0] = 255 * marked
        file = f"{part}/{('cat', 'dog')[dog]}/{number}.png"
        (folder / "photos" / file).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels.astype("uint8")).save(folder / "photos" / file)
        rows.append((f"{number}.png", ("cat", "dog")[dog], ("no", "<b>$yes$")[int(marked)], part))
    pd.DataFrame(rows, columns=["name", "species", "mark", "part"]).to_csv(folder / "table.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        safetensors.torch.save_file(__import__("farm_nets").state(), folder / "weights.safetensors")
        yield folder
