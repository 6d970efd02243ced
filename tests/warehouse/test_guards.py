"""A job that would have to guess fails, and leaves the history whole."""

import contextlib
from pathlib import Path

import pytest

from engines import DuckDB, Engine, Row
from tables import HISTORY, PARTITIONS, Shape, Table, day

KEYS: list[Row] = [(str(key), "x", "a", None) for key in range(10)]
STORED: list[Row] = [(*row, day(1), "9999-12-31") for row in KEYS]


def refuses(table: Table, message: str, job: str, number: int, *options: str) -> None:
    before = table.history()
    with pytest.raises(Exception, match=message):
        table.run(job, number, *options)
    assert table.history() == before


def test_bad_days(engine: Engine, tmp_path: Path) -> None:
    other: Row = ("3", "x", "a", "")
    partitions = [KEYS, [*KEYS[:3], other, *KEYS[4:]], [*KEYS, other], [*KEYS, (None, "x", "a", "b")], [], KEYS[3:]]
    table = Table(engine, tmp_path, Shape("snapshots"), [*partitions, KEYS[2:]])
    table.load_history(STORED)
    refuses(table, "has later days", "merge", 0)
    refuses(table, "merged already", "merge", 1)
    refuses(table, "two different rows.*Key: 3", "merge", 2)
    refuses(table, "NULL key", "merge", 3)
    refuses(table, "empty or missing", "merge", 4, "--allow-deletes")
    refuses(table, "over 20%", "merge", 5, "--allow-gaps")
    refuses(table, "already exists", "init", 0)
    table.run("merge", 6, "--allow-gaps")
    assert sum(row[-1] == day(5) for row in table.history()) == 2


def test_a_skipped_day(engine: Engine, tmp_path: Path) -> None:
    """Day 2 changes nothing, so it may as well have run. Day 3 cannot have."""
    table = Table(engine, tmp_path, Shape(), [[], KEYS, KEYS, [("3", "x", "b", None)], [("4", "x", "b", None)]])
    table.load_history(STORED)
    refuses(table, f"never merged.*{day(3)}", "merge", 4)
    table.run("merge", 3)
    table.run("merge", 4)
    assert table.history() == table.local("replay")


def test_a_wrong_description(engine: Engine, tmp_path: Path) -> None:
    table = Table(engine, tmp_path, Shape(), [[], [], KEYS])
    table.load_history(STORED)
    refuses(table, "--day-format", "merge", 2, "--day-format", "yyyyMMdd")
    engine.load(HISTORY, [*table.columns, "forgotten"], [(*row, "precious") for row in STORED])
    refuses(table, "number of (result )?columns|Schema of both sides", "merge", 2)
    engine.load(HISTORY, table.columns, STORED, {"id": "INT"})
    refuses(table, "text in only one.*Column: id|Schema of both sides", "merge", 2)


def test_rollback_refuses_what_would_stay_broken(engine: Engine, tmp_path: Path) -> None:
    table = Table(engine, tmp_path, Shape(), [KEYS])
    table.load_history([*STORED, ("4", "x", "b", None, day(2), "9999-12-31")])
    refuses(table, "still be broken.*Key: 4", "rollback", 2)


def test_init_creates_nothing_from_nothing(engine: Engine, tmp_path: Path) -> None:
    table = Table(engine, tmp_path, Shape(), [KEYS])
    with pytest.raises(Exception, match="empty or missing"):
        table.run("init", 1)
    table.run("init", 0)
    assert table.history().total() == len(KEYS)


def test_a_day_without_changes(duck: DuckDB, tmp_path: Path) -> None:
    table = Table(duck, tmp_path, Shape(), [KEYS])
    table.load_history(STORED)
    table.run("merge", 2)
    assert sorted(table.history(), key=str) == STORED


def test_tied_rows_and_unreadable_dates(duck: DuckDB, tmp_path: Path) -> None:
    rows: list[Row] = [("1", "x", city, None, "U", "7", day(0)) for city in "ab"]
    table = Table(duck, tmp_path, Shape(rules=True), [rows, [("1", "x", "a", None, "U", "7", "2024/2/1")]])
    table.load_history([])
    refuses(table, "two different rows", "merge", 0)
    refuses(table, "--created is not a date", "merge", 1)


def test_a_client_that_goes_on_after_errors(duck: DuckDB, tmp_path: Path) -> None:
    table = Table(duck, tmp_path, Shape(), [KEYS])
    table.load_history(STORED)
    duck.query(f"DROP TABLE {PARTITIONS}")
    for statement in table.script("merge", "--date", day(2)).split(";\n"):
        with contextlib.suppress(Exception):
            duck.query(statement)
    assert sorted(table.history(), key=str) == STORED
