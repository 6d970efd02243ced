//! The partitions' columns, and where each of their files has them.

use super::history_columns::add_names;
use super::shape::{Shape, Take};
use super::{Input, Pick, json, path_dates, sample};
use crate::job::{Sample, Settings};
use crate::table::{Day, Instant, Schema, Zone, names};
use crate::words::Result;

/// An opened file of a partition.
#[derive(Clone)]
pub struct Partition {
    pub input: Input,
    /// The day or hour in its path.
    pub date: Option<Instant>,
}

/// The partitions as their files have them.
#[derive(Clone, Debug, Default)]
pub struct PartitionColumns {
    /// Every column that any partition has.
    pub names: Vec<String>,
    /// The names of the fields of files without a header.
    positional: Vec<String>,
}

impl PartitionColumns {
    /// `history` is the history's schema, if there is one.
    pub fn of(
        partitions: &[Partition],
        history: Option<&Schema>,
        settings: &Settings,
    ) -> Result<PartitionColumns> {
        let mut columns = PartitionColumns::default();
        let mut last_header: &[String] = &[];
        for input in partitions.iter().map(|partition| &partition.input) {
            if let Some(header) = input.header().filter(|header| *header != last_header) {
                add_names(&mut columns.names, input.column_names().unwrap_or_default());
                last_header = header;
            }
        }
        columns.name_fields(partitions, history, settings)?;
        if history.is_some() || columns.has_key_in_json(settings) {
            columns.add_json_fields(partitions, history)?;
        }
        let is_undated = |(name, value): &(&str, Option<&str>)| {
            !path_dates::is_date_part(name)
                && value.is_none_or(|value| path_dates::folder_date(value).is_none())
        };
        let folders = partitions
            .iter()
            .take(1)
            .flat_map(|first| first.input.file.path_columns().filter(is_undated));
        add_names(&mut columns.names, folders.map(|(name, _)| name.to_owned()).collect());
        Ok(columns)
    }

    pub fn is_positional(&self) -> bool {
        !self.positional.is_empty()
    }

    /// Names the fields of files without a header, as the history names its own.
    fn name_fields(
        &mut self,
        partitions: &[Partition],
        history: Option<&Schema>,
        settings: &Settings,
    ) -> Result<()> {
        let headerless: Vec<&Partition> = partitions
            .iter()
            .filter(|partition| partition.input.header().is_none() && !partition.input.is_empty())
            .collect();
        let Some(first) = headerless.first() else { return Ok(()) };
        let widths = || headerless.iter().map(|partition| partition.input.width());
        let widest = widths().max().unwrap_or(0);
        // Of two rows with commas, the wider is the one with a comma in a value.
        let head = first.input.head(3)?;
        let narrowest_row = head
            .iter()
            .map(Vec::len)
            .min()
            .filter(|_| first.input.delimiter() == Some(b',') && head.len() < 3);
        let first_width = narrowest_row.unwrap_or(first.input.width());
        self.positional = match history {
            Some(schema) => history_names(schema, widest),
            None => own_names(&self.names, settings, first_width),
        };
        if first.date.is_none() && first_width == self.positional.len() + 1 {
            // Files are all dated by their paths, or else the field after the table's own is the
            // day.
            self.positional.push(settings.day_column.clone().unwrap_or("dt".into()));
        } else if history.is_some()
            && headerless.len() > 1
            && widths().all(|width| width == first_width)
        {
            // Fields that every file has are the source's own, such as the kind of a change.
            let unused = (self.positional.len()..)
                .map(names::numbered)
                .filter(|name| !self.positional.contains(name));
            let more: Vec<String> =
                unused.take(first_width.saturating_sub(self.positional.len())).collect();
            self.positional.extend(more);
        }
        add_names(&mut self.names, self.positional[..self.positional.len().min(widest)].to_vec());
        Ok(())
    }

    /// Whether, with no history to show it, these may be events that have their rows as JSON.
    fn has_key_in_json(&self, settings: &Settings) -> bool {
        if !settings.key.is_empty() {
            return settings.key.iter().any(|name| Schema::position(&self.names, name).is_none());
        }
        self.names.iter().any(|name| names::is_operation(name))
            && !self.names.iter().any(|name| names::is_id(name))
    }

    /// Adds `data.id` and so on for a column that holds JSON, unless the history stores it whole.
    fn add_json_fields(
        &mut self,
        partitions: &[Partition],
        history: Option<&Schema>,
    ) -> Result<()> {
        let ends = [
            &partitions[..partitions.len().min(2)],
            &partitions[partitions.len().saturating_sub(1)..],
        ]
        .concat();
        let heads = self.sample(&ends, |_| Pick::First(32), Some(Zone::UTC))?;
        for (column, name) in heads.names.iter().enumerate() {
            let mut texts =
                heads.column(column).map(str::trim).filter(|text| !matches!(*text, "" | "null"));
            let is_stored = self.positional.is_empty()
                && history.is_some_and(|schema| schema.find(name).is_some());
            if texts.clone().next().is_some()
                && !is_stored
                && texts
                    .clone()
                    .all(|text| text.starts_with(['{', '[']) && json::rows(text).is_some())
            {
                add_names(
                    &mut self.names,
                    json::paths(&mut texts).iter().map(|path| format!("{name}.{path}")).collect(),
                );
            }
        }
        Ok(())
    }

    /// How many of the table's columns a file without a header has. Hive reads those that were
    /// added after it was written as NULL; elsewhere a short row is a fault.
    fn field_count(&self, input: &Input) -> usize {
        let is_older = input.is_uniform() || input.delimiter() == Some(1);
        if is_older { input.width().min(self.positional.len()) } else { self.positional.len() }
    }

    /// How a file gives these columns, in this order.
    pub(super) fn shape(&self, partition: &Partition) -> Shape {
        let input = &partition.input;
        let width = input.header().map_or_else(|| self.field_count(input), <[String]>::len);
        Shape {
            width,
            take: input.takes(&self.names, &self.positional[..width.min(self.positional.len())]),
            // No value holds 0x01, so there a surplus field cannot be a shift.
            surplus_is_usual: (input.is_uniform() && input.header().is_none())
                || input.delimiter() == Some(1),
            day: Some(partition.date.map_or(Day::LAST, Instant::day)),
            ..Shape::default()
        }
    }

    /// The columns that a file does not have.
    pub fn lacking(&self, partition: &Partition) -> Vec<usize> {
        let take = self.shape(partition).take;
        (0..take.len()).filter(|&column| take[column] == Take::Lacking).collect()
    }

    pub fn sample<'a>(
        &self,
        partitions: &[Partition],
        pick: impl Fn(&Input) -> Pick<'a> + Sync,
        zone: Option<Zone>,
    ) -> Result<Sample> {
        let mut shaped = Vec::new();
        for partition in partitions.iter().filter(|partition| !partition.input.is_empty()) {
            let mut shape = self.shape(partition);
            if partition.input.header().is_none() {
                shape.dated = super::history_columns::dated_fields(&partition.input)?;
            }
            shaped.push((&partition.input, shape, partition.date));
        }
        sample::take(&self.names, &shaped, pick, zone)
    }
}

/// The history's columns less its start and end, and if the files are narrower, less the job's own.
fn history_names(schema: &Schema, widest: usize) -> Vec<String> {
    let is_kept = |name: &&String| {
        widest >= schema.values.len()
            || !(names::is_bookkeeping(name) || names::is_current_flag(name))
    };
    schema.values.iter().filter(is_kept).cloned().collect()
}

/// With no history: the names that were given, those of files with headers, or numbers.
fn own_names(named: &[String], settings: &Settings, width: usize) -> Vec<String> {
    let interval = settings.given_interval(width);
    let is_value = |name: &&String| !interval.iter().flatten().any(|role| role == *name);
    let given: Vec<String> = settings.columns.iter().filter(is_value).cloned().collect();
    let known = [given, named.to_vec()].into_iter().find(|names| !names.is_empty());
    known.unwrap_or_else(|| (0..width).map(names::numbered).collect())
}
