import io
import tarfile
import zipfile

import numpy as np
import pytest
from made_up import encoded, real

from wcst import CueRule, Dataset, InputError, SplitSettings, make_split
from wcst.csvfile import read_csv
from wcst.data.archives import members
from wcst.data.photos import Photo
from wcst.data.utkface import label, prepare_utkface


@pytest.fixture(scope="module")
def files():
    random = np.random.default_rng(0)
    return {
        f"{random.integers(1, 80)}_{n % 2}_{n // 2 % 2}_2017{n:013}.jpg.chip.jpg": encoded(
            random.integers(256, size=(8, 8, 3), dtype=np.uint8), "JPEG"
        )
        for n in range(400)
    }


def write(path, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in files.items():
                archive.writestr(name, content)
    elif path.suffix:
        with tarfile.open(path, "w:gz" if path.suffix == ".gz" else "w") as archive:
            for name, content in files.items():
                member = tarfile.TarInfo(name)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    else:
        path.mkdir()
        for name, content in files.items():
            (path / name).write_bytes(content)
    return path


def pictures_by_part(source, folder):
    prepare_utkface(source, folder, 8)
    dataset = Dataset.open(folder)
    settings = SplitSettings(diagonal_size=30, full_size=80, test_per_cell=6)
    split = make_split(
        dataset, ["ethnicity", "gender", "age"], settings, rules={"age": CueRule(ordered=True)}
    )
    return [
        sorted(image.tobytes() for image in part.pixels) for part in (split.diagonal, split.full, split.test)
    ]


def test_every_packaging_and_crop_part1_style_copies_give_the_same_splits(tmp_path, files):
    names = list(files)
    expected = pictures_by_part(write(tmp_path / "plain", files), tmp_path / "out")
    write(tmp_path / "parts/1.tar.gz", {name: files[name] for name in names[150:]})
    write(tmp_path / "parts/2.zip", {name: files[name] for name in names[:150]})
    write(tmp_path / "copies/UTKFace", files)
    write(tmp_path / "copies/deep/crop_part1", {name: files[name] for name in names[::3]})
    write(tmp_path / "one.tar", {f"UTKFace/{name}": files[name] for name in reversed(names)})
    for source in ("parts", "copies", "one.tar"):
        assert pictures_by_part(tmp_path / source, tmp_path / f"{source}-out") == expected


def test_what_cannot_be_used_is_skipped_and_listed(tmp_path, files):
    content = next(iter(files.values()))
    odd = {
        "39_1_20170116174525125.jpg.chip.jpg": content,
        "20_0_0_1.jpg": content[:100],
        "21_0_0_2 .jpg": content,
    }
    prepare_utkface(write(tmp_path / "in", files | odd), tmp_path / "out", 8)
    assert read_csv(tmp_path / "out/skipped.csv").to_numpy().tolist() == [
        ["20_0_0_1.jpg", "not a readable image"],
        ["39_1_20170116174525125.jpg.chip.jpg", "no labels in the name"],
    ]
    assert read_csv(tmp_path / "out/counts.csv")["count"].tolist() == [403, 1, 1, 1, 400]


def test_an_archive_writes_nothing_where_its_names_point(tmp_path, files):
    archive = write(tmp_path / "a/b/in.tar", {f"../{name}": content for name, content in files.items()})
    prepare_utkface(archive, tmp_path / "a/b/out", 8)
    assert not list(tmp_path.rglob("*.jpg"))
    assert len(Dataset.open(tmp_path / "a/b/out").table) == 400


@pytest.mark.parametrize("name", ["in.tar", "in.tar.gz", "in.zip"])
@pytest.mark.parametrize("share", [0.01, 0.5, 0.9])
def test_a_cut_off_archive_is_refused_and_leaves_nothing(tmp_path, files, name, share):
    path = write(tmp_path / name, files)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share) // 512 * 512])
    with pytest.raises(InputError, match="cut off"):
        prepare_utkface(path, tmp_path / "out", 8)
    assert not list(tmp_path.glob("out/*"))


def test_the_real_names_give_the_known_counts():
    found = [label(name, content) for name, content in members(real("utkface"))]
    assert (len(found), sum(isinstance(file, Photo) for file in found)) == (23_708, 23_705)
