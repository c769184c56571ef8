"""How long the audit of a model takes: python -m benchmarks.audit_time [ANTS_AND_BEES]

The first row sets the command beside the library, on 240 tiny images. The second needs the folder of ants and
bees from PyTorch's transfer-learning tutorial, and fetches timm's ResNet-18, whose head it fits to them.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from sklearn.linear_model import LogisticRegression

_NETS = """
import torch
from torch import nn

def small(classes=2):
    model = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(3, 2))
    model[2].load_state_dict({"weight": torch.tensor([[-1.0] * 3, [1.0] * 3]), "bias": torch.zeros(2)})
    return model
"""
_LIBRARY = """
import nets, wcst
from torchvision.datasets import ImageFolder
from torchvision.transforms.functional import to_tensor

test, train = (ImageFolder(f"photos/{part}", lambda x: 2 * to_tensor(x) - 1) for part in ("test", "train"))
wcst.audit_model(nets.small(), test, train=train).report("report.html")
"""
_RESNET, _SIDE = "timm/resnet18.a1_in1k", 128


def timed(folder: Path, *arguments: str) -> float:
    """The seconds of a new Python process, from its start to its end."""
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def command_beside_library(folder: Path) -> None:
    random = np.random.default_rng(0)
    for number in range(240):
        file = folder / f"photos/{('train', 'test')[number // 120]}/{('cat', 'dog')[number % 2]}/{number}.png"
        file.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(random.integers(40, size=(16, 16, 3), dtype="u1") + 50 + 120 * (number % 2)).save(
            file
        )
    (folder / "nets.py").write_text(_NETS)
    library = timed(folder, "-c", _LIBRARY)
    command = timed(folder, "-m", "wcst", "audit", "photos", "--model", "nets:small")
    print(
        f"240 tiny images: the library {library:.1f} s, the command {command:.1f} s, {command / library:.1f}×"
    )


def ants_and_bees(folder: Path, photos: Path) -> None:
    import timm
    from torchvision import datasets, transforms

    model = timm.create_model(_RESNET.removeprefix("timm/"), pretrained=True, num_classes=0).eval()
    wanted = timm.data.resolve_model_data_config(model)
    resize = transforms.Resize((_SIDE, _SIDE), transforms.InterpolationMode(wanted["interpolation"]))
    prepare = transforms.Compose(
        [resize, transforms.ToTensor(), transforms.Normalize(wanted["mean"], wanted["std"])]
    )
    data = datasets.ImageFolder(photos / "train", prepare)
    with torch.no_grad():
        features = torch.cat([model(batch) for batch, _ in torch.utils.data.DataLoader(data, 16)])
    head = LogisticRegression(max_iter=1000).fit(features, data.targets)
    weights = {
        "fc.weight": torch.tensor(head.coef_).float(),
        "fc.bias": torch.tensor(head.intercept_).float(),
    }
    torch.save(model.state_dict() | weights, folder / "tuned.pt")
    options = "--model", _RESNET, "--weights", "tuned.pt", "--size", str(_SIDE), "--name", "ants"
    print(f"ants and bees: {timed(folder, '-m', 'wcst', 'audit', str(photos.absolute()), *options):.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        command_beside_library(Path(temporary))
        if sys.argv[1:]:
            ants_and_bees(Path(temporary), Path(sys.argv[1]))
