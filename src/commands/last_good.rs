//! The last good copy is never given up: a write that would replace it first makes sure that the
//! history has not lost keys since.

use std::path::PathBuf;

use super::{Dataset, OpenTable};
use crate::sink::replace::backup_of;
use crate::source::layout::{self, DataFile};
use crate::source::{self, Input, Need, Progress};
use crate::table::{KeyId, Marks, Origin, RowId, Table};
use crate::words::{Result, commands as say, common};

fn size(inputs: &[Input]) -> u64 {
    inputs.iter().map(|input| input.source.size()).sum()
}

impl OpenTable {
    /// Files that hold nothing at all are a history that was lost, and not one yet to be made.
    pub(crate) fn confirm_not_emptied(&self) -> Result<()> {
        let files = &self.files;
        let root = files.copy_day.map(|day| &files.copies[&day].folder).or(files
            .location
            .settings
            .history
            .as_ref());
        let is_emptied = files.history.is_empty() && files.history_file_count > 0;
        root.filter(|_| is_emptied)
            .map_or(Ok(()), |root| Err(say::empty_history().in_file(root.display())))
    }

    /// The copy before the one that was read, or else the backup.
    fn earlier_history(&self) -> Option<(PathBuf, Vec<DataFile>)> {
        let (files, location) = (&self.files, &self.files.location);
        if let Some(day) = files.copy_day {
            return files
                .copies
                .range(..day)
                .next_back()
                .map(|(_, copy)| (copy.folder.clone(), copy.files.clone()));
        }
        let backup = backup_of(location.settings.history.as_ref()?);
        Some((backup.clone(), layout::list(&backup, &location.home).ok()?))
    }
}

impl Dataset {
    pub(super) fn confirm_nothing_lost(&self) -> Result<()> {
        self.opened.confirm_not_emptied()?;
        let Some((path, listed)) = self.opened.earlier_history() else { return Ok(()) };
        // What cannot be read as this table is no good copy of it.
        let Ok(earlier) = self.files().with_history(&listed) else { return Ok(()) };
        // A merge only adds rows, so a history that has not shrunk is not worth reading twice.
        if earlier.history.is_empty()
            || (size(&earlier.history) <= size(&self.files().history)
                && !self.opened.is_sampled_whole)
        {
            return Ok(());
        }
        if self.tally.rows == 0 {
            return Err(say::empty_history().detail(path.display()));
        }
        let progress = Progress::default();
        let Ok(before) = source::load(&earlier, self.job(), Need::History, &progress) else {
            return Ok(());
        };
        let (before, now) =
            (before.table, source::load(self.files(), self.job(), Need::History, &progress)?.table);
        let mut lost: Vec<KeyId> = (0..before.key_count())
            .map(KeyId)
            .filter(|&key| self.is_lost(key, &before, &now))
            .collect();
        if !lost.is_empty() {
            let whole = self.opened.load(Need::Verdict, &progress)?;
            let has_filter = whole.had_filter(&before);
            lost.retain(|&key| !whole.never_arrived(key, &before, has_filter));
        }
        lost.first().map_or(Ok(()), |&first| {
            Err(say::lost_keys(common::keys(lost.len()), before.key(first).label(), path.display()))
        })
    }

    /// Whether no partition brought a key of `before`, not even that of the day on which it starts.
    /// A repair takes such keys out rightly.
    fn never_arrived(&self, key: KeyId, before: &Table, has_filter: bool) -> bool {
        let (table, calendar) = (self.table(), &self.zipper.calendar);
        let is_witnessed = |row: &RowId| {
            let start = before.rows.get(*row).start;
            start >= calendar.base_end() && calendar.has_partition(calendar.run_at(start))
        };
        let is_left_out = |own: KeyId| has_filter && self.is_filtered_out(own);
        before.index.rows(key).iter().all(is_witnessed)
            && table.find(before.key(key)).is_none_or(is_left_out)
    }

    /// Whether `before` too lacks keys that the filter leaves out. If not, the filter may be no
    /// more than what was lost.
    fn had_filter(&self, before: &Table) -> bool {
        let table = self.table();
        let last_start = before.rows.all(Origin::History).map(|row| row.start).max();
        let came_in_time =
            |key: KeyId| Some(table.rows.get(table.index.rows(key)[0]).start) < last_start;
        let mut left_out =
            (0..table.key_count()).map(KeyId).filter(|&key| self.is_filtered_out(key));
        left_out.any(|key| came_in_time(key) && before.find(table.key(key)).is_none())
    }

    fn is_filtered_out(&self, key: KeyId) -> bool {
        let table = self.table();
        table.index.rows(key).iter().all(|&row| table.rows.get(row).marks.contains(Marks::FILTERED))
    }

    /// A rollback takes keys out rightly, and their partitions bring them back.
    fn is_lost(&self, key: KeyId, before: &Table, now: &Table) -> bool {
        let name = before.key(key);
        let first_start =
            || before.index.rows(key).iter().map(|&row| before.rows.get(row).start).min();
        !name.is_null()
            && now.find(name).is_none()
            && self.table().find(name).is_none()
            && first_start() <= self.tally.last_start
    }
}
