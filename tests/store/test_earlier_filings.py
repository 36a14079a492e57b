"""Reports that release 0.2.0 sent to a PACS, or had yet to send."""

from datetime import timedelta

from alembic import command
from alembic.config import Config

from clinical.deliveries import input_of
from clinical.reporting import reports_sent
from store.clinics import add_clinic
from store.database import Database
from store.patients import Identity, enrol
from store.records import get_records
from store.settings import Settings
from store.tables import now, records


def test_an_erasure_lists_those_that_arrived_and_the_others_are_still_to_go(tmp_path):
    database, config, sent_at = Database(Settings(data_dir=tmp_path)), Config(), now() - timedelta(days=1)
    config.set_main_option("script_location", "store:migrations")
    row = {"clinic": "c", "lane": "transfer", "created_at": sent_at, "state": {}, "files": {}}
    row |= dict.fromkeys(("revision", "urgency", "attempt", "crashes", "interruptions"), 0)
    deliveries = {
        "delivery_1": ("succeeded", "review_1"),
        "delivery_2": ("queued", "review_2"),
        "delivery_3": ("succeeded", None),
    }
    with database.write() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "0005")
        add_clinic(connection, "c")
        patient_id = enrol(connection, "c", Identity("P-1"))
        exam = {"id": "exam_1", "kind": "exam", "status": "succeeded", "input": {}, "patient_id": patient_id}
        connection.execute(records.insert(), row | exam)
        for name, (status, review_id) in deliveries.items():
            given = {"target": "pacs", "event": None, "job_id": None, "exam_id": "exam_1", "review_id": review_id}
            delivery = {"id": name, "kind": "delivery", "parent_id": "exam_1", "status": status, "input": given}
            connection.execute(records.insert(), row | delivery | {"ended_at": None if status == "queued" else sent_at})
    database.migrate()
    with database.read() as connection:
        (sent,) = reports_sent(connection, patient_id)
        assert (sent.exam_id, sent.target, sent.address, sent.sent_at) == ("exam_1", "pacs", None, sent_at)
        assert [input_of(each).report for each in get_records(connection, list(deliveries))] == ["final", "final", None]
    database.close()
