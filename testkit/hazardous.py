"""The `fundusight` command, except that a job's reference can make its worker crash or hang."""

import os
import signal
import time
from dataclasses import replace

from service.__main__ import main
from store.kinds import JOB
from store.records import Record
from store.store import Store
from worker.kinds import jobs
from worker.steps import Outcome
from worker.wiring import KINDS


def analyse_at_risk(store: Store, job: Record) -> Outcome:
    if job.reference == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if job.reference and job.reference.startswith("sleep "):
        time.sleep(float(job.reference.removeprefix("sleep ")))
    return jobs.analyse(store, job)


if __name__ == "__main__":
    KINDS[JOB] = replace(KINDS[JOB], step=analyse_at_risk)
    main()
