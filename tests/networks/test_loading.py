"""A study's models from timm and Hugging Face, and what the libraries are known to get wrong."""

import json

import pytest
import torch
import torchvision
from made_up import same_state
from PIL import Image
from torchvision.transforms.functional import to_pil_image

from wcst import InputError, build_model
from wcst.networks.loading import hub, sources
from wcst.networks.loading.build import build_design, fetch_design
from wcst.networks.loading.design import Design
from wcst.networks.loading.fetched import Fetched
from wcst.networks.loading.spec import ModelSpec
from wcst.networks.training.foreign import load_foreign_weights

timm = pytest.importorskip("timm")
transformers = pytest.importorskip("transformers")
ORANGE = Image.new("RGB", (16, 16), (250, 120, 10))
BATCH = torchvision.transforms.functional.to_tensor(ORANGE)[None] * 2 - 1


def save_timm(folder, name="test_resnet.r160_in1k", **config):
    model = timm.create_model(name, num_classes=2)
    timm.models._hub.save_for_hf(model, folder, config, safe_serialization=True)
    return model.eval(), timm.data.create_transform(**timm.data.resolve_model_data_config(model))


def save_transformers(folder, **saving):
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    model = transformers.ViTForImageClassification(transformers.ViTConfig(image_size=32, **sizes))
    processor = transformers.ViTImageProcessor(size={"height": 32, "width": 32}, image_mean=[0.1, 0.2, 0.3])
    model.save_pretrained(folder, **saving)
    processor.save_pretrained(folder)
    return model.eval(), lambda image: processor(image, return_tensors="pt")["pixel_values"][0]


def logits(model, batch):
    output = model.eval()(batch)
    return getattr(output, "logits", output)


@pytest.mark.parametrize("save", [save_timm, save_transformers])
def test_a_published_model_gets_its_own_size_and_normalisation(tmp_path, save):
    theirs, prepare = save(tmp_path)
    ours = build_model(str(tmp_path), 2, image_size=16, keeps_head=True)
    torch.testing.assert_close(ours[0](BATCH)[0], prepare(ORANGE))
    torch.testing.assert_close(logits(ours, BATCH), logits(theirs, prepare(ORANGE)[None]))
    with pytest.raises(InputError, match="published with 2 outputs, and the cue set has 3"):
        build_model(str(tmp_path), 3, image_size=16, keeps_head=True)


@pytest.mark.parametrize(("save", "head"), [(save_timm, "fc."), (save_transformers, "classifier.")])
@pytest.mark.parametrize("classes", [2, 3])
def test_a_job_needs_only_the_fetched_file_and_draws_a_new_head(tmp_path, save, head, classes):
    published = save(folder := tmp_path / "published")[0].state_dict()
    design = Design.named(str(folder), {})
    fetch_design(design).write(tmp_path / "fetched.safetensors")
    folder.rename(tmp_path / "gone")
    fetched = Fetched.read(tmp_path / "fetched.safetensors")
    first, again, other = (
        build_design(design, classes, 16, seed, fetched)[1].state_dict() for seed in (1, 1, 2)
    )
    assert all(torch.equal(first[name], published[name]) for name in published if not name.startswith(head))
    assert same_state(first, again) and not torch.equal(first[f"{head}weight"], other[f"{head}weight"])
    assert len(first[f"{head}weight"]) == classes and list(fetched.hashes) == ["model.safetensors"]


def test_a_users_function_can_be_given_a_size_and_a_normalisation():
    options = {"function": "torch.nn:Identity", "size": 4, "mean": [0, 0, 0], "std": [1, 1, 1]}
    prepared = build_model("custom", 2, image_size=16, **options)(BATCH)
    assert to_pil_image(prepared[0] + 1e-4).tobytes() == ORANGE.resize((4, 4)).tobytes()


@pytest.mark.parametrize(
    ("name", "pretrained", "size"),
    [
        ("resnet18", False, None),
        ("timm/resnet18", False, "own"),
        ("timm/resnet18.a1_in1k", True, "own"),
        ("lab/pets", True, "own"),
    ],
)
def test_a_name_that_names_weights_is_pretrained_and_its_settings_say_so(name, pretrained, size):
    design = Design.named(name, {"drop_rate": 0.1})
    assert (design.pretrained, design.size, design.arguments) == (pretrained, size, {"drop_rate": 0.1})
    assert Design.from_settings(**json.loads(json.dumps(design.as_settings()))) == design


def test_sharded_weights_are_loaded_and_each_shard_is_hashed(tmp_path):
    published = save_transformers(tmp_path, max_shard_size="10KB")[0]
    fetched = fetch_design(Design.named(str(tmp_path), {}))
    assert len(fetched.hashes) > 1 and same_state(fetched.weights, published.state_dict())


def test_a_timm_tag_that_was_first_published_for_jax_loads_from_safetensors(tmp_path, monkeypatch):
    name, small = "vit_tiny_patch16_224.augreg_in21k_ft_in1k", {"depth": 1}
    assert timm.get_pretrained_cfg(name).custom_load
    published = timm.create_model(name, **small)
    timm.models._hub.save_for_hf(published, tmp_path, safe_serialization=True)
    monkeypatch.setattr(sources, "download", lambda *_, **__: tmp_path)
    built = sources.build(ModelSpec(f"timm/{name}", options=small), None, None)
    assert same_state(built.module.state_dict(), published.state_dict())


def test_timms_label_names_may_be_a_mapping(tmp_path):
    save_timm(tmp_path, label_names={"1": "cat", "0": "dog"})
    assert sources.build(ModelSpec(str(tmp_path)), None, tmp_path).classes == ["dog", "cat"]


def test_vit_h_14_is_built_for_the_size_of_its_default_weights():
    with torch.device("meta"):
        built = sources.build(ModelSpec("vit_h_14"), 2, None)
    assert built.module.image_size == built.prepare.crop_size[0] == 518


def test_a_checkpoint_with_googlenets_extra_heads_fits_the_model_without_them(tmp_path):
    tuned = torchvision.models.googlenet(num_classes=2, init_weights=False)
    torch.save(tuned.state_dict(), tmp_path / "tuned.pt")
    model = sources.build(ModelSpec("googlenet"), 2, None).module
    load_foreign_weights(model, tmp_path / "tuned.pt")
    assert tuned.aux1 and torch.equal(model.fc.weight, tuned.fc.weight)


def test_a_trainers_checkpoints_stay_on_the_hub(tmp_path, monkeypatch):
    from huggingface_hub.utils import filter_repo_objects

    def snapshot_download(repository, revision, **patterns):
        files = ["config.json", "model.safetensors", "checkpoint-500/model.safetensors"]
        for file in filter_repo_objects(files, **patterns):
            (tmp_path / file.replace("/", " ")).touch()
        return tmp_path

    monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot_download)
    folder = hub.download("lab/pets", None, weights=True)
    assert sorted(file.name for file in folder.iterdir()) == ["config.json", "model.safetensors"]


def test_a_gated_model_says_how_to_get_access(monkeypatch):
    from unittest.mock import Mock

    from huggingface_hub.errors import GatedRepoError

    refusal = GatedRepoError("403", response=Mock(headers={}))
    monkeypatch.setattr("huggingface_hub.snapshot_download", Mock(side_effect=refusal))
    with pytest.raises(InputError, match=r"lab/pets is gated.*log in"):
        hub.download("lab/pets", None, weights=True)
