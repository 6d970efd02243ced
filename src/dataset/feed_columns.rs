//! Describes the partitions' files: their columns, their days, and how they map onto the table.

use super::interval_columns::Profile;
use super::names::{self, CHANGE_TIME, CHANGE_TYPE};
use super::stored_columns::{arrange, distinct, from_path};
use super::{Settings, typed};
use crate::merge::Feed;
use crate::read::{Input, Sample, Shape, Take};
use crate::table::{Day, Instant, Schema, stamp, value};
use crate::words::{Result, dataset as say};

/// An opened partition file with the date in its path.
pub type Part = (Input, Option<Instant>);

/// The partitions as their files have them.
#[derive(Default)]
pub struct Fed {
    /// Every column that any partition has.
    pub names: Vec<String>,
    /// Columns that the last partition lacks, although an earlier one has them.
    pub lapsed: Vec<String>,
    /// The names of the fields of files without a header.
    positional: Vec<String>,
    /// The column that gives a row's day, where paths do not.
    pub day_column: Option<String>,
    /// Columns that only repeat the partition's day, or steer the merge.
    pub steering: Vec<String>,
    pub is_journal: bool,
    /// Rows in the order of `names`, each with the date in its file's path.
    pub sample: Vec<(Vec<Option<String>>, Option<Instant>)>,
    dated: Vec<String>,
}

impl Fed {
    /// `samples` are those of the first few `parts`; `schema` is the history's, if there is one.
    /// With `is_nightly`, a lone file with no day is tonight's partition, and not a journal.
    pub fn describe(
        parts: &[Part],
        samples: &[Sample],
        schema: Option<&Schema>,
        settings: &Settings,
        is_nightly: bool,
    ) -> Result<Fed> {
        let mut fed = Fed::default();
        let mut last_header: &[String] = &[];
        for (input, _) in parts {
            if let Some(header) = input.header().filter(|header| *header != last_header) {
                fed.add_names(distinct(header));
                last_header = header;
            }
        }
        let last_names = distinct(last_header);
        fed.lapsed = fed.names.iter().filter(|name| Schema::position(&last_names, name).is_none()).cloned().collect();
        if let Some(first) = parts.iter().position(|(input, _)| input.header().is_none() && !input.is_empty()) {
            let widest = parts
                .iter()
                .filter(|(input, _)| input.header().is_none())
                .map(|(input, _)| input.width())
                .max()
                .unwrap_or(0);
            let narrowest_row = samples.get(first).and_then(|sample| sample.iter().map(Vec::len).min());
            let first_width = narrowest_row
                .filter(|_| parts[first].0.kind().0 == b',' && samples[first].len() < 3)
                .unwrap_or(parts[first].0.width());
            fed.positional = positional(schema, &fed.names, settings, first_width, widest);
            // Files are all dated by their paths, or else the field after the table's own is the day.
            if parts[first].1.is_none() && first_width == fed.positional.len() + 1 {
                fed.positional.push(settings.day_column.clone().unwrap_or("dt".into()));
            }
            fed.add_names(fed.positional[..fed.positional.len().min(widest)].to_vec());
        }
        let is_undated = |(name, value): &(&str, Option<&str>)| {
            !["year", "month", "day", "hour", "hr", "h"].contains(name)
                && value.is_none_or(|value| crate::read::dated::folder_date(value).is_none())
        };
        let folders = parts.iter().take(1).flat_map(|(input, _)| input.file.path_columns().filter(is_undated));
        fed.add_names(folders.map(|(name, _)| name.to_owned()).collect());
        for ((input, date), sample) in parts.iter().zip(samples) {
            let take = fed.takes(input, &fed.names);
            let fits = |row: &&Vec<_>| row.len() == input.width() || row.len() == fed.positional.len();
            fed.sample.extend(sample.iter().filter(fits).map(|row| (arrange(row, &take), *date)));
        }
        let rows: Sample = fed.sample.iter().take(64).map(|(row, _)| row.clone()).collect();
        fed.dated = (0..fed.names.len())
            .filter(|&column| Profile::of(&rows, column).is_dated())
            .map(|column| fed.names[column].clone())
            .collect();
        fed.find_day_column(parts, schema, settings, is_nightly)?;
        Ok(fed)
    }

    fn add_names(&mut self, names: Vec<String>) {
        let new: Vec<String> = names
            .into_iter()
            .filter(|name| self.names.is_empty() || Schema::position(&self.names, name).is_none())
            .collect();
        self.names.extend(new);
    }

    pub fn has(&self, name: &str) -> bool {
        Schema::position(&self.names, name).is_some()
    }

    pub fn column(&self, name: &str) -> impl Iterator<Item = (&str, Option<Instant>)> + Clone {
        let index = Schema::position(&self.names, name);
        self.sample.iter().filter_map(move |(row, date)| Some((row[index?].as_deref()?, *date)))
    }

    /// The rule of a column that the history lacks and that says which rows are deletes, as in `op=D`.
    pub fn deleted_when(&self, schema: &Schema) -> Option<String> {
        let rule = |name: &String| {
            let all_in = |words: &[&str]| {
                self.column(name).all(|(value, _)| words.iter().any(|word| value.trim().eq_ignore_ascii_case(word)))
            };
            let is_truth = || self.column(name).all(|(value, _)| value::truth(value.as_bytes()).is_some());
            let value = match names::is_operation(name) {
                true if self.column(name).next().is_some() && all_in(&["I", "U", "D", "C", "R"]) => "D",
                true if all_in(&["insert", "update", "upsert", names::DELETE]) => names::DELETE,
                false if names::is_deleted_flag(name) && is_truth() => "true",
                _ => return None,
            };
            Some(format!("{name}={value}"))
        };
        self.names.iter().filter(|name| schema.find(name).is_none()).find_map(rule)
    }

    fn find_day_column(
        &mut self,
        parts: &[Part],
        schema: Option<&Schema>,
        settings: &Settings,
        is_nightly: bool,
    ) -> Result<()> {
        let is_stored = |name: &str| schema.is_some_and(|schema| schema.find(name).is_some());
        let is_change_type = |(value, _): (&str, _)| ["insert", "update", names::DELETE].contains(&value);
        let is_converted =
            self.has(CHANGE_TYPE) && !is_stored(CHANGE_TYPE) && self.column(CHANGE_TYPE).all(is_change_type);
        let repeats_path = |name: &&String| {
            let is_path_day = |(value, date): (&str, Option<Instant>)| {
                stamp::evident(value.as_bytes()).map(|stamp| stamp.wall.day()) == date.map(Instant::day)
            };
            self.column(name).next().is_some() && self.column(name).all(is_path_day)
        };
        let mut steering: Vec<String> = names::day_columns(&self.names).filter(repeats_path).cloned().collect();
        steering.extend(is_converted.then(|| CHANGE_TYPE.into()));

        let undated = parts.iter().find(|(input, date)| date.is_none() && !input.is_empty());
        let given = |name: &Option<String>, flag| {
            name.as_deref()
                .filter(|_| !self.names.is_empty())
                .map(|name| typed::column(&self.names, name, flag).map(|index| self.names[index].clone()))
                .transpose()
        };
        let order_by: Option<String> = given(&settings.order_by, "--order-by")?;
        let own_start = schema.map(|schema| schema.start.clone()).filter(|start| self.has(start));
        let change_time = (is_converted && self.has(CHANGE_TIME)).then(|| CHANGE_TIME.to_owned());
        let by_name = || {
            names::day_columns(&self.names).find(|name| self.dated.contains(name) || self.sample.is_empty()).cloned()
        };
        // `export_20240101.csv` was saved on that day; its rows have days of their own.
        let is_one_export = parts.len() == 1 && parts[0].0.file.path_columns().next().is_none();
        let varies = |name: &String| {
            !is_stored(name) && !steering.contains(name) && !["date", "day", "日期"].contains(&name.as_str())
        };
        let only_date = || {
            Some(&self.dated[..])
                .filter(|_| !self.positional.is_empty() && schema.is_none())?
                .last()
                .filter(|name| self.names.last() == Some(name))
                .cloned()
        };

        let journal_column = match settings.feed {
            Some(Feed::Journal) => Some(
                order_by
                    .clone()
                    .or(change_time.clone())
                    .or(own_start)
                    .or_else(by_name)
                    .ok_or_else(say::journal_needs_order)?,
            ),
            None if undated.is_some() && settings.day_column.is_none() => {
                let updates: Vec<&String> =
                    self.dated.iter().filter(|name| schema.is_none() && names::is_audit_time(name)).collect();
                let implied = order_by.or(updates.first().filter(|_| updates.len() == 1).map(|name| name.to_string()));
                change_time
                    .clone()
                    .or(own_start)
                    .or(implied.filter(|_| by_name().is_none() && !(is_nightly && parts.len() == 1)))
            }
            _ => None,
        };
        self.is_journal = journal_column.is_some();
        // A day column that is the name of the folders has been read from the paths already.
        let is_in_files = |name: &String| parts.iter().all(|(input, _)| from_path(input, name).is_none());
        let day_column = match given(&settings.day_column.clone().filter(is_in_files), "--day-column")? {
            Some(given) if !self.is_journal => Some(given),
            _ if undated.is_some() && !self.is_journal => by_name().or_else(only_date),
            _ => by_name().filter(|name| is_one_export && varies(name)),
        };
        steering.extend(day_column.clone().filter(|_| !self.is_journal).into_iter().chain(change_time));
        (self.day_column, self.steering) = (journal_column.or(day_column), steering);
        Ok(())
    }

    /// Where a file has each of `names`.
    fn takes(&self, input: &Input, names: &[String]) -> Vec<Take> {
        let own = input.header().map_or_else(|| self.positional[..self.fields(input)].to_vec(), distinct);
        let take = |name: &String| {
            Schema::position(&own, name)
                .map(Take::Field)
                .or_else(|| from_path(input, name))
                .unwrap_or(Take::Fixed(None))
        };
        names.iter().map(take).collect()
    }

    /// How many of the table's columns a file without a header has. Hive reads those that were
    /// added after it was written as NULL; elsewhere a short row is a fault.
    fn fields(&self, input: &Input) -> usize {
        let is_older = input.is_uniform() || input.kind().0 == 1;
        if is_older { input.width().min(self.positional.len()) } else { self.positional.len() }
    }

    pub fn shape(&self, input: &Input, schema: &Schema, day: Option<Day>) -> Result<Shape> {
        let take = self.takes(input, &[&schema.values[..], &schema.controls].concat());
        let needed = schema.key.iter().map(|column| &schema.values[column.0]).chain(&self.day_column);
        let is_lacking = |name: &&String| {
            self.takes(input, std::slice::from_ref(name)) == [Take::Fixed(None)] && from_path(input, name).is_none()
        };
        if let Some(lacking) = needed.into_iter().find(is_lacking) {
            return Err(say::lacks_column(lacking).in_file(&input.file.name));
        }
        let dated = self
            .takes(input, &self.dated)
            .into_iter()
            .filter_map(|take| if let Take::Field(field) = take { Some(field) } else { None });
        Ok(Shape {
            width: input.header().map_or_else(|| self.fields(input), <[String]>::len),
            take,
            dated: dated.collect(),
            // No value holds 0x01, so there a surplus field cannot be a shift.
            surplus_is_usual: (input.is_uniform() && input.header().is_none()) || input.kind().0 == 1,
            day: day.or(Some(Day::LAST)),
            header: Vec::new(),
        })
    }
}

/// The names of the fields of partitions without a header: the history's, less its start and end.
fn positional(
    schema: Option<&Schema>,
    named: &[String],
    settings: &Settings,
    first_width: usize,
    widest: usize,
) -> Vec<String> {
    let Some(schema) = schema else {
        let interval = given_interval(settings, first_width);
        let given: Vec<String> = settings
            .columns
            .iter()
            .filter(|name| !interval.iter().flatten().any(|role| role == *name))
            .cloned()
            .collect();
        let numbered = || (0..first_width).map(names::numbered).collect();
        return [given, named.to_vec()].into_iter().find(|names| !names.is_empty()).unwrap_or_else(numbered);
    };
    let is_the_jobs = |name: &&String| names::is_bookkeeping(name) || names::is_current_flag(name);
    let fed: Vec<String> = schema.values.iter().filter(|name| !is_the_jobs(name)).cloned().collect();
    if widest < schema.values.len() { fed } else { schema.values.clone() }
}

/// The names that a history not yet written will have for its start and end.
pub fn given_interval(settings: &Settings, fields: usize) -> [Option<String>; 2] {
    let columns = &settings.columns;
    let named = |is_role: fn(&str) -> bool| columns.iter().rfind(|name| is_role(name)).cloned();
    let trailing = |back: usize| columns.get(fields + back).filter(|_| columns.len() == fields + 2).cloned();
    let (start, end) = named(names::is_start).zip(named(names::is_end)).unzip();
    [settings.start.clone().or(start).or(trailing(0)), settings.end.clone().or(end).or(trailing(1))]
}
