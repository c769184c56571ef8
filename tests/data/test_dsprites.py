import h5py
import numpy as np
import pytest
from made_up import real

from wcst import Dataset, InputError, SplitSettings, make_split
from wcst.csvfile import read_csv
from wcst.data.dsprites import fold_orientation, prepare_dsprites
from wcst.data.dsprites_file import read_dsprites
from wcst.data.renderer import render, render_dsprites


@pytest.fixture(scope="module")
def sprites():
    latents, batches = render_dsprites(2)
    return latents, np.concatenate(list(batches))


@pytest.mark.parametrize(("shape", "turns"), [(0, 4), (1, 2), (2, 1)])
def test_the_phase_repeats_with_the_shapes_symmetry(shape, turns):
    orientations = np.arange(0, 39 / turns, 0.25)
    shapes = np.full(len(orientations), shape)
    phases = fold_orientation(shapes, orientations)
    assert phases == pytest.approx(orientations * turns / 39)
    for turn in range(1, turns + 1):
        assert (fold_orientation(shapes, orientations + 39 * turn / turns) == phases).all()


@pytest.mark.parametrize("folding", ["phase", "quadrant"])
def test_orientations_0_and_39_share_a_label(folding):
    assert (fold_orientation(np.repeat([0, 1, 2], 2), np.tile([0, 39], 3), folding) == 0).all()


def test_quadrant_gives_every_shape_the_same_angle_and_drops_the_rest():
    assert fold_orientation(np.arange(3), np.full(3, 5), "quadrant") == pytest.approx([20 / 39] * 3)
    assert np.isnan(fold_orientation(np.arange(3), np.full(3, 15), "quadrant")).tolist() == [
        False,
        True,
        True,
    ]


def test_the_renderer_matches_the_real_images():
    latents, batches = read_dsprites(real("dsprites_sample.npz"))
    truth, latents = np.concatenate([batch[::8] for batch in batches]) > 0, latents[::8]
    drawn = render(latents) > 0
    overlap = (truth & drawn).sum((1, 2)) / (truth | drawn).sum((1, 2))
    assert min(overlap[latents[:, 1] == shape].mean() for shape in range(3)) >= 0.999


def test_npz_and_hdf5_give_the_same_data_set_and_the_pickle_is_never_read(tmp_path, sprites):
    latents, masks = sprites
    np.savez_compressed(
        tmp_path / "a.npz", imgs=masks, latents_classes=latents, metadata=np.array({}, object)
    )
    with h5py.File(tmp_path / "b.hdf5", "w") as file:
        file.update(imgs=masks, latents_classes=latents)
    for name in ("a.npz", "b.hdf5"):
        prepare_dsprites(*read_dsprites(tmp_path / name), tmp_path / name[0], 64)
    for name in ("images.h5", "cues.csv"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
    assert (Dataset.open(tmp_path / "a").images.read(np.array([9, 2]))[..., 0] == 255 * masks[[9, 2]]).all()
    counts = read_csv(tmp_path / "a/counts.csv").set_index("what")["count"]
    assert counts["distinct pictures"] == len({mask.tobytes() for mask in masks})


def test_a_mask_is_on_one_side_of_the_split_whatever_its_colour(tmp_path, sprites):
    prepare_dsprites(sprites[0], [sprites[1]], tmp_path, 64)
    split = make_split(Dataset.open(tmp_path), ["color", "shape"], SplitSettings(test_per_cell=50))
    trained = {mask.tobytes() for mask in (split.diagonal + split.full).pixels}
    assert not trained & {mask.tobytes() for mask in split.test.pixels}
    channels = split.test.rgb().max(axis=(1, 2)).argmax(axis=1)
    names = np.array(split.class_names["color"])[split.test.cells[:, 0]]
    assert (np.array(["red", "green", "blue"])[channels] == names).all()


@pytest.mark.parametrize("damage", ["cut", "other arrays", "text"])
def test_a_bad_file_is_named_and_leaves_nothing(tmp_path, sprites, damage):
    path = tmp_path / "sprites.npz"
    np.savez_compressed(
        path, imgs=sprites[1], **{"x" if damage == "other arrays" else "latents_classes": sprites[0]}
    )
    path.write_bytes({"cut": path.read_bytes()[:-3000], "text": b"<html>"}.get(damage, path.read_bytes()))
    with pytest.raises(InputError, match=r"sprites\.npz"):
        prepare_dsprites(*read_dsprites(path), tmp_path / "out", 32)
    assert not list(tmp_path.glob("out/*"))
