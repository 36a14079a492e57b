"""The route that answers a patient's request for their data."""

import io
import zipfile
from collections.abc import Generator, Iterable
from contextlib import closing

from fastapi import APIRouter, Response

from clinical.patients import require_whole_patient
from service.http.access import Authenticated
from service.http.downloads import FILE_RESPONSE, UntilSent, streamed
from service.http.envelope import Id
from service.views.archive import File, files_on
from store.tables import now

router = APIRouter(prefix="/v1/patients", tags=["Patients"])


@router.get("/{id}/export", **FILE_RESPONSE)
async def export_patient(caller: Authenticated, patient_id: Id, held: UntilSent) -> Response:
    """A ZIP of all that is held on the patient: photographs, reports, decisions, and who has read them."""
    patient = await caller.shared.reader.query(
        lambda connection: require_whole_patient(connection, caller.key, patient_id)
    )
    held.enter_context(caller.shared.large_downloads.hold(caller.clinic))
    caller.note_patient(patient.id)
    chunks = _zipped(held.enter_context(closing(files_on(caller, patient))))
    return streamed(caller, held.enter_context(closing(chunks)), "application/zip", f"{patient.id}.zip")


class _Pipe(io.BytesIO):
    """A file that cannot tell its position, so that `zipfile` writes each entry in one pass."""

    def tell(self) -> int:
        raise io.UnsupportedOperation

    def drain(self) -> bytes:
        data = self.getvalue()
        self.seek(0)
        self.truncate()
        return data


def _zipped(files: Iterable[File]) -> Generator[bytes, None, None]:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w") as archive:
        for name, content in files:
            entry = zipfile.ZipInfo(name, now().astimezone().timetuple()[:6])
            entry.compress_type = zipfile.ZIP_DEFLATED
            with archive.open(entry, "w") as file:
                for chunk in content:
                    file.write(chunk)
                    yield pipe.drain()
    yield pipe.drain()
