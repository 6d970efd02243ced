//! What the SQL cannot express. A rule is refused by name, and never left out.

use super::{DateFormat, DateType, Dialect, Script, Warehouse, dates};
use crate::job::Feed;
use crate::table::{Tick, stamp};
use crate::words::{Result, sql as say};

/// The templates' own tables, which would hide a user's of the same name.
const OWN_TABLES: &str = "old_rows open_rows day_rows ranked incoming changes closing problems new_rows latest \
    spans merged_days horizon symptoms turns suspects witnesses lalian_keys opening reach all_rows \
    tally verdict lalian_stop lalian_state lalian_patch lalian_next lalian_export \
    lalian_false lalian_rows";
const OWN_PREFIX: &str = "lalian_";

impl Warehouse {
    pub(super) fn confirm(&self, job: &Script) -> Result<()> {
        self.confirm_names()?;
        match job {
            Script::Repair(_) => return Ok(()),
            _ if self.dialect == Dialect::Postgres => return Err(say::only_repair()),
            _ => {}
        }
        let convention = &self.convention;
        let (Some(format), Tick::Micros(_)) = (dates::sortable(convention), convention.tick) else {
            return Err(say::unsortable_dates(
                convention.start_text(stamp::FAR_FUTURE - 86_400_000_000),
            ));
        };
        let is_date = |end: &String| stamp::evident(end.as_bytes()).is_some();
        if self.date_type.is_some_and(|kind| kind != DateType::String)
            && (format != DateFormat::Dashed || !convention.open_end.as_ref().is_none_or(is_date))
        {
            return Err(say::not_of_date_type());
        }
        let merges = matches!(job, Script::Init { .. } | Script::Merge { .. });
        let compares = matches!(job, Script::Suspects(export) if export.compares);
        if self.feed == Feed::Journal && (merges || compares) {
            return Err(say::journal());
        }
        if convention.timed
            && (merges || (matches!(job, Script::Suspects(_)) && format != DateFormat::Dashed))
        {
            return Err(say::timed());
        }
        match self.schema.delete_marker() {
            Some(column) if merges => Err(say::delete_marker(self.schema.name(column))),
            _ => Ok(()),
        }
    }

    fn confirm_names(&self) -> Result<()> {
        let schema = &self.schema;
        let columns = (schema.values.iter().chain([&schema.start, &schema.end, &self.day_column]))
            .chain(self.order_by.iter().chain(&self.created))
            .chain(self.deleted_when.iter().map(|(column, _)| column))
            .chain(self.copies.iter().map(|(column, _)| column));
        for name in columns.clone().chain(&self.history.0).chain(&self.partitions.0) {
            if name.is_empty() || name.contains(char::is_control) {
                return Err(say::unwritable_name(name));
            }
            if self.dialect.is_lake() && name.contains("${")
                || self.dialect == Dialect::Hive && name.contains(';')
            {
                return Err(say::substituted_name(name));
            }
        }
        if let Some(name) =
            columns.into_iter().find(|name| name.to_lowercase().starts_with(OWN_PREFIX))
        {
            return Err(say::own_column(name, OWN_PREFIX));
        }
        for table in
            [&self.history, &self.partitions].into_iter().filter(|table| table.0.len() == 1)
        {
            if OWN_TABLES.split(' ').any(|own| own.eq_ignore_ascii_case(table.last())) {
                return Err(say::own_table(table.last()));
            }
        }
        if let Some(name) = self.folders.iter().find(|name| !self.columns().contains(name)) {
            return Err(say::unknown_partition_column(name));
        }
        if self.copies.is_some() && !self.folders.is_empty() && self.dialect == Dialect::Hive {
            return Err(say::copies_and_folders());
        }
        if self.history == self.partitions {
            return Err(say::same_table());
        }
        match &self.copies {
            Some((column, _)) if schema.find(column).is_some() => {
                Err(say::copy_column_is_stored(column))
            }
            _ => Ok(()),
        }
    }
}
