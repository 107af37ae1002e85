"""A recording in which a job was paused, whatever the host can do."""

import contextlib
import sqlite3


def record_paused_sleep(work):
    """Returns the report. The middle third of its sleep is marked as held."""
    work.run(*work.wrap("sh", "-c", "sleep 0.3; true"))
    with contextlib.closing(sqlite3.connect(work.recording)) as database, database:
        database.execute("UPDATE run SET is_governed = 1")
        database.execute(
            """INSERT INTO hold (process, start_ns, time_ns, is_pause)
               SELECT id, (2 * start_ns + end_ns) / 3, (start_ns + 2 * end_ns) / 3, 1
               FROM process JOIN exit ON process = id WHERE id = 1"""
        )
    return work.report()
