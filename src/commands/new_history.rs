//! The history that a write gives, as rows and as a file.

use std::path::Path;

use super::patches::Patches;
use super::{Dataset, Format, output_form};
use crate::merge::{Cursor, Lens, NewRow, Rewrite, RunId};
use crate::sink::{Printer, RowStream, atomic};
use crate::table::{Column, KeyId, Origin, RowId, Table, record};
use crate::words::Result;

/// Chunks and new rows in one part of the output.
const CHUNKS_PER_PART: usize = 4;
const ROWS_PER_PART: usize = 8192;

#[derive(Clone, Copy)]
enum Rows<'a> {
    /// The stored rows as they were read, then the new ones.
    InFileOrder(&'a Rewrite),
    InKeyOrder(&'a Rewrite),
    Replayed(RunId),
}

#[derive(Clone, Copy)]
pub struct NewHistory<'a> {
    pub(super) dataset: &'a Dataset,
    rows: Rows<'a>,
    may_patch: bool,
}

impl<'a> NewHistory<'a> {
    pub(super) fn in_file_order(dataset: &'a Dataset, rewrite: &'a Rewrite) -> Self {
        let rows = if dataset.has_history() {
            Rows::InFileOrder(rewrite)
        } else {
            Rows::InKeyOrder(rewrite)
        };
        NewHistory { dataset, rows, may_patch: true }
    }

    pub(super) fn in_key_order(dataset: &'a Dataset, rewrite: &'a Rewrite) -> Self {
        NewHistory { dataset, rows: Rows::InKeyOrder(rewrite), may_patch: true }
    }

    pub(super) fn replayed(dataset: &'a Dataset, through: RunId) -> Self {
        NewHistory { dataset, rows: Rows::Replayed(through), may_patch: false }
    }

    /// For a result that has its order even in a file of the history's own form.
    pub(super) fn never_patched(self) -> Self {
        NewHistory { may_patch: false, ..self }
    }

    pub fn rows(&self) -> RowStream<'a> {
        let dataset = self.dataset;
        match self.rows {
            Rows::InFileOrder(rewrite) => dataset.rewritten_in_file_order(rewrite),
            Rows::InKeyOrder(rewrite) => dataset.rewritten_in_key_order(rewrite),
            Rows::Replayed(through) => {
                dataset.history_rows(Lens::Replay(&dataset.zipper.sound), through)
            }
        }
    }

    /// What changes in each of the history's files, if it has any.
    pub(super) fn patches(&self) -> Option<Result<Patches<'a>>> {
        match self.rows {
            Rows::InFileOrder(rewrite) | Rows::InKeyOrder(rewrite)
                if self.may_patch && self.dataset.has_history() =>
            {
                Some(Patches::of(self.dataset, rewrite))
            }
            _ => None,
        }
    }

    /// Writes a new file. In the history's own form, untouched rows keep their bytes and their
    /// order.
    pub fn save_as(&self, path: &Path, format: Option<Format>) -> Result<()> {
        let dataset = self.dataset;
        dataset.confirm_not_input(path)?;
        let form = output_form(path, format, Some(dataset))?;
        let patches = if format.is_none() && dataset.is_own_form(&form) {
            self.patches().transpose()?
        } else {
            None
        };
        atomic::file(path, dataset.model_path(), |file| match &patches {
            Some(patches) => patches.write_only_file(file),
            None => self.rows().write(&form, file),
        })
    }

    /// The rows that go and those that come, after a column that says which.
    pub fn changes(&self) -> RowStream<'a> {
        let (dataset, table) = (self.dataset, self.dataset.table());
        let rewrite = match self.rows {
            Rows::InFileOrder(rewrite) | Rows::InKeyOrder(rewrite) => Some(rewrite),
            Rows::Replayed(_) => None,
        };
        let select = move |key: KeyId, _: &mut Cursor, out: &mut Vec<(&'static str, NewRow)>| {
            let Some(key) = rewrite.and_then(|rewrite| rewrite.of_key(key)) else { return };
            let is_reflagged = |row: &&NewRow| {
                row.number.is_none()
                    && row.replaces.is_some_and(|old| table.version(old) == row.version)
            };
            let changed = || key.touched(table).filter(|row| !is_reflagged(row));
            let mut gone: Vec<_> = changed()
                .filter_map(|row| row.replaces)
                .chain(key.removed.iter().copied())
                .map(|row| table.version(row))
                .collect();
            gone.sort_unstable();
            out.extend(gone.into_iter().map(|version| ("remove", NewRow::of(table, version))));
            out.extend(changed().map(|row| ("add", *row)));
            out.extend(key.touched(table).filter(is_reflagged).map(|row| ("reflag", *row)));
        };
        let printer = move || {
            let mut printer = Printer::new(table);
            move |(action, row): &(&str, NewRow), out: &mut Vec<u8>| {
                out.extend(action.bytes().chain([b',']));
                if *action == "remove" {
                    printer.push(&row.version, out)
                } else {
                    printer.push_row(row, out)
                }
            }
        };
        let order = table.schema.file_order.iter().map(|column| Column(column.0 + 1));
        let names = [vec!["change".into()], dataset.record_names()].concat();
        dataset
            .keyed(names, select, |_, _| {}, printer)
            .select([Column(0)].into_iter().chain(order).collect())
    }
}

/// A stored row that stays as it is, or a row to be written.
enum Line {
    Stored(RowId),
    New(NewRow),
}

impl Dataset {
    fn rewritten_in_key_order<'a>(&'a self, rewrite: &'a Rewrite) -> RowStream<'a> {
        let table = self.table();
        let select = move |key: KeyId, cursor: &mut Cursor, out: &mut Vec<Line>| {
            if let Some(key) = rewrite.of_key(key) {
                let line = |row: &NewRow| {
                    row.replaces
                        .filter(|_| row.is_untouched(table))
                        .map_or(Line::New(*row), Line::Stored)
                };
                return out.extend(key.rows.iter().map(line));
            }
            // Rows whose dates cannot be read are in no chain, and stay all the same.
            let stored = &mut cursor.rows.stored;
            stored.clear();
            stored.extend(
                table
                    .index
                    .rows(key)
                    .iter()
                    .filter(|&&row| table.rows.origin(row) == Origin::History)
                    .map(|&row| table.version(row)),
            );
            stored.sort_unstable();
            out.extend(stored.iter().map(|version| Line::Stored(version.row)));
        };
        let warm = |table: &Table, line: &Line| match line {
            Line::Stored(row) => table.rows.warm_text(*row),
            Line::New(row) => table.rows.warm_text(row.version.row),
        };
        let printer = move || {
            let mut printer = Printer::new(table);
            move |line: &Line, out: &mut Vec<u8>| match line {
                Line::Stored(row) => {
                    out.extend_from_slice(table.rows.record(*row));
                    out.push(b'\n');
                }
                Line::New(row) => printer.push_row(row, out),
            }
        };
        self.in_file_order(self.keyed(self.record_names(), select, warm, printer))
    }

    /// Untouched rows are copied in bulk.
    fn rewritten_in_file_order<'a>(&'a self, rewrite: &'a Rewrite) -> RowStream<'a> {
        let table = self.table();
        let stored_chunks = table.rows.of(Origin::History).count();
        let stored_parts = stored_chunks.div_ceil(CHUNKS_PER_PART);
        let renderer = move || {
            let mut printer = Printer::new(table);
            move |part: usize, out: &mut Vec<u8>| match part.checked_sub(stored_parts) {
                Some(part) => {
                    let added = rewrite.added.chunks(ROWS_PER_PART).nth(part).unwrap_or_default();
                    added.iter().for_each(|row| printer.push_row(row, out));
                }
                None => {
                    let chunks = (part * CHUNKS_PER_PART..stored_chunks).take(CHUNKS_PER_PART);
                    chunks.for_each(|chunk| push_chunk(table, chunk, rewrite, &mut printer, out));
                }
            }
        };
        let parts = stored_parts + rewrite.added.len().div_ceil(ROWS_PER_PART);
        let stream = RowStream::new(self.record_names(), parts, renderer);
        self.in_file_order(RowStream {
            check_whole: Box::new(|| self.confirm_read_whole()),
            ..stream
        })
    }
}

fn push_chunk(
    table: &Table,
    number: usize,
    rewrite: &Rewrite,
    printer: &mut Printer,
    out: &mut Vec<u8>,
) {
    let chunk = &table.rows.chunks[number];
    let from =
        |number: usize| rewrite.replaced.partition_point(|(row, _)| *row < RowId::new(number, 0));
    let Some(text) = chunk.whole() else { return };
    let (offsets, mut copied) = (chunk.offsets_in(&text), 0);
    for (old, new) in &rewrite.replaced[from(number)..from(number + 1)] {
        let offset = offsets[old.position()];
        out.extend_from_slice(&text[copied..offset]);
        new.iter().for_each(|row| printer.push_row(row, out));
        copied = offset + record::length(&text[offset..]) + 1;
    }
    out.extend_from_slice(&text[copied..]);
}
