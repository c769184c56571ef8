"""Each kind of model must give, through the audit, the logits that its own library gives."""

import hashlib
import http.server
import threading
from functools import partial

import numpy as np
import pytest
import torch
import torchvision
from PIL import Image

from wcst import InputError
from wcst.auditing.model.loading import load, obtain
from wcst.networks.loading.spec import ModelSpec
from wcst.networks.training.weights import write_weights

PETS = ["dog", "cat"]
PICTURE = Image.fromarray(np.random.default_rng(0).integers(256, size=(50, 70, 3), dtype="uint8"))


def stored(spec, tmp_path, labels=PETS):
    """As a later job has it."""
    model = obtain(spec, labels)
    write_weights(tmp_path / "fetched.safetensors", model.module.state_dict(), **model.notes)
    return load(spec, tmp_path / "fetched.safetensors")


def assert_same(classifier, model, prepared):
    with torch.no_grad():
        theirs = model.eval()(prepared[None])
        ours = classifier.raw(classifier.prepare(PICTURE)[None])
    torch.testing.assert_close(ours, getattr(theirs, "logits", theirs))


def test_a_plain_function_gets_pictures_at_their_own_size_from_minus_one_to_one(farm, tmp_path):
    prepared = stored(ModelSpec("farm_nets:linear", str(farm / "weights.safetensors")), tmp_path).prepare(
        PICTURE
    )
    assert prepared.permute(1, 2, 0).numpy() == pytest.approx(np.asarray(PICTURE) / 127.5 - 1, abs=1e-6)


def test_it_can_be_told_otherwise(farm):
    spec = partial(ModelSpec, "farm_nets:linear", str(farm / "weights.safetensors"))
    prepared = obtain(spec(size=[10, 6], mean=[0, 0, 0], std=[1, 1, 2]), PETS).prepare(
        Image.new("RGB", (9, 9), "white")
    )
    assert prepared.shape == (3, 10, 6) and prepared[:, 0, 0].tolist() == [1, 1, 0.5]
    halved = obtain(spec(transform="farm_nets:halved"), PETS).prepare(PICTURE)
    assert torch.equal(halved, __import__("farm_nets").halved(PICTURE))


def test_a_fine_tuned_torchvision_model(tmp_path):
    model = torchvision.models.squeezenet1_1(num_classes=2)
    torch.save(model.state_dict(), tmp_path / "tuned.pt")
    classifier = stored(ModelSpec("squeezenet1_1", str(tmp_path / "tuned.pt")), tmp_path)
    assert_same(classifier, model, torchvision.models.SqueezeNet1_1_Weights.DEFAULT.transforms()(PICTURE))
    assert (classifier.classes, classifier.notes["fetched"]) == (["cat", "dog"], {})


def test_two_classes_may_have_one_logit(tmp_path):
    model = torchvision.models.squeezenet1_1(num_classes=1)
    torch.save(model.state_dict(), tmp_path / "tuned.pt")
    classifier = stored(ModelSpec("squeezenet1_1", str(tmp_path / "tuned.pt")), tmp_path)
    assert_same(classifier, model, torchvision.models.SqueezeNet1_1_Weights.DEFAULT.transforms()(PICTURE))


@pytest.mark.parametrize("saved", [lambda model: model, lambda model: {"model": model, "epoch": 3}])
def test_a_model_that_was_saved_whole_is_called_so(farm, tmp_path, saved):
    torch.save(saved(__import__("farm_nets").linear(2)), tmp_path / "whole.pt")
    with pytest.raises(InputError, match=r"holds a whole model.*state_dict"):
        obtain(ModelSpec("farm_nets:linear", str(tmp_path / "whole.pt")), PETS)


def test_published_torchvision_weights_are_fetched_once_and_hashed(tmp_path, monkeypatch):
    model, weights = torchvision.models.squeezenet1_1(), torchvision.models.SqueezeNet1_1_Weights.DEFAULT
    torch.save(model.state_dict(), tmp_path / "net.pth")
    digest = hashlib.sha256((tmp_path / "net.pth").read_bytes()).hexdigest()
    name = (tmp_path / "net.pth").rename(tmp_path / f"net-{digest[:8]}.pth").name
    server = http.server.HTTPServer(
        ("127.0.0.1", 0), partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    )
    threading.Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.setattr(weights.value, "url", f"http://127.0.0.1:{server.server_port}/{name}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "cache"))
    try:
        stored(spec := ModelSpec("squeezenet1_1"), tmp_path, ["tench", "goldfish"])
    finally:
        server.shutdown()
        server.server_close()
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "empty"))
    classifier = load(spec, tmp_path / "fetched.safetensors")
    assert_same(classifier, model, weights.transforms()(PICTURE))
    assert (classifier.classes[:2], classifier.notes["fetched"]) == (["tench", "goldfish"], {name: digest})
    with pytest.raises(InputError, match=r"Could not fetch .* --weights"):
        obtain(spec, ["tench", "goldfish"])


def test_a_fine_tuned_timm_model_as_weights_and_as_a_folder(tmp_path):
    timm = pytest.importorskip("timm")
    model = timm.create_model("test_resnet.r160_in1k", num_classes=2)
    prepared = timm.data.create_transform(**timm.data.resolve_model_data_config(model))(PICTURE)
    torch.save({"epoch": 3, "state_dict": model.state_dict()}, tmp_path / "last.pth")
    assert_same(
        stored(ModelSpec("timm/test_resnet.r160_in1k", str(tmp_path / "last.pth")), tmp_path), model, prepared
    )
    timm.models._hub.save_for_hf(model, tmp_path / "saved", {"label_names": PETS}, safe_serialization=True)
    classifier = stored(ModelSpec(str(tmp_path / "saved")), tmp_path)
    assert_same(classifier, model, prepared)
    assert classifier.classes == PETS


def test_a_hugging_face_classifier_brings_its_processor_and_its_order(tmp_path):
    transformers = pytest.importorskip("transformers")
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
    config = transformers.ViTConfig(image_size=32, id2label=dict(enumerate(PETS)), **sizes)
    model = transformers.ViTForImageClassification(config)
    processor = transformers.ViTImageProcessor(size={"height": 32, "width": 32}, image_mean=[0.1, 0.2, 0.3])
    for part in (model, processor):
        part.save_pretrained(folder := tmp_path / "tuned")
    torch.save(model.state_dict(), tmp_path / "state.pt")
    for weights in (None, str(tmp_path / "state.pt"), str(folder / "model.safetensors")):
        classifier = stored(ModelSpec(str(folder), weights), tmp_path)
        assert_same(classifier, model, processor(PICTURE, return_tensors="pt")["pixel_values"][0])
        assert (classifier.classes, classifier.notes["order"]) == (PETS, "the model's own")
    model.vit.save_pretrained(folder)
    with pytest.raises(InputError, match="no trained classification head"):
        obtain(ModelSpec(str(folder)), PETS)


@pytest.mark.parametrize(
    "name, weights, labels, way_out",
    [
        (
            "farm_nets:linear",
            "weights.safetensors",
            ["a", "b", "c"],
            "does not fit.*built for 3 classes.*--classes",
        ),
        ("farm_nets:linear", None, PETS, "untrained.*--weights"),
        ("farm_nets:linaer", None, PETS, "Did you mean 'linear'"),
        ("farm_nots:linear", None, PETS, "cannot be imported.*Run from the folder"),
        ("resnet81", "weights.safetensors", PETS, "no model 'resnet81'.*Did you mean"),
        ("./tuned/model.pt", None, PETS, "after --weights"),
    ],
)
def test_a_model_that_cannot_be_had_is_named_with_the_way_out(farm, name, weights, labels, way_out):
    with pytest.raises(InputError, match=way_out):
        obtain(ModelSpec(name, weights and str(farm / weights)), labels)
