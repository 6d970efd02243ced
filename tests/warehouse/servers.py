"""Hive and PostgreSQL, which run in processes of their own."""

import json
import os
import shutil
import subprocess
import tempfile
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from engines import Engine, Row, as_text

JAVA_PACKAGES = ["lang", "lang.reflect", "io", "net", "nio", "text", "util", "util.regex", "util.concurrent"]


def encoded(text: str) -> str:
    return b64encode(text.encode()).decode()


class Hive(Engine):
    """Hive 2.3 on local MapReduce, from the jars that pyspark 3.5 ships."""

    dialect, quote = "hive", "`"

    def __init__(self, home: Path) -> None:
        import pyspark

        super().__init__(home)
        jars = f"{pyspark.__path__[0]}/jars/*"
        sources = (Path(__file__).parent / "hive").glob("*.java")
        subprocess.run(["javac", "-proc:none", "-cp", jars, "-d", home / "classes", *sources], check=True)
        opens = [
            f"--add-opens=java.base/java.{name}=ALL-UNNAMED" for name in [*JAVA_PACKAGES, "util.concurrent.atomic"]
        ]
        options = ["-Dfile.encoding=UTF-8", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", f"{jars}:classes"]
        with (home / "hive.log").open("w") as log:
            command = ["java", *opens, *options, "RunHive"]
            self.process = subprocess.Popen(
                command, cwd=home, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True
            )

    def query(self, statement: str) -> Counter[Row]:
        assert self.process.stdout
        print(encoded(statement), file=self.process.stdin, flush=True)
        rows: list[list[str | None]] = []
        for line in self.process.stdout:
            kind, *fields = line.removesuffix("\n").split(" ")
            values = [None if field == "-" else b64decode(field).decode() for field in fields]
            if kind == "done":
                return as_text(rows)
            if kind == "failed":
                raise RuntimeError(values[0])
            # Java prints every time with a fraction.
            rows.append([value.removesuffix(".0") if value and ":" in value else value for value in values])
        raise RuntimeError("Hive has stopped")

    def load(self, table: str, columns: Sequence[str], rows: Iterable[Row], types: Mapping[str, str] = {}) -> None:
        folder = Path(tempfile.mkdtemp(dir=self.home))
        lines = ("\1".join("\\N" if value is None else "x" + encoded(value) for value in row) + "\n" for row in rows)
        (folder / "rows").write_text("".join(lines))
        raw = ", ".join(f"c{i} STRING" for i in range(len(columns)))

        def cast(index: int, name: str) -> str:
            text, kind = f"decode(unbase64(substr(c{index}, 2)), 'UTF-8')", types.get(name, "STRING")
            value = f"{text} = 'true'" if kind == "BOOLEAN" else f"CAST({text} AS {kind})"
            return f"{value} AS {self.name(name)}"

        casts = (cast(index, name) for index, name in enumerate(columns))
        self.query(f"CREATE TEMPORARY EXTERNAL TABLE loaded ({raw}) LOCATION '{folder}'")
        self.query(f"DROP TABLE IF EXISTS {table}")
        self.query(f"CREATE TABLE {table} STORED AS RCFILE AS SELECT {', '.join(casts)} FROM loaded")
        self.query("DROP TABLE loaded")

    def close(self) -> None:
        self.process.communicate()


class Postgres(Engine):
    """A server that listens only on a socket in its own folder, and psql as its client."""

    dialect, quote = "postgres", '"'

    def __init__(self, home: Path) -> None:
        super().__init__(home)
        self.folder = Path(tempfile.mkdtemp())
        # The server refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self.server("initdb", "--no-sync", "--auth=trust", "--username=lalian", "--encoding=UTF8", "--locale=C")
        self.server("pg_ctl", "start", "--wait", "--log=log", "-o", f"-F -h '' -k {self.folder}")

    def server(self, program: str, *arguments: str) -> None:
        path = max(Path("/usr/lib/postgresql").glob(f"*/bin/{program}"), default=program)
        command = [path, "-D", "data", *arguments]
        subprocess.run(command, cwd=self.folder, user=self.user, stdout=subprocess.DEVNULL, check=True)

    def psql(self, script: str) -> str:
        command = ["psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-h", str(self.folder), "-U", "lalian", "postgres"]
        done = subprocess.run(command, input=script, capture_output=True, text=True, check=False)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return done.stdout

    def query(self, statement: str) -> Counter[Row]:
        if not statement.startswith("SELECT"):
            return self.run(statement)
        lines = self.psql(f"SELECT row_to_json(s) FROM ({statement}) s").split("\n")[:-1]
        return as_text(list(json.loads(line, parse_float=str).values()) for line in lines)

    def run(self, script: str) -> Counter[Row]:
        self.psql(script)
        return Counter()

    def load(self, table: str, columns: Sequence[str], rows: Iterable[Row], types: Mapping[str, str] = {}) -> None:
        def field(value: str | None) -> str:
            return "NULL" if value is None else f"convert_from('\\x{value.encode().hex()}', 'UTF8')"

        kinds = [types.get(name, "STRING").replace("STRING", "TEXT") for name in columns]
        declared = ", ".join(f"{self.name(name)} {kind}" for name, kind in zip(columns, kinds, strict=True))
        script = f"DROP TABLE IF EXISTS {table}; CREATE TABLE {table} ({declared});"
        for row in rows:
            casts = (f"CAST({field(value)} AS {kind})" for value, kind in zip(row, kinds, strict=True))
            script += f"INSERT INTO {table} VALUES ({', '.join(casts)});"
        self.psql(script)

    def close(self) -> None:
        self.server("pg_ctl", "stop", "--mode=immediate")
        shutil.rmtree(self.folder)
