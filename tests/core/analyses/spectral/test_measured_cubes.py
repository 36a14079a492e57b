import io
import struct
import zipfile
import zlib
from itertools import product
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image
from scipy.io import matlab, savemat

from core.analyses.spectral import cube_files, mat_hdf5
from core.analyses.spectral.colorimetry import SRGB_RESPONSE, to_levels
from core.analyses.spectral.key import CubeKey
from core.analyses.spectral.mat_file import list_variables, read_variable
from core.analyses.spectral.measurements import pair_in_order
from core.analyses.spectral.metrics import sam
from core.analyses.spectral.model import load_model
from core.analyses.spectral.recipe import Recipe
from core.analyses.spectral.sampling import draw_pixels
from core.analyses.spectral.training import train
from core.errors import AnalysisError
from core.pipeline.options import Options
from core.pipeline.running import analyse
from testkit.made_cubes import NM, made_cube, save_envi, save_mat, save_mat_hdf5, save_npz
from testkit.made_files import retina

CUBE = made_cube(0)
QUICK = Recipe(clusters=40)


def spectra_of(files, images=(), masks=()):
    return draw_pixels(pair_in_order(files, images, masks)[0], 10_000).spectra


def saved(path, pixels):
    Image.fromarray(pixels).save(path)
    return path


def with_band(value, index=12):
    return np.where(np.arange(31) == index, np.float32(value), CUBE)


def edited_envi(path, edit):
    header, data = save_envi(path, CUBE, metadata={"description": "Sensor at 20 °C, 5 µm pixels"})
    header.write_bytes(edit(header.read_text()))
    return [header, data]


def edited_hdf5(path, edit):
    (path,) = save_mat_hdf5(path, CUBE)
    with h5py.File(path, "r+") as file:
        edit(file)
    return [path]


def point_elsewhere(file):
    del file["cube"]
    file.create_dataset("cube", CUBE.T.shape, "f4", external=f"{file.filename}.raw")


def link_elsewhere(file):
    del file["cube"]
    file["cube"] = h5py.ExternalLink(f"{file.filename}.other", "cube")


def swell(file):
    file["cube"].id.write_direct_chunk((0, 0, 0), zlib.compress(bytes(2_000_000)))


SAME_CUBE = {
    "mat": lambda path: save_mat(path, CUBE.astype(float)),
    "mat with other variables": lambda path: save_mat(path, CUBE, notes="left eye", camera={"gain": 2}, z=1j),
    "mat 7.3": lambda path: save_mat_hdf5(path, CUBE.astype(float), mask=np.ones((36, 40), np.uint8)),
    "mat 7.3 uncompressed": lambda path: save_mat_hdf5(path, CUBE, storage={"chunks": None}),
    "mat 7.3 by other writers": lambda path: save_mat_hdf5(
        path, CUBE, storage={"compression": 7, "shuffle": True, "fletcher32": True, "chunks": (7, 9, 11)}
    ),
    "bands first": lambda path: save_npz(path, CUBE.transpose(2, 0, 1)),
    "descending": lambda path: save_npz(path, CUBE[..., ::-1], NM[::-1]),
    "percent": lambda path: save_npz(path, CUBE * 100),
    "finer and wider": lambda path: save_npz(path, made_cube(0, np.arange(380, 901, 5)), np.arange(380, 901, 5)),
    "bsq": lambda path: save_envi(path, CUBE, interleave="bsq"),
    "bil, big-endian, data first": lambda path: save_envi(path, CUBE, interleave="bil", byteorder=1)[::-1],
    "micrometres": lambda path: save_envi(path, CUBE, NM / 1000),
    "header from Notepad": lambda path: edited_envi(path, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")),
    "header in a Windows code page": lambda path: edited_envi(path, lambda text: text.encode("cp1252")),
    "comma after the last": lambda path: edited_envi(path, lambda text: text.replace("700.0 }", "700.0,\n}").encode()),
    "counts": lambda path: save_envi(path, np.uint16(CUBE * 10_000)),
    "stated scale": lambda path: save_envi(path, np.int16(CUBE * 5000), metadata={"reflectance scale factor": 5000}),
}
A_BAND_MISSING = {
    "absent": lambda path: save_npz(path, np.delete(CUBE, 12, axis=2), np.delete(NM, 12)),
    "nan": lambda path: save_mat(path, with_band(np.nan)),
    "zero": lambda path: save_npz(path, with_band(0)),
    "marked bad": lambda path: save_envi(path, with_band(9), metadata={"bbl": [int(nm != 520) for nm in NM]}),
}
REFUSED = {
    "31 bands, but lists 30": ("wavelength_mismatch", lambda path: save_npz(path, CUBE, NM[1:])),
    "cover 900-1200 nm": ("wavelength_mismatch", lambda path: save_npz(path, CUBE, NM + 500)),
    "between 490 and 600": ("wavelength_mismatch", lambda path: save_npz(path, CUBE * ((NM < 500) | (NM > 590)))),
    "each given once": ("wavelength_mismatch", lambda path: save_npz(path, CUBE, np.minimum(NM, 690))),
    "not height x width x bands": ("shape_mismatch", lambda path: save_mat(path, CUBE[0])),
    "RGB image has the shape": ("shape_mismatch", lambda path: save_npz(path, CUBE, rgb=CUBE[1:, :, :3])),
    "mask has the shape": ("shape_mismatch", lambda path: save_mat(path, CUBE, mask=np.ones((40, 36)))),
    "finite, lit spectrum": ("empty_cube", lambda path: save_npz(path, CUBE * np.nan)),
    "RGB image is black": ("empty_cube", lambda path: save_npz(path, CUBE, rgb=0 * CUBE[..., :3])),
    "too large to be reflectance": ("unreadable_cube", lambda path: save_npz(path, CUBE * 1e9)),
    "not an array of real numbers": ("unreadable_cube", lambda path: save_npz(path, CUBE.astype(object))),
    "cover 520-700 nm": ("wavelength_mismatch", lambda path: save_npz(path, CUBE[..., 12:], NM[12:])),
    "not stored as MATLAB stores": ("unreadable_cube", lambda path: edited_hdf5(path, point_elsewhere)),
    "`cube` is not an array": ("unreadable_cube", lambda path: edited_hdf5(path, link_elsewhere)),
    "damaged": ("unreadable_cube", lambda path: edited_hdf5(path, swell)),
    "has no `byte order`": (
        "unreadable_cube",
        lambda path: edited_envi(path, lambda text: text.replace("byte order", "; byte order").encode()),
    ),
    "times as bright": ("scale_mismatch", lambda path: save_npz(path, CUBE / 1000)),
}


@pytest.mark.parametrize("way", SAME_CUBE)
def test_a_cube_reads_the_same_however_it_was_saved(tmp_path, way):
    clean = spectra_of(save_npz(tmp_path / "clean", CUBE))
    assert np.sort(clean[:, 7]) == pytest.approx(np.sort(CUBE[..., 7], axis=None))
    assert np.abs(spectra_of(SAME_CUBE[way](tmp_path / "cube")) - clean).max() < 3e-4


@pytest.mark.parametrize("way", A_BAND_MISSING)
def test_a_missing_band_is_interpolated(tmp_path, way):
    spectra = spectra_of(A_BAND_MISSING[way](tmp_path / "cube"))
    assert len(spectra) == 36 * 40
    assert spectra[:, 12] == pytest.approx((spectra[:, 11] + spectra[:, 13]) / 2)


def test_only_masked_lit_and_finite_pixels_are_drawn(tmp_path):
    cube, mask = CUBE.copy(), np.zeros((36, 40), bool)
    mask[:10] = True
    cube[0, 0], cube[0, 1, 5] = 0, np.inf
    assert len(spectra_of(save_mat(tmp_path / "inside", cube, mask=mask))) == 398
    assert len(spectra_of(save_npz(tmp_path / "cube", cube), masks=[saved(tmp_path / "mask.png", mask)])) == 398


def test_a_cube_s_mask_is_read_as_any_other(tmp_path):
    classes = np.zeros((36, 40), np.uint8)
    classes[:5], classes[5:10] = 1, 3
    layer = saved(tmp_path / "layer.png", np.dstack([0 * classes] * 3 + [np.sign(classes) * np.uint8(255)]))
    assert len(spectra_of(save_npz(tmp_path / "inside", CUBE, mask=classes))) == 400
    for picture in (saved(tmp_path / "classes.png", classes), layer):
        assert len(spectra_of(save_npz(tmp_path / "cube", CUBE), masks=[picture])) == 400


@pytest.mark.parametrize("words", REFUSED)
def test_a_bad_cube_is_refused_by_name(tmp_path, words):
    code, save = REFUSED[words]
    with pytest.raises(AnalysisError, match=words) as refusal:
        train(pair_in_order(save_npz(tmp_path / "good", CUBE) + save(tmp_path / "bad"), (), ()), QUICK)
    assert refusal.value.code == code
    assert "Cube 2" in refusal.value.message


@pytest.mark.parametrize("save", [save_npz, save_mat, save_mat_hdf5, save_envi])
@pytest.mark.parametrize("kept", [0.01, 0.5, 0.97])
def test_a_truncated_file_is_refused(tmp_path, save, kept):
    files = save(tmp_path / "cube", CUBE)
    content = files[-1].read_bytes()
    files[-1].write_bytes(content[: int(kept * len(content))])
    with pytest.raises(AnalysisError, match="Cube 1"):
        spectra_of(files)


def test_a_declared_size_is_refused_before_any_unpacking(tmp_path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": False, "shape": (9999, 9999, 31)})
    with zipfile.ZipFile(tmp_path / "cube.npz", "w") as archive:
        archive.writestr("cube.npy", header.getvalue())
    with pytest.raises(AnalysisError, match="over the limit of 512 MB"):
        cube_files.open_cube(tmp_path / "cube.npz", None)


def test_a_mat_file_that_inflates_past_its_shape_is_refused(tmp_path):
    (path,) = save_mat(tmp_path / "cube", CUBE)
    content = path.read_bytes()
    end = 136 + struct.unpack("<I", content[132:136])[0]
    swollen = zlib.compress(zlib.decompress(content[136:end]) + bytes(2_000_000))
    path.write_bytes(content[:132] + struct.pack("<I", len(swollen)) + swollen + content[end:])
    with pytest.raises(AnalysisError, match="damaged"):
        spectra_of([path])


def test_any_wrong_byte_in_a_mat_header_is_harmless_or_refused(tmp_path):
    savemat(path := tmp_path / "cube.mat", {"cube": CUBE[:4, :5], "wavelengths": NM})
    content, refused = path.read_bytes(), 0
    for position, value in product(range(124, 200), (0, 8, 200)):
        path.write_bytes(content[:position] + bytes([value]) + content[position + 1 :])
        try:
            assert np.isfinite(spectra_of([path])).all()
        except AnalysisError:
            refused += 1
    assert refused > 50


def test_arrays_that_matlab_wrote_read_as_scipy_reads_them():
    """SciPy ships files from several releases of MATLAB, of both byte orders."""
    paths = sorted((Path(matlab.__file__).parent / "tests/data").glob("test*_[67].[0-9]*_*.mat"))
    compared = 0
    for path in (path for path in paths if cube_files.kind_of(path) == "mat" and "hdf5" not in path.name):
        expected = matlab.loadmat(path)
        for name, variable in list_variables(path, expected).items():
            if variable and name:
                assert np.array_equal(read_variable(path, variable), expected[name])
                compared += 1
    if not paths:
        pytest.skip("this SciPy has no test files")
    assert compared > 10


def test_an_hdf5_file_that_matlab_wrote_is_read():
    path = Path(matlab.__file__).parent / "tests/data/testhdf5_7.4_GLNX86.mat"
    if not path.exists():
        pytest.skip("this SciPy has no test files")
    assert mat_hdf5.list_variables(path, ["testdouble", "cube"]) == {"testdouble": ((1, 9), 72)}
    assert mat_hdf5.read_variable(path, "testdouble")[0] == pytest.approx(np.arange(9) * np.pi / 4)


def test_a_model_has_the_bands_that_all_its_cubes_cover(tmp_path):
    ranges = (np.arange(450, 701, 5), np.arange(448, 900, 4), NM)
    files = [save_npz(tmp_path / str(n), made_cube(n, nm), nm)[0] for n, nm in enumerate(ranges)]
    report, content = train(pair_in_order(files, (), ()), QUICK)
    assert report.wavelengths_nm == tuple(range(450, 701, 10))
    unseen = made_cube(9).reshape(-1, 31)
    mapping = load_model(content).mappings["segmentation"]
    assert tuple(mapping.wavelengths_nm) == report.wavelengths_nm
    assert sam(unseen[:, 5:], mapping.pixel_wise(unseen @ SRGB_RESPONSE)).mean() < 0.03

    Image.fromarray(retina(400, 400)).save(tmp_path / "eye.png")
    analysed = analyse(tmp_path / "eye.png", Options(analyses=("spectral",)), spectral_model=content)
    assert analysed.result.spectral.wavelengths_nm == report.wavelengths_nm
    assert CubeKey.from_files(analysed.files).table.values.shape[1] == 26


def test_validation_leaves_each_cube_out(tmp_path):
    odd = made_cube(2) * (1 + 0.3 * np.sin(NM / 5))
    files = [save_npz(tmp_path / str(n), cube)[0] for n, cube in enumerate([made_cube(0), made_cube(1), odd])]
    shares = []
    report, _ = train(pair_in_order(files, (), ()), QUICK, shares.append)
    assert sum(shares) == pytest.approx(1)
    # Its ripple is all but invisible in colour, so only a model that had seen it could draw it.
    assert report.cubes[2].left_out.sam == pytest.approx(sam(odd, made_cube(2)).mean(), rel=0.1)
    assert report.validation.sam == pytest.approx(np.mean([cube.left_out.sam for cube in report.cubes]))


def test_registered_images_teach_the_camera_whatever_their_exposure(tmp_path):
    camera = np.exp(-(((NM[:, None] - [610, 535, 460]) / 45) ** 2)) * [0.12, 0.1, 0.07]
    files = []
    for seed, exposure in enumerate([0.6, 1, 1.4, None]):
        image = {"rgb": to_levels(made_cube(seed) @ camera * exposure)} if exposure else {}
        files += save_npz(tmp_path / str(seed), made_cube(seed), **image)
    report, content = train(pair_in_order(files, (), ()), QUICK)
    assert [cube.registered_rgb for cube in report.cubes] == [True, True, True, False]
    assert report.validation.sam < 0.75 * report.validation.affine.sam
    spectra, learnt = made_cube(9).reshape(-1, 31), load_model(content).mappings["segmentation"].response
    assert sam(spectra @ learnt, spectra @ camera).mean() < 0.01 < sam(spectra @ SRGB_RESPONSE, spectra @ camera).mean()
