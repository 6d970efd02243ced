//! Describes the history's files: their columns, and how their dates are read and written.

use super::interval_columns::{self, Profile};
use super::names;
use super::sources::Sources;
use crate::read::{Clock, Habit, Habits, Input, Sample, Shape, Stop, Take};
use crate::table::{Column, Instant, Schema, Zone, stamp};
use crate::words::{Result, dataset as say};

pub const SAMPLE_ROWS: usize = 128;

/// The history as its files have it.
pub struct Stored {
    pub names: Vec<String>,
    /// How many of the columns are in the files; the rest are their folders' names.
    pub width: usize,
    pub is_named: bool,
    pub start: usize,
    pub end: usize,
    /// Rows in the order of `names`.
    pub sample: Sample,
    dated: Vec<usize>,
}

/// A header's names, with one made up for each that is blank or repeated.
pub fn distinct(header: &[String]) -> Vec<String> {
    let mut seen = foldhash::HashSet::default();
    let name = |(index, name): (usize, &String)| match name.is_empty() || !seen.insert(name.clone()) {
        true => names::numbered(index),
        false => name.clone(),
    };
    header.iter().enumerate().map(name).collect()
}

/// The value of the folder that stands for a column.
pub fn from_path(input: &Input, name: &str) -> Option<Take> {
    let found = input.file.path_columns().find(|(column, _)| Schema::fold(column) == Schema::fold(name));
    found.map(|(_, value)| Take::Fixed(value.map(String::from)))
}

pub fn arrange(row: &[Option<String>], take: &[Take]) -> Vec<Option<String>> {
    let value = |take: &Take| match take {
        Take::Field(index) => row.get(*index).cloned().flatten(),
        Take::Fixed(value) => value.clone(),
    };
    take.iter().map(value).collect()
}

impl Stored {
    /// `None` if the files have no start and end.
    pub fn describe(
        sources: &Sources,
        habits: &mut Habits,
        clock: &mut Clock,
        rows: usize,
    ) -> std::result::Result<Option<Stored>, Stop> {
        let (inputs, settings) = (&sources.history, &sources.location.settings);
        let Some(first) =
            inputs.iter().find(|input| input.header().is_some()).or(inputs.iter().max_by_key(|input| input.size()))
        else {
            return Ok(None);
        };
        let mut names: Vec<String> = Vec::new();
        for header in inputs.iter().filter_map(Input::header) {
            let new: Vec<String> = distinct(header)
                .into_iter()
                .filter(|name| names.is_empty() || Schema::position(&names, name).is_none())
                .collect();
            names.extend(new);
        }
        let width = if names.is_empty() { usual_width(sources, habits, clock)? } else { names.len() };
        let is_role = |name: &str| names::is_start(name) || names::is_end(name);
        let is_folder = settings.history.as_ref().is_some_and(|root| root.is_dir());
        let is_column = |(name, value): &(&str, Option<&str>)| {
            let is_date = value.is_some_and(|value| {
                stamp::parse(value.as_bytes(), clock.order).is_some() || stamp::is_far_future(value.as_bytes())
            });
            (is_role(name) || (is_folder && !is_date) || settings.end.as_deref() == Some(name))
                && Schema::position(&names, name).is_none()
        };
        let folders: Vec<String> =
            first.file.path_columns().filter(is_column).map(|(name, _)| name.to_owned()).collect();

        let is_named = !names.is_empty() || !settings.columns.is_empty();
        if names.is_empty() {
            let given = settings.columns.iter().filter(|name| Schema::position(&folders, name).is_none());
            names = if is_named { given.cloned().collect() } else { (0..width).map(names::numbered).collect() };
            if names.len() != width && sources.location.is_guess {
                return Ok(None);
            } else if names.len() > width || (names.len() < width && !first.is_uniform()) {
                return Err(say::columns_miscounted(names.len(), width).in_file(&first.file.name).into());
            }
        }
        let width = names.len();
        names.extend(folders);
        let mut stored = Stored { names, width, is_named, start: 0, end: 0, sample: Vec::new(), dated: Vec::new() };
        stored.take_sample(sources, habits, clock, rows)?;
        // Without a header, these are the names that the inferred columns get.
        let unnamed = super::Settings {
            start: settings.start.clone().filter(|name| name != "start_date"),
            end: settings.end.clone().filter(|name| name != "end_date"),
            ..Default::default()
        };
        let is_history =
            !sources.location.is_guess || (sources.copies.is_empty() && crate::read::dated::of(&first.file).is_none());
        let Some(pair) = interval_columns::find(
            &stored.names,
            &stored.sample,
            if is_named { settings } else { &unnamed },
            is_history,
        )?
        else {
            return Ok(None);
        };
        (stored.start, stored.end) = pair;
        for (column, name) in [(pair.0, "start_date"), (pair.1, "end_date")] {
            if !is_named
                && column < width
                && [&settings.start, &settings.end].iter().all(|given| given.as_ref() != Some(&stored.names[column]))
            {
                stored.names[column] = name.into();
            }
        }
        if stored.read_clock(sources, habits, clock) {
            stored.take_sample(sources, habits, clock, rows)?;
        }
        clock.days_as_timestamps = first.is_columnar() && stored.dates().all(|stamp| stamp.wall.is_midnight());
        stored.dated = (0..width).filter(|&column| Profile::of(&stored.sample, column).is_dated()).collect();
        Ok(Some(stored))
    }

    fn take_sample(
        &mut self,
        sources: &Sources,
        habits: &Habits,
        clock: &Clock,
        rows: usize,
    ) -> std::result::Result<(), Stop> {
        self.sample.clear();
        // The last file comes early because, by end date, it is the one with the open rows.
        let (last, others) =
            sources.history.split_last().map_or((None, &[][..]), |(last, others)| (Some(last), others));
        for input in last.into_iter().chain(others).take(64) {
            let take = self.takes(input);
            let sample = input.sample(rows, habits, &sources.options, clock)?;
            let fits = |row: &&Vec<_>| {
                row.len() == input.width().min(self.width) || row.len() >= input.width() && input.is_uniform()
            };
            self.sample.extend(sample.iter().filter(fits).map(|row| arrange(row, &take)));
            if self.sample.len() >= rows {
                break;
            }
        }
        Ok(())
    }

    pub fn column(&self, index: usize) -> impl Iterator<Item = &str> + Clone {
        self.sample.iter().filter_map(move |row| row[index].as_deref())
    }

    fn dates(&self) -> impl Iterator<Item = stamp::Stamp> {
        self.column(self.start).chain(self.column(self.end)).filter_map(|text| stamp::evident(text.as_bytes()))
    }

    /// Learns the zone and the word for NULL from the dates. Returns whether the sample is now out of date.
    fn read_clock(&self, sources: &Sources, habits: &mut Habits, clock: &mut Clock) -> bool {
        let null_word = ["NULL", "null"].into_iter().find(|word| self.column(self.end).any(|end| end == *word));
        let learned = null_word.is_some_and(|word| {
            sources.history.iter().filter(|input| habits.learn(input.kind(), Habit::Null(word))).count() > 0
        });
        if clock.zone.is_some() {
            return learned;
        }
        // A midnight on 9999-12-31 that was stored as UTC gives the writer's offset away.
        let is_instant = |stamp: &stamp::Stamp| {
            stamp.offset == Some(0) || (stamp.offset.is_none() && sources.history[0].is_columnar())
        };
        let shifted =
            self.dates().filter(|stamp| stamp.wall >= stamp::FAR_FUTURE && is_instant(stamp)).find_map(|stamp| {
                let seconds = (stamp.wall.time_of_day() + Instant::SECOND) / Instant::SECOND / 900 * 900;
                let is_eve = chrono::Datelike::day(&stamp.wall.day().date()) == 30 || seconds > 12 * 3600;
                (seconds % 86_400 != 0).then(|| if is_eve { 86_400 - seconds } else { -seconds } as i32)
            });
        clock.zone = shifted
            .or_else(|| self.dates().filter(|stamp| stamp.wall < stamp::FAR_FUTURE).find_map(|stamp| stamp.offset))
            .map(Zone::Fixed);
        learned || shifted.is_some()
    }

    /// Where a file has each of the columns.
    fn takes(&self, input: &Input) -> Vec<Take> {
        let header = input.header().map(distinct);
        let take = |(index, name): (usize, &String)| {
            let field =
                header.as_ref().map_or((index < self.width).then_some(index), |header| Schema::position(header, name));
            field.map(Take::Field).or_else(|| from_path(input, name)).unwrap_or(Take::Fixed(None))
        };
        self.names.iter().enumerate().map(take).collect()
    }

    /// The file's columns in the order that records have them: values, start, end.
    pub fn order(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.names.len()).filter(|&index| index != self.start && index != self.end).chain([self.start, self.end])
    }

    /// A schema that has the columns, but not yet their parts.
    pub fn schema(&self) -> Schema {
        let order: Vec<usize> = self.order().collect();
        let mut file_order: Vec<Column> = (0..order.len()).map(Column).collect();
        file_order.sort_by_key(|column| order[column.0]);
        Schema {
            values: order[..order.len() - 2].iter().map(|&index| self.names[index].clone()).collect(),
            start: self.names[self.start].clone(),
            end: self.names[self.end].clone(),
            file_order,
            ..Schema::default()
        }
    }

    pub fn shape(&self, input: &Input) -> Result<Shape> {
        let takes = self.takes(input);
        if let Some(&lacking) = [self.start, self.end]
            .iter()
            .find(|&&column| takes[column] == Take::Fixed(None) && from_path(input, &self.names[column]).is_none())
        {
            return Err(say::lacks_column(&self.names[lacking]).in_file(&input.file.name));
        }
        let width = input.header().map_or(self.width, <[String]>::len);
        if input.is_columnar() && input.width() < width {
            return Err(say::columns_miscounted(width, input.width()).in_file(&input.file.name));
        }
        let dated = self
            .dated
            .iter()
            .filter_map(|&column| if let Take::Field(field) = takes[column] { Some(field) } else { None });
        Ok(Shape {
            width,
            dated: dated.collect(),
            take: self.order().map(|index| takes[index].clone()).collect(),
            ..Shape::default()
        })
    }
}

/// The number of fields that most rows of files without a header have. Of equals, the fewest.
fn usual_width(sources: &Sources, habits: &Habits, clock: &Clock) -> std::result::Result<usize, Stop> {
    let mut widths: Vec<usize> = Vec::new();
    for input in sources.history.iter().take(8) {
        let sample = input.sample(32, habits, &sources.options, clock)?;
        widths.extend(if sample.is_empty() { vec![input.width()] } else { sample.iter().map(Vec::len).collect() });
    }
    widths.sort_unstable();
    Ok(widths.chunk_by(|a, b| a == b).rev().max_by_key(|same| same.len()).map_or(0, |same| same[0]))
}
