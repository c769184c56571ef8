"""Arrays as public data sets have them."""

import h5py
import numpy as np
import pytest

import wcst

GREY = np.random.default_rng(0).integers(256, size=(12, 4, 4), dtype="uint8")
ROWS = np.array([7, 2, 7, 0])


@pytest.mark.parametrize("images", [GREY, GREY[..., None], GREY[..., None].repeat(3, 3)])
def test_grey_images_and_a_column_of_labels_read_alike_from_memory_and_from_a_file(images, tmp_path):
    with h5py.File(tmp_path / "data.h5", "w") as file:
        file["images"], file["labels"] = images, np.arange(12)[:, None] % 3
        for part in (lambda name: file[name], lambda name: file[name][:]):
            dataset = wcst.Dataset.from_arrays(part("images"), {"label": part("labels")})
            assert dataset.table["label"].tolist() == [0, 1, 2] * 4
            assert np.array_equal(dataset.images.read(ROWS), np.stack([GREY[ROWS]] * 3, axis=3))


def test_a_cue_of_several_columns_is_refused():
    with pytest.raises(wcst.InputError, match=r"'latents' has the shape \(12, 6\)"):
        wcst.Dataset.from_arrays(GREY, {"latents": np.zeros((12, 6))})
