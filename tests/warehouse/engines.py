"""Spark and DuckDB behind one interface."""

import json
import os
import sys
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import duckdb

Row = tuple[str | None, ...]
JAVA_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m"


def as_text(rows: Iterable[Sequence[object]]) -> Counter[Row]:
    """Rows as lalian would print them, in no order."""

    def text(value: object) -> str | None:
        spelled = str(value).lower() if isinstance(value, bool) else str(value).removesuffix(" 00:00:00")
        return None if value is None else spelled

    return Counter(tuple(map(text, row)) for row in rows)


class Engine(ABC):
    dialect: str
    quote: str

    def __init__(self, home: Path) -> None:
        self.home = home

    @abstractmethod
    def query(self, statement: str) -> Counter[Row]: ...

    @abstractmethod
    def load(self, table: str, columns: Sequence[str], rows: Iterable[Row], types: Mapping[str, str] = {}) -> None:
        """Replaces a table, in a way that trusts no quoting of ours."""

    @abstractmethod
    def close(self) -> None: ...

    def name(self, name: str) -> str:
        return self.quote + name.replace(self.quote, self.quote * 2) + self.quote

    def run(self, script: str) -> Counter[Row]:
        """Splits a script as simply as the docs say that one may, and gives the last result."""
        assert script.endswith(";\n")
        return [self.query(statement) for statement in script.split(";\n")[:-1]][-1]

    def rows(self, table: str) -> Counter[Row]:
        return self.query(f"SELECT * FROM {table}")


class Embedded(Engine):
    """An engine in this process, which reads rows from a file of JSON."""

    @abstractmethod
    def create(self, table: str, select: str, width: int, file: Path) -> None: ...

    def load(self, table: str, columns: Sequence[str], rows: Iterable[Row], types: Mapping[str, str] = {}) -> None:
        file = self.home / f"{len(list(self.home.iterdir()))}.json"
        file.write_text("".join(json.dumps({f"c{i}": value for i, value in enumerate(row)}) + "\n" for row in rows))
        casts = (f"CAST(c{i} AS {types.get(name, 'STRING')}) AS {self.name(name)}" for i, name in enumerate(columns))
        self.query(f"DROP TABLE IF EXISTS {table}")
        self.create(table, ", ".join(casts), len(columns), file)


class DuckDB(Embedded):
    dialect, quote = "duckdb", '"'

    def __init__(self, home: Path) -> None:
        super().__init__(home)
        self.connection = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})

    def query(self, statement: str) -> Counter[Row]:
        return as_text(self.connection.execute(statement).fetchall())

    def create(self, table: str, select: str, width: int, file: Path) -> None:
        columns = {f"c{i}": "VARCHAR" for i in range(width)}
        self.query(f"CREATE TABLE {table} AS SELECT {select} FROM read_json('{file}', columns = {columns})")

    def close(self) -> None:
        self.connection.close()

    def keywords(self) -> list[str]:
        return [str(word) for (word,) in self.query("SELECT keyword_name FROM duckdb_keywords()")]


class Spark(Embedded):
    dialect, quote = "spark", "`"

    def __init__(self, home: Path) -> None:
        from pyspark.sql import SparkSession

        super().__init__(home)
        os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
        settings = {
            "spark.master": "local[1]",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.warehouse.dir": str(home / "warehouse"),
            "spark.sql.catalogImplementation": "hive",
            "spark.hadoop.javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
            "spark.hadoop.hive.exec.scratchdir": str(home / "scratch"),
            "spark.sql.shuffle.partitions": "1",
            # On tables this small, compiling is nearly all of the time.
            "spark.sql.codegen.wholeStage": "false",
            "spark.sql.codegen.factoryMode": "NO_CODEGEN",
            "spark.driver.extraJavaOptions": f"{JAVA_OPTIONS} -Dderby.stream.error.file={home}/derby.log",
        }
        self.session = SparkSession.builder.config(map=settings).getOrCreate()
        self.session.sparkContext.setLogLevel("OFF")

    def query(self, statement: str) -> Counter[Row]:
        return as_text(self.session.sql(statement).collect())

    def create(self, table: str, select: str, width: int, file: Path) -> None:
        schema = ", ".join(f"c{i} STRING" for i in range(width))
        self.session.read.schema(schema).json(str(file)).createOrReplaceTempView("loaded")
        self.query(f"CREATE TABLE {table} USING parquet AS SELECT {select} FROM loaded")

    def close(self) -> None:
        self.session.stop()

    def keywords(self) -> list[str]:
        return [str(word).lower() for (word,) in self.query("SELECT keyword FROM sql_keywords()")]
