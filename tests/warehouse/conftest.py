"""One session of each engine for the whole suite."""

from collections.abc import Iterator

import pytest

from engines import DuckDB, Engine, Spark


@pytest.fixture(scope="session")
def duck(tmp_path_factory: pytest.TempPathFactory) -> DuckDB:
    engine = DuckDB(tmp_path_factory.mktemp("duckdb"))
    engine.query("CREATE SCHEMA dw")
    return engine


@pytest.fixture(scope="session")
def spark(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Spark]:
    engine = Spark(tmp_path_factory.mktemp("spark"))
    engine.query("CREATE SCHEMA dw")
    yield engine
    engine.session.stop()


@pytest.fixture(params=["duck", "spark"])
def engine(request: pytest.FixtureRequest) -> Engine:
    chosen: Engine = request.getfixturevalue(request.param)
    return chosen
