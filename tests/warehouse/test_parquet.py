"""A Parquet history that lalian merged reads back in its engine with its schema unchanged."""

from pathlib import Path

import pytest

from engines import Engine
from tables import day, lalian

VALUES = """CAST(id AS INT) AS id, CAST(n AS DECIMAL(9, 2)) AS small, CAST(n AS DECIMAL(21, 3)) AS large,
    CAST(n AS DOUBLE) AS real_number, n > 1 AS flag, CAST(NULL AS STRING) AS nothing, CONCAT('a,"', n) AS label,
    TIMESTAMP '2020-01-02 03:04:05.678' AS seen"""


@pytest.mark.parametrize("name", ["duck", "spark"])
def test_merged_parquet(name: str, request: pytest.FixtureRequest, tmp_path: Path) -> None:
    engine: Engine = request.getfixturevalue(name)
    is_spark = name == "spark"
    nested = "named_struct('a', array(n, NULL)) AS deep" if is_spark else "{'a': [n, NULL]} AS deep"
    nested += ", map('k', n) AS pairs" if is_spark else ", CAST(md5(CAST(n AS STRING)) AS UUID) AS token"

    def write(rows: str, dates: str, path: Path) -> str:
        select = f"SELECT {VALUES}, {nested}{dates} FROM (VALUES {rows}) t(id, n)"
        path.mkdir(parents=True)
        if is_spark:
            engine.query(f"INSERT OVERWRITE DIRECTORY '{path}' USING parquet {select}")
            return f"SELECT * FROM parquet.`{path}`"
        engine.query(f"COPY ({select}) TO '{path}/rows.parquet'")
        return f"SELECT * FROM read_parquet('{path}/*.parquet', hive_partitioning = false)"

    dates = f", DATE '{day(0)}' AS start_date, DATE '9999-12-31' AS end_date"
    history = write("(1, 1), (2, 2)", dates, tmp_path / "history")
    write("(1, 1), (2, 2)", "", tmp_path / "partitions" / f"dt={day(0)}")
    arrived = write("(2, -5), (3, 3)", "", tmp_path / "partitions" / f"dt={day(1)}")

    def texts(select: str, more: str = "") -> list[tuple[str | None, ...]]:
        columns = ["id", "small", "large", "real_number", "flag", "nothing", "label", "seen", "deep", *more.split()]
        casts = ", ".join(f"CAST({column} AS STRING)" for column in columns)
        return sorted(engine.query(f"SELECT {casts} FROM ({select}) s"), key=str)

    other = "pairs" if is_spark else "token"
    schema, before = engine.query(f"DESCRIBE {history}"), texts(history, other)
    options = [str(tmp_path), "--date", day(1), "--key", "id", "--feed", "changes"]
    lalian("merge", *options, "-o", tmp_path / "one.parquet")
    lalian("merge", *options, "--in-place")
    one = f"SELECT * FROM parquet.`{tmp_path}/one.parquet`" if is_spark else f"SELECT * FROM '{tmp_path}/one.parquet'"
    for merged in [history, one]:
        assert engine.query(f"DESCRIBE {merged}") == schema
        assert texts(merged, other) == sorted(before + texts(arrived, other), key=str)
        assert engine.query(f"SELECT id FROM ({merged}) s WHERE end_date = DATE '{day(0)}'") == {("2",): 1}
