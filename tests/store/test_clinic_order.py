"""How a lane's workers are shared among clinics."""

import pytest
from pydantic import BaseModel

from store import leases
from store.clinics import add_clinic
from store.records import Draft, Urgency


class Nothing(BaseModel):
    pass


@pytest.fixture
def queue(store):
    def queue(clinic, count, urgency, lane="analysis"):
        with store.transaction() as transaction:
            add_clinic(transaction.connection, clinic)
            for _ in range(count):
                transaction.create(Draft(kind="note", clinic=clinic, input=Nothing(), urgency=urgency, lane=lane))

    return queue


def served(store, steps):
    """The clinics of one worker's next steps."""
    order = ""
    for _ in range(steps):
        with store.transaction() as transaction:
            record = leases.claim(transaction.connection, "analysis", "one", 600)
            order += transaction.end(record.id, "succeeded").clinic
    return order


def held_for_ever(store, workers):
    """The clinic that each of four transfer workers takes, or a dash."""
    with store.database.write() as connection:
        for name in "1234":
            leases.report_alive(connection, name, "transfer", 600)
        taken = [leases.claim(connection, "transfer", name, 600) for name in workers]
    return "".join(record.clinic if record else "-" for record in taken)


@pytest.mark.parametrize("urgency", Urgency)
def test_equally_urgent_clinics_take_turns(store, queue, urgency):
    queue("a", 9, urgency)
    assert served(store, 2) == "aa"
    queue("b", 2, urgency)
    queue("c", 1, urgency)
    assert served(store, 7) == "bcabaaa"


def test_a_backlog_of_verdicts_holds_up_neither_verdicts_nor_analyses_but_does_batches(store, queue):
    queue("a", 60, Urgency.VERDICT)
    queue("b", 3, Urgency.VERDICT)
    queue("b", 2, Urgency.NORMAL)
    queue("c", 1, Urgency.BATCH)
    assert served(store, 9) == "bbbababaa"


def test_clinics_whose_transfers_hang_leave_workers_free(store, queue):
    queue("a", 9, Urgency.VERDICT, "transfer")
    assert held_for_ever(store, "1234") == "aa--"
    queue("b", 9, Urgency.VERDICT, "transfer")
    assert held_for_ever(store, "34") == "b-"
    queue("c", 1, Urgency.NORMAL, "transfer")
    assert held_for_ever(store, "4") == "c"


def test_what_has_failed_before_never_takes_the_last_worker(store, queue):
    for clinic in "abcde":
        queue(clinic, 2, Urgency.BATCH, "transfer")
    assert held_for_ever(store, "1234") == "abc-"
