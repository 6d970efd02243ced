"""Time what race.py does not, against DuckDB: other keys, other forms of file, other commands.

Each case is made from a `daily` workload under OUT the first time that it is needed. lalian is
timed as a whole process and DuckDB without its start-up; both write to a file with no fsync, and
must give as many rows as each other.
"""

import argparse
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import duckdb

DAY = "2020-08-04"
OPEN = "9999-12-31"
VALUES = "mobile, regdate, city, tier, balance"
NAMES = "['userid','mobile','regdate','city','tier','balance','start_date','end_date']"


@dataclass(frozen=True)
class Case:
    arguments: str  # lalian's, with {} for the case's own path
    query: str | None  # DuckDB's, likewise; None where it cannot do the job
    make: str | Callable[[Path], None] | None = None  # SQL that writes {}, or a function


def text(path: str = "{}", options: str = "") -> str:
    return f"read_csv('{path}', all_varchar=true{options})"


def as_of(source: str, key: str = "userid", day: str = DAY) -> str:
    return f"FROM {source} WHERE start_date <= '{day}' AND end_date >= '{day}' ORDER BY {key}"


def chains(source: str) -> str:
    return f"""SELECT * EXCLUDE (dt), dt AS start_date, coalesce(lead(dt) OVER
        (PARTITION BY userid ORDER BY dt) - 1, DATE '{OPEN}') AS end_date
        FROM {source} ORDER BY userid, dt"""


def partitions(folder: str = "{}") -> str:
    return text(f"{folder}/*/*.csv", ", hive_types={'dt':'DATE'}")


def cases(daily: Path) -> dict[str, Case]:
    history = text(str(daily / "history.csv"))
    typed = f"""(SELECT * REPLACE (start_date::DATE AS start_date, end_date::DATE AS end_date,
        regdate::DATE AS regdate, balance::DECIMAL(12, 2) AS balance) FROM {history})"""

    def copy(select: str = "*", options: str = "HEADER") -> str:
        return f"COPY (SELECT {select} FROM {history}) TO '{{}}' ({options})"

    def write_orc(path: Path) -> None:
        from pyarrow import orc

        orc.write_table(duckdb.execute(typed).to_arrow_table(), path, compression="snappy")

    asof, hive = f"asof {DAY} {{}}", f", delim=chr(1), header=false, names={NAMES}"
    composite = "userid[:8] AS shop_id, userid[9:] AS item_id, * EXCLUDE (userid)"
    prefixed = "* REPLACE ('https://example.org/accounts/retail/customers/' || userid AS userid)"
    timed = f"""* REPLACE (start_date || ' 02:15:00' AS start_date, if(end_date = '{OPEN}',
        '{OPEN} 00:00:00', (end_date::DATE + 1) || ' 02:15:00') AS end_date)"""
    snapshots = f"""COPY (SELECT h.* EXCLUDE (start_date, end_date), dt FROM {typed} h JOIN
        (SELECT range::DATE AS dt FROM range(DATE '2020-06-20', DATE '2020-06-25', INTERVAL 1 DAY))
        ON dt BETWEEN start_date AND end_date) TO '{{}}' (HEADER, PARTITION_BY dt)"""
    changed = f"""(FROM {partitions()} QUALIFY ({VALUES}) IS DISTINCT FROM
        lag(({VALUES})) OVER (PARTITION BY userid ORDER BY dt))"""
    small_files = """COPY (SELECT (range * 7919) % 50021 AS userid, range AS value,
        DATE '2010-01-01' + (range // 50)::INT AS dt FROM range(250000))
        TO '{}' (HEADER, PARTITION_BY dt)"""
    one_key = f"""COPY (SELECT 'k' AS userid, range AS value,
        TIMESTAMP '2020-01-01' + INTERVAL (range * 10) MINUTE AS start_date,
        if(range = 99999, TIMESTAMP '{OPEN}', start_date + INTERVAL 10 MINUTE) AS end_date
        FROM range(100000) ORDER BY hash(range)) TO '{{}}' (HEADER)"""
    overlaps = f"""FROM {text()} QUALIFY start_date <
        lag(end_date) OVER (PARTITION BY userid ORDER BY start_date)"""
    rollback = f"""SELECT * REPLACE (if(end_date >= '{DAY}', '{OPEN}', end_date) AS end_date)
        FROM {history} WHERE start_date <= '{DAY}' ORDER BY userid, start_date"""
    feed = partitions(str(daily / "partitions"))
    # 2020-07-10 ran twice, 2020-08-01 never ran, and 2020-09-17 died before it inserted.
    ran = chains(f"(FROM {feed} WHERE dt <> '2020-08-01')")
    faults = f"""COPY (FROM ({ran}) WHERE start_date <> '2020-09-17'
        UNION ALL SELECT * REPLACE (start_date - 1 AS end_date) FROM {typed}
        WHERE start_date = '2020-07-10') TO '{{}}' (HEADER)"""
    every_key = f"""COPY (FROM {typed} UNION ALL SELECT * REPLACE (start_date - 1 AS end_date)
        FROM {typed} WHERE start_date = '2020-06-20') TO '{{}}' (HEADER)"""
    with_partitions = f"--history {{}} --partitions {daily}/partitions"
    return {
        "composite.csv": Case(asof, as_of(text(), "shop_id, item_id"), copy(composite)),
        "shared-prefix.csv": Case(asof, as_of(text()), copy(prefixed)),
        "crlf.csv": Case(asof, as_of(text()), copy(options="HEADER, NEW_LINE e'\\r\\n'")),
        "quoted.csv": Case(asof, as_of(text()), copy(options="HEADER, FORCE_QUOTE *")),
        "timestamps.csv": Case(asof, as_of(text(), day=f"{DAY} 23:59:59"), copy(timed)),
        "hive.txt": Case(
            asof, as_of(text(options=hive)), copy(options="HEADER false, DELIMITER e'\\x01'")
        ),
        "gzip.csv.gz": Case(asof, as_of(text()), copy()),
        "history.parquet": Case(asof, as_of("'{}'"), f"COPY {typed} TO '{{}}'"),
        "history.orc": Case(asof, None, write_orc),
        "snapshots": Case("replay {}", chains(changed), snapshots),
        "5000-files": Case("replay {}", chains(partitions()), small_files),
        "one-key.csv": Case("check {} --format csv", overlaps, one_key),
        "show": Case(
            f"show 0000500000 {daily}/history.csv",
            f"FROM {history} WHERE userid = '0000500000' ORDER BY start_date",
        ),
        "rollback": Case(f"rollback {DAY} {daily}/history.csv", rollback),
        "json": Case(f"asof {DAY} {daily}/history.csv --format json", as_of(history)),
        "repair.csv": Case(f"repair {with_partitions}", chains(feed), faults),
        "three-faults.csv": Case(f"check {with_partitions}", None, faults),
        "all-broken.csv": Case(f"check {with_partitions}", None, every_key),
    }


def median_seconds(work: Callable[[], object], out: Path, runs: int) -> float:
    def once() -> float:
        out.unlink(missing_ok=True)
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    return statistics.median(once() for _ in range(runs))


def count_rows(path: Path) -> int:
    with path.open("rb") as file:
        return sum(1 for line in file if line.strip() not in (b"[", b"]"))


def measure(name: str, case: Case, args: argparse.Namespace) -> None:
    path, ours, theirs = args.out / name, args.out / "lalian.out", args.out / "duckdb.out"
    if isinstance(case.make, str) and not path.exists():
        duckdb.sql(case.make.replace("{}", str(path)))
    elif callable(case.make) and not path.exists():
        case.make(path)

    def run_lalian() -> None:
        command = [args.lalian, *case.arguments.replace("{}", str(path)).split()]
        with ours.open("wb") as file:
            done = subprocess.run(command, stdout=file, stderr=subprocess.PIPE, check=False)
        if done.returncode not in (0, 1):
            raise SystemExit(done.stderr.decode())

    mine = median_seconds(run_lalian, ours, args.runs)
    if case.query is None:
        print(f"{name:18} lalian {mine:6.3f} s", flush=True)
        return
    form = "FORMAT json" if name == "json" else "FORMAT csv, HEADER"
    statement = f"COPY ({case.query.replace('{}', str(path))}) TO '{theirs}' ({form})"
    peer = median_seconds(lambda: duckdb.sql(statement), theirs, args.runs)
    if count_rows(ours) != count_rows(theirs):
        raise SystemExit(f"{name}: {ours} and {theirs} differ in length")
    print(
        f"{name:18} lalian {mine:6.3f} s   duckdb {peer:6.3f} s   {peer / mine:4.1f}x", flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lalian", type=Path, help="a release build")
    parser.add_argument("daily", type=Path, help="made by `workload.py daily`")
    parser.add_argument("out", type=Path, help="a folder for the cases and the results")
    parser.add_argument("--cases", nargs="+", help="only these")
    parser.add_argument("--runs", type=int, default=3, help="the median is reported")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    duckdb.sql("SET enable_progress_bar = false")
    for name, case in cases(args.daily).items():
        if name in (args.cases or [name]):
            measure(name, case, args)


if __name__ == "__main__":
    main()
