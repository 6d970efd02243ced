"""A patch gives exactly the rows of `lalian repair`, once, and only on the table that was read."""

import json
from collections import Counter
from pathlib import Path

import pytest

from engines import Engine, Row
from tables import HISTORY, Shape, Table, day, lalian, write_csv

TEXTS = ["it's", 'a "b"', "c:\\n\\", "a;\nb", "${x} :y $$", "--\t/*", "北京", "", None, "NULL", "\\N", " 1 "]


def test_a_patch(any_engine: Engine, tmp_path: Path) -> None:
    """The second day ran twice, and its rerun left a row that ends before it starts."""
    days: list[list[Row]] = [[(str(key), "x", text, tier) for key, text in enumerate(TEXTS)] for tier in "ab"]
    days[1] += [("99", "x", "new", None)]
    table = Table(any_engine, tmp_path, Shape(), [*days, [("0", "x", TEXTS[0], "c")]])
    sound = table.local("replay")
    stored = sound + Counter((*row, day(1), day(0)) for row in days[1])
    script = table.patch(stored)
    assert table.local("repair") == sound

    moved = Counter(("99", "y", *row[2:]) if row[0] == "99" else row for row in stored)
    table.load_history(moved.elements())
    with pytest.raises(Exception, match=r"have changed since.*Key: 99"):
        any_engine.run(script)
    assert table.history() == moved

    other: Counter[Row] = Counter([("100", "x", "came later", None, day(3), "9999-12-31")])
    table.load_history((stored + other).elements())
    for _ in range(2):
        any_engine.run(script)
        assert table.history() == sound + other


def test_a_patch_keeps_types_and_counts_twins(any_engine: Engine, tmp_path: Path) -> None:
    columns = ["id", "Amount", "is_current", "start_date", "end_date"]
    stored: list[Row] = [
        ("1", "1.25", "true", day(0), "9999-12-31"),
        ("1", "2.75", "true", day(1), "9999-12-31"),
        *[("2", None, "true", day(0), "9999-12-31")] * 2,
        ("3", "3.25", "false", day(0), day(0)),
        ("3", "4.25", "true", day(1), "9999-12-31"),
    ]
    write_csv(tmp_path / "history.csv", columns, stored)
    types = {"id": "INT", "Amount": "DECIMAL(9, 2)", "is_current": "BOOLEAN", "start_date": "DATE", "end_date": "DATE"}
    any_engine.load(HISTORY, columns, stored, types)
    options = [str(tmp_path), "--key", "id", "--ends", "inclusive"]
    any_engine.run(lalian("sql", "repair", *options, "--dialect", any_engine.dialect, "--history-table", HISTORY))
    repaired = json.loads(lalian("repair", *options, "--format", "json"))
    assert len(repaired) == 5
    assert any_engine.rows(HISTORY) == Counter(tuple(row.values()) for row in repaired)
