//! Seeded random tables, and a naive day-by-day merge to hold the engine against.

use std::collections::BTreeMap;

use chrono::{Days, NaiveDate};
use fastrand::Rng;

use crate::sandbox::Sandbox;

pub fn date(day: usize) -> String {
    (NaiveDate::from_ymd_opt(2024, 2, 24).unwrap() + Days::new(day as u64)).to_string()
}

pub fn eve(day: usize) -> String {
    (date(day).parse::<NaiveDate>().unwrap() - Days::new(1)).to_string()
}

pub type Value = Option<String>;

/// A value as CSV has it: NULL is empty, and the empty string is quoted.
pub fn field(value: &Value) -> String {
    match value {
        Some(text) if text.is_empty() || text.contains([',', '"', '\n']) => {
            format!("\"{}\"", text.replace('"', "\"\""))
        }
        other => other.clone().unwrap_or_default(),
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub key: Vec<String>,
    pub values: [Value; 2],
    pub is_delete: bool,
}

impl Row {
    pub fn csv(&self) -> String {
        self.key
            .iter()
            .map(|part| field(&Some(part.clone())))
            .chain(self.values.iter().map(field))
            .collect::<Vec<_>>()
            .join(",")
    }
}

#[derive(Clone, Debug)]
pub struct Version {
    pub row: Row,
    pub start: usize,
    /// The day that closed it.
    pub closed: Option<usize>,
}

#[derive(Clone, Debug)]
pub struct Table {
    pub days: Vec<Vec<Row>>,
    pub is_composite: bool,
    pub is_snapshots: bool,
    pub versions_unchanged: bool,
    pub ignores_note: bool,
    pub is_exclusive: bool,
    pub has_deletes: bool,
}

impl Table {
    /// `keys` and `days` are upper bounds.
    pub fn random(seed: u64, keys: usize, days: usize) -> Table {
        let mut random = Rng::with_seed(seed);
        let (is_composite, is_snapshots) = (random.u8(..4) == 0, random.u8(..3) == 0);
        let prefix = ["", "k", "用户", "a-prefix-that-is-longer-than-one-window-of-the-sort/"]
            [random.usize(..4)];
        let key = |number: usize| match is_composite {
            true => {
                vec![format!("{prefix}{}", number / 3), ["x", "", "y,z"][number % 3].to_owned()]
            }
            false => vec![format!("{prefix}{number}")],
        };
        let words = [
            None,
            Some(""),
            Some("a"),
            Some("b"),
            Some("北京"),
            Some("x, \"y\""),
            Some("two\nlines"),
            Some("007"),
            Some("7"),
        ];
        let (keys, has_deletes) = (random.usize(keys / 2..=keys).max(1), random.bool());
        let mut live = BTreeMap::<usize, Row>::new();
        let mut partition = |day: usize| {
            let mut rows = Vec::new();
            for number in 0..keys {
                let values = [(); 2].map(|()| words[random.usize(..words.len())].map(String::from));
                match (live.get(&number).cloned(), random.u8(..10)) {
                    (None, luck) if luck < 2 || (day == 0 && (luck < 8 || number == 0)) => drop(
                        live.insert(number, Row { key: key(number), values, is_delete: false }),
                    ),
                    (Some(row), 0..=1) => drop(live.insert(number, Row { values, ..row })),
                    (Some(row), 2) => drop(live.insert(
                        number,
                        Row { values: [row.values[0].clone(), values[1].clone()], ..row },
                    )),
                    (Some(row), 3) if has_deletes => {
                        live.remove(&number);
                        rows.extend((!is_snapshots).then_some(Row { is_delete: true, ..row }));
                    }
                    (Some(_), 4) => {}
                    _ if is_snapshots => {}
                    _ => continue,
                }
                rows.extend(live.get(&number).cloned());
            }
            rows.extend(rows.first().cloned().filter(|_| random.u8(..4) == 0));
            random.shuffle(&mut rows);
            rows
        };
        let days = (0..days).map(&mut partition).collect();
        Table {
            days,
            is_composite,
            is_snapshots,
            has_deletes,
            versions_unchanged: random.u8(..3) == 0,
            ignores_note: random.u8(..4) == 0,
            is_exclusive: random.bool(),
        }
    }

    pub fn columns(&self) -> &'static str {
        if self.is_composite { "id,part,city,note" } else { "id,city,note" }
    }

    /// The options that state the table's rules.
    pub fn flags(&self) -> String {
        let flags = [
            (true, if self.is_composite { "--key id,part" } else { "--key id" }),
            (true, if self.is_snapshots { "--feed snapshots" } else { "--feed changes" }),
            (true, if self.is_exclusive { "--ends exclusive" } else { "--ends inclusive" }),
            (self.versions_unchanged, "--unchanged version"),
            (self.ignores_note, "--ignore note"),
            (self.marks_deletes(), "--deleted-when op=D"),
        ];
        flags
            .iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, flag)| *flag)
            .collect::<Vec<_>>()
            .join(" ")
    }

    fn marks_deletes(&self) -> bool {
        self.has_deletes && !self.is_snapshots
    }

    pub fn write_partitions(&self, sandbox: &Sandbox) {
        for (day, rows) in self.days.iter().enumerate() {
            let op =
                |text: &str| if self.marks_deletes() { format!(",{text}\n") } else { "\n".into() };
            let lines: String = rows
                .iter()
                .map(|row| row.csv() + &op(if row.is_delete { "D" } else { "U" }))
                .collect();
            sandbox.write(
                &format!("partitions/dt={}/part.csv", date(day)),
                format!("{}{}{lines}", self.columns(), op("op")),
            );
        }
    }

    /// A sandbox with the partitions, and a history that has the first `merged` days.
    pub fn sandbox(&self, merged: usize) -> Sandbox {
        let sandbox = Sandbox::new();
        self.write_partitions(&sandbox);
        sandbox.write("history.csv", self.csv(&self.history(merged)));
        sandbox
    }

    /// The whole table after its first `days` days, by scanning it for every row of every day.
    pub fn history(&self, days: usize) -> Vec<Version> {
        let mut history: Vec<Version> = Vec::new();
        for (day, rows) in self.days.iter().enumerate().take(days) {
            for (_, row) in
                rows.iter().enumerate().filter(|(index, row)| !rows[..*index].contains(row))
            {
                let open = history
                    .iter_mut()
                    .find(|version| version.row.key == row.key && version.closed.is_none());
                let is_same = open.as_ref().is_some_and(|open| self.same(&open.row, row));
                if is_same && !row.is_delete && !self.versions_unchanged {
                    continue;
                }
                open.into_iter().for_each(|open| open.closed = Some(day));
                history.extend((!row.is_delete).then(|| Version {
                    row: row.clone(),
                    start: day,
                    closed: None,
                }));
            }
            for absent in history.iter_mut().filter(|version| {
                self.is_snapshots && rows.iter().all(|row| row.key != version.row.key)
            }) {
                absent.closed = absent.closed.or(Some(day));
            }
        }
        history.sort_by(|a, b| (&a.row.key, a.start).cmp(&(&b.row.key, b.start)));
        history
    }

    pub fn same(&self, a: &Row, b: &Row) -> bool {
        a.values[0] == b.values[0] && (self.ignores_note || a.values[1] == b.values[1])
    }

    pub fn as_of(&self, day: usize) -> Vec<Version> {
        let is_valid = |version: &Version| {
            version.start <= day && version.closed.is_none_or(|closed| day < closed)
        };
        self.history(self.days.len()).into_iter().filter(is_valid).collect()
    }

    pub fn csv(&self, versions: &[Version]) -> String {
        let end = |closed| if self.is_exclusive { date(closed) } else { eve(closed) };
        let line = |version: &Version| {
            format!(
                "{},{},{}\n",
                version.row.csv(),
                date(version.start),
                version.closed.map_or("9999-12-31".into(), end)
            )
        };
        format!(
            "{},start_date,end_date\n{}",
            self.columns(),
            versions.iter().map(line).collect::<String>()
        )
    }
}
