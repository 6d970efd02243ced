//! The opened files of a table, and the date of each partition.

use std::collections::BTreeMap;

use chrono::Datelike;

use super::layout::DataFile;
use super::locate::{self, Location, WholeCopy};
use super::path_dates::{self, PathDate};
use super::{HistoryColumns, Input, Options, Partition, PartitionColumns};
use crate::job::typed;
use crate::table::{Day, Instant};
use crate::words::{Result, Text, source as say};

pub struct TableFiles {
    pub location: Location,
    options: Options,
    /// The history's files; of whole copies, those of the chosen one.
    pub history: Vec<Input>,
    /// How many files the history has, with those that are empty.
    pub history_file_count: usize,
    pub history_columns: Option<HistoryColumns>,
    pub copies: BTreeMap<Day, WholeCopy>,
    pub copy_day: Option<Day>,
    /// By date, once they have been opened.
    pub partitions: Vec<Partition>,
    pub partition_columns: PartitionColumns,
    /// The partitions' files that are still being copied, with their dates.
    pub copying: Vec<(Option<Instant>, String)>,
    pub notes: Vec<Text>,
}

impl TableFiles {
    /// Opens the history's files. With `may_be_new`, it need not exist.
    pub fn open_history(location: Location, may_be_new: bool) -> Result<TableFiles> {
        let (settings, mut notes) = (&location.settings, Vec::new());
        if let Some((rival, used)) = location.rival.as_ref().zip(settings.history.as_ref()) {
            notes.push(say::rival_history(used.display(), rival.display()));
        }
        let root = settings
            .history
            .as_deref()
            .filter(|root| !may_be_new || root.exists() || root.as_os_str() == "-");
        let listed =
            root.map(|root| location.list(root, &mut notes)).transpose()?.unwrap_or_default();
        let copies = root.map(|root| locate::copies(root, &listed, settings)).unwrap_or_default();
        let mut files = TableFiles {
            options: Options::of(settings)?,
            history: Vec::new(),
            history_file_count: 0,
            history_columns: None,
            copy_day: locate::chosen_copy(&copies, settings)?,
            copies,
            partitions: Vec::new(),
            partition_columns: PartitionColumns::default(),
            copying: Vec::new(),
            notes,
            location,
        };
        files.use_history(files.copy_day.map_or(listed, |day| files.copies[&day].files.clone()))?;
        Ok(files)
    }

    fn use_history(&mut self, listed: Vec<DataFile>) -> Result<()> {
        if let Some(file) = listed.iter().find(|file| file.copying && !self.location.is_guess) {
            return Err(say::still_copying().in_file(&file.name));
        }
        (self.history, self.history_file_count) = (self.open_stored(&listed)?, listed.len());
        self.history_columns = HistoryColumns::of(self)?;
        Ok(())
    }

    /// Opens files that hold stored rows, less the empty ones that Hive leaves.
    pub fn open_stored(&self, listed: &[DataFile]) -> Result<Vec<Input>> {
        let mut inputs =
            Input::open_all(listed, &self.options, &self.location.settings.columns, false)?;
        inputs.retain(|input| !input.is_empty());
        Ok(inputs)
    }

    /// Other files of the same history, such as its backup, with no partitions.
    pub fn with_history(&self, listed: &[DataFile]) -> Result<TableFiles> {
        let header = self.history.iter().find_map(Input::header);
        let names = header.unwrap_or(&self.location.settings.columns);
        let mut history = Input::open_all(listed, &self.options, names, header.is_none())?;
        history.retain(|input| !input.is_empty());
        Ok(TableFiles {
            location: self.location.clone(),
            options: self.options.clone(),
            history_file_count: listed.len(),
            history,
            history_columns: self.history_columns.clone(),
            copies: BTreeMap::new(),
            copy_day: None,
            partitions: Vec::new(),
            partition_columns: self.partition_columns.clone(),
            copying: Vec::new(),
            notes: Vec::new(),
        })
    }

    /// PATH turned out to hold partitions, and no history.
    pub fn take_as_partitions(&mut self) {
        let settings = &mut self.location.settings;
        settings.partitions.extend(settings.history.take());
        (self.history, self.history_columns, self.history_file_count) = (Vec::new(), None, 0);
        (self.copies, self.copy_day, self.location.is_guess) = (BTreeMap::new(), None, false);
    }

    /// The dated folders turned out to be parts of one table.
    pub fn take_as_union(&mut self) -> Result<()> {
        self.copy_day = None;
        let listed =
            std::mem::take(&mut self.copies).into_values().flat_map(|copy| copy.files).collect();
        self.use_history(listed)
    }

    /// Opens the partitions' files. `last_start` is the history's, which dates names with no year.
    pub fn open_partitions(&mut self, last_start: Option<Day>) -> Result<()> {
        let settings = &self.location.settings;
        let mut listed = Vec::new();
        for root in &settings.partitions {
            listed.extend(self.location.list(root, &mut self.notes)?);
        }
        listed.sort_by(|a, b| a.path.cmp(&b.path));
        listed.dedup_by(|a, b| a.path == b.path);
        let dates = path_dates::of_all(&listed);
        let full_date = |date: &Option<PathDate>| {
            if let Some(PathDate::Full(date)) = date { Some(*date) } else { None }
        };
        let since =
            settings.since.as_deref().map(|text| typed::partitions(text, settings)).transpose()?;

        let (mut wanted, mut wanted_dates) = (Vec::new(), Vec::new());
        for (file, date) in listed.into_iter().zip(dates) {
            if file.copying {
                self.copying.push((full_date(&date), file.name));
            } else if full_date(&date).zip(since).is_none_or(|(date, (first, _))| date >= first) {
                wanted.push(file);
                wanted_dates.push(date);
            }
        }
        let header = self.history.iter().find_map(Input::header);
        let is_headerless = header.is_none() && !self.history.is_empty();
        let options = self.options.for_partitions(settings);
        let inputs =
            Input::open_all(&wanted, &options, header.unwrap_or(&settings.columns), is_headerless)?;

        let mut anchor =
            wanted_dates.iter().filter_map(full_date).max().map(Instant::day).or(last_start);
        if anchor.is_none() {
            anchor = own_day_among_values(&inputs, &wanted_dates)?;
        }
        for (input, date) in inputs.into_iter().zip(wanted_dates) {
            let date = match date {
                Some(PathDate::NoYear(month, day)) => {
                    let no_year = || say::no_year().in_file(&input.file.name);
                    Some(with_year(month, day, settings.year, anchor).ok_or_else(no_year)?.start())
                }
                other => full_date(&other),
            };
            self.partitions.push(Partition { input, date });
        }
        self.partitions.sort_by_key(|partition| partition.date);
        Ok(())
    }

    /// The dates in the partitions' paths, in order.
    pub fn partition_dates(&self) -> Vec<Instant> {
        let mut dates: Vec<Instant> =
            self.partitions.iter().filter_map(|partition| partition.date).collect();
        dates.dedup();
        dates
    }

    /// An earlier whole copy to start the replay from, where the partitions do not reach back to
    /// the first load.
    pub(super) fn base_copy(&self) -> Result<Vec<Input>> {
        let Some(first) = self.partitions.first().and_then(|first| first.date) else {
            return Ok(Vec::new());
        };
        let copy = self
            .copies
            .range(first.day() - 1..)
            .next()
            .filter(|(day, _)| Some(**day) < self.copy_day);
        copy.map_or(Ok(Vec::new()), |(_, copy)| self.open_stored(&copy.files))
    }
}

/// The day in the given year, or else in the year that brings it nearest to `anchor`.
fn with_year(month: u32, day: u32, year: Option<i32>, anchor: Option<Day>) -> Option<Day> {
    if let Some(year) = year {
        return Day::from_ymd(year, month, day);
    }
    let anchor = anchor?;
    let days =
        (-1..=1).filter_map(|offset| Day::from_ymd(anchor.date().year() + offset, month, day));
    days.min_by_key(|day| (*day - anchor).abs())
}

/// A partition's own day is often the latest among its values, as a new user's `regdate` is.
fn own_day_among_values(inputs: &[Input], dates: &[Option<PathDate>]) -> Result<Option<Day>> {
    let mut found = None;
    for (input, date) in inputs.iter().zip(dates).rev().take(3) {
        let Some(PathDate::NoYear(month, day)) = *date else { continue };
        let values = input.head(128)?.into_iter().flatten().flatten();
        let days = values
            .filter_map(|value| crate::table::stamp::evident(value.as_bytes()))
            .map(|stamp| stamp.wall);
        let latest =
            days.filter(|wall| *wall < crate::table::stamp::FAR_FUTURE).max().map(Instant::day);
        found = found.max(
            latest.filter(|latest| (latest.date().month(), latest.date().day()) == (month, day)),
        );
    }
    Ok(found)
}
