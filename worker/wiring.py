"""Every kind of background work."""

from functools import partial

from store.kinds import COMPARISON, DELIVERY, EXAM, JOB, PACS_IMPORT, SPECTRAL_MODEL
from store.settings import Settings
from store.store import Store
from worker.broker import make_celery, wake
from worker.kinds import comparisons, deliveries, exams, imports, jobs, orthanc, spectral_models
from worker.steps import Kind

KINDS: dict[str, Kind] = {
    JOB: Kind(jobs.analyse, jobs.saved),
    EXAM: Kind(exams.sum_up, exams.saved),
    SPECTRAL_MODEL: Kind(spectral_models.train_model, long=True),
    COMPARISON: Kind(comparisons.compare_jobs, comparisons.saved),
    DELIVERY: Kind(deliveries.deliver, deliveries.saved),
    PACS_IMPORT: Kind(imports.import_study),
    orthanc.ORTHANC_FEED: Kind(orthanc.follow, orthanc.revive),
    orthanc.ORTHANC_FETCH: Kind(orthanc.fetch, orthanc.revive),
}


def open_store(settings: Settings) -> Store:
    """A store whose changes wake the workers."""
    return Store(settings, partial(wake, make_celery(settings)))
