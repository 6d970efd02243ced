//! Where a table's files are, and the form in which the history would be written back.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::feed_columns::Part;
use super::locate::{self, Location};
use super::sources::Sources;
use super::stored_columns::{Stored, distinct};
use crate::read::{Habits, layout};
use crate::table::{Day, Dialect};
use crate::words::{Error, Result, dataset as say};
use crate::write::Form;

pub struct Home {
    pub location: Location,
    pub has_history: bool,
    /// Whether the files name their columns.
    pub is_named: bool,
    /// The folder of each whole copy, and the day of the one that was read.
    pub copies: BTreeMap<Day, PathBuf>,
    pub copy_day: Option<Day>,
    /// The days whose partitions are still being copied.
    pub copying: Vec<(Option<Day>, String)>,
    /// The history's own form, or why it cannot be written.
    pub form: std::result::Result<Form, Error>,
    /// The name of one of its files.
    pub file_name: String,
    /// One of the table's files. New files with its rows are no more public than that.
    pub model_path: PathBuf,
    /// How many of its columns are the names of its folders.
    pub folder_columns: usize,
    /// Whether it is in folders that no column accounts for.
    pub has_other_folders: bool,
}

impl Home {
    pub(super) fn of(sources: &Sources, stored: Option<&Stored>, parts: &[Part], habits: &Habits) -> Home {
        let model = sources.history.iter().max_by_key(|input| input.header().map(<[String]>::len));
        let folder_columns = stored.map_or(0, |stored| stored.names.len() - stored.width);
        let form = model.map_or(Ok(Form::csv()), |model| {
            let dialects = sources.history.iter().map(|input| input.dialect(habits, &sources.options));
            let dialect: Dialect = dialects
                .collect::<Option<Vec<_>>>()
                .and(model.dialect(habits, &sources.options))
                .ok_or_else(|| say::cannot_write_form().in_file(&model.file.name))?;
            let is_complete = stored.is_some_and(|stored| {
                model.header().is_none_or(|header| {
                    header.len() == stored.width
                        && stored.names.iter().zip(distinct(header)).all(|(name, own)| *name == own)
                })
            });
            let has_header = model.header().is_some();
            Ok(Form::Text { dialect, has_header, preamble: Some(model.preamble.clone()).filter(|_| is_complete) })
        });
        let copying = sources.partitions.iter().filter(|partition| partition.file.copying);
        Home {
            location: sources.location.clone(),
            has_history: stored.is_some(),
            is_named: model.or(parts.first().map(|(input, _)| input)).is_some_and(|input| input.header().is_some()),
            copies: sources.copies.iter().map(|(day, copy)| (*day, copy.folder.clone())).collect(),
            copy_day: sources.copy_day,
            copying: copying.map(|partition| (sources.day(partition), partition.file.name.clone())).collect(),
            form,
            file_name: model.map(|model| model.file.file_name().to_owned()).unwrap_or_default(),
            model_path: model
                .or(parts.first().map(|(input, _)| input))
                .map(|input| input.file.path.clone())
                .unwrap_or_default(),
            folder_columns,
            has_other_folders: model.is_some_and(|model| {
                model.file.path_columns().count() > folder_columns + usize::from(sources.copy_day.is_some())
            }),
        }
    }

    /// Fails if writing `output` would change an input, or leave a file that is then read as one.
    pub fn confirm_not_input(&self, output: &Path) -> Result<()> {
        let settings = &self.location.settings;
        let absolute = std::path::absolute(output).unwrap_or_default();
        let existing = absolute.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(&absolute);
        let is_data =
            output.exists() || !output.file_name().is_some_and(|name| layout::is_ignored(&name.to_string_lossy()));
        let is_touched = |input: &PathBuf| {
            locate::is_same(output, input) || (input.is_dir() && is_data && locate::is_within(existing, input))
        };
        let settings_file = self.location.home.join(super::settings::FILE_NAME);
        if settings.history.iter().chain(&settings.partitions).chain([&settings_file]).any(is_touched) {
            return Err(say::output_is_input(output.display()));
        }
        Ok(())
    }
}
