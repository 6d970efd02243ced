//! The results of reading a table: as-of, a key's versions, a diff and the replay.

use rayon::prelude::*;

use super::Dataset;

use crate::merge::{Cursor, Lens, RunId};
use crate::query::{self, Difference, Terms, When};
use crate::sink::{Printer, RowStream};
use crate::table::record::{self, Field};
use crate::table::{Column, Key, KeyId, Place, Table, Version, key};
use crate::words::{Result, commands as say};

/// Printing stays this many rows behind selecting, which gives their text time to reach the cache.
const LOT: usize = 24;

/// A version, as the library hands it out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// The values in the order of [`Dataset::columns`]; `None` is NULL.
    pub values: Vec<Option<String>>,
    /// The file and line that the values came from.
    pub source: Place,
}

impl Dataset {
    /// The history's column names, in its own order.
    pub fn columns(&self) -> Vec<String> {
        self.table().schema.names(&self.table().schema.file_order)
    }

    /// The rows valid at a time on the table's clocks, in key order: the history's, or the replay's
    /// where there is none.
    pub fn as_of(&self, when: When) -> impl Iterator<Item = Record> + '_ {
        let when = when.on_clocks_of(self.zone());
        self.table().batches().into_iter().flat_map(move |batch| {
            let (mut cursor, mut valid) = (Cursor::default(), Vec::new());
            for key in self.table().keys(batch) {
                valid.extend(
                    self.standing(key, &mut cursor)
                        .iter()
                        .filter(|version| when.selects(self.table(), version)),
                );
            }
            self.records(&valid)
        })
    }

    /// Every version of a key, oldest first. A key of several columns has commas between them.
    pub fn versions(&self, key: &str) -> Result<Vec<Record>> {
        Ok(self.records(self.standing(self.find_key(key)?, &mut Cursor::default())))
    }

    pub(crate) fn records(&self, versions: &[Version]) -> Vec<Record> {
        let (mut printer, mut text) = (Printer::new(self.table()), Vec::new());
        let record = |version: &Version| {
            text.clear();
            printer.push(version, &mut text);
            let mut values = record::values(&text[..text.len() - 1]);
            let values = self
                .table()
                .schema
                .file_order
                .iter()
                .map(|column| values.get_mut(column.0).and_then(Option::take))
                .collect();
            Record { values, source: self.table().rows.place(version.row) }
        };
        versions.iter().map(record).collect()
    }

    /// The key's chain in the stored history, or in the replay where there is none.
    #[inline]
    pub(crate) fn standing<'c>(&self, key: KeyId, cursor: &'c mut Cursor) -> &'c [Version] {
        if self.has_history() {
            self.table().chain(key, crate::table::Origin::History, &mut cursor.rows.stored);
            return &cursor.rows.stored;
        }
        self.zipper.look(key, Lens::Stored, RunId::LAST, cursor)
    }

    /// The ways in which typed text may be meant as a key: whole, or as parts between commas.
    pub(crate) fn spellings(text: &str) -> Vec<Vec<u8>> {
        let encode = |parts: &[Option<&str>]| {
            let (mut fields, mut key) = (Vec::new(), Vec::new());
            record::push_record(&mut fields, parts.iter().copied());
            key::encode(&mut key, record::fields(&fields[..fields.len() - 1]));
            key
        };
        let mut records = csv::ReaderBuilder::new()
            .has_headers(false)
            .from_reader(text.as_bytes())
            .into_records();
        let parts = records.next().and_then(|parts| parts.ok()).unwrap_or_default();
        let with_nulls: Vec<_> = parts
            .iter()
            .map(|part| Some(part.trim()).filter(|part| !["NULL", "\\N"].contains(part)))
            .collect();
        vec![
            encode(&[Some(text)]),
            encode(&parts.iter().map(Some).collect::<Vec<_>>()),
            encode(&with_nulls),
        ]
    }

    pub(crate) fn find_key(&self, text: &str) -> Result<KeyId> {
        let (table, spellings) = (self.table(), Dataset::spellings(text));
        if let Some(found) = spellings.iter().find_map(|key| table.find(Key(key))) {
            return Ok(found);
        }
        let alike = (0..table.key_count())
            .map(|key| table.key(KeyId(key)))
            .find(|key| spellings.iter().any(|typed| key.resembles(Key(typed))));
        let columns = table.schema.names(&table.schema.key).join(",");
        Err(alike.map_or_else(
            || say::no_such_key(text, &columns),
            |alike| say::misspelled_key(text, alike.label()),
        ))
    }

    /// A result with a part for each batch of keys. `select` adds a key's items, `warm` asks for
    /// one's text, and the printer writes it.
    pub(crate) fn keyed<'a, T: 'a, P: FnMut(&T, &mut Vec<u8>) + 'a>(
        &'a self,
        names: Vec<String>,
        select: impl Fn(KeyId, &mut Cursor, &mut Vec<T>) + Send + Sync + 'a,
        warm: impl Fn(&Table, &T) + Copy + Sync + 'a,
        printer: impl Fn() -> P + Sync + 'a,
    ) -> RowStream<'a> {
        let table = self.table();
        let shared = std::sync::Arc::new((table.batches(), select));
        let parts = shared.0.len();
        RowStream::new(names, parts, move || {
            let (shared, mut print, mut cursor, mut lot) =
                (shared.clone(), printer(), Cursor::default(), Vec::new());
            move |part: usize, out: &mut Vec<u8>| {
                for key in table.keys(shared.0[part].clone()) {
                    let known = lot.len();
                    shared.1(key, &mut cursor, &mut lot);
                    lot[known..].iter().for_each(|item| warm(table, item));
                    if lot.len() >= 2 * LOT {
                        lot.drain(..lot.len() - LOT).for_each(|item| print(&item, out));
                    }
                }
                lot.drain(..).for_each(|item| print(&item, out));
            }
        })
    }

    /// The versions that `select` gives for each key, in the history's columns.
    pub(crate) fn stream<'a>(
        &'a self,
        select: impl Fn(KeyId, &mut Cursor, &mut Vec<Version>) + Send + Sync + 'a,
    ) -> RowStream<'a> {
        let printer = || {
            let mut printer = Printer::new(self.table());
            move |version: &Version, out: &mut Vec<u8>| printer.push(version, out)
        };
        self.in_file_order(self.keyed(
            self.record_names(),
            select,
            |table, version| table.rows.warm_text(version.row),
            printer,
        ))
    }

    /// The names of a stored record's fields.
    pub(super) fn record_names(&self) -> Vec<String> {
        let schema = &self.table().schema;
        [&schema.values[..], &[schema.start.clone(), schema.end.clone()]].concat()
    }

    pub(super) fn in_file_order<'a>(&self, stream: RowStream<'a>) -> RowStream<'a> {
        stream.select(self.table().schema.file_order.clone())
    }

    pub(crate) fn as_of_rows<'a>(&'a self, when: When, terms: &'a Terms) -> RowStream<'a> {
        let table = self.table();
        let is_wanted = move |version: &&Version| {
            when.selects(table, version) && terms.hold_for_row(table, version.row)
        };
        self.stream(move |key, cursor, out| {
            let chain = self.standing(key, cursor);
            if terms.hold_for_chain(table, chain) {
                out.extend(chain.iter().filter(is_wanted));
            }
        })
    }

    /// The whole table through a lens, once `through` is merged.
    pub(crate) fn history_rows<'a>(&'a self, lens: Lens<'a>, through: RunId) -> RowStream<'a> {
        self.stream(move |key, cursor, out| {
            out.extend_from_slice(self.zipper.look(key, lens, through, cursor))
        })
    }

    /// A row that is valid at both times is no difference, so a diff need not load it, unless its
    /// key seems to come or go. Only a broken chain can have both.
    pub(crate) fn lacks_steady_rows(&self, from: When, to: When) -> bool {
        let table = self.table();
        let one_sided = |batch| {
            let is_valid = |key, when: When| {
                table.index.rows(key).iter().any(|&row| when.selects(table, &table.version(row)))
            };
            let keys = table.keys(batch).filter(|&key| is_valid(key, from) != is_valid(key, to));
            keys.map(|key| table.key(key).rough_hash().0).collect::<Vec<_>>()
        };
        !self.tally.traces.is_empty() && {
            let hashes: foldhash::HashSet<u64> =
                table.map_batches(one_sided).into_iter().flatten().collect();
            self.tally
                .traces
                .par_iter()
                .any(|traces| traces.iter().any(|trace| hashes.contains(trace)))
        }
    }

    /// The keys that differ, each with its other columns before and after, or with `brief` only
    /// those that changed.
    pub(crate) fn diff_rows<'a>(
        &'a self,
        [from, to]: [When; 2],
        terms: &'a Terms,
        brief: bool,
    ) -> RowStream<'a> {
        let (table, schema) = (self.table(), &self.table().schema);
        let attributes: Vec<Column> = schema.attributes().collect();
        let suffixed = |suffix| {
            schema.names(&attributes).into_iter().map(move |name| format!("{name}_{suffix}"))
        };
        let values: Vec<String> = if brief {
            vec!["values".into()]
        } else {
            suffixed("before").chain(suffixed("after")).collect()
        };
        let names = [schema.names(&schema.key), vec!["change".into()], values].concat();
        let select = move |key, cursor: &mut Cursor, out: &mut Vec<Difference>| {
            let chain = self.standing(key, cursor);
            let found = query::difference(table, chain, from, to);
            out.extend(found.filter(|found| found.fits(terms, table, chain, from, to)));
        };
        let key_leads = schema.key.iter().copied().eq((0..schema.key.len()).map(Column));
        let attribute_count = attributes.len();
        let print = move |found: &Difference, out: &mut Vec<u8>| {
            let Some(any) = found.after.or(found.before) else { return };
            let (mut key_len, values) = (0, table.rows.values(any.row));
            for column in &schema.key {
                let field = record::fields(values).nth(column.0).unwrap_or_default();
                out.extend_from_slice(field.0);
                out.push(b',');
                key_len += field.0.len() + 1;
            }
            out.extend_from_slice(found.change.name().as_bytes());
            if brief {
                out.push(b',');
                record::push(out, self.describe(found).as_bytes());
            }
            for side in [found.before, found.after].into_iter().filter(|_| !brief) {
                match side.map(|version| table.rows.values(version.row)) {
                    None => out.resize(out.len() + attribute_count, b','),
                    Some(values) if key_leads => {
                        out.extend_from_slice(values.get(key_len - 1..).unwrap_or_default())
                    }
                    Some(values) => {
                        let others = record::fields(values)
                            .enumerate()
                            .filter(|(column, _)| !schema.key.contains(&Column(*column)));
                        others.for_each(|(_, field)| out.extend(b",".iter().chain(field.0)));
                    }
                }
            }
            out.push(b'\n');
        };
        let warm = |table: &Table, found: &Difference| {
            found
                .before
                .iter()
                .chain(&found.after)
                .for_each(|version| table.rows.warm_text(version.row))
        };
        self.keyed(names, select, warm, move || print)
    }

    /// A difference in words: `mobile: 135 -> 136`, or the values of a row that came or went.
    fn describe(&self, found: &Difference) -> String {
        let (table, schema) = (self.table(), &self.table().schema);
        let shown = |field: Field| crate::words::visible::cell(field.value().as_deref(), "·");
        let parts: Vec<String> = match (found.before, found.after) {
            (Some(before), Some(after)) => table
                .changes(before.row, after.row)
                .map(|(column, old, new)| {
                    format!("{}: {} -> {}", schema.name(column), shown(old), shown(new))
                })
                .collect(),
            (before, after) => {
                let cell = |row, column| {
                    format!("{}: {}", schema.name(column), shown(table.rows.field(row, column)))
                };
                before
                    .or(after)
                    .into_iter()
                    .flat_map(|version| {
                        schema.attributes().map(move |column| cell(version.row, column))
                    })
                    .collect()
            }
        };
        parts.join(", ")
    }
}
