//! What stops a command when the partitions' rows or the files cannot be trusted.

use std::path::{Path, PathBuf};

use super::Dataset;
use crate::job::{FILE_NAME, Feed};
use crate::merge::{KeyRewrite, Objection, RunId, Totals};
use crate::source::{layout, locate};
use crate::table::{Instant, Origin, RowId};
use crate::words::{Error, Result, commands as say, common, source, visible};

// Each help text is in English, then in Chinese.
#[derive(Clone, Copy, Debug, Default, clap::Args)]
#[non_exhaustive]
pub struct Allow {
    /// Go on although a day's partition is missing
    ///
    /// 即使缺少某天的分区也继续
    #[arg(long = "allow-gaps")]
    pub gaps: bool,
    /// Go on although a snapshot is empty or closes over 20% of the open keys
    ///
    /// 即使快照为空或会关闭超过 20% 的开链键也继续
    #[arg(long = "allow-deletes")]
    pub deletes: bool,
    /// Write NULL in a new row's columns that the partitions cannot fill
    ///
    /// 新行中分区无法提供的列写入 NULL
    #[arg(long = "allow-nulls")]
    pub nulls: bool,
}

/// A snapshot that closes so many keys that it may not have been whole.
pub(super) struct CutShort {
    pub run: RunId,
    pub closed: u64,
    pub open: u64,
}

impl Dataset {
    pub(crate) fn confirm_dates(&self) -> Result<()> {
        let Some(bad) = &self.tally.bad_date else { return Ok(()) };
        let error = if bad.text.trim().is_empty() {
            source::no_date()
        } else if self.table().schema.start.eq_ignore_ascii_case("__START_AT")
            && bad.text.parse::<u64>().is_ok()
        {
            source::sequenced_by_number()
        } else {
            source::bad_date(&bad.text)
        };
        Err(error.in_file(&bad.place.file).on_line(bad.place.line))
    }

    /// Fails if text that was read a second time was no longer there.
    pub(super) fn confirm_read_whole(&self) -> Result<()> {
        self.table()
            .rows
            .lost_file()
            .map_or(Ok(()), |file| Err(source::changed_while_read().in_file(file)))
    }

    /// Fails if a partition with such a date is still being copied.
    pub(super) fn confirm_copied(&self, is_needed: impl Fn(Instant) -> bool) -> Result<()> {
        let copying = self.files().copying.iter().find(|(date, _)| date.is_none_or(&is_needed));
        copying.map_or(Ok(()), |(_, file)| Err(source::still_copying().in_file(file)))
    }

    /// Whether a key gets a row from the partitions although some column cannot be made from it.
    pub(super) fn lacks_values(&self, rewrite: &KeyRewrite) -> bool {
        let table = self.table();
        let is_new = |row: RowId| table.rows.origin(row) == Origin::Partition;
        rewrite.touched(table).any(|row| is_new(row.version.row))
            && !table.schema.not_compared().is_empty()
    }

    pub(super) fn unfillable(&self) -> Error {
        let schema = &self.table().schema;
        say::unfillable(schema.names(&schema.not_compared()).join(", "))
    }

    pub(super) fn confirm_no_objection(&self, totals: &Totals) -> Result<()> {
        totals.objection.map_or(Ok(()), |objection| Err(self.objection(objection)))
    }

    /// The snapshots that close over a fifth of the keys, where `open` were open before the first.
    pub(super) fn cut_short<'a>(
        &self,
        totals: &'a Totals,
        open: u64,
    ) -> impl Iterator<Item = CutShort> + use<'a> {
        let is_of_snapshots = self.zipper.rules.feed == Feed::Snapshots;
        totals
            .mass_deletes(open)
            .filter(move |_| is_of_snapshots)
            .map(|(run, closed, open)| CutShort { run, closed, open })
    }

    pub(super) fn cut_short_error(&self, CutShort { run, closed, open }: CutShort) -> Error {
        say::cut_short(self.zipper.calendar.name(run), closed, common::keys(open))
    }

    pub(super) fn objection(&self, Objection { run, key, row, rival }: Objection) -> Error {
        let (table, day) = (self.table(), self.zipper.calendar.name(run));
        let Some(rival) = rival else {
            let place = table.rows.place(row);
            return say::null_key(day).in_file(place.file).on_line(place.line);
        };
        let (first, second) = (row.min(rival), row.max(rival));
        let line = |own: RowId, other: RowId| {
            let values = table.changes(own, other).take(3).map(|(column, value, _)| {
                format!(
                    "{}={}",
                    table.schema.name(column),
                    visible::cell(value.value().as_deref(), "·")
                )
            });
            format!("{}   {}", table.rows.place(own), values.collect::<Vec<_>>().join(" "))
        };
        let label = table.key(key).label();
        let error = if self.zipper.rules.order_by.is_some() {
            say::tied_rows(label, day)
        } else {
            say::conflicting_rows(label, day)
        };
        error.detail(line(first, second)).detail(line(second, first))
    }

    /// Fails if writing `output` would change an input, or leave a file that is then read as one.
    pub(crate) fn confirm_not_input(&self, output: &Path) -> Result<()> {
        let settings = self.settings();
        let absolute = std::path::absolute(output).unwrap_or_default();
        let existing = absolute.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(&absolute);
        let is_data = output.exists()
            || !output.file_name().is_some_and(|name| layout::is_ignored(&name.to_string_lossy()));
        let is_touched = |input: &PathBuf| {
            locate::is_same(output, input)
                || (input.is_dir() && is_data && locate::is_within(existing, input))
        };
        let settings_file = self.location().home.join(FILE_NAME);
        if settings
            .history
            .iter()
            .chain(&settings.partitions)
            .chain([&settings_file])
            .any(is_touched)
        {
            return Err(say::output_is_input(output.display()));
        }
        Ok(())
    }
}
