//! The keys that differ between two times, as rows to write.

use super::Dataset;
use crate::merge::Cursor;
use crate::query::{self, Difference, Terms, When};
use crate::sink::RowStream;
use crate::table::record::{self, Field};
use crate::table::{Column, Table};

impl Dataset {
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
        let has_no_terms = terms.is_empty();
        let select = move |key, cursor: &mut Cursor, out: &mut Vec<Difference>| {
            let chain = self.standing(key, cursor);
            let found = query::difference(table, chain, from, to);
            out.extend(
                found.filter(|found| has_no_terms || found.fits(terms, table, chain, from, to)),
            );
        };
        let key_leads = schema.key.iter().copied().eq((0..schema.key.len()).map(Column));
        let attribute_count = attributes.len();
        let print = move |found: &Difference, out: &mut Vec<u8>| {
            let Some(any) = found.after.or(found.before) else { return };
            table.rows.key(any.row).push_fields(out);
            out.extend_from_slice(found.change.name().as_bytes());
            if brief {
                out.push(b',');
                record::push(out, self.describe(found).as_bytes());
            }
            for side in [found.before, found.after].into_iter().filter(|_| !brief) {
                match side.map(|version| table.rows.values(version.row)) {
                    None => out.resize(out.len() + attribute_count, b','),
                    Some(values) if key_leads => {
                        let key = record::fields(values).take(schema.key.len());
                        let key_len: usize = key.map(|field| field.0.len() + 1).sum();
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
            for version in [&found.before, &found.after].into_iter().flatten() {
                table.rows.warm_text(version.row);
            }
            table.rows.warm_keys(found.after.or(found.before).map(|any| any.row).into_iter());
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
