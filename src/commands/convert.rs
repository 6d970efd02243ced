//! Writes a history as the other kinds of table.

use std::path::Path;

use rayon::prelude::*;

use super::{Dataset, report};
use crate::check::Audit;
use crate::job::{FILE_NAME, Feed, Settings, Unchanged, typed};
use crate::merge::{Calendar, Cursor, Lens, cadence};
use crate::query::{Event, Operation, TableKind, When, events};
use crate::sink::{Form, RowStream, atomic};
use crate::table::names::{CHANGE_TIME, CHANGE_TYPE, DELETE};
use crate::table::{Column, Day, Instant, OnChange, Role, RowId, Version, record};
use crate::words::{Result, Text, commands as say, common};

const EVENTS_PER_PART: usize = 8192;

/// Reads the `COL=VALUE` of `--fill`.
fn stand_in(dataset: &Dataset, text: &str) -> Result<(Column, String)> {
    let (name, value) = typed::condition(text, "--fill")?;
    let column = Column(typed::column(&dataset.table().schema.values, name, "--fill")?);
    Ok((column, value.to_owned()))
}

pub struct Conversion<'a> {
    dataset: &'a Dataset,
    /// Stand-ins for NULL.
    fills: Vec<(Column, String)>,
    /// The value columns to write: all but those that only a zipper table has.
    columns: Vec<Column>,
    through: Day,
}

impl<'a> Conversion<'a> {
    pub fn new(dataset: &'a Dataset, fills: &[String], through: Option<Day>) -> Result<Self> {
        let (table, schema) = (dataset.table(), &dataset.table().schema);
        let audit = Audit::of(&dataset.zipper, Lens::Stored);
        let mut broken = audit.faulty.iter().filter(|&&key| audit.get(key).0.is_broken());
        if let Some(&first) = broken.next() {
            return Err(say::cannot_convert(
                common::keys(1 + broken.count()),
                table.key(first).label(),
            ));
        }
        let is_kept = |column: &Column| {
            schema.current_flags().iter().all(|flag| flag.column != *column)
                && schema.delete_marker() != Some(*column)
        };
        Ok(Conversion {
            dataset,
            fills: fills.iter().map(|fill| stand_in(dataset, fill)).collect::<Result<_>>()?,
            columns: (0..schema.values.len()).map(Column).filter(is_kept).collect(),
            through: through.unwrap_or(Day::LAST),
        })
    }

    /// Appends a row's values, with the stand-ins for its NULLs.
    fn push_values(&self, row: RowId, out: &mut Vec<u8>) {
        let values = self.dataset.table().rows.values(row);
        if self.fills.is_empty() {
            return out.extend_from_slice(values);
        }
        for (column, field) in record::fields(values).enumerate() {
            match self.fills.iter().find(|fill| fill.0 == Column(column) && field.is_null()) {
                Some((_, value)) => record::push(out, value.as_bytes()),
                None => out.extend_from_slice(field.0),
            }
            out.push(b',');
        }
        out.pop();
    }

    /// The rows valid at a time, without their dates.
    pub fn rows(&self, when: When) -> RowStream<'_> {
        let (dataset, table) = (self.dataset, self.dataset.table());
        let select = move |key, cursor: &mut Cursor, out: &mut Vec<Version>| {
            out.extend(
                dataset.standing(key, cursor).iter().filter(|version| when.selects(table, version)),
            )
        };
        let print = move |version: &Version, out: &mut Vec<u8>| {
            self.push_values(version.row, out);
            out.push(b'\n');
        };
        dataset
            .keyed(
                table.schema.values.clone(),
                select,
                |table, version| table.rows.warm_text(version.row),
                move || print,
            )
            .select(self.columns.clone())
    }

    /// Every change in order of time, then key. `daily` keeps only what each day's end shows.
    pub fn changes(&self, daily: Option<Day>) -> Vec<Event> {
        let (dataset, table) = (self.dataset, self.dataset.table());
        let zone = dataset.zone();
        let parts = table.map_batches(|batch| {
            let (mut cursor, mut found, mut by_day) = (Cursor::default(), Vec::new(), Vec::new());
            for key in table.keys(batch) {
                let mut chain = dataset.standing(key, &mut cursor);
                if let Some(first) = daily {
                    let midnight = |at: Instant| {
                        if at == Instant::OPEN {
                            at
                        } else {
                            zone.start_of(zone.day(at).max(first))
                        }
                    };
                    by_day.clear();
                    by_day.extend(chain.iter().map(|version| Version {
                        start: midnight(version.start),
                        end: midnight(version.end),
                        ..*version
                    }));
                    chain = &by_day;
                }
                found.extend(
                    events(table, chain).filter(|event| zone.day(event.at) <= self.through),
                );
            }
            found
        });
        let mut all = parts.concat();
        all.par_sort_by_key(|event| event.at);
        all
    }

    /// Changes as rows, with as many of their type and time as `extra` says.
    pub fn journal<'s>(&'s self, changes: &'s [Event]) -> Result<RowStream<'s>> {
        self.change_rows(changes, &[CHANGE_TYPE, CHANGE_TIME])
    }

    /// With the first of a journal's two columns, both, or neither.
    fn change_rows<'s>(
        &'s self,
        changes: &'s [Event],
        added: &'static [&str],
    ) -> Result<RowStream<'s>> {
        let table = self.dataset.table();
        if let Some(taken) = added.iter().find(|name| table.schema.find(name).is_some()) {
            return Err(say::column_taken(taken));
        }
        let render = move |part: usize, out: &mut Vec<u8>| {
            for same_time in changes
                .chunks(EVENTS_PER_PART)
                .nth(part)
                .unwrap_or_default()
                .chunk_by(|a, b| a.at == b.at)
            {
                let time = table.convention.zone.local(same_time[0].at).to_string();
                for event in same_time {
                    self.push_values(event.row, out);
                    [event.operation.name(), &time][..added.len()]
                        .iter()
                        .for_each(|text| out.extend(b",".iter().chain(text.as_bytes())));
                    out.push(b'\n');
                }
            }
        };
        let names: Vec<String> = table
            .schema
            .values
            .iter()
            .cloned()
            .chain(added.iter().map(|name| name.to_string()))
            .collect();
        let order = self
            .columns
            .iter()
            .copied()
            .chain((table.schema.values.len()..names.len()).map(Column))
            .collect();
        Ok(RowStream::new(names, changes.len().div_ceil(EVENTS_PER_PART), move || render)
            .select(order))
    }

    /// Writes a partition a day under `folder`, with the settings that replay them.
    pub fn write_partitions(
        &self,
        kind: TableKind,
        folder: &Path,
        form: &Form,
        keep: Option<usize>,
    ) -> Result<Text> {
        let dataset = self.dataset;
        let zone = dataset.zone();
        let steps = dataset.zipper.calendar.steps.iter();
        let mut days: Vec<Day> =
            steps.map(|step| zone.day(step.at)).filter(|day| *day <= self.through).collect();
        days.dedup();
        let (&first, &last) = days.first().zip(days.last()).ok_or_else(say::no_days)?;
        let starts = |days: &[Day]| days.iter().map(|day| day.start()).collect::<Vec<Instant>>();
        let last = if self.through == Day::LAST { last } else { self.through };
        days.extend(
            cadence::missing(&starts(&days), &[], first.start(), last.start())
                .into_iter()
                .map(Instant::day),
        );
        days.sort_unstable();
        days.drain(..days.len().saturating_sub(keep.unwrap_or(usize::MAX)));

        let changes =
            if kind == TableKind::Incremental { self.changes(Some(first)) } else { Vec::new() };
        let has_deletes = changes.iter().any(|event| event.operation == Operation::Delete);
        let name = match form {
            Form::Text(text) if text.has_header => "part-00000.csv",
            Form::Text(_) => "000000_0",
            _ => return Err(say::partitions_are_text()),
        };
        atomic::folder(folder, dataset.model_path(), |draft| {
            for &day in &days {
                let of_day = &changes[changes.partition_point(|event| zone.day(event.at) < day)
                    ..changes.partition_point(|event| zone.day(event.at) <= day)];
                let stream = if kind == TableKind::Incremental {
                    self.change_rows(of_day, if has_deletes { &[CHANGE_TYPE] } else { &[] })?
                } else {
                    self.rows(When::at(zone.end_of(day)))
                };
                let partition = draft.join(format!("dt={day}"));
                std::fs::create_dir(&partition).map_err(atomic::failure)?;
                atomic::file(&partition.join(name), dataset.model_path(), |file| {
                    stream.write(form, file)
                })?;
            }
            std::fs::write(
                draft.join(FILE_NAME),
                self.settings(kind, has_deletes, name == "000000_0").to_toml()?,
            )
            .map_err(atomic::failure)
        })?;
        Ok(say::converted(
            common::days(days.len()),
            report::ranges(&starts(&days), &Calendar::default()),
            folder.display(),
        ))
    }

    fn settings(&self, kind: TableKind, has_deletes: bool, needs_names: bool) -> Settings {
        let (resolved, schema) = (self.dataset.resolved(), &self.dataset.table().schema);
        let mut columns = schema.names(&schema.file_order);
        columns
            .retain(|name| schema.find(name).is_none_or(|column| self.columns.contains(&column)));
        let mut ignore =
            schema.names(&schema.columns_where(|role| *role == Role::Supplied(OnChange::Carried)));
        ignore.retain(|name| columns.contains(name));
        columns.extend((has_deletes && needs_names).then(|| CHANGE_TYPE.into()));
        let is_incremental = kind == TableKind::Incremental;
        Settings {
            partitions: vec![".".into()],
            feed: Some(if is_incremental { Feed::Changes } else { Feed::Snapshots }),
            unchanged: is_incremental.then_some(Unchanged::Version),
            deleted_when: has_deletes.then(|| format!("{CHANGE_TYPE}={DELETE}")),
            columns,
            ignore,
            key: resolved.key,
            start: resolved.start,
            end: resolved.end,
            ends: Some(self.dataset.table().convention.ends),
            open_end: resolved.open_end,
            ..Settings::default()
        }
    }
}

impl Dataset {
    /// The time through which a table is converted, if the rows say what was valid then and, for a
    /// kind with days, on every day before.
    pub(crate) fn time_to_convert(&self, kind: TableKind, date: Option<Day>) -> Result<When> {
        let when = date.map_or(When::Current, |day| When::at(self.zone().end_of(day)));
        match kind {
            TableKind::Incremental | TableKind::Snapshot | TableKind::Journal => {
                self.confirm_days()?
            }
            _ => self.confirm_answerable(when)?,
        }
        Ok(when)
    }
}
