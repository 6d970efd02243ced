"""A table that a faulty job broke in the engine gets the right causes from its export."""

import json
import random
from collections.abc import Iterable
from pathlib import Path

import pytest

from engines import DuckDB, Engine, Row
from tables import HISTORY, PARTITIONS, Shape, Table, day, lalian, seeded

DAYS = 6
Causes = set[tuple[str, str]]


def partitions(keys: int, share: float) -> list[list[Row]]:
    rng = random.Random(keys)
    changed = [[key for key in range(keys) if number == 0 or rng.random() < share] for number in range(DAYS)]
    return [[(f"k{key}", "x", f"city{number}", "t") for key in changed[number]] for number in range(DAYS)]


def careless_merge(table: Table, number: int, flaw: str = "") -> None:
    """A merge with no guards, as people write it."""
    arriving = f"(SELECT * FROM {PARTITIONS} WHERE dt = '{day(number)}')"
    closes = {"never-closed": "FALSE", "closed-all-rows": "TRUE"}.get(flaw, "h.end_date = '9999-12-31'")
    end = day(number if flaw == "end-off-by-one" else number - 1)
    select = f"""
        SELECT h.id, h.shop, h.city, h.tier, h.start_date,
          CASE WHEN p.id IS NOT NULL AND {closes} THEN '{end}' ELSE h.end_date END
        FROM {HISTORY} h LEFT JOIN {arriving} p ON h.id = p.id WHERE {flaw != "history-lost"}
        UNION ALL
        SELECT id, shop, city, tier, dt, '9999-12-31' FROM {arriving} p WHERE {flaw != "died-midway"}"""
    table.load_history(table.engine.query(select).elements())


def causes(table: Table, *options: str) -> tuple[Causes, int]:
    """The confirmed causes in an export, and how many keys it holds."""
    export = table.folder / "export"
    table.engine.run(table.script("suspects", "--export", export, *options))
    report = json.loads(lalian("check", export, "--format", "json", ok=(0, 1)))
    assert all(cause["confirmed"] for cause in report["causes"]), report["causes"]
    assert not {"missing-partition", "unaligned"} & set(report["counts"])
    rows = json.loads(lalian("replay", export, "--format", "json"))
    return {(cause["kind"], cause["date"]) for cause in report["causes"]}, len({row["id"] for row in rows})


def broken(engine: Engine, folder: Path, rows: list[list[Row]], runs: Iterable[tuple[int, str]]) -> Table:
    table = Table(engine, folder, Shape(), rows)
    table.load_history([])
    for number, flaw in runs:
        careless_merge(table, number, flaw)
    return table


def test_a_rare_fault_survives_the_limit(engine: Engine, tmp_path: Path) -> None:
    rows = partitions(3000, 0.2)
    rows[2] = rows[2][:1]
    rows[4].append(rows[4][7])
    table = broken(engine, tmp_path, rows, [(number, "") for number in [0, 1, 1, 2, 3, 4, 5]])
    found, keys = causes(table, "--limit", "20")
    assert found == {("run-twice", day(1)), ("duplicate-key", day(4))}
    assert keys < 200
    table.run("rollback", 0)
    assert table.history() == table.local("replay", "--until", day(0))


def test_a_missed_delete(engine: Engine, tmp_path: Path) -> None:
    shape = Shape("snapshots", "exclusive", open_end="NULL", date_type="DATE")
    rows: list[list[Row]] = [[(f"k{key}", "x", f"c{key % 9 == n}", "t") for key in range(2000)] for n in range(4)]
    table = Table(engine, tmp_path, shape, [*rows[:2], rows[2][:-1], rows[3][:-1]])
    replayed = table.local("replay")
    table.load_history((*row[:-1], None) if row[0] == "k1999" and row[-1] == day(2) else row for row in replayed)
    assert causes(table)[0] == {("missed-delete", day(2))}


@pytest.mark.parametrize("flaw", ["never-closed", "closed-all-rows", "end-off-by-one", "died-midway", "history-lost"])
def test_flawed_runs(duck: DuckDB, tmp_path: Path, flaw: str) -> None:
    runs = [(number, flaw if number == 3 else "") for number in range(DAYS)]
    assert causes(broken(duck, tmp_path, partitions(2000, 0.3), runs), "--limit", "50")[0] == {(flaw, day(3))}


@pytest.mark.parametrize(
    ("order", "kind", "number"),
    [("01245", "skipped-day", 3), ("012435", "out-of-order", 3), ("0123425", "rerun-old-day", 2)],
)
def test_wrong_orders(duck: DuckDB, tmp_path: Path, order: str, kind: str, number: int) -> None:
    table = broken(duck, tmp_path, partitions(2000, 0.3), [(int(digit), "") for digit in order])
    assert causes(table, "--limit", "50")[0] == {(kind, day(number))}


def test_a_partition_loaded_twice(duck: DuckDB, tmp_path: Path) -> None:
    rows = partitions(2000, 0.3)
    rows[3] *= 2
    table = broken(duck, tmp_path, rows, [(number, "") for number in range(DAYS)])
    assert causes(table, "--limit", "50", "--from", day(2))[0] == {("loaded-twice", day(3))}


def test_the_last_day_is_pending_unless_it_was_due(duck: DuckDB, tmp_path: Path) -> None:
    table = broken(duck, tmp_path, partitions(500, 0.3), [(number, "") for number in range(DAYS - 1)])
    assert causes(table)[0] == set()
    assert causes(table, "--date", day(DAYS - 1))[0] == {("skipped-day", day(DAYS - 1))}


@pytest.mark.parametrize(
    "shape",
    [
        Shape("changes", "inclusive", "version", "99991231", more=["--day-offset", "1"]),
        Shape("changes", "exclusive", "skip", "NULL", "TIMESTAMP", rules=True),
        Shape("snapshots", "inclusive", "skip", date_type="DATE", rules=True),
        Shape("snapshots", "exclusive", more=["--track", "city"]),
    ],
    ids=str,
)
def test_a_sound_table_has_no_suspects(duck: DuckDB, tmp_path: Path, shape: Shape) -> None:
    table = Table(duck, tmp_path, shape, seeded(shape, 3, days=5, keys=300))
    table.load_history(table.local("replay"))
    *finding, count, _, _ = table.script("suspects", "--export", tmp_path / "export").split(";\n")
    assert next(iter(duck.run(";\n".join([*finding, count, ""]))))[0] == "0"
    assert causes(table)[0] == set()
