"""The decoder for HEIC. It is an extra, since the one that is maintained comes with an encoder under the GPL."""

from functools import cache

from core.errors import AnalysisError
from core.imaging import refusals

# Earlier releases let a crafted file read or write outside its buffers.
_SAFE_LIBHEIF = (1, 23, 7)


@cache
def require_decoder() -> None:
    """Let Pillow open HEIC, or refuse the file."""
    try:
        import pillow_heif
    except ImportError:
        raise _refusal("has no decoder") from None
    if tuple(map(int, pillow_heif.libheif_version().split(".")[:3])) < _SAFE_LIBHEIF:
        raise _refusal("has only an unsafe, old decoder")
    # A process has one core to itself, and a phone's thumbnails and depth maps are not frames.
    pillow_heif.register_heif_opener(decode_threads=1, thumbnails=False, depth_images=False, aux_images=False)


def _refusal(lack: str) -> AnalysisError:
    return refusals.unsupported_variant(
        f"HEIC, for which this service {lack}",
        "as JPEG, or have the operator install Fundusight with its extra: `pip install '.[heic]'`",
    )
