"""One session of each engine for the whole suite. Hive's jars come only with pyspark 3."""

from collections.abc import Callable, Iterator
from importlib.metadata import version
from pathlib import Path

import pytest

from engines import DuckDB, Engine, Spark
from servers import Hive, Postgres

HAS_HIVE = version("pyspark").startswith("3.")
LAKES = ["spark", "hive"] if HAS_HIVE else ["spark"]


def started(kind: Callable[[Path], Engine], folders: pytest.TempPathFactory) -> Iterator[Engine]:
    engine = kind(folders.mktemp("engine"))
    engine.query("CREATE SCHEMA dw")
    yield engine
    engine.close()


@pytest.fixture(scope="session")
def duck(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Engine]:
    yield from started(DuckDB, tmp_path_factory)


@pytest.fixture(scope="session")
def spark(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Engine]:
    yield from started(Spark, tmp_path_factory)


@pytest.fixture(scope="session")
def hive(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Engine]:
    if not HAS_HIVE:
        pytest.skip("Hive runs with requirements-spark3.txt")
    yield from started(Hive, tmp_path_factory)


@pytest.fixture(scope="session")
def postgres(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Engine]:
    yield from started(Postgres, tmp_path_factory)


def chosen(request: pytest.FixtureRequest) -> Engine:
    engine: Engine = request.getfixturevalue(request.param)
    return engine


# Those that run every job, those with partitions, and those that take a patch.
engine = pytest.fixture(chosen, params=["duck", *LAKES], name="engine")
lake = pytest.fixture(chosen, params=LAKES, name="lake")
any_engine = pytest.fixture(chosen, params=["duck", "postgres", *LAKES], name="any_engine")
