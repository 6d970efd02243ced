//! The last good copy is never given up: a write that would replace it first makes sure that the
//! history has not lost keys since.

use std::path::PathBuf;

use super::{Dataset, OpenTable};
use crate::sink::replace::backup_of;
use crate::source::layout::{self, DataFile};
use crate::source::{self, Input, Need, Progress};
use crate::table::{KeyId, Table};
use crate::words::{Result, commands as say, common};

fn size(inputs: &[Input]) -> u64 {
    inputs.iter().map(|input| input.source.size()).sum()
}

impl OpenTable {
    /// Files that hold nothing at all are a history that was lost, and not one yet to be made.
    pub(super) fn confirm_not_emptied(&self) -> Result<()> {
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
        let load = |files| {
            source::load(files, self.job(), Need::History, &Progress::default())
                .map(|loaded| loaded.table)
        };
        let Ok(before) = load(&earlier) else { return Ok(()) };
        let now = load(self.files())?;
        let lost: Vec<KeyId> = (0..before.key_count())
            .map(KeyId)
            .filter(|&key| self.is_lost(key, &before, &now))
            .collect();
        lost.first().map_or(Ok(()), |&first| {
            Err(say::lost_keys(common::keys(lost.len()), before.key(first).label(), path.display()))
        })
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
