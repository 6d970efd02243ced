"""Users' names and values stay names and values."""

import json
from collections import Counter
from pathlib import Path

import pytest

from engines import DuckDB, Engine, Row, Spark
from tables import day, lalian, write_csv

COLUMNS = ["select", "用户 名", "it's", 'say "hi" twice', "back`tick", "a\\b", "x; -- y", "a.b", "{{ t }}"]
DELETED = 'it\'s \\ "${env:home}" `;\n-- 删除'


# Hive's metastore takes few such names, so there the patch's test tries awkward values.
@pytest.mark.parametrize("name", ["duck", "spark"])
def test_awkward_names_and_values(name: str, request: pytest.FixtureRequest, tmp_path: Path) -> None:
    engine: Engine = request.getfixturevalue(name)
    days: list[list[Row]] = [
        [(str(key), *"abcdefg", None) for key in range(3)],
        [("0", *"abcdefg", DELETED), ("1", *"abcdefh", DELETED[:-1])],
    ]
    for number, rows in enumerate(days):
        write_csv(tmp_path / "t" / "partitions" / f"dt={day(number)}" / "rows.csv", COLUMNS, rows)
    # Spark's own catalog takes only plain words for tables.
    history = "dw.order" if engine.dialect == "spark" else 'dw."拉链 表.1"'
    dated = [(*row, day(number)) for number, rows in enumerate(days) for row in rows]
    engine.load(f"dw.{engine.name('table')}", [*COLUMNS, "分区 日"], dated)
    rules = ["--key", "select", "--start", "from", "--end", "end", "--open-end", "it's; open", "--feed", "changes"]
    rules += ["--deleted-when", f"{COLUMNS[-1]}={DELETED}"]
    options = ["--dialect", engine.dialect, "--history-table", history, "--partition-table", "dw.table", *rules]

    def run(job: str, number: int, *more: str | Path) -> Counter[Row]:
        script = lalian("sql", job, tmp_path / "t", "--date", day(number), "--day-column", "分区 日", *options, *more)
        assert not any(set(line) & set(";'\"`") for line in script.splitlines() if line.lstrip().startswith("--"))
        return engine.run(script)

    def local(*arguments: str) -> Counter[Row]:
        rows = json.loads(lalian(*arguments, tmp_path / "t", *rules, "--format", "json"))
        return Counter(tuple(row.values()) for row in rows)

    run("init", 0)
    run("merge", 1)
    assert engine.rows(history) == local("replay")
    assert run("asof", 1) == local("asof", day(1))
    export = tmp_path / "it's ${x} 导出"
    run("suspects", 1, "--export", export)
    assert json.loads(lalian("check", export, "--format", "json"))["verified"] == [day(0), day(1)]


@pytest.mark.parametrize("name", ["duck", "spark"])
def test_every_keyword_is_a_name(name: str, request: pytest.FixtureRequest, tmp_path: Path) -> None:
    engine: DuckDB | Spark = request.getfixturevalue(name)
    words = sorted(set(engine.keywords()))
    row: Row = (*words, day(0), "9999-12-31")
    columns = [*words, "start_date", "end_date"]
    engine.load("dw.words", columns, [row])
    options = ["--dialect", engine.dialect, "--history-table", "dw.words", "--key", words[0], "--date", "current"]
    script = lalian("sql", "asof", *options, "--columns", ",".join(columns), cwd=tmp_path)
    assert engine.run(script) == Counter([row])
