"""One small photograph in every encoding, as (bytes, the mean error that the encoding itself may bring)."""

import io
import struct
from functools import cache
from itertools import accumulate

import cv2
import gdcm
import numpy as np
import pillow_heif
import skimage.data
import tifffile
from PIL import Image
from pydicom import uid

from testkit.made_dicom import file_bytes, jpeg_bytes, jpeg_dataset, photograph_dataset, with_streams


@cache
def retina(width=120, height=96):
    return cv2.resize(skimage.data.retina(), (width, height), interpolation=cv2.INTER_AREA)


def deepened(pixels, bits):
    return np.round(pixels * ((2**bits - 1) / 255)).astype(np.uint16)


def saved(image, file_format, **options):
    buffer = io.BytesIO()
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(buffer, file_format, **options)
    return buffer.getvalue()


def by_opencv(pixels, extension, *options):
    return cv2.imencode(extension, pixels[..., ::-1] if pixels.ndim == 3 else pixels, list(options))[1].tobytes()


def tiff(*pages):
    """Pages are (samples, tifffile's options)."""
    buffer = io.BytesIO()
    with tifffile.TiffWriter(buffer) as writer:
        for samples, options in pages:
            writer.write(samples, **{"photometric": "rgb", "metadata": None, **options})
    return buffer.getvalue()


def heic(*frames, **options):
    """The service's own library only decodes."""
    file, buffer = pillow_heif.HeifFile(), io.BytesIO()
    for frame in frames:
        file.add_frombytes("RGB" if frame.itemsize == 1 else "RGB;16", frame.shape[1::-1], frame.tobytes())
    file.save(buffer, quality=95, chroma=444, **options)
    return buffer.getvalue()


def planar_lzw_tiff(samples):
    """tifffile has no LZW, so OpenCV compresses each plane, and its strips replace those of a plain file."""
    strips = []
    for plane in cv2.split(samples):
        lzw = (cv2.IMWRITE_TIFF_COMPRESSION, cv2.IMWRITE_TIFF_COMPRESSION_LZW, cv2.IMWRITE_TIFF_PREDICTOR, 1)
        grey = by_opencv(plane, ".tif", cv2.IMWRITE_TIFF_ROWSPERSTRIP, 40, *lzw)
        page = tifffile.TiffFile(io.BytesIO(grey)).pages.first
        strips += [grey[start:][:length] for start, length in zip(page.dataoffsets, page.databytecounts, strict=True)]
    plain = tiff((samples.transpose(2, 0, 1), {"planarconfig": "separate", "rowsperstrip": 40}))
    file = io.BytesIO(plain)
    page, lengths = tifffile.TiffFile(file).pages.first, [len(strip) for strip in strips]
    page.tags["Compression"].overwrite(tifffile.COMPRESSION.LZW)
    page.tags["StripOffsets"].overwrite(list(accumulate(lengths[:-1], initial=page.dataoffsets[0])))
    page.tags["StripByteCounts"].overwrite(lengths)
    return file.getvalue()[: page.dataoffsets[0]] + b"".join(strips)


def rle_file(dataset, *segments):
    offsets = accumulate(map(len, segments[:-1]), initial=64)
    header = struct.pack(f"<{1 + len(segments)}I", len(segments), *offsets).ljust(64, b"\0")
    return file_bytes(with_streams(dataset, [header + b"".join(segments)], uid.RLELossless))


def without_jfif(stream):
    return stream[:2] + stream[4 + int.from_bytes(stream[4:6]) :]


def compressed(dataset, syntax):
    dataset.compress(syntax)
    return file_bytes(dataset)


def in_syntax(dataset, syntax):
    dataset.file_meta.TransferSyntaxUID = syntax
    return file_bytes(dataset)


def jpeg_lossless(dataset, folder):
    source, target = folder / "plain.dcm", folder / "lossless.dcm"
    source.write_bytes(file_bytes(dataset))
    reader, change, writer = gdcm.ImageReader(), gdcm.ImageChangeTransferSyntax(), gdcm.ImageWriter()
    reader.SetFileName(str(source))
    assert reader.Read()
    change.SetTransferSyntax(gdcm.TransferSyntax(gdcm.TransferSyntax.JPEGLosslessProcess14_1))
    change.SetInput(reader.GetImage())
    assert change.Change()
    writer.SetFileName(str(target))
    writer.SetFile(reader.GetFile())
    writer.SetImage(change.GetOutput())
    assert writer.Write()
    return target.read_bytes()


def _no_preamble(pixels):
    dataset, buffer = photograph_dataset(pixels), io.BytesIO()
    del dataset.file_meta
    dataset.save_as(buffer, implicit_vr=True, little_endian=True)
    return buffer.getvalue()


def _rle_across_rows(pixels):
    """Literal runs of 128, which pay no heed to where a row ends, and a padding run after them."""
    planes = pixels.transpose(2, 0, 1).reshape(3, -1, 128)
    segments = (np.insert(runs, 0, 127, axis=1).tobytes() + b"\0\0" for runs in planes)
    return rle_file(photograph_dataset(pixels), *segments)


def _relabelled(dataset, syntax):
    """Pixel data of a stated length under another syntax, whose UID is as long as its own. pydicom writes no such."""
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    dataset["PixelData"].is_undefined_length = False
    return file_bytes(dataset).replace(uid.ExplicitVRLittleEndian.encode(), syntax.encode())


def _rle_of_stated_length(pixels):
    dataset = photograph_dataset(pixels)
    dataset.compress(uid.RLELossless)
    return _relabelled(dataset, uid.RLELossless)


def _rle_labelled_subsampled(pixels):
    dataset = photograph_dataset(_ybr(pixels), PhotometricInterpretation="YBR_FULL")
    dataset.compress(uid.RLELossless)
    dataset.PhotometricInterpretation = "YBR_FULL_422"
    return file_bytes(dataset)


def _by_plane_with_alpha(pixels):
    planes = deepened(cv2.cvtColor(pixels, cv2.COLOR_RGB2RGBA), 16).transpose(2, 0, 1)
    return tiff((planes, {"planarconfig": "separate", "extrasamples": ["unassalpha"]}))


def _palette(pixels):
    image = Image.fromarray(pixels).quantize(256)
    dataset = photograph_dataset(np.asarray(image), PhotometricInterpretation="PALETTE COLOR")
    for colour, table in zip(("Red", "Green", "Blue"), np.reshape(image.getpalette(), (-1, 3)).T, strict=True):
        dataset.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [len(table), 0, 16])
        dataset.add_new(f"{colour}PaletteColorLookupTableData", "OW", deepened(table, 16).tobytes())
    return file_bytes(dataset)


def _by_plane(pixels):
    dataset = photograph_dataset(pixels, PlanarConfiguration=1)
    dataset.PixelData = pixels.transpose(2, 0, 1).tobytes()
    return file_bytes(dataset)


def _unmarked_rgb_jpeg(pixels):
    """RGB samples in a stream that says nothing of it: YCbCr mode makes Pillow store them untouched."""
    return without_jfif(saved(Image.frombytes("YCbCr", pixels.shape[1::-1], pixels), "JPEG", quality=98, subsampling=0))


def _labelled(pixels, **attributes):
    return file_bytes(photograph_dataset(pixels, **attributes))


def _hidden_surround(pixels):
    rgba = np.dstack([pixels, np.full(pixels.shape[:2], 255, np.uint8)])
    rgba[pixels.max(axis=2) < 3] = (255, 0, 255, 0)
    return rgba


def _ybr(pixels):
    return np.asarray(Image.fromarray(pixels).convert("YCbCr"))


ENCODINGS = {
    "jpeg": (jpeg_bytes, 2.5),
    "jpeg progressive": (lambda p: jpeg_bytes(p, progressive=True), 2.5),
    "jpeg cmyk": (lambda p: saved(Image.fromarray(p).convert("CMYK"), "JPEG", quality=95), 2.5),
    "jpeg rgb": (lambda p: jpeg_bytes(p, keep_rgb=True), 2.5),
    "jpeg without end marker": (lambda p: jpeg_bytes(p)[:-2], 2.5),
    "jpeg padded": (lambda p: jpeg_bytes(p)[:-2] + bytes(40) + b"\xff\xd9" + bytes(100), 2.5),
    "jpeg with broken exif": (lambda p: jpeg_bytes(p, exif=b"Exif\0\0broken block"), 2.5),
    "png": (lambda p: saved(p, "PNG"), 0),
    "png palette": (lambda p: saved(Image.fromarray(p).quantize(256), "PNG"), 2),
    "png opaque alpha": (lambda p: saved(Image.fromarray(p).convert("RGBA"), "PNG"), 0),
    "png zero alpha": (lambda p: saved(np.dstack([p, 0 * p[..., 0]]), "PNG"), 0),
    "png transparent surround": (lambda p: saved(_hidden_surround(p), "PNG"), 0.3),
    "png 16 with alpha": (
        lambda p: cv2.imencode(".png", deepened(cv2.cvtColor(p, cv2.COLOR_RGB2BGRA), 16))[1].tobytes(),
        0,
    ),
    **{f"png {n} in 16": (lambda p, n=n: by_opencv(deepened(p, n), ".png"), 0) for n in (8, 10, 12, 14, 16)},
    **{f"tiff lzw {n} in 16": (lambda p, n=n: by_opencv(deepened(p, n), ".tif"), 0) for n in (12, 16)},
    "png 8 shifted to 12": (lambda p: by_opencv(p.astype(np.uint16) << 4, ".png"), 0.6),
    "png 12 shifted to 16": (lambda p: by_opencv(deepened(p, 12) << 4, ".png"), 0.1),
    "tiff": (lambda p: saved(p, "TIFF"), 0),
    "tiff jpeg": (lambda p: saved(p, "TIFF", compression="jpeg", quality=95), 2.5),
    "tiff cmyk": (lambda p: saved(Image.fromarray(p).convert("CMYK"), "TIFF", compression="tiff_lzw"), 0),
    "tiff 16 cmyk": (
        lambda p: tiff((deepened(np.asarray(Image.fromarray(p).convert("CMYK")), 16), {"photometric": "separated"})),
        0,
    ),
    "tiff by plane": (lambda p: tiff((p.transpose(2, 0, 1), {"planarconfig": "separate"})), 0),
    "tiff 16 by plane": (lambda p: tiff((deepened(p, 14).transpose(2, 0, 1), {"planarconfig": "separate"})), 0),
    "tiff 16 by plane lzw": (lambda p: planar_lzw_tiff(deepened(p, 12)), 0),
    "tiff 16 by plane tiled": (
        lambda p: tiff(
            (deepened(p, 16).transpose(2, 0, 1), {"planarconfig": "separate", "tile": (32, 32), "compression": "zlib"})
        ),
        0,
    ),
    "tiff 16 by plane with alpha": (_by_plane_with_alpha, 0),
    "tiff float": (lambda p: tiff((np.float32(p / 255), {})), 0),
    "tiff float to 255": (lambda p: tiff((np.float32(p), {"compression": "zlib"})), 0),
    "tiff double after a thumbnail": (lambda p: tiff((p[::4, ::4] / 255, {"subfiletype": 1}), (p / 255, {})), 0),
    "tiff float by plane lzw": (lambda p: planar_lzw_tiff(np.float32(p / 255)), 0),
    "tiff 16 tiled": (lambda p: tiff((deepened(p, 16), {"tile": (32, 32), "compression": "zlib"})), 0),
    "tiff marked thumbnail first": (lambda p: tiff((p[::4, ::4], {"subfiletype": 1}), (p, {})), 0),
    "tiff unmarked thumbnail": (lambda p: tiff((p, {}), (retina(30, 24), {})), 0),
    "tiff 12 unmarked thumbnail": (lambda p: tiff((deepened(p, 12), {}), (retina(30, 24), {})), 0),
    "tiff same page twice": (lambda p: tiff((p, {}), (p, {})), 0),
    "mpo preview": (
        lambda p: saved(p, "MPO", quality=95, save_all=True, append_images=[Image.fromarray(retina(60, 48))]),
        2.5,
    ),
    "mpo gain map": (
        lambda p: saved(p, "MPO", quality=95, save_all=True, append_images=[Image.new("L", (60, 48), 200)]),
        2.5,
    ),
    "bmp": (lambda p: saved(p, "BMP"), 0),
    "ppm": (lambda p: saved(p, "PPM"), 0),
    "ppm 16": (lambda p: by_opencv(deepened(p, 16), ".ppm"), 0),
    "ppm 12": (lambda p: b"P6\n# 12 bits\n120 96\n4095\n" + deepened(p, 12).astype(">u2").tobytes(), 0),
    "webp": (lambda p: saved(p, "WEBP", lossless=True), 0),
    "heic": (heic, 2.5),
    "heic 10 bits": (lambda p: heic(deepened(p, 16)), 2.5),
    "heic in tiles": (lambda p: heic(p, tile_size=64), 2.5),
    "heic with a thumbnail": (lambda p: heic(p, thumbnails=[64]), 2.5),
    "avif": (lambda p: saved(p, "AVIF", quality=95, subsampling="4:4:4"), 2.5),
    "jpeg 2000": (lambda p: saved(p, "JPEG2000"), 0),
    "jpeg 2000 codestream": (lambda p: saved(p, "JPEG2000", no_jp2=True), 0),
    "jpeg 2000 12 in 16": (
        lambda p: by_opencv(deepened(p, 12), ".jp2", cv2.IMWRITE_JPEG2000_COMPRESSION_X1000, 1000),
        0,
    ),
    "dicom": (lambda p: file_bytes(photograph_dataset(p)), 0),
    "dicom by plane": (_by_plane, 0),
    "dicom ybr": (lambda p: file_bytes(photograph_dataset(_ybr(p), PhotometricInterpretation="YBR_FULL")), 1),
    "dicom rgb labelled ybr": (lambda p: _labelled(p, PhotometricInterpretation="YBR_FULL"), 0),
    "dicom rgb labelled 422": (lambda p: _labelled(p, PhotometricInterpretation="YBR_FULL_422"), 0),
    "dicom ybr labelled rgb": (lambda p: _labelled(_ybr(p)), 1),
    "dicom ybr labelled 422": (lambda p: _labelled(_ybr(p), PhotometricInterpretation="YBR_FULL_422"), 1),
    "dicom rgb labelled one sample": (lambda p: _labelled(p, SamplesPerPixel=1, PlanarConfiguration=None), 0),
    "dicom rgb 16 labelled one sample": (lambda p: _labelled(deepened(p, 16), SamplesPerPixel=1), 0),
    "dicom rgb labelled grey": (lambda p: _labelled(p, SamplesPerPixel=1, PhotometricInterpretation="MONOCHROME2"), 0),
    "dicom pixels labelled planes": (lambda p: _labelled(p, PlanarConfiguration=1), 0),
    "dicom planes labelled pixels": (lambda p: _labelled(p.transpose(2, 0, 1).reshape(p.shape)), 0),
    "dicom rle rgb labelled ybr": (
        lambda p: compressed(photograph_dataset(p, PhotometricInterpretation="YBR_FULL"), uid.RLELossless),
        0,
    ),
    "dicom no preamble": (_no_preamble, 0),
    "dicom deflated": (lambda p: in_syntax(photograph_dataset(p), uid.DeflatedExplicitVRLittleEndian), 0),
    "dicom big endian": (
        lambda p: in_syntax(photograph_dataset(deepened(p, 12).byteswap(), BitsStored=12), uid.ExplicitVRBigEndian),
        0,
    ),
    "dicom palette": (_palette, 2),
    "dicom 12 stored": (lambda p: file_bytes(photograph_dataset(deepened(p, 12), BitsStored=12)), 0),
    "dicom 12 in 16": (lambda p: file_bytes(photograph_dataset(deepened(p, 12))), 0),
    "dicom jpeg": (lambda p: file_bytes(jpeg_dataset(p)), 2.5),
    "dicom jpeg by plane": (lambda p: file_bytes(jpeg_dataset(p, PlanarConfiguration=1)), 2.5),
    "dicom jpeg in fragments": (
        lambda p: file_bytes(with_streams(jpeg_dataset(p), [jpeg_bytes(p)], fragments_per_frame=3, has_bot=False)),
        2.5,
    ),
    "dicom same jpeg twice": (lambda p: file_bytes(jpeg_dataset(p, p)), 2.5),
    "dicom ycbcr labelled rgb": (
        lambda p: file_bytes(with_streams(photograph_dataset(p), [without_jfif(jpeg_bytes(p, subsampling=0))])),
        2.5,
    ),
    "dicom unmarked rgb": (lambda p: file_bytes(with_streams(photograph_dataset(p), [_unmarked_rgb_jpeg(p)])), 2.5),
    "dicom rle": (lambda p: compressed(photograph_dataset(p), uid.RLELossless), 0),
    "dicom rle 16": (lambda p: compressed(photograph_dataset(deepened(p, 12), BitsStored=12), uid.RLELossless), 0),
    "dicom rle ybr": (
        lambda p: compressed(photograph_dataset(_ybr(p), PhotometricInterpretation="YBR_FULL"), uid.RLELossless),
        1,
    ),
    "dicom rle labelled 422": (_rle_labelled_subsampled, 1),
    "dicom rle across rows": (_rle_across_rows, 0),
    "dicom rle of stated length": (_rle_of_stated_length, 0),
    "dicom plain labelled rle": (lambda p: _relabelled(photograph_dataset(p), uid.RLELossless), 0),
    "dicom jpeg-ls": (lambda p: compressed(photograph_dataset(p), uid.JPEGLSLossless), 0),
    "dicom jpeg 2000": (lambda p: compressed(photograph_dataset(p), uid.JPEG2000Lossless), 0),
    "dicom jpeg 2000 16": (lambda p: compressed(photograph_dataset(deepened(p, 16)), uid.JPEG2000Lossless), 0),
}


@cache
def encoded(name):
    return ENCODINGS[name][0](retina())
