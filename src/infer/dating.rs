//! Decides where a partition's row gets its day, if not from its file's path.

use super::interval_columns::Profile;
use crate::job::{Feed, Job, Sample, Settings, Starts};
use crate::table::names::{self, CHANGE_TIME, CHANGE_TYPE};
use crate::table::{Instant, Schema, stamp};
use crate::words::{Result, job as say};

/// Columns are given by their places among the partitions'.
#[derive(Clone, Debug, Default)]
pub struct Dating {
    pub day_column: Option<usize>,
    /// Whether that column gives the time of each change, and not the day of a partition.
    pub is_journal: bool,
    /// Whether the partitions are what `convert` writes.
    pub is_converted: bool,
    /// Columns that only repeat the partition's day or steer the merge, which a new history does
    /// not store.
    pub steering: Vec<usize>,
}

/// What the partitions' paths are like.
#[derive(Clone, Copy)]
pub struct Paths {
    pub has_undated: bool,
    /// One file, in no `name=value` folder: `export_20240101.csv` was only saved on that day.
    pub is_one_export: bool,
    /// Whether the files have no header.
    pub is_positional: bool,
    /// Whether `merge` is about to take a lone file with no day as tonight's partition.
    pub may_be_tonights: bool,
}

struct Columns<'a> {
    heads: &'a Sample,
    history: Option<&'a Schema>,
    settings: &'a Settings,
}

impl Dating {
    pub fn of(
        heads: &Sample,
        history: Option<&Schema>,
        paths: Paths,
        settings: &Settings,
    ) -> Result<Dating> {
        let columns = Columns { heads, history, settings };
        let change_type = columns.change_type();
        let change_time = change_type.and(columns.find(CHANGE_TIME));
        let mut steering: Vec<usize> =
            columns.named_as_days().filter(|column| columns.repeats_path(*column)).collect();
        steering.extend(change_type);

        let journal_column = columns.journal_column(paths, change_time)?;
        let day_column = match journal_column {
            Some(column) => Some(column),
            None => columns.day_column(paths, &steering)?,
        };
        steering
            .extend(day_column.filter(|_| journal_column.is_none()).into_iter().chain(change_time));
        Ok(Dating {
            day_column,
            is_journal: journal_column.is_some(),
            is_converted: change_type.is_some(),
            steering,
        })
    }

    pub(super) fn apply(&self, job: &mut Job) {
        job.rules.day_column = self.day_column;
        if let Some(column) = self.day_column.filter(|_| self.is_journal) {
            job.rules.feed = Feed::Journal;
            if job.convention.timed {
                job.rules.starts = Starts::Row(job.partition_column(column));
            }
        }
    }
}

impl Columns<'_> {
    fn find(&self, name: &str) -> Option<usize> {
        Schema::position(&self.heads.names, name)
    }

    fn given(&self, setting: &str, name: &Option<String>) -> Result<Option<usize>> {
        let name = name.as_deref().filter(|_| !self.heads.names.is_empty());
        name.map(|name| self.settings.column_in(setting, name, &self.heads.names)).transpose()
    }

    fn is_stored(&self, column: usize) -> bool {
        self.history.is_some_and(|schema| schema.find(&self.heads.names[column]).is_some())
    }

    fn is_dated(&self, column: usize) -> bool {
        Profile::of(self.heads, column).is_dated()
    }

    fn change_type(&self) -> Option<usize> {
        let is_change = |value: &str| ["insert", "update", names::DELETE].contains(&value);
        self.find(CHANGE_TYPE)
            .filter(|&column| !self.is_stored(column) && self.heads.column(column).all(is_change))
    }

    fn named_as_days(&self) -> impl Iterator<Item = usize> {
        names::day_columns(&self.heads.names).filter_map(|name| self.find(name))
    }

    fn named_day_column(&self) -> Option<usize> {
        self.named_as_days().find(|&column| self.is_dated(column) || self.heads.is_empty())
    }

    fn repeats_path(&self, column: usize) -> bool {
        let day =
            |row: usize| Some(stamp::evident(self.heads.get(row, column)?.as_bytes())?.wall.day());
        let mut filled =
            self.heads.rows().filter(|row| self.heads.get(*row, column).is_some()).peekable();
        filled.peek().is_some()
            && filled.all(|row| day(row) == self.heads.path_date(row).map(Instant::day))
    }

    /// The column that dates each change, if the partitions are a journal.
    fn journal_column(&self, paths: Paths, change_time: Option<usize>) -> Result<Option<usize>> {
        let order_by = self.given("order-by", &self.settings.order_by)?;
        let own_start = self.history.and_then(|schema| self.find(&schema.start));
        if self.settings.feed == Some(Feed::Journal) && !self.heads.names.is_empty() {
            let column = order_by.or(change_time).or(own_start).or_else(|| self.named_day_column());
            return column.map(Some).ok_or_else(say::journal_needs_order);
        }
        if self.settings.feed.is_some() || !paths.has_undated || self.settings.day_column.is_some()
        {
            return Ok(None);
        }
        let is_update_time = |column: &usize| {
            names::is_audit_time(&self.heads.names[*column]) && self.is_dated(*column)
        };
        let update_times: Vec<usize> = (0..self.heads.names.len()).filter(is_update_time).collect();
        let only_update_time = update_times
            .first()
            .copied()
            .filter(|_| update_times.len() == 1 && self.history.is_none());
        let implied = order_by
            .or(only_update_time)
            .filter(|_| self.named_day_column().is_none() && !paths.may_be_tonights);
        Ok(change_time.or(own_start).or(implied))
    }

    fn day_column(&self, paths: Paths, steering: &[usize]) -> Result<Option<usize>> {
        // The warehouse's day column is in the names of the folders, where files have no such
        // column.
        let is_in_paths = !paths.has_undated
            && self.settings.day_column.as_deref().is_some_and(|name| self.find(name).is_none());
        if let Some(given) =
            self.given("day-column", &self.settings.day_column.clone().filter(|_| !is_in_paths))?
        {
            return Ok(Some(given));
        }
        if paths.has_undated {
            let last = self
                .heads
                .names
                .len()
                .checked_sub(1)
                .filter(|_| paths.is_positional && self.history.is_none());
            return Ok(self.named_day_column().or(last.filter(|last| self.is_dated(*last))));
        }
        let is_a_rows_own = |column: usize| {
            self.is_stored(column)
                || ["date", "day", "日期"].contains(&self.heads.names[column].as_str())
        };
        Ok(self.named_day_column().filter(|column| {
            paths.is_one_export && !is_a_rows_own(*column) && !steering.contains(column)
        }))
    }
}
