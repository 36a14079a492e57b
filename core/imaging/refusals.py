"""Why a file cannot be read, in words that never quote it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from core.errors import AnalysisError

MIN_SIDE_PX = 32
# OpenCV's warps address pixels with 16 bits.
MAX_SIDE_PX = 32_000
MAX_FRAMES = 16


def unsupported(what: str) -> AnalysisError:
    return AnalysisError(
        "unsupported_format",
        f"The file is {what}. Send the photograph as JPEG, PNG, TIFF, BMP, PPM, WebP, AVIF, JPEG 2000 or DICOM.",
    )


def unsupported_variant(what: str, remedy: str) -> AnalysisError:
    """For a file whose format is read, but not as it was saved."""
    return AnalysisError("unsupported_format", f"The file is {what}. Save the photograph {remedy}.")


def no_picture() -> AnalysisError:
    return AnalysisError(
        "unsupported_format",
        "The DICOM file holds no picture: it has a header but no PixelData. Export it again with its picture.",
    )


def truncated() -> AnalysisError:
    return AnalysisError("truncated_image", "The file is truncated: it ends before its picture does. Send it again.")


def damaged(cause: str = "it cannot be decoded") -> AnalysisError:
    return AnalysisError("damaged_image", f"The file is damaged: {cause}. Export the photograph again.")


def too_large(cause: str) -> AnalysisError:
    return AnalysisError("image_too_large", f"The picture is too large: {cause}.")


def check_size(width: int, height: int, max_pixels: int | None) -> None:
    if max_pixels is not None and width * height > max_pixels:
        raise too_large(f"{width} x {height} pixels is over the limit of {max_pixels / 1e6:g} megapixels")
    if max(width, height) > MAX_SIDE_PX:
        raise too_large(f"a side of {max(width, height)} pixels is over the limit of {MAX_SIDE_PX}")
    if min(width, height) < MIN_SIDE_PX:
        raise AnalysisError(
            "image_too_small",
            f"The picture is too small: {width} x {height} pixels, where each side needs at least {MIN_SIDE_PX}.",
        )


def check_frame_count(count: int) -> None:
    if count > MAX_FRAMES:
        raise AnalysisError("too_many_frames", f"The file holds more than the limit of {MAX_FRAMES} frames.")


@contextmanager
def failures_as_damage(refusal: Callable[[], AnalysisError] = damaged) -> Iterator[None]:
    """Decoders fail on damaged input with every kind of exception, and their messages may quote the header."""
    try:
        yield
    except (AnalysisError, MemoryError):
        raise
    except Exception:
        raise refusal() from None
