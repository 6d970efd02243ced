//! The history's columns, and where each of its files has them.

use super::shape::{Shape, Take};
use super::{Input, Pick, TableFiles, sample};
use crate::job::Sample;
use crate::table::{NameIndex, Schema, Zone, names, stamp};
use crate::words::{Result, source as say};

/// The history as its files have it.
#[derive(Clone, Debug)]
pub struct HistoryColumns {
    pub names: Vec<String>,
    /// How many of the columns are in the files; the rest are their folders' names.
    pub width: usize,
    /// Whether the files or the settings name them.
    pub is_named: bool,
    /// Whether columns were added to a table without headers, so that its older files lack them.
    has_grown: bool,
}

/// Adds those of `more` that are not among `names` yet.
pub(super) fn add_names(names: &mut Vec<String>, more: Vec<String>) {
    let known = NameIndex::of(names);
    names.extend(more.into_iter().filter(|name| known.get(name).is_none()));
}

/// The fields of a file whose first rows mostly hold dates.
pub(super) fn dated_fields(input: &Input) -> Result<Vec<usize>> {
    let head = input.head(if input.source.as_text().is_some() { 16 } else { 0 })?;
    let is_dated = |field: &usize| {
        let values = head
            .iter()
            .filter_map(|row| row.get(*field)?.as_deref())
            .filter(|value| !value.is_empty());
        let is_date = |value: &&str| {
            stamp::evident(value.as_bytes()).is_some() || stamp::is_far_future(value.as_bytes())
        };
        values.clone().filter(is_date).count() * 2 > values.count()
    };
    Ok((0..input.width()).filter(is_dated).collect())
}

impl HistoryColumns {
    /// `None` if there are no such files, or `--columns` shows that they are not the history's.
    pub fn of(files: &TableFiles) -> Result<Option<HistoryColumns>> {
        let (inputs, settings) = (&files.history, &files.location.settings);
        let largest = inputs.iter().max_by_key(|input| input.source.size());
        let Some(model) = inputs.iter().find(|input| input.header().is_some()).or(largest) else {
            return Ok(None);
        };
        let mut names: Vec<String> = Vec::new();
        for header in inputs.iter().filter_map(Input::column_names) {
            if header != names {
                add_names(&mut names, header);
            }
        }
        let folders = folder_columns(files, model, &names);
        let is_named = !names.is_empty() || !settings.columns.is_empty();
        let grown = if names.is_empty() { grown_width(inputs)? } else { None };
        if names.is_empty() {
            let width = grown.map_or_else(|| usual_width(inputs), Ok)?;
            let given =
                settings.columns.iter().filter(|name| Schema::position(&folders, name).is_none());
            names = if is_named {
                given.cloned().collect()
            } else {
                (0..width).map(names::numbered).collect()
            };
            if names.len() != width && files.location.is_guess {
                return Ok(None);
            }
            if names.len() > width || (names.len() < width && !model.is_uniform()) {
                return Err(say::columns_miscounted(names.len(), width).in_file(&model.file.name));
            }
        }
        let width = names.len();
        names.extend(folders);
        Ok(Some(HistoryColumns { names, width, is_named, has_grown: grown.is_some() }))
    }

    /// How a file gives these columns, in this order.
    pub(super) fn shape(&self, input: &Input) -> Result<Shape> {
        let width = input.header().map_or(self.width_of(input), <[String]>::len);
        if input.source.as_text().is_none() && input.width() < width {
            return Err(say::columns_miscounted(width, input.width()).in_file(&input.file.name));
        }
        Ok(Shape { width, take: self.takes(input), ..Shape::default() })
    }

    fn width_of(&self, input: &Input) -> usize {
        if self.has_grown { input.width().min(self.width) } else { self.width }
    }

    fn takes(&self, input: &Input) -> Vec<Take> {
        input.takes(&self.names, &self.names[..self.width_of(input)])
    }

    /// For each column, the field that holds it in a file.
    pub fn fields(&self, input: &Input) -> Vec<Option<usize>> {
        self.takes(input).iter().map(Take::field).collect()
    }

    pub fn sample<'a>(
        &self,
        inputs: &[Input],
        pick: impl Fn(&Input) -> Pick<'a> + Sync,
        zone: Option<Zone>,
    ) -> Result<Sample> {
        let shaped = inputs.iter().map(|input| Ok((input, self.shape(input)?, None)));
        sample::take(&self.names, &shaped.collect::<Result<Vec<_>>>()?, pick, zone)
    }
}

/// The `name=value` folders that are columns of the history, as that of a whole copy's day is not.
fn folder_columns(files: &TableFiles, model: &Input, in_files: &[String]) -> Vec<String> {
    let settings = &files.location.settings;
    let is_folder = settings.history.as_ref().is_some_and(|root| root.is_dir());
    let is_column = |(name, value): &(&str, Option<&str>)| {
        let dates_a_copy = files.copy_day.is_some()
            && value.is_some_and(|value| super::path_dates::folder_date(value).is_some());
        let is_interval =
            names::is_start(name) || names::is_end(name) || settings.end.as_deref() == Some(name);
        (is_interval || (is_folder && !dates_a_copy)) && Schema::position(in_files, name).is_none()
    };
    model.file.path_columns().filter(is_column).map(|(name, _)| name.to_owned()).collect()
}

/// The width of the widest files, if the others stop short of it with every date in its place.
fn grown_width(inputs: &[Input]) -> Result<Option<usize>> {
    let Some(widest) = inputs.iter().max_by_key(|input| input.width()) else { return Ok(None) };
    if inputs.iter().all(|input| input.width() == widest.width()) {
        return Ok(None);
    }
    let dated = dated_fields(widest)?;
    for input in inputs {
        let own = dated_fields(input)?;
        let is_ragged = input.head(32)?.iter().any(|row| row.len() != input.width());
        if is_ragged
            || own.is_empty()
            || !dated.iter().filter(|field| **field < input.width()).eq(&own)
        {
            return Ok(None);
        }
    }
    Ok(Some(widest.width()))
}

/// The number of fields that most rows of files without a header have. Of equals, the fewest.
fn usual_width(inputs: &[Input]) -> Result<usize> {
    let mut widths: Vec<usize> = Vec::new();
    for input in inputs.iter().take(8) {
        let head = input.head(32)?;
        widths.extend(if head.is_empty() {
            vec![input.width()]
        } else {
            head.iter().map(Vec::len).collect()
        });
    }
    widths.sort_unstable();
    Ok(widths.chunk_by(|a, b| a == b).rev().max_by_key(|same| same.len()).map_or(0, |same| same[0]))
}
