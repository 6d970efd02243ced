"""Each job gives the rows that lalian gives."""

import itertools
import json
from collections import Counter
from pathlib import Path

import pytest

from engines import DuckDB, Engine, Row
from tables import HISTORY, PARTITIONS, Shape, Table, day, lalian, seeded, write_csv

# Spark takes seconds a job, so it gets both feeds with both ends, and each other choice once.
SHAPES = [
    Shape("changes", "inclusive", "version"),
    Shape("changes", "exclusive", "skip", "NULL", "TIMESTAMP", rules=True, more=["--ignore", "tier,seq,born"]),
    Shape("snapshots", "inclusive", "skip", "99991231", more=["--day-offset", "1", "--track", "city"]),
    Shape("snapshots", "exclusive", "version", "3000-01-01", "DATE", rules=True),
]
STORAGE = [
    ("9999-12-31", "STRING"),
    ("9999-12-31", "TIMESTAMP"),
    ("NULL", "DATE"),
    ("NULL", "STRING"),
    ("99991231", "STRING"),
    ("9999-99-99", "STRING"),
    ("1900-01-01", "DATE"),
]
CHOICES = itertools.product(["changes", "snapshots"], ["inclusive", "exclusive"], ["skip", "version"], STORAGE, [0, 1])
EVERY_SHAPE = [Shape(*choice[:3], *choice[3], rules=bool(choice[4])) for choice in CHOICES]


def compare_jobs(table: Table, days: int) -> None:
    table.run("init", 0, "--date-type", table.shape.date_type)
    assert table.history() == table.local("replay", "--until", day(0))
    for number in [*range(1, days), days - 1]:
        table.run("merge", number, "--allow-deletes")
        assert table.history() == table.local("replay", "--until", day(number))
    for when in [day(1), f"{day(0)}..{day(1)}", "current"]:
        assert table.engine.run(table.script("asof", "--date", when)) == table.local("asof", when)
    table.run("rollback", 1)
    assert table.history() == table.local("replay", "--until", day(1))


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_jobs(engine: Engine, tmp_path: Path, shape: Shape) -> None:
    compare_jobs(Table(engine, tmp_path, shape, seeded(shape, 1, days=3)), days=3)


@pytest.mark.parametrize("seed", range(0, len(EVERY_SHAPE), 3), ids=lambda seed: str(EVERY_SHAPE[seed]))
def test_more_shapes(duck: DuckDB, tmp_path: Path, seed: int) -> None:
    shape = EVERY_SHAPE[seed]
    compare_jobs(Table(duck, tmp_path, shape, seeded(shape, seed, days=4)), days=4)


def test_whole_copies(engine: Engine, tmp_path: Path) -> None:
    table = Table(engine, tmp_path, Shape(), seeded(Shape(), 2, days=5))
    copied = ["--copy-column", "date_id"]

    def copies(*numbers: int) -> Counter[Row]:
        return Counter((*row, day(n)) for n in numbers for row in table.local("replay", "--until", day(n)))

    table.run("init", 0, *copied)
    table.run("merge", 1, *copied, "--keep", "2")
    table.run("merge", 2, *copied, "--keep", "2")
    with pytest.raises(Exception, match="copy of the day before is missing"):
        table.run("merge", 4, *copied, "--keep", "2")
    assert table.history() == copies(1, 2)
    valid = table.run("asof", 0, *copied).elements()
    assert Counter(row[:-1] for row in valid) == Counter(row[:-1] for row in table.local("asof", day(0)))
    table.run("merge", 2, *copied, "--keep", "1")
    assert table.history() == copies(2)
    table.run("rollback", 1, *copied)
    assert table.history() == copies(1)


def test_a_sample_describes_the_table(engine: Engine, tmp_path: Path) -> None:
    """Its dates are in the middle, it has a flag, and only its partitions' days are compact."""
    columns = ["id", "valid_from", "valid_to", "amount", "is_current"]
    stored: list[Row] = [
        ("1", day(0), day(1), "1.25", "false"),
        ("1", day(1), None, "2.75", "true"),
        ("2", day(0), None, "3.25", "true"),
    ]
    fed: list[Row] = [("1", "2.75"), ("2", None), ("3", "4.25")]
    write_csv(tmp_path / "history.csv", columns, stored)
    write_csv(tmp_path / "partitions" / "ds=20240229" / "rows.csv", ["id", "amount"], fed)
    types = {"id": "INT", "valid_from": "DATE", "valid_to": "DATE", "amount": "DECIMAL(9, 2)", "is_current": "BOOLEAN"}
    engine.load(HISTORY, columns, stored, types)
    engine.load(PARTITIONS, ["amount", "id", "ds"], [(amount, key, "20240229") for key, amount in fed], types)
    options = ["--dialect", engine.dialect, "--history-table", HISTORY, "--partition-table", PARTITIONS]
    engine.run(lalian("sql", "merge", tmp_path, "--date", day(2), "--day-column", "ds", *options))
    merged = json.loads(lalian("merge", tmp_path, "--date", day(2), "--format", "json"))
    assert engine.rows(HISTORY) == Counter(tuple(row.values()) for row in merged)
    engine.run(lalian("sql", "rollback", tmp_path, "--date", day(1), *options))
    assert engine.rows(HISTORY) == Counter(stored)


def test_times_of_day(engine: Engine, tmp_path: Path) -> None:
    columns = ["id", "city", "dbt_valid_from", "dbt_valid_to"]
    noon, evening = f"{day(0)} 12:00:00", f"{day(1)} 18:30:00"
    stored: list[Row] = [("1", "a", noon, evening), ("1", "b", evening, None), ("2", "a", noon, None)]
    write_csv(tmp_path / "history.csv", columns, stored)
    engine.load(HISTORY, columns, stored, dict.fromkeys(columns[2:], "TIMESTAMP"))
    options = ["--dialect", engine.dialect, "--history-table", HISTORY]
    for when in [day(0), day(1), evening, f"{day(1)} 18:29:59"]:
        expected = json.loads(lalian("asof", when, tmp_path, "--format", "json"))
        found = engine.run(lalian("sql", "asof", tmp_path, "--date", when, *options))
        assert found == Counter(tuple(row.values()) for row in expected)
    engine.run(lalian("sql", "rollback", tmp_path, "--date", day(0), *options))
    assert engine.rows(HISTORY) == Counter([("1", "a", noon, None), ("2", "a", noon, None)])
