"""Small cubes with known spectra, saved as instruments and their users save them."""

import h5py
import numpy as np
from scipy.io import savemat
from spectral.io import envi

from core.analyses.spectral.colorimetry import WAVELENGTHS_NM

NM = np.array(WAVELENGTHS_NM, float)


def made_cube(seed, wavelengths=NM, shape=(36, 40)):
    """Spectra of three free parameters, so that colour fixes them, but not linearly."""
    level, blood, pigment = np.random.default_rng(seed).uniform((0.2, 0, 0), (0.6, 2, 1), (*shape, 3)).T[..., None]
    absorption = blood * np.exp(-(((wavelengths - 555) / 45) ** 2)) + pigment * (wavelengths / 500) ** -3
    return (level * np.exp(-absorption)).transpose(1, 0, 2).astype(np.float32)


def save_npz(path, cube, wavelengths=NM, **more):
    np.savez_compressed(path.with_suffix(".npz"), cube=cube, wavelengths=wavelengths, **more)
    return [path.with_suffix(".npz")]


def save_mat(path, cube, wavelengths=NM, **more):
    savemat(path.with_suffix(".mat"), {"cube": cube, "wavelengths": wavelengths, **more}, do_compression=True)
    return [path.with_suffix(".mat")]


def save_mat_hdf5(path, cube, wavelengths=NM, storage=None, **more):
    """As MATLAB's -v7.3: a preamble, the axes backwards, and large arrays deflated in chunks."""
    path = path.with_suffix(".mat")
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, array in {"cube": cube, "wavelengths": wavelengths, **more}.items():
            options = (storage or {"compression": 3}) if name == "cube" else {}
            stored = file.create_dataset(name, data=np.atleast_2d(array).T, **options)
            kind = {"float32": "single", "float64": "double"}.get(array.dtype.name, array.dtype.name)
            stored.attrs["MATLAB_class"] = np.bytes_(kind)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    return [path]


def save_envi(path, cube, wavelengths=NM, metadata=None, **layout):
    metadata = {"wavelength": list(wavelengths), **(metadata or {})}
    envi.save_image(str(path.with_suffix(".hdr")), cube, metadata=metadata, **layout)
    return [path.with_suffix(".hdr"), path.with_suffix(".img")]
