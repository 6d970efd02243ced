//! The results of reading a table: as-of, a key's versions and the replay.

use super::Dataset;

use crate::merge::{Cursor, Lens, RunId};
use crate::query::{Terms, When};
use crate::sink::{Printer, RowStream};
use crate::table::{Key, KeyId, Place, Table, Version, key, record};
use crate::words::{Result, commands as say};

/// Rows are selected about so many at a time, and then printed.
const LOT: usize = 128;
/// Text is asked for so many rows before it is printed.
const AHEAD: usize = 8;

/// A version, as the library hands it out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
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
    pub fn as_of(&self, when: When) -> Result<impl Iterator<Item = Record> + '_> {
        let when = when.on_clocks_of(self.zone());
        self.confirm_answerable(when)?;
        Ok(self.table().batches().into_iter().flat_map(move |batch| {
            let (mut cursor, mut valid) = (Cursor::default(), Vec::new());
            for key in self.table().keys(batch) {
                valid.extend(
                    self.standing(key, &mut cursor)
                        .iter()
                        .filter(|version| when.selects(self.table(), version)),
                );
            }
            self.records(&valid)
        }))
    }

    /// Every version of a key, oldest first. A key of several columns has commas between them.
    pub fn versions(&self, key: &str) -> Result<Vec<Record>> {
        self.confirm_readable()?;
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
    #[inline(always)]
    pub(crate) fn standing<'c>(&self, key: KeyId, cursor: &'c mut Cursor) -> &'c [Version] {
        if self.has_history() {
            self.table().chain(key, crate::table::Origin::History, &mut cursor.rows.stored);
            return &cursor.rows.stored;
        }
        self.zipper.look(key, Lens::Stored, RunId::LAST, cursor)
    }

    /// The ways in which typed text may be meant as a key: whole, or as parts between commas.
    pub(crate) fn spellings(text: &str) -> Vec<Vec<u8>> {
        let encode = |parts: &[Option<&str>]| key::of_values(parts.iter().copied());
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
        let stream = RowStream::new(names, parts, move || {
            let (shared, mut print, mut cursor, mut lot) =
                (shared.clone(), printer(), Cursor::default(), Vec::new());
            move |part: usize, out: &mut Vec<u8>| {
                let mut keys = table.keys(shared.0[part].clone()).peekable();
                while keys.peek().is_some() {
                    lot.clear();
                    for key in keys.by_ref() {
                        shared.1(key, &mut cursor, &mut lot);
                        if lot.len() >= LOT {
                            break;
                        }
                    }
                    lot.iter().take(AHEAD).for_each(|item| warm(table, item));
                    for (index, item) in lot.iter().enumerate() {
                        lot.get(index + AHEAD).into_iter().for_each(|later| warm(table, later));
                        print(item, out);
                    }
                }
            }
        });
        RowStream { check_whole: Box::new(|| self.confirm_read_whole()), ..stream }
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
        let has_no_terms = terms.is_empty();
        let is_wanted = move |version: &&Version| {
            when.selects(table, version) && (has_no_terms || terms.hold_for_row(table, version.row))
        };
        self.stream(move |key, cursor, out| {
            let chain = self.standing(key, cursor);
            if has_no_terms || terms.hold_for_chain(table, chain) {
                chain.iter().filter(is_wanted).for_each(|version| out.push(*version));
            }
        })
    }

    /// The whole table through a lens, once `through` is merged.
    pub(crate) fn history_rows<'a>(&'a self, lens: Lens<'a>, through: RunId) -> RowStream<'a> {
        self.stream(move |key, cursor, out| {
            out.extend_from_slice(self.zipper.look(key, lens, through, cursor))
        })
    }
}
