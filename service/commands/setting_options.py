"""The options that change settings, which `clinics set`, `sites add` and `sites set` share."""

import inspect
import io
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import sqlalchemy as sa
import typer

from core.language import LANGUAGES
from core.screening.exams.protocols import PROTOCOL_NAMES
from store.clinics import ClinicSettings
from store.errors import RefusedError
from store.sites import keep_logo

_LOGO_PX = 600

Command = Callable[..., None]


def _option(kind: Any, text: str, *names: str, metavar: str | None = None) -> Any:
    return Annotated[kind | None, typer.Option(*names, help=text, metavar=metavar)]


# By the names of the settings.
SITE_OPTIONS = {
    "exam_protocol": _option(
        Literal[(*PROTOCOL_NAMES, "none")], "The fields that an exam should have, unless it names its own protocol."
    ),
    "camera_inverts": _option(bool, "Whether the pictures are upside down.", "--camera-inverts/--camera-upright"),
    "issuer": _option(str, "The issuer of the patient identifiers that come without one."),
    "time_zone": _option(str, "Such as Europe/Madrid. It says when a day begins, and what a camera's times mean."),
    "language": _option(Literal[tuple(LANGUAGES)], "Of reports and letters."),
    "paper": _option(Literal["a4", "letter"], "The size of reports and letters."),
    "letterhead_name": _option(str, "The name at the head of reports and letters."),
    "address": _option(str, "The postal address on reports and letters. It may have several lines."),
    "telephone": _option(str, "The number that letters tell patients to ring."),
    "logo": _option(str, "A PNG or JPEG for reports and letters.", metavar="FILE"),
    "identifier_system": _option(str, "The FHIR `system` of patient identifiers.", metavar="URI"),
    "pacs_priority": _option(
        Literal["capture", "batch"], "The priority of photographs that come by STOW-RS or from a followed Orthanc."
    ),
    "pacs_signed_only": _option(
        bool, "Whether the PACS gets only the signed report.", "--pacs-signed-only/--pacs-everything"
    ),
}
CLINIC_OPTIONS = SITE_OPTIONS | {
    "second_reading_percent": _option(
        str,
        "Have another person read every visit that is not signed as routine, and this share of the rest.",
        "--second-reading",
        metavar="PERCENT|off",
    ),
    "hide_triage": _option(bool, "Whether graders grade before they see the triage.", "--hide-triage/--show-triage"),
    "recall_months": _option(int, "When a routine visit's recall is due."),
    "urgent_days": _option(int, "When an urgent referral is due. An emergency is due the same day."),
    "refer_days": _option(int, "When an ordinary referral is due."),
    "ungradable_days": _option(int, "When the follow-up of an ungradable visit is due."),
    "hedis_codes": _option(bool, "Whether reports to the record system carry the CPT II result code."),
}


def taking(options: Mapping[str, Any]) -> Callable[[Command], Command]:
    """Shows Typer these options in place of a command's `**options`."""

    def extend(command: Command) -> Command:
        *own, _ = inspect.signature(command).parameters.values()
        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            for name, annotation in options.items()
        ]
        command.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
        command.__annotations__ |= options
        return command

    return extend


def changes_from(connection: sa.Connection, options: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that the options give. `none` removes one."""
    changes = {name: None if value == "none" else value for name, value in options.items() if value is not None}
    if percent := changes.get("second_reading_percent"):
        changes["second_reading_percent"] = None if percent == "off" else percent.removesuffix("%")
    if (logo := changes.get("logo")) is not None:
        changes["logo"] = keep_logo(connection, _small_png(Path(logo)))
    return changes


def show(settings: ClinicSettings, names: set[str] | None = None, **whose: str) -> None:
    """Print the settings with these names, or all, as a line of JSON without secrets."""
    values = settings.model_dump(mode="json", include=names)
    hidden = {name: "(set)" for name, value in values.items() if value and not ClinicSettings.model_fields[name].repr}
    print(json.dumps(whose | values | hidden, ensure_ascii=False))


def _small_png(path: Path) -> bytes:
    from PIL import Image, ImageOps

    try:
        with Image.open(path, formats=("PNG", "JPEG")) as opened:
            logo = ImageOps.exif_transpose(opened).convert("RGBA")
    except (OSError, Image.DecompressionBombError) as error:
        raise RefusedError("invalid_logo", f"The logo cannot be read as a PNG or JPEG: {error}") from None
    logo.thumbnail((_LOGO_PX, _LOGO_PX))
    # A CMYK file's colour profile would not fit the converted pixels.
    logo.save(png := io.BytesIO(), "PNG", icc_profile=None)
    return png.getvalue()
