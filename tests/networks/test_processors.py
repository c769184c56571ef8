"""A published model gets its pictures as its own processor would give them."""

import numpy as np
import pytest
import safetensors.torch
import torch
import transformers
from PIL import Image

import wcst
from wcst.auditing.model.loading import obtain
from wcst.networks.loading.pixels import AdaptPixels
from wcst.networks.loading.spec import ModelSpec
from wcst.networks.training.foreign import load_foreign_weights
from wcst.networks.training.weights import read_weights

SIDE = {"height": 32, "width": 32}
PROCESSORS = {
    "red for blue": lambda: transformers.MobileViTImageProcessor(size={"shortest_edge": 32}, crop_size=32),
    "normalised twice": lambda: transformers.EfficientNetImageProcessor(size=SIDE, include_top=True),
    "not rescaled": lambda: transformers.ViTImageProcessor(size=SIDE, do_rescale=False, do_normalize=False),
    "bicubic": lambda: transformers.ViTImageProcessor(size=SIDE, resample=Image.Resampling.BICUBIC),
}
PIXELS = np.random.default_rng(0).integers(64, 192, size=(16, 16, 3), dtype=np.uint8)


@pytest.mark.parametrize("name", PROCESSORS)
def test_in_a_study_and_in_an_audit_with_a_size(name, tmp_path):
    config = transformers.ResNetConfig(embedding_size=4, hidden_sizes=[4], depths=[1], num_labels=2)
    transformers.ResNetForImageClassification(config).save_pretrained(tmp_path)
    (processor := PROCESSORS[name]()).save_pretrained(tmp_path)
    expected = processor(Image.fromarray(PIXELS), return_tensors="pt")["pixel_values"][0].float()
    adapt = wcst.build_model(str(tmp_path), 2, image_size=16)[0]
    in_a_study = adapt(torch.from_numpy(PIXELS).permute(2, 0, 1)[None] / 127.5 - 1)[0]
    in_an_audit = obtain(ModelSpec(str(tmp_path), size=[32, 32])).prepare(Image.fromarray(PIXELS))
    for found in (in_a_study, in_an_audit):
        assert (found - expected).abs().max() < 0.015 * (expected.max() - expected.min())


def test_a_timm_model_keeps_its_resize_filter_at_another_size(tmp_path):
    safetensors.torch.save_file(
        wcst.build_model("timm/resnet10t", 2)[1].to(memory_format=torch.contiguous_format).state_dict(),
        tmp_path / "w.safetensors",
    )
    audited = obtain(ModelSpec("timm/resnet10t", str(tmp_path / "w.safetensors"), size=[40, 40]))
    image = Image.fromarray(PIXELS)
    assert torch.equal(
        audited.prepare(image), audited.prepare(image.resize((40, 40), Image.Resampling.BICUBIC))
    )


def test_weights_of_format_1_get_their_pictures_as_they_were_trained_on_them(tmp_path):
    def model(*how):
        return torch.nn.Sequential(
            AdaptPixels((32, 32), [0.4] * 3, [0.2] * 3, *how), torch.nn.Conv2d(3, 1, 1)
        )

    then, batch = model(), torch.rand(1, 3, 16, 16)
    state = {name: value for name, value in then.state_dict().items() if "extra" not in name}
    safetensors.torch.save_file(state, path := tmp_path / "w.safetensors", {"wcst": '{"format": 1}'})
    stored, given = (model(True, Image.Resampling.BICUBIC) for _ in range(2))
    stored.load_state_dict(read_weights(path)[0])
    load_foreign_weights(given, path)
    assert torch.equal(stored(batch), then(batch)) and torch.equal(given(batch), then(batch))
