"""Histories in Hive's formats, partitioned as people partition them."""

from collections import Counter
from pathlib import Path

import pytest

from engines import Engine, Row
from tables import HISTORY, PARTITIONS, Shape, Table, day, lalian, seeded

SAMPLE = Path(__file__).parents[2] / "sample-data" / "userhis"
VALUES = "id STRING, shop STRING, city STRING, tier STRING, start_date STRING"


def test_the_three_days_of_the_sample_on_hive(hive: Engine) -> None:
    hive.query(f"DROP TABLE IF EXISTS {HISTORY}")
    hive.query(f"DROP TABLE IF EXISTS {PARTITIONS}")
    columns, text = "userid STRING, mobile STRING, regdate STRING", "ROW FORMAT DELIMITED FIELDS TERMINATED BY ','"
    hive.query(f"CREATE TABLE {PARTITIONS} ({columns}) PARTITIONED BY (dt STRING) {text}")
    hive.query(f"CREATE TABLE {HISTORY} ({columns}, start_date STRING, end_date STRING) {text}")
    options = [SAMPLE, "--dialect", "hive", "--history-table", HISTORY, "--partition-table", PARTITIONS]
    for date in ["2020-06-20", "2020-06-21", "2020-06-22"]:
        folder = SAMPLE / "partitions" / f"dt={date}"
        hive.query(f"LOAD DATA LOCAL INPATH '{folder}' INTO TABLE {PARTITIONS} PARTITION (dt = '{date}')")
    totals = []
    for job, date in [("init", "20"), ("merge", "21"), ("merge", "22"), ("merge", "22")]:
        hive.run(lalian("sql", job, "--date", f"2020-06-{date}", *map(str, options)))
        totals.append(hive.rows(HISTORY).total())
    assert totals == [4, 7, 10, 10]
    stored = lalian("replay", SAMPLE, "--format", "csv").splitlines()[1:]
    assert hive.rows(HISTORY) == Counter(tuple(line.split(",")) for line in stored)


def by_end(table: Table, rows: Counter[Row]) -> list[str]:
    """Loads a history that is partitioned by its end, and gives the options that its engine needs."""
    table.engine.load("dw.flat", table.columns, rows.elements())
    table.engine.query(f"CREATE TABLE {HISTORY} ({VALUES}) PARTITIONED BY (end_date STRING) STORED AS TEXTFILE")
    table.engine.query("SET hive.exec.dynamic.partition.mode=nonstrict")
    table.engine.query(f"INSERT INTO TABLE {HISTORY} PARTITION (end_date) SELECT * FROM dw.flat")
    table.engine.query("SET hive.exec.dynamic.partition.mode=strict")
    return ["--partitioned-by", "end_date"] if table.engine.dialect == "hive" else []


def test_by_end_date(lake: Engine, tmp_path: Path) -> None:
    table = Table(lake, tmp_path, Shape(), seeded(Shape(), 3, days=3))
    options = by_end(table, table.local("replay", "--until", day(1)))
    table.run("merge", 2, *options)
    assert table.history() == table.local("replay")
    table.run("rollback", 0, *options)
    assert table.history() == table.local("replay", "--until", day(0))


def test_a_patch_empties_a_partition(lake: Engine, tmp_path: Path) -> None:
    table = Table(lake, tmp_path, Shape(), seeded(Shape(), 4, days=1))
    sound = table.local("replay")
    stored = sound + Counter((*row[:-1], day(-1)) for row in sound)
    options = by_end(table, stored)
    lake.run(table.patch(stored, *options))
    assert table.history() == sound


def test_copies_in_a_text_table(lake: Engine, tmp_path: Path) -> None:
    table = Table(lake, tmp_path, Shape(), seeded(Shape(), 5, days=2))
    lake.load("dw.flat", table.columns, table.local("replay", "--until", day(0)).elements())
    lake.query(f"CREATE TABLE {HISTORY} ({VALUES}, end_date STRING) PARTITIONED BY (date_id STRING) STORED AS TEXTFILE")
    lake.query(f"INSERT INTO TABLE {HISTORY} PARTITION (date_id = '{day(0)}') SELECT * FROM dw.flat")
    first = table.history()
    table.run("merge", 1, "--copy-column", "date_id")
    assert table.history() - first == Counter((*row, day(1)) for row in table.local("replay"))
    table.run("rollback", 0, "--copy-column", "date_id")
    assert table.history() == first
    assert lake.query(f"SHOW PARTITIONS {HISTORY}") == Counter([(f"date_id={day(0)}",)])


def test_ancient_dates_on_spark(spark: Engine, tmp_path: Path) -> None:
    table = Table(spark, tmp_path, Shape(), [[("1", "x", "b", None)]])
    spark.query(f"CREATE TABLE {HISTORY} ({VALUES.replace('date STRING', 'date DATE')}, end_date DATE) STORED AS ORC")
    spark.query(f"INSERT INTO {HISTORY} VALUES ('1', 'x', 'a', NULL, DATE '0001-01-01', DATE '9999-12-31')")
    table.run("merge", 0, "--date-type", "date")
    found = spark.query(f"SELECT city, CAST(start_date AS STRING) FROM {HISTORY}")
    assert found == Counter([("a", "0001-01-01"), ("b", day(0))])


def test_hive_refuses_columns_in_another_order(hive: Engine, tmp_path: Path) -> None:
    table = Table(hive, tmp_path, Shape(), [[("1", "x", "a", "t")]])
    hive.load(HISTORY, ["id", "city", "shop", "tier", "start_date", "end_date"], [("1", "a", "x", "t", day(0), None)])
    with pytest.raises(Exception, match="another order"):
        table.run("merge", 0)
