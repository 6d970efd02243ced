//! A table as Parquet gives what it gives as CSV, at a size where only some rows are ever printed.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, StringArray};
use arrow::compute::cast;
use arrow::datatypes::DataType;
use chrono::{Days, NaiveDate};
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;

use crate::sandbox::{Sandbox, sorted, trials};

const KEYS: usize = 9000;
const DAYS: u64 = 5;
const NOTES: [Option<&str>; 7] = [
    None,
    Some(""),
    Some("short"),
    Some("twelve bytes"),
    Some("thirteen byte"),
    Some("a \"long\" one, with\na second line"),
    Some("上海市浦东新区世纪大道"),
];

type Row = Vec<Option<String>>;

struct Table {
    columns: Vec<(&'static str, DataType)>,
    partitions: Vec<Vec<Row>>,
    history: Vec<Row>,
}

fn day(number: u64) -> String {
    (NaiveDate::from_ymd_opt(2024, 3, 1).unwrap() + Days::new(number)).to_string()
}

/// The seed chooses the key's form, the dates' type and the open end. The last day is not merged.
fn table(seed: u64) -> Table {
    let mut random = fastrand::Rng::with_seed(seed);
    let (key_type, key): (DataType, fn(usize) -> String) = match seed % 3 {
        0 => (DataType::Utf8, |key| format!("{key:07}")),
        1 => (DataType::Int32, |key| key.to_string()),
        _ => (DataType::Utf8, |key| format!("shop \"north\", no. {key}")),
    };
    let date_type = if seed % 4 == 3 { DataType::Utf8 } else { DataType::Date32 };
    let open_end = seed.is_multiple_of(2).then(|| "9999-12-31".to_owned());
    let (mut partitions, mut history) = (vec![Vec::new(); DAYS as usize], Vec::<Row>::new());
    for own in 0..KEYS {
        let mut is_stored = false;
        for number in 0..DAYS {
            if random.u8(..10) >= [9, 3, 3, 3, 1][number as usize] {
                continue;
            }
            let row = vec![
                NOTES[random.usize(..NOTES.len())].map(String::from),
                Some(key(own)),
                random.bool().then(|| format!("{}.{:02}", random.u32(..900), random.u8(..100))),
                Some(format!("{:032x}", random.u128(..))),
                random.bool().then(|| random.bool().to_string()),
            ];
            partitions[number as usize].push(row.clone());
            if number < DAYS - 1 {
                if let Some(before) = history.last_mut().filter(|_| is_stored) {
                    before[6] = Some(day(number - 1));
                }
                history.push([row, vec![Some(day(number)), open_end.clone()]].concat());
                is_stored = true;
            }
        }
    }
    random.shuffle(&mut history);
    let columns = vec![
        ("note", DataType::Utf8),
        ("shop_id", key_type),
        ("balance", DataType::Decimal128(12, 2)),
        ("token", DataType::Utf8),
        ("is_partner", DataType::Boolean),
        ("start_date", date_type.clone()),
        ("end_date", date_type),
    ];
    Table { columns, partitions, history }
}

impl Table {
    fn as_csv(&self, rows: &[Row]) -> Vec<u8> {
        let quoted = |value: &Option<String>| {
            value
                .as_ref()
                .map_or(String::new(), |text| format!("\"{}\"", text.replace('"', "\"\"")))
        };
        let names = self.columns[..rows[0].len()].iter().map(|(name, _)| *name);
        let mut text = names.collect::<Vec<_>>().join(",") + "\n";
        for row in rows {
            text += &(row.iter().map(quoted).collect::<Vec<_>>().join(",") + "\n");
        }
        text.into_bytes()
    }

    fn as_parquet(&self, rows: &[Row]) -> Vec<u8> {
        let column = |(place, (name, data_type)): (usize, &(&'static str, DataType))| {
            let texts: ArrayRef =
                Arc::new(StringArray::from_iter(rows.iter().map(|row| &row[place])));
            (*name, cast(&texts, data_type).unwrap())
        };
        let columns = self.columns[..rows[0].len()].iter().enumerate().map(column);
        let batch = RecordBatch::try_from_iter(columns).unwrap();
        let properties =
            WriterProperties::builder().set_max_row_group_row_count(Some(6000)).build();
        let mut writer =
            ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties)).unwrap();
        writer.write(&batch).unwrap();
        writer.into_inner().unwrap()
    }

    /// As CSV, and as Parquet.
    fn saved(&self) -> [Sandbox; 2] {
        let save = |extension: &str, bytes: &dyn Fn(&[Row]) -> Vec<u8>| {
            let sandbox = Sandbox::with(&[]);
            sandbox.write(&format!("history.{extension}"), bytes(&self.history));
            for (number, rows) in (0..).zip(&self.partitions) {
                sandbox.write(&format!("partitions/dt={}/p.{extension}", day(number)), bytes(rows));
            }
            sandbox
        };
        [save("csv", &|rows| self.as_csv(rows)), save("parquet", &|rows| self.as_parquet(rows))]
    }
}

#[test]
fn every_command_gives_the_same_rows() {
    for seed in 0..trials(4) {
        let [text, typed] = table(seed).saved();
        for line in ["asof 2024-03-02", "diff 2024-03-01 2024-03-03", "merge --date 2024-03-05"] {
            let line = format!("{line} --format csv");
            let (expected, found) = (text.ok(&line), typed.ok(&line));
            assert!(expected.lines().count() > KEYS / 3, "seed {seed}: {line}");
            assert!(sorted(&found) == sorted(&expected), "seed {seed}: {line}");
        }
        assert_eq!(typed.run("check --format json").json()["verdict"], "sound", "seed {seed}");
    }
}

#[test]
fn a_change_to_any_value_is_found_and_shown() {
    for seed in 0..trials(4) {
        let mut table = table(seed);
        // Pairs that a digest could take for one another.
        let swaps = [
            (0, None, Some("")),
            (0, Some(""), None),
            (0, Some("twelve bytes"), Some("twelve byte")),
            (0, Some("thirteen byte"), Some("thirteen bytE")),
            (2, None, Some("0.00")),
            (4, None, Some("false")),
            (4, Some("true"), Some("false")),
        ];
        let mut changed = std::collections::BTreeSet::new();
        for (column, from, to) in swaps {
            let fits =
                |row: &&mut Row| row[column].as_deref() == from && !changed.contains(&row[1]);
            let row = table.history.iter_mut().rev().find(fits).unwrap();
            row[column] = to.map(String::from);
            changed.insert(row[1].clone());
        }
        let [text, typed] = table.saved().map(|sandbox| sandbox.run("check --format json").json());
        assert_eq!(typed["broken_keys"], swaps.len(), "seed {seed}: {typed:#}");
        assert_eq!(without_places(typed), without_places(text), "seed {seed}");
    }
}

/// A report less its files and lines, which are not the same in two formats.
fn without_places(mut report: serde_json::Value) -> serde_json::Value {
    let parts: Vec<&mut serde_json::Value> = match &mut report {
        serde_json::Value::Object(members) => {
            members.retain(|name, _| !["file", "line"].contains(&name.as_str()));
            members.values_mut().collect()
        }
        serde_json::Value::Array(items) => items.iter_mut().collect(),
        _ => Vec::new(),
    };
    parts.into_iter().for_each(|part| *part = without_places(part.take()));
    report
}
