"""The scripts follow a job that was learned from a sample, with no options."""

import hashlib
import json
import random
from collections import Counter
from pathlib import Path

from engines import Engine, Row
from tables import HISTORY, PARTITIONS, day, lalian, write_csv

FED = ["user_no", "phone", "city", "nickname", "kind", "op"]
STORED = ["sk", "id", "phone_md5", "city", "nickname", "version", "start_date", "end_date"]


def build(days: int) -> tuple[list[list[Row]], list[Row]]:
    """A renamed key, a hash, a filter, deletes, an overwritten column and two counters."""
    rng, partitions = random.Random(1), []
    history: list[dict[str, str]] = []
    for number in range(days):
        rows: list[Row] = []
        for key in (f"u{key:03}" for key in range(120) if number == 0 or rng.random() < 0.4):
            phone, city, nickname = f"13{key[1:]}{rng.randrange(2)}", rng.choice("ab"), f"n{rng.randrange(999)}"
            # Keys that turn into test accounts keep their versions, which shows that this is no delete.
            is_test = key.endswith("7") or (key.endswith("3") and number >= 2)
            kind, op = "test" if is_test else "real", "D" if number and rng.random() < 0.1 else "U"
            rows.append((key, phone, city, nickname, kind, op))
            if is_test:
                continue
            own = [row for row in history if row["id"] == key]
            values = {"id": key, "phone_md5": hashlib.md5(phone.encode()).hexdigest(), "city": city}
            current = [row for row in own if row["end_date"] == "9999-12-31"]
            is_same = any(values.items() <= row.items() for row in current)
            for row in current if op == "D" or not is_same else []:
                row["end_date"] = day(number - 1)
            if op == "D":
                continue
            for row in own:
                row["nickname"] = nickname
            if not is_same:
                counters = {"sk": str(len(history) + 1), "version": str(len(own) + 1), "nickname": nickname}
                history.append({**values, **counters, "start_date": day(number), "end_date": "9999-12-31"})
        partitions.append(rows)
    return partitions, [tuple(row[name] for name in STORED) for row in history]


def test_a_learned_job(engine: Engine, tmp_path: Path) -> None:
    (partitions, merged), (_, stored) = build(6), build(5)
    for number, rows in enumerate(partitions):
        write_csv(tmp_path / "t" / "partitions" / f"dt={day(number)}" / "rows.csv", FED, rows)
    write_csv(tmp_path / "t" / "history.csv", STORED, stored)
    engine.load(PARTITIONS, [*FED, "dt"], [(*row, day(n)) for n, rows in enumerate(partitions) for row in rows])
    engine.load(HISTORY, STORED, stored, {"sk": "BIGINT", "version": "INT"})
    tables = ["--dialect", engine.dialect, "--history-table", HISTORY, "--partition-table", PARTITIONS]
    engine.run(lalian("sql", "merge", tmp_path / "t", "--date", day(5), *tables))
    assert engine.rows(HISTORY) == Counter(merged)
    engine.run(lalian("sql", "suspects", tmp_path / "t", "--export", tmp_path / "export", *tables))
    assert json.loads(lalian("check", tmp_path / "export", "--format", "json"))["verdict"] == "sound"
    engine.query(f"DROP TABLE {HISTORY}")
    engine.run(lalian("sql", "init", tmp_path / "t", "--date", day(0), *tables))
    assert engine.rows(HISTORY) == Counter(build(1)[1])


def test_suspects_of_a_history_alone(engine: Engine, tmp_path: Path) -> None:
    stored = build(4)[1]
    write_csv(tmp_path / "history.csv", STORED, stored)
    engine.load(HISTORY, STORED, [*stored, stored[5]])
    engine.query(f"DROP TABLE IF EXISTS {PARTITIONS}")
    tables = ["--dialect", engine.dialect, "--history-table", HISTORY, "--export", str(tmp_path / "export")]
    engine.run(lalian("sql", "suspects", tmp_path / "history.csv", *tables))
    report = json.loads(lalian("check", tmp_path / "export", "--format", "json", ok=(1,)))
    assert (report["broken_keys"], report["causes"][0]["examples"]) == (1, [[stored[5][1]]])
