//! A repair as a patch for the warehouse: every row of the mended keys, and what becomes of it.

use std::collections::BTreeMap;

use super::{Dataset, Revision};
use crate::sink::Printer;
use crate::sql::{Action, Dialect, Patch, Script, TableName, Warehouse};
use crate::table::{Origin, record};
use crate::words::{Lang, Result};

impl Dataset {
    pub(crate) fn patch(&self, revision: &Revision) -> Patch {
        let (table, mut rows) = (self.table(), Vec::new());
        let mut printer = Printer::new(table);
        for key in &revision.rewrite.keys {
            // How many times each record is there before the repair, and after it.
            let mut counts = BTreeMap::<Vec<u8>, [usize; 2]>::new();
            let stored = table.index.rows(key.key).iter();
            for &row in stored.filter(|&&row| table.rows.origin(row) == Origin::History) {
                counts.entry(table.rows.record(row).to_vec()).or_default()[0] += 1;
            }
            for row in &key.rows {
                let mut record = Vec::new();
                match row.replaces.filter(|_| row.is_untouched(table)) {
                    Some(stored) => record.extend_from_slice(table.rows.record(stored)),
                    None => {
                        printer.push_row(row, &mut record);
                        record.pop();
                    }
                }
                counts.entry(record).or_default()[1] += 1;
            }
            for (record, [before, after]) in counts {
                let values = record::values(&record);
                let values: Vec<_> =
                    table.schema.file_order.iter().map(|column| values[column.0].clone()).collect();
                // Equal rows cannot be told apart, so all go, and as many as are due come back.
                let actions = match before == after {
                    true => vec![Action::Keep; before],
                    false => [vec![Action::Remove; before], vec![Action::Add; after]].concat(),
                };
                rows.extend(actions.into_iter().map(|action| (action, values.clone())));
            }
        }
        Patch { rows, keys: revision.rewrite.keys.len(), copy: self.files().copy_day }
    }

    /// The patch for a table that is laid out as its files are, and without `name` named so too.
    pub(crate) fn patch_script(
        &self,
        revision: &Revision,
        dialect: Dialect,
        name: Option<TableName>,
        lang: Lang,
    ) -> Result<String> {
        let (own, patch) = (self.warehouse(), self.patch(revision));
        self.confirm_read_whole()?;
        Warehouse { dialect, history: name.unwrap_or(own.history.clone()), ..own }
            .script_text(&Script::Repair(patch), lang)
    }
}
