"""Seeded tables, held both as files for lalian and as tables of an engine."""

import json
import os
import random
import subprocess
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path

from engines import Engine, Row

HISTORY, PARTITIONS = "dw.history", "dw.daily"


def day(number: int) -> str:
    """The days run over the end of a leap February."""
    return str(date(2024, 2, 27) + timedelta(number))


def lalian(*arguments: str | Path, cwd: Path | None = None, ok: Sequence[int] = (0,)) -> str:
    command = [os.environ["LALIAN"], *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd, env={}, check=False)
    assert done.returncode in ok, done.stderr
    return done.stdout


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Row]) -> None:
    def field(value: str | None) -> str:
        return "" if value is None else '"' + value.replace('"', '""') + '"'

    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(",".join(map(field, row)) + "\n" for row in [tuple(header), *rows]))


@dataclass
class Shape:
    """A kind of table. `rules` adds the columns op, seq and born, and repeats keys within a day."""

    feed: str = "changes"
    ends: str = "inclusive"
    unchanged: str = "skip"
    open_end: str = "9999-12-31"
    date_type: str = "STRING"
    rules: bool = False
    more: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        parts = [self.feed, self.ends, self.unchanged, self.open_end, self.date_type, "rules" * self.rules, *self.more]
        return "_".join(filter(None, parts))

    def flags(self) -> list[str]:
        flags = ["--feed", self.feed, "--ends", self.ends, "--unchanged", self.unchanged, "--open-end", self.open_end]
        rules = ["--key", "id,shop", "--deleted-when", "op=D", "--order-by", "seq", "--created", "born"]
        return flags + (rules if self.rules else ["--key", "id"]) + self.more

    def columns(self) -> list[str]:
        return ["id", "shop", "city", "tier"] + ["op", "seq", "born"] * self.rules

    def spell(self, text: str) -> str:
        return text.replace("-", "") if self.open_end == "99991231" else text


def seeded(shape: Shape, seed: int, days: int, keys: int = 40) -> list[list[Row]]:
    """Each day's rows: changes to and from NULL, repeats, equal twins, and keys that leave and return."""
    rng, values = random.Random(seed), ["a", "b", "A", "", None, "北京"]
    state = {key: (rng.choice(values), rng.choice(values)) for key in range(keys)}
    partitions = []
    for number in range(days):
        rows: list[Row] = []
        for key in range(keys):
            if rng.random() > (0.93 if shape.feed == "snapshots" else 0.6):
                continue
            for seq in rng.sample(["9", "10", None], rng.choice([1, 1, 2]) if shape.rules else 1):
                if rng.random() < 0.4:
                    state[key] = (rng.choice(values), state[key][1] if rng.random() < 0.6 else rng.choice(values))
                row: Row = (f"{key:03}", "x", *state[key])
                if shape.rules:
                    born = rng.choices([day(-9), f"{day(number)} 23:59:59", day(number + 1), None], [20, 2, 1, 1])[0]
                    op = rng.choices(["U", None, " d"], [15, 4, 1])[0]
                    row = (f"{key // 2:03}", ["x", None][key % 2], *state[key], op, seq, born)
                rows += [row] * rng.choice([1] * 9 + [2])
        partitions.append(rows)
    return partitions


class Table:
    """The same partitions in a folder and in an engine."""

    def __init__(self, engine: Engine, folder: Path, shape: Shape, partitions: list[list[Row]]) -> None:
        self.engine, self.folder, self.shape = engine, folder, shape
        self.columns = [*shape.columns(), "start_date", "end_date"]
        for number, rows in enumerate(partitions):
            write_csv(folder / "partitions" / f"dt={shape.spell(day(number))}" / "rows.csv", shape.columns(), rows)
        dated = [(*row, shape.spell(day(number))) for number, rows in enumerate(partitions) for row in rows]
        engine.load(PARTITIONS, [*shape.columns(), "dt"], dated, {"dt": shape.date_type})
        engine.query(f"DROP TABLE IF EXISTS {HISTORY}")

    def local(self, *arguments: str) -> Counter[Row]:
        """What lalian itself gives."""
        rows = json.loads(lalian(*arguments, self.folder, *self.shape.flags(), "--format", "json"))
        return Counter(tuple(row.values()) for row in rows)

    def script(self, job: str, *options: str | Path) -> str:
        """The SQL, from flags alone."""
        nowhere = self.folder / "nowhere"
        nowhere.mkdir(exist_ok=True)
        tables = ["--history-table", HISTORY, "--partition-table", PARTITIONS, "--columns", ",".join(self.columns)]
        return lalian("sql", job, "--dialect", self.engine.dialect, *tables, *self.shape.flags(), *options, cwd=nowhere)

    def run(self, job: str, number: int, *options: str) -> Counter[Row]:
        return self.engine.run(self.script(job, "--date", day(number), *options))

    def patch(self, stored: Counter[Row], *options: str) -> str:
        """The SQL that mends these rows, from an export of them."""
        write_csv(self.folder / "history.csv", self.columns, stored.elements())
        table = ["--dialect", self.engine.dialect, "--history-table", HISTORY, *self.shape.flags()]
        return lalian("sql", "repair", self.folder, *table, *options)

    def load_history(self, rows: Iterable[Row]) -> None:
        self.engine.load(HISTORY, self.columns, rows, dict.fromkeys(self.columns[-2:], self.shape.date_type))

    def history(self) -> Counter[Row]:
        return self.engine.rows(HISTORY)
