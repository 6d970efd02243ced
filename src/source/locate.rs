//! Works out from PATH and the options which files are the history and which are partitions.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::layout::{self, DataFile};
use super::path_dates::{self, PathDate};
use crate::job::{FILE_NAME, Settings, typed};
use crate::table::{Day, Schema, names, stamp};
use crate::words::{Result, Text, source as say};

const PARTITION_FOLDERS: [&str; 3] = ["partitions", "daily", "ods"];

/// The files of a table, before any is opened.
#[derive(Clone, Debug, Default)]
pub struct Location {
    pub title: String,
    /// The folder that names are relative to, and where `lalian.toml` belongs.
    pub home: PathBuf,
    /// The flags, over the settings file, with the paths filled in.
    pub settings: Settings,
    /// Whether PATH itself was taken for the history, though it may turn out to hold partitions.
    pub is_guess: bool,
    /// Another file that could have been the history.
    pub rival: Option<PathBuf>,
    /// The files of a table that is built in.
    pub held: Vec<DataFile>,
}

impl Location {
    /// `None` if no PATH or flag names a table and the current folder holds none.
    pub fn find(path: Option<&Path>, flags: &Settings) -> Result<Option<Location>> {
        let given = path.unwrap_or(Path::new("."));
        if given != Path::new("-")
            && !given
                .try_exists()
                .map_err(|error| say::unreadable(error).in_file(given.display()))?
        {
            return Err(say::missing_path(given.display()));
        }
        let is_folder = given.is_dir();
        let mut home =
            if is_folder { given } else { given.parent().unwrap_or(Path::new("")) }.to_owned();
        // `convert` leaves its rules beside the partitions that it writes.
        if let ([folder], None, None) = (&flags.partitions[..], path, &flags.history)
            && !home.join(FILE_NAME).is_file()
            && folder.join(FILE_NAME).is_file()
        {
            home.clone_from(folder);
        }
        let file = Some(home.join(FILE_NAME))
            .filter(|file| file.is_file())
            .map(|file| read_settings(&file))
            .transpose()?;
        let is_about_path = |file: &Settings| {
            is_folder
                || given.ends_with(FILE_NAME)
                || file.history.as_deref().is_some_and(|history| is_same(history, given))
        };
        let file = file.filter(is_about_path);
        let mut location = Location {
            settings: flags.or(file.as_ref().unwrap_or(flags)),
            home,
            ..Location::default()
        };

        let settings = &mut location.settings;
        if is_folder && file.is_none_or(|file| file.history.is_none() && file.partitions.is_empty())
        {
            let (mut histories, partitions) = conventional(given)?;
            if settings.partitions.is_empty() {
                let is_meant = |folder: &PathBuf| {
                    folder.ends_with(PARTITION_FOLDERS[0])
                        || !histories.is_empty()
                        || path.is_some()
                };
                settings.partitions.extend(partitions.filter(is_meant));
            }
            if settings.history.is_none() {
                location.rival = histories.get(1).cloned();
                settings.history = histories.drain(..).next();
            }
        }
        if settings.history.is_none() && !given.ends_with(FILE_NAME) {
            let holds_partitions = settings
                .partitions
                .iter()
                .any(|partitions| is_folder && is_within(partitions, given));
            if (path.is_some() && !holds_partitions)
                || (path.is_none() && settings.partitions.is_empty() && holds_parts(given))
            {
                location.is_guess = settings.partitions.is_empty();
                settings.history = Some(given.to_owned());
            }
        }
        let Some(named) = path
            .or(settings.history.as_deref())
            .or(settings.partitions.first().map(PathBuf::as_path))
        else {
            return Ok(None);
        };
        let named = std::path::absolute(named).unwrap_or_default();
        let is_generic = |name: &&str| {
            matches!(*name, "history" | FILE_NAME) || PARTITION_FOLDERS.contains(name)
        };
        let stems = named
            .iter()
            .rev()
            .filter_map(|name| name.to_str())
            .map(|name| layout::split_extension(name).0);
        location.title =
            stems.into_iter().find(|name| !is_generic(name)).unwrap_or_default().to_owned();
        Ok(Some(location))
    }

    pub fn list(&self, root: &Path, notes: &mut Vec<Text>) -> Result<Vec<DataFile>> {
        if !self.held.is_empty() {
            return Ok(self
                .held
                .iter()
                .filter(|file| file.path.starts_with(root))
                .cloned()
                .collect());
        }
        let mut files = layout::list(root, &self.home)?;
        notes.extend(layout::drop_twins(&mut files).map(|twin| say::twin_ignored(twin.name)));
        Ok(files)
    }
}

pub fn read_settings(file: &Path) -> Result<Settings> {
    let text = std::fs::read_to_string(file)
        .map_err(|error| say::unreadable(error).in_file(file.display()))?;
    Settings::parse(&text, file)
}

pub fn is_same(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

pub fn is_within(inner: &Path, outer: &Path) -> bool {
    inner
        .canonicalize()
        .is_ok_and(|inner| outer.canonicalize().is_ok_and(|outer| inner.starts_with(outer)))
}

/// What a folder holds under the usual names: its histories, text first, and its partitions.
fn conventional(folder: &Path) -> Result<(Vec<PathBuf>, Option<PathBuf>)> {
    let entries =
        folder.read_dir().map_err(|error| say::unreadable(error).in_file(folder.display()))?;
    let mut entries: Vec<String> =
        entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    entries.sort_by_key(|name| {
        (matches!(layout::split_extension(name).1, Some("parquet" | "orc")), name.clone())
    });
    let is_history = |name: &&String| {
        let stem = layout::split_extension(name).0.to_lowercase();
        !layout::is_ignored(name)
            && (stem == "history"
                || stem.strip_prefix("history.").is_some_and(|extension| {
                    ["xlsx", "xls", "snappy", "json", "jsonl", "ndjson"].contains(&extension)
                }))
    };
    let partitions = PARTITION_FOLDERS.iter().find_map(|known| {
        entries.iter().find(|name| layout::split_extension(name).0.eq_ignore_ascii_case(known))
    });
    Ok((
        entries.iter().filter(is_history).map(|name| folder.join(name)).collect(),
        partitions.map(|name| folder.join(name)),
    ))
}

/// Whether the folder is plainly a warehouse's, so that being in it is asking for it.
fn holds_parts(folder: &Path) -> bool {
    let mut names = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.file_name().to_string_lossy().into_owned());
    names.any(|name| {
        path_dates::is_hive_name(&name)
            || name.starts_with("part-")
            || name.split_once('=').is_some_and(|(_, day)| path_dates::folder_date(day).is_some())
    })
}

/// One whole copy of the history.
#[derive(Clone, Debug)]
pub struct WholeCopy {
    pub folder: PathBuf,
    pub files: Vec<DataFile>,
}

/// The history's whole copies by day; none if its files are parts of one table.
pub fn copies(root: &Path, files: &[DataFile], settings: &Settings) -> BTreeMap<Day, WholeCopy> {
    let is_role = |name: &str| {
        let given = [&settings.start, &settings.end]
            .into_iter()
            .flatten()
            .any(|role| Schema::fold(role) == Schema::fold(name));
        given || names::is_start(name) || names::is_end(name) || ["year", "month"].contains(&name)
    };
    let splits_table = |(name, value): (&str, Option<&str>)| {
        is_role(name) || value.is_some_and(|value| stamp::is_far_future(value.as_bytes()))
    };
    if !root.is_dir() || files.iter().any(|file| file.path_columns().any(splits_table)) {
        return BTreeMap::new();
    }
    let mut copies = BTreeMap::<Day, WholeCopy>::new();
    for file in files {
        // The given folder's own name dates a copy only as `name=date`: `export_20240101` may be
        // anything.
        let folders =
            (0..file.trail.len() - 1).filter(|&depth| depth > 0 || file.trail[0].contains('='));
        let mut dated = folders.filter_map(|depth| {
            let alone =
                DataFile { trail: vec![file.trail[depth].clone(), String::new()], ..file.clone() };
            let Some(PathDate::Full(instant)) = path_dates::of(&alone) else { return None };
            Some((
                instant.day(),
                file.path.ancestors().nth(file.trail.len() - 1 - depth)?.to_owned(),
            ))
        });
        let Some((day, folder)) = dated.next() else { return BTreeMap::new() };
        copies
            .entry(day)
            .or_insert(WholeCopy { folder, files: Vec::new() })
            .files
            .push(file.clone());
    }
    copies
}

/// The day of the copy to use.
pub fn chosen_copy(copies: &BTreeMap<Day, WholeCopy>, settings: &Settings) -> Result<Option<Day>> {
    let Some(text) = &settings.copy else { return Ok(copies.keys().next_back().copied()) };
    let day = typed::day(text, settings)?;
    let known = Text::join(copies.keys().rev().take(8).map(Text::plain), ", ");
    if copies.contains_key(&day) { Ok(Some(day)) } else { Err(say::no_such_copy(day, known)) }
}
