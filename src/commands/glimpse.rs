//! A first look at the history's files: whether they are one, and what its columns are called.

use crate::infer::{self, Interval, Layout, sampling};
use crate::job::Sample;
use crate::source::{Input, Partition, Pick, TableFiles};
use crate::table::stamp::is_open_marker;
use crate::table::{Day, Zone, names, stamp, value};
use crate::words::{Ask, Result, commands as say};

/// Of a history in thousands of parts, so many show as much as all would.
const MOST_FILES: usize = 64;

/// Rows from all over the history.
pub struct Glimpse {
    pub sample: Sample,
    interval: Interval,
}

pub fn estimated_rows<'a>(inputs: impl IntoIterator<Item = &'a Input>) -> u64 {
    inputs.into_iter().map(|input| input.source.estimated_rows()).sum()
}

/// Rows from all over some of the history's files, or all of them if they are few.
pub fn sample(files: &TableFiles, inputs: &[Input], zone: Option<Zone>) -> Result<Sample> {
    let Some(columns) = &files.history_columns else { return Ok(Sample::default()) };
    let rows = estimated_rows(inputs);
    if rows <= sampling::WHOLE_TABLE_ROWS {
        return columns.sample(inputs, |_| Pick::All, zone);
    }
    let some: Vec<Input> =
        inputs.iter().rev().step_by(inputs.len() / MOST_FILES + 1).cloned().collect();
    let (wanted, among) = (sampling::glimpse_rows(rows), estimated_rows(&some).max(1));
    columns.sample(
        &some,
        |input| Pick::Spread(wanted * input.source.estimated_rows() / among + 1),
        zone,
    )
}

impl Glimpse {
    /// `None` if there is no history. Files that were only taken for one become the partitions.
    pub fn of(files: &mut TableFiles) -> Result<Option<Glimpse>> {
        let glimpse = Glimpse::look(files)?;
        match (&glimpse, files.history.first()) {
            (None, _) if files.location.is_guess => files.take_as_partitions(),
            (None, Some(first)) => {
                let names = first.header().unwrap_or_default().join(", ");
                let columns =
                    files.history_columns.iter().flat_map(|columns| columns.names.clone());
                return Err(say::no_interval(names)
                    .asking(Ask::Interval(columns.collect()))
                    .in_file(&first.file.name));
            }
            (Some(glimpse), _) if glimpse.is_of_parts_by_start(files)? => {
                files.take_as_union()?;
                return Glimpse::look(files);
            }
            _ => {}
        }
        Ok(glimpse)
    }

    fn look(files: &TableFiles) -> Result<Option<Glimpse>> {
        let Some(columns) = &files.history_columns else { return Ok(None) };
        let (sample, location) = (sample(files, &files.history, None)?, &files.location);
        let interval = infer::interval_columns(
            &sample,
            &location.settings,
            columns.is_named,
            !location.is_guess,
        )?;
        Ok(interval.map(|interval| Glimpse { sample, interval }))
    }

    /// Two days running whose rows all start on that day are parts by start, not lost histories.
    fn is_of_parts_by_start(&self, files: &TableFiles) -> Result<bool> {
        let all_start_on = |sample: &Sample, day: Option<Day>| {
            sample.column(self.interval.start).all(|start| day_of(start) == day)
        };
        match files.copies.iter().nth_back(1) {
            Some((&eve, copy))
                if files.copies.len() > 2 && all_start_on(&self.sample, files.copy_day) =>
            {
                Ok(all_start_on(&sample(files, &files.open_stored(&copy.files)?, None)?, Some(eve)))
            }
            _ => Ok(false),
        }
    }

    pub fn last_start(&self) -> Option<Day> {
        self.sample.column(self.interval.start).filter_map(day_of).max()
    }

    /// Gives the columns of files without a header the names that their values or the partitions
    /// show.
    pub fn name_columns(&mut self, files: &mut TableFiles) {
        let Some(columns) = files.history_columns.as_mut().filter(|columns| !columns.is_named)
        else {
            return;
        };
        let Interval { start, end } = self.interval;
        let flag = (0..columns.width).rfind(|&column| self.says_whether_open(column));
        let values = (0..columns.width)
            .filter(|column| ![Some(start), Some(end), flag].contains(&Some(*column)));
        let header = files
            .partitions
            .iter()
            .find_map(|Partition { input, .. }| input.column_names())
            .unwrap_or_default();
        let days: Vec<&String> = names::day_columns(&header).collect();
        let supplied =
            header.iter().filter(|name| !days.contains(name) && !names::is_operation(name));
        for (column, name) in values.zip(supplied) {
            columns.names[column].clone_from(name);
        }
        for (column, name) in
            [(Some(start), "start_date"), (Some(end), "end_date"), (flag, "is_current")]
        {
            if let Some(column) = column.filter(|column| *column < columns.width) {
                columns.names[column] = name.into();
            }
        }
        self.sample.names.clone_from(&columns.names);
    }

    fn says_whether_open(&self, column: usize) -> bool {
        let (sample, end) = (&self.sample, self.interval.end);
        let is_open = |row: usize| sample.get(row, end).is_none_or(is_open_marker);
        let says = |row: usize| value::truth(sample.get(row, column)?.as_bytes());
        let is_telling = column > end || !sample.rows().all(is_open);
        // A few rows that disagree are a fault for `check` to find.
        let agreeing = sample.rows().filter(|&row| says(row) == Some(is_open(row))).count();
        column > 0
            && is_telling
            && sample.rows().all(|row| says(row).is_some())
            && agreeing * 5 > sample.len() * 4
    }

    pub fn layout(&self, files: &TableFiles) -> Result<Layout> {
        let is_columnar = files.history.iter().all(|input| input.source.as_text().is_none());
        let settings = &files.location.settings;
        let mut layout = Layout::of_history(&self.sample, self.interval, is_columnar, settings);
        // A single date anywhere in the files may show whether the day or the month comes first.
        let is_either = |text: &str| {
            stamp::evident(text.as_bytes()).is_some_and(|stamp| stamp.form == stamp::Form::Either)
        };
        let is_order_open = layout.as_ref().is_ok_and(|layout| layout.date_order.is_none())
            && self.sample.column(self.interval.start).take(64).any(is_either);
        if let Some(columns) = files.history_columns.as_ref().filter(|_| is_order_open) {
            let all = columns.sample(&files.history, |_| Pick::All, None)?;
            layout = Layout::of_history(&all, self.interval, is_columnar, settings);
        }
        layout.map_err(|error| error.in_file(&files.history[0].file.name))
    }
}

fn day_of(text: &str) -> Option<Day> {
    let wall = stamp::evident(text.as_bytes())?.wall;
    (wall < stamp::FAR_FUTURE).then(|| wall.day())
}
