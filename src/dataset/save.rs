//! Puts a new history where the old one was, in the same form and layout.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Dataset, Location, Night, locate};
use crate::read::layout;
use crate::table::{Codec, Column, Day, Dialect, Spelling, Zone, record};
use crate::words::{Result, Text, dataset as say};
use crate::write::replace::Lock;
use crate::write::{Form, Format, Sheet, atomic};

/// A value as Hive spells it in the name of a folder.
fn escape(value: &str) -> String {
    let escaped = |c: char| {
        if c.is_ascii_control() || "\"#%'*/:=?\\{[]^".contains(c) { format!("%{:02X}", c as u8) } else { c.into() }
    };
    value.chars().map(escaped).collect()
}

/// The form for a file: by `format`, else by its extension. A history that is written to a file
/// like its `own`, or to one whose extension says nothing, keeps its own form.
pub fn output_form(path: &Path, format: Option<Format>, own: Option<&Dataset>) -> Result<Form> {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let (bare, codec) = Codec::split_name(&name);
    let extension = bare.rsplit_once('.').map(|(_, extension)| extension);
    let own = own.filter(|dataset| dataset.home.has_history).map(|dataset| &dataset.home);
    let is_like_own = own.is_some_and(|home| layout::split_extension(&home.file_name).1 == extension);
    let form = match (format, extension, own.and_then(|home| home.form.as_ref().ok())) {
        (None, Some(extension @ ("parquet" | "orc" | "xlsx" | "xls" | "jsonl" | "ndjson")), _) => {
            return Err(say::cannot_write_extension(extension).in_file(path.display()));
        }
        (Some(format), ..) => format.into(),
        (_, Some("json"), _) => Form::Json,
        (_, _, Some(own)) if is_like_own || !matches!(extension, Some("csv" | "tsv" | "hive")) => own.clone(),
        (_, Some("tsv"), _) => {
            Form::Text { dialect: Dialect { delimiter: b'\t', ..Dialect::CSV }, has_header: true, preamble: None }
        }
        (_, Some("hive"), _) => Format::Hive.into(),
        _ => Form::csv(),
    };
    match form {
        Form::Text { dialect, has_header, preamble } => {
            // Columns that were folders' names are in the file now, so its old header will not do.
            let preamble = preamble.filter(|_| own.is_none_or(|home| home.folder_columns == 0));
            Ok(Form::Text { dialect: Dialect { codec, ..dialect }, has_header, preamble })
        }
        _ if codec.is_some() => Err(say::cannot_write_extension(&name).in_file(path.display())),
        form => Ok(form),
    }
}

/// The right to replace a table, taken before it is read.
pub struct InPlace {
    lock: Lock,
    path: PathBuf,
}

impl InPlace {
    /// Locks the history, and names one for a table that has none yet.
    pub fn begin(location: &mut Location, on_wait: impl FnOnce()) -> Result<InPlace> {
        let path = location.settings.history.get_or_insert(location.home.join("history.csv")).clone();
        if path.as_os_str() == "-" || path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir()) {
            return Err(say::cannot_write_form().in_file(path.display()));
        }
        if let Some(rival) = &location.rival {
            return Err(say::two_histories(path.display(), rival.display()));
        }
        let folder = atomic::resolve(&path)?;
        let is_mixed = |partitions: &PathBuf| {
            locate::is_within(partitions, &path)
                || (partitions.is_dir() && locate::is_within(atomic::folder_of(&folder), partitions))
        };
        if location.settings.partitions.iter().any(is_mixed) {
            return Err(say::history_among_partitions());
        }
        Ok(InPlace { lock: Lock::take(&path, on_wait)?, path })
    }

    /// Saves a night's merge. On whole copies it adds one a day, and leaves the newest `keep`.
    pub fn save_night(&self, night: &Night, keep: Option<usize>) -> Result<Vec<Text>> {
        let (dataset, home) = (&night.dataset, &night.dataset.home);
        if home.copy_day.is_none() {
            return match keep {
                Some(_) => Err(say::keep_needs_copies()),
                None if night.days.is_empty() || (home.has_history && night.edits.is_empty()) => Ok(Vec::new()),
                None => self.save(dataset, dataset.edited_sheet(&night.edits)),
            };
        }
        let (keep, mut said) = (keep.unwrap_or(usize::MAX), Vec::new());
        for &day in &night.days[night.days.len().saturating_sub(keep)..] {
            let earlier = (day < night.date).then(|| dataset.zipper.merge_pending(day));
            said.push(self.save_copy(dataset, day, dataset.edited_sheet(earlier.as_ref().unwrap_or(&night.edits)))?);
        }
        let older = home.copies.iter().rev().filter(|(day, _)| !night.days.contains(day));
        for (_, folder) in older.skip(keep.saturating_sub(night.days.len())).collect::<Vec<_>>().into_iter().rev() {
            self.lock.discard(folder).map_err(|error| error.in_file(folder.display()))?;
            said.push(say::copy_dropped(folder.display()));
        }
        Ok(said)
    }

    /// Saves the history as it stood on `day`. Later whole copies become backups.
    pub fn save_rollback(&self, dataset: &Dataset, day: Day, sheet: Sheet) -> Result<Vec<Text>> {
        let Some(day) = dataset.home.copy_day.map(|read| read.min(day)) else { return self.save(dataset, sheet) };
        let mut said = vec![self.save_copy(dataset, day, sheet)?];
        for (_, folder) in dataset.home.copies.range(day + 1..) {
            said.push(say::copy_retired(
                self.lock.retire(folder).map_err(|error| error.in_file(folder.display()))?.display(),
            ));
        }
        Ok(said)
    }

    pub fn save(&self, dataset: &Dataset, sheet: Sheet) -> Result<Vec<Text>> {
        let (home, path) = (&dataset.home, &self.path);
        if let Some(day) = home.copy_day {
            return Ok(vec![self.save_copy(dataset, day, sheet)?]);
        }
        if home.location.settings.history.is_none() {
            return Err(say::history_among_partitions());
        }
        let backup = if path.is_dir() {
            self.lock.replace_folder(path, is_carried, |draft| fill_folder(dataset, draft, path, sheet))
        } else {
            let form = if home.has_history { home.form.clone()? } else { output_form(path, None, None)? };
            if !matches!(form, Form::Text { .. }) || home.folder_columns > 0 {
                return Err(say::cannot_write_form().in_file(path.display()));
            }
            if !path.exists() {
                return atomic::file(path, &home.model_path, |file| sheet.write(&form, file))
                    .map(|()| vec![say::created(path.display())]);
            }
            self.lock.replace_file(path, |file| sheet.write(&form, file))
        };
        Ok(vec![say::replaced(path.display(), backup.map_err(|error| error.in_file(path.display()))?.display())])
    }

    fn save_copy(&self, dataset: &Dataset, day: Day, sheet: Sheet) -> Result<Text> {
        let home = &dataset.home;
        let (read_day, model) =
            home.copy_day.and_then(|day| home.copies.get_key_value(&day)).ok_or_else(say::keep_needs_copies)?;
        if let Some(folder) = home.copies.get(&day) {
            let backup =
                self.lock.replace_folder(folder, is_carried, |draft| fill_folder(dataset, draft, model, sheet));
            return Ok(say::replaced(
                folder.display(),
                backup.map_err(|error| error.in_file(folder.display()))?.display(),
            ));
        }
        let name = model.file_name().unwrap_or_default().to_string_lossy();
        let spellings = ["2000-01-31", "20000131", "2000.01.31"]
            .into_iter()
            .filter_map(|like| Spelling::learn(&[like], Default::default()));
        let mut dates = spellings.map(|spelling| [*read_day, day].map(|day| spelling.write(day.start(), Zone::UTC)));
        let renamed = dates.find(|[old, _]| name.contains(old)).map(|[old, new]| name.replace(&old, &new));
        let is_inside = !locate::is_same(model, &self.path);
        let folder = model.with_file_name(
            renamed.filter(|_| is_inside).ok_or_else(|| say::cannot_write_form().in_file(model.display()))?,
        );
        atomic::folder(&folder, model, |draft| fill_folder(dataset, draft, model, sheet))?;
        Ok(say::created(folder.display()))
    }
}

/// What lies beside the parts, less their checksums, stays with the table.
fn is_carried(name: &str) -> bool {
    layout::is_ignored(name) && !name.ends_with(".crc") && !name.starts_with(atomic::DRAFT_PREFIX)
}

/// Writes a history into a folder, as one part or as a part for each value of its folders' columns.
fn fill_folder(dataset: &Dataset, draft: &Path, old: &Path, sheet: Sheet) -> Result<()> {
    let home = &dataset.home;
    if home.has_other_folders {
        return Err(say::cannot_write_form());
    }
    let form = home.form.clone()?;
    let name = if home.has_history { home.file_name.as_str() } else { "part-00000.csv" };
    let write = |folder: &Path, sheet: &Sheet| {
        std::fs::create_dir_all(folder).map_err(atomic::failure)?;
        atomic::file(&folder.join(name), &home.model_path, |file| sheet.write(&form, file))
    };
    let in_files = sheet.names.len() - home.folder_columns;
    if home.folder_columns == 0 {
        if old.join("_SUCCESS").exists() {
            std::fs::write(draft.join("_SUCCESS"), "").map_err(atomic::failure)?;
        }
        return write(draft, &sheet);
    }
    let mut parts = BTreeMap::<PathBuf, Vec<u8>>::new();
    sheet.each_row(|fields| {
        let folder = |(name, field): (&String, &record::Field)| match field.value() {
            Some(value) => format!("{name}={}", escape(&value)),
            None => format!("{name}=__HIVE_DEFAULT_PARTITION__"),
        };
        let part = parts.entry(sheet.names.iter().zip(fields).skip(in_files).map(folder).collect()).or_default();
        part.extend(fields.iter().flat_map(|field| field.0.iter().chain(b",")));
        part.pop();
        part.push(b'\n');
        Ok(())
    })?;
    let in_file = || (0..in_files).map(Column).collect();
    parts.iter().try_for_each(|(folder, records)| {
        write(&draft.join(folder), &Sheet::of_records(sheet.names.clone(), records).select(in_file()))
    })
}
