"""Race lalian against DuckDB on a `daily` workload that is built by a real job.

The partitions are a Maxwell binlog in JSON lines. The job renames the key, hashes the mobile
number, leaves out test accounts and gives each version a surrogate key. lalian is given no options
and is timed as a whole process; DuckDB is told the job and is timed without its start-up.
"""

import argparse
import subprocess
from datetime import date, timedelta
from pathlib import Path

import duckdb

from beyond import OPEN, median_seconds

COPIED = "regdate, city, tier, balance"
FIELDS = ["id", "mobile", "regdate", "city", "tier", "balance", "is_test"]


def make(daily: Path, out: Path, last: date) -> None:
    for source in sorted(daily.glob("partitions/*/*.csv")):
        folder = out / "partitions" / source.parent.name
        folder.mkdir(parents=True)
        duckdb.sql(f"""COPY (SELECT 'shop' AS database, 'customer' AS table, 'update' AS type,
            epoch(dt::DATE)::BIGINT + userid::INT % 86400 AS ts,
            {{id: userid::INT, mobile: mobile, regdate: regdate, city: city, tier: tier,
              balance: balance, is_test: (hash(userid) % 20 = 0)::INT}} AS data
            FROM read_csv('{source}', all_varchar=true)) TO '{folder}/part-0.json'""")
    duckdb.sql(f"""CREATE TABLE versions AS SELECT
        row_number() OVER (ORDER BY start_date, userid) AS customer_sk, userid::INT AS customer_id,
        md5(mobile) AS mobile_md5, {COPIED}, start_date, end_date
        FROM read_csv('{daily}/history.csv', all_varchar=true) WHERE hash(userid) % 20 <> 0
        ORDER BY hash(customer_sk)""")
    duckdb.sql(f"COPY versions TO '{out}/history.csv'")
    eve = last - timedelta(days=1)
    duckdb.sql(f"""COPY (SELECT * REPLACE (if(end_date = '{eve}', '{OPEN}', end_date) AS end_date)
        FROM versions WHERE start_date < '{last}') TO '{out}/_before.csv'""")


def arriving(files: str) -> str:
    data = ", ".join(f"{name} VARCHAR" for name in FIELDS)
    return f"""(SELECT data.id AS customer_id, md5(data.mobile) AS mobile_md5, data.regdate,
        data.city, data.tier, data.balance, dt FROM read_json('{files}', hive_types={{'dt':'DATE'}},
        format='newline_delimited', columns={{'data':'STRUCT({data})'}})
        WHERE data.is_test = '0')"""


def stored(file: Path) -> str:
    types = "{'customer_sk':'BIGINT', 'start_date':'DATE', 'end_date':'DATE'}"
    return f"read_csv('{file}', all_varchar=true, types={types})"


def verify_query(out: Path) -> str:
    digest = f"hash(mobile_md5, {COPIED}) AS h"
    return f"""SELECT customer_id, start_date, end_date, sum(n) AS surplus FROM (
        SELECT customer_id, start_date, end_date, {digest}, 1 AS n
        FROM {stored(out / "history.csv")}
        UNION ALL SELECT customer_id, dt, coalesce(
            lead(dt) OVER (PARTITION BY customer_id ORDER BY dt) - 1, DATE '{OPEN}'), h, -1
        FROM (SELECT customer_id, dt, {digest} FROM {arriving(f"{out}/partitions/*/*.json")}))
        GROUP BY customer_id, start_date, end_date, h HAVING surplus <> 0"""


def merge_query(out: Path, last: date) -> str:
    return f"""WITH h AS MATERIALIZED (FROM {stored(out / "_before.csv")}),
        p AS MATERIALIZED (FROM {arriving(f"{out}/partitions/dt={last}/*.json")})
        SELECT h.* REPLACE (if(p.dt IS NOT NULL AND end_date = '{OPEN}', p.dt - 1, end_date)
            AS end_date) FROM h LEFT JOIN p USING (customer_id)
        UNION ALL SELECT (SELECT max(customer_sk) FROM h) + row_number() OVER (), customer_id,
            mobile_md5, {COPIED}, dt, DATE '{OPEN}' FROM p"""


def digest_without_surrogates(path: Path) -> object:
    query = f"""SELECT sum(hash(customer_id, mobile_md5, {COPIED}, start_date, end_date))
        FROM read_csv('{path}', all_varchar=true)"""
    return duckdb.execute(query).fetchall()


def race(job: str, arguments: list[object], query: str, args: argparse.Namespace) -> None:
    ours, theirs = args.out / "_lalian.csv", args.out / "_duckdb.csv"

    def run_lalian() -> None:
        with ours.open("wb") as file:
            command = [str(word) for word in (args.lalian, *arguments)]
            subprocess.run(command, stdout=file, stderr=subprocess.DEVNULL, check=True)

    mine = median_seconds(run_lalian, ours, args.runs)
    peer = median_seconds(lambda: duckdb.sql(f"COPY ({query}) TO '{theirs}'"), theirs, args.runs)
    if job == "merge" and digest_without_surrogates(ours) != digest_without_surrogates(theirs):
        raise SystemExit(f"{ours} and {theirs} differ")
    if job == "verify" and len(theirs.read_text().splitlines()) > 1:
        raise SystemExit(f"DuckDB found the differences in {theirs}")
    print(f"{job:7} lalian {mine:6.3f} s   duckdb {peer:6.3f} s   {peer / mine:4.1f}x", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lalian", type=Path, help="a release build")
    parser.add_argument("daily", type=Path, help="made by `workload.py daily`")
    parser.add_argument("out", type=Path, help="a folder for the table, made if it is not there")
    parser.add_argument("--runs", type=int, default=5, help="the median is reported")
    args = parser.parse_args()
    last = date.fromisoformat(max(args.daily.glob("partitions/dt=*")).name[3:])
    duckdb.sql("SET enable_progress_bar = false")
    if not args.out.exists():
        make(args.daily, args.out, last)
    duckdb.sql("SET preserve_insertion_order = false")
    race("verify", ["check", args.out], verify_query(args.out), args)
    merge = ["merge", args.out, "--history", args.out / "_before.csv", "--date", last]
    race("merge", merge, merge_query(args.out, last), args)


if __name__ == "__main__":
    main()
