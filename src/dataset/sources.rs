//! The opened files of a table, and the day of each partition.

use std::collections::BTreeMap;

use chrono::Datelike;

use super::locate::{self, Location, WholeCopy};
use super::typed;
use crate::read::dated::{self, PathDate};
use crate::read::layout::DataFile;
use crate::read::{Input, Options};
use crate::table::{Day, Instant};
use crate::words::{Result, Text, dataset as say, read};

/// A partition's file, with the date in its path.
#[derive(Clone, Debug)]
pub struct Partition {
    pub file: DataFile,
    pub date: Option<PathDate>,
}

impl Partition {
    pub fn instant(&self) -> Option<Instant> {
        if let Some(PathDate::Full(instant)) = self.date { Some(instant) } else { None }
    }
}

pub struct Sources {
    pub location: Location,
    pub options: Options,
    /// The history's files; of whole copies, those of the chosen one.
    pub history: Vec<Input>,
    pub copies: BTreeMap<Day, WholeCopy>,
    pub copy_day: Option<Day>,
    /// Every partition, opened or not, by day.
    pub partitions: Vec<Partition>,
    pub notes: Vec<Text>,
}

impl Sources {
    /// Lists the files, and opens the history's. With `may_be_new`, it need not exist.
    pub fn open(location: Location, may_be_new: bool) -> Result<Sources> {
        let (settings, mut notes) = (&location.settings, Vec::new());
        notes.extend(
            location
                .rival
                .iter()
                .zip(&settings.history)
                .map(|(rival, used)| say::rival_history(used.display(), rival.display())),
        );
        let root = settings.history.as_deref().filter(|root| !may_be_new || root.exists() || root.as_os_str() == "-");
        let files = root.map(|root| location.list(root, &mut notes)).transpose()?.unwrap_or_default();
        let copies = root.map(|root| locate::copies(root, &files, settings)).unwrap_or_default();
        let mut sources = Sources {
            options: typed::options(settings)?,
            history: Vec::new(),
            copy_day: locate::chosen_copy(&copies, settings)?,
            copies,
            partitions: Vec::new(),
            notes,
            location: location.clone(),
        };
        sources.open_history(sources.copy_day.map_or(files, |day| sources.copies[&day].files.clone()))?;
        for root in &settings.partitions {
            let files = location.list(root, &mut sources.notes)?;
            sources.add_partitions(files);
        }
        match root {
            Some(root) if sources.history.is_empty() && sources.partitions.is_empty() && !location.is_guess => {
                Err(say::empty(root.display()))
            }
            None if sources.partitions.is_empty() => {
                Err(say::empty(settings.partitions.first().unwrap_or(&location.home).display()))
            }
            _ => Ok(sources),
        }
    }

    fn open_history(&mut self, files: Vec<DataFile>) -> Result<()> {
        if let Some(file) = files.iter().find(|file| file.copying && !self.location.is_guess) {
            return Err(read::still_copying().in_file(&file.name));
        }
        self.history = self.open_files(&files)?;
        Ok(())
    }

    /// Opens files that hold stored rows, less the empty ones that Hive leaves.
    pub fn open_files(&self, files: &[DataFile]) -> Result<Vec<Input>> {
        let mut inputs = Input::open_all(files, &self.options, &self.location.settings.columns, false)?;
        inputs.retain(|input| !input.is_empty());
        Ok(inputs)
    }

    fn add_partitions(&mut self, files: Vec<DataFile>) {
        self.partitions.extend(files.into_iter().map(|file| Partition { date: dated::of(&file), file }));
        self.partitions.sort_by(|a, b| (a.instant(), &a.file.path).cmp(&(b.instant(), &b.file.path)));
        self.partitions.dedup_by(|a, b| a.file.path == b.file.path);
    }

    /// PATH turned out to hold partitions, and no history.
    pub fn take_as_partitions(&mut self) -> Result<()> {
        let settings = &mut self.location.settings;
        settings.partitions.extend(settings.history.take());
        (self.history, self.copies, self.copy_day, self.location.is_guess) = Default::default();
        let files = self.location.list(&self.location.settings.partitions[0], &mut Vec::new())?;
        self.add_partitions(files);
        Ok(())
    }

    /// The dated folders turned out to be parts of one table.
    pub fn take_as_union(&mut self) -> Result<()> {
        self.copy_day = None;
        let files = std::mem::take(&mut self.copies).into_values().flat_map(|copy| copy.files).collect();
        self.open_history(files)
    }

    /// Gives names such as `userinfo0621.dat` the year that brings them nearest to `anchor`.
    pub fn settle_years(&mut self, anchor: Option<Day>) -> Result<()> {
        let anchor = self.partitions.iter().filter_map(Partition::instant).next_back().map(Instant::day).or(anchor);
        for partition in &mut self.partitions {
            let Some(PathDate::NoYear(month, day)) = partition.date else { continue };
            let near = |anchor: Day| {
                let years = (-1..=1).filter_map(|offset| Day::from_ymd(anchor.date().year() + offset, month, day));
                years.min_by_key(|day| (*day - anchor).abs())
            };
            let day = self
                .location
                .settings
                .year
                .map_or_else(|| anchor.and_then(near), |year| Day::from_ymd(year, month, day));
            partition.date =
                Some(PathDate::Full(day.ok_or_else(|| say::no_year().in_file(&partition.file.name))?.start()));
        }
        self.add_partitions(Vec::new());
        Ok(())
    }

    /// The day on which a partition's versions start.
    pub fn day(&self, partition: &Partition) -> Option<Day> {
        Some(partition.instant()?.day() + self.location.settings.day_offset.unwrap_or(0).into())
    }

    /// The days that the partitions' paths name, in order.
    pub fn days(&self) -> Vec<Day> {
        let mut days: Vec<Day> = self.partitions.iter().filter_map(|partition| self.day(partition)).collect();
        days.dedup();
        days
    }
}
