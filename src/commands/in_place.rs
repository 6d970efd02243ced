//! Puts a new history where the old one was, in the same form and layout.

use std::path::{Path, PathBuf};

use super::{Dataset, Goal, NewHistory, Night, Revision, output_form};
use crate::merge::Step;
use crate::sink::replace::Lock;
use crate::sink::{Form, atomic};
use crate::source::{Location, layout, locate};
use crate::table::{Day, Spelling, Zone};
use crate::words::{Result, Text, commands as say};

/// The right to replace a table, taken before it is read.
pub struct InPlace {
    lock: Lock,
    path: PathBuf,
}

impl InPlace {
    /// Locks the history, and names one for a table that has none yet.
    pub fn begin(location: &mut Location, on_wait: impl FnOnce()) -> Result<InPlace> {
        let path = InPlace::history_path(location)?;
        Ok(InPlace { lock: Lock::take(&path, on_wait)?, path })
    }

    /// Where the history would be written, if it can be.
    pub fn history_path(location: &mut Location) -> Result<PathBuf> {
        let path =
            location.settings.history.get_or_insert(location.home.join("history.csv")).clone();
        let is_special =
            path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir());
        if path.as_os_str() == "-" || is_special {
            return Err(say::cannot_write_form().in_file(path.display()));
        }
        if let Some(rival) = &location.rival {
            return Err(say::two_histories(path.display(), rival.display()));
        }
        let folder = atomic::resolve(&path)?;
        let is_mixed = |partitions: &PathBuf| {
            locate::is_within(partitions, &path)
                || (partitions.is_dir()
                    && locate::is_within(atomic::folder_of(&folder), partitions))
        };
        if location.settings.partitions.iter().any(is_mixed) {
            return Err(say::history_among_partitions());
        }
        Ok(path)
    }

    /// Saves a night's merge. On whole copies it adds one a day, and leaves the newest `keep`.
    pub fn save_night(&self, night: &Night, keep: Option<usize>) -> Result<Vec<Text>> {
        let dataset = &night.dataset;
        night.confirm_replaceable(keep)?;
        if dataset.files().copy_day.is_none() {
            return Ok(Vec::from_iter(
                night.changes_file().then(|| self.save(night.history())).transpose()?,
            ));
        }
        let copy_day = |step: &Step| dataset.copy_day_of(step.date.day());
        let days: Vec<&Step> = night
            .runs
            .chunk_by(|a, b| copy_day(a) == copy_day(b))
            .filter_map(<[Step]>::last)
            .collect();
        let (keep, mut said) = (keep.unwrap_or(usize::MAX), Vec::new());
        for &step in &days[days.len().saturating_sub(keep)..] {
            let earlier =
                (Some(step) != night.runs.last()).then(|| dataset.merge_through(step.run).0);
            let history =
                NewHistory::in_file_order(dataset, earlier.as_ref().unwrap_or(&night.rewrite));
            said.push(self.save_copy(history, copy_day(step))?);
        }
        let older = dataset
            .files()
            .copies
            .iter()
            .rev()
            .filter(|(day, _)| days.iter().all(|step| copy_day(step) != **day));
        let dropped: Vec<&PathBuf> =
            older.skip(keep.saturating_sub(days.len())).map(|(_, copy)| &copy.folder).collect();
        for folder in dropped.into_iter().rev() {
            self.lock.discard(folder).map_err(|error| error.in_file(folder.display()))?;
            said.push(say::copy_dropped(folder.display()));
        }
        Ok(said)
    }

    /// Saves a repair or a rollback. Whole copies from after a rollback's day become backups.
    pub fn save_revision(&self, dataset: &Dataset, revision: &Revision) -> Result<Vec<Text>> {
        revision.confirm_replaceable(dataset)?;
        let (files, history) = (dataset.files(), revision.history(dataset));
        let day = match revision.earlier_copy_day(dataset) {
            Some(day) => day,
            None if revision.rewrite.is_empty() => return Ok(Vec::new()),
            None => return Ok(vec![self.save(history)?]),
        };
        // That day's own copy is how the table stood, whatever has befallen the later ones.
        let mut said = vec![match files.copies.get(&day) {
            Some(copy) => say::copy_kept(copy.folder.display()),
            None => self.save_copy(history, day)?,
        }];
        for (_, copy) in files.copies.range(day + 1..) {
            let backup = self
                .lock
                .retire(&copy.folder)
                .map_err(|error| error.in_file(copy.folder.display()))?;
            said.push(say::copy_retired(backup.display()));
        }
        Ok(said)
    }

    fn save(&self, history: NewHistory) -> Result<Text> {
        let (dataset, path) = (history.dataset, &self.path);
        if let Some(day) = dataset.files().copy_day {
            return self.save_copy(history, day);
        }
        if path.is_dir() {
            return self.replace_folder(history, path, path);
        }
        let Some(patches) = history.patches().transpose()? else {
            let form = output_form(path, None, Some(dataset))?;
            if !matches!(form, Form::Text(_) | Form::Parquet(_)) || path.exists() {
                return Err(say::cannot_write_form().in_file(path.display()));
            }
            atomic::file(path, dataset.model_path(), |file| history.rows().write(&form, file))?;
            return Ok(say::created(path.display()));
        };
        let backup = self.lock.replace_file(
            path,
            |file| patches.write_only_file(file),
            || dataset.confirm_untouched(path),
        );
        Ok(say::replaced(
            path.display(),
            backup.map_err(|error| error.in_file(path.display()))?.display(),
        ))
    }

    /// Replaces `folder` by the new history, whose files were read from `read`.
    fn replace_folder(&self, history: NewHistory, read: &Path, folder: &Path) -> Result<Text> {
        let fill = |draft: &Path| fill_folder(history, read, draft);
        let backup = self
            .lock
            .replace_folder(folder, is_carried, fill, || history.dataset.confirm_untouched(read));
        Ok(say::replaced(
            folder.display(),
            backup.map_err(|error| error.in_file(folder.display()))?.display(),
        ))
    }

    fn save_copy(&self, history: NewHistory, day: Day) -> Result<Text> {
        let files = history.dataset.files();
        let read_day = files.copy_day.ok_or_else(say::keep_needs_copies)?;
        let read = &files.copies[&read_day].folder;
        if let Some(copy) = files.copies.get(&day) {
            return self.replace_folder(history, read, &copy.folder);
        }
        let name = read.file_name().unwrap_or_default().to_string_lossy();
        let spellings = ["2000-01-31", "20000131", "2000.01.31"]
            .into_iter()
            .filter_map(|like| Spelling::learn(&[like], Default::default()));
        let mut dates = spellings
            .map(|spelling| [read_day, day].map(|day| spelling.write(day.start(), Zone::UTC)));
        let renamed =
            dates.find(|[old, _]| name.contains(old)).map(|[old, new]| name.replace(&old, &new));
        let renamed = renamed.filter(|_| !locate::is_same(read, &self.path));
        let folder = read.with_file_name(
            renamed.ok_or_else(|| say::cannot_write_form().in_file(read.display()))?,
        );
        atomic::folder(&folder, read, |draft| {
            fill_folder(history, read, draft)?;
            history.dataset.confirm_untouched(read)
        })?;
        Ok(say::created(folder.display()))
    }
}

impl Night {
    fn changes_file(&self) -> bool {
        let stays_as_it_is = self.dataset.has_history() && self.rewrite.is_empty();
        !self.runs.is_empty() && !stays_as_it_is
    }

    /// The guards of a merge in place, which a dry run has too.
    pub fn confirm_replaceable(&self, keep: Option<usize>) -> Result<()> {
        match (self.dataset.files().copy_day, keep) {
            (None, Some(_)) => Err(say::keep_needs_copies()),
            (None, None) if !self.changes_file() => Ok(()),
            _ => self.dataset.confirm_replaceable(),
        }
    }
}

impl Revision {
    /// The day of the whole copy to which a rollback goes back, if that is not the one read.
    fn earlier_copy_day(&self, dataset: &Dataset) -> Option<Day> {
        let Goal::Rollback(last) = self.goal else { return None };
        Some(dataset.copy_day_of(last.day())).filter(|day| Some(*day) < dataset.files().copy_day)
    }

    /// The guards of a repair or a rollback in place, which a dry run has too.
    pub fn confirm_replaceable(&self, dataset: &Dataset) -> Result<()> {
        if !dataset.has_history() {
            return Err(say::no_history());
        }
        let replaces = self.earlier_copy_day(dataset).is_none() && !self.rewrite.is_empty();
        if replaces { dataset.confirm_replaceable() } else { Ok(()) }
    }
}

impl Dataset {
    fn confirm_replaceable(&self) -> Result<()> {
        let path = self.settings().history.as_ref().ok_or_else(say::history_among_partitions)?;
        self.confirm_nothing_lost()?;
        match self.files().history.iter().find(|input| !input.is_writable()) {
            _ if layout::is_delta(path) => Err(say::cannot_write_form().in_file(path.display())),
            Some(input) => Err(say::cannot_write_form().in_file(&input.file.name)),
            None => Ok(()),
        }
    }

    /// The whole copy that a day's partition goes into. A copy is named for the day on which its
    /// versions start, unless the table shows that it is named for the partition.
    fn copy_day_of(&self, partition: Day) -> Day {
        let shown = self.opened.learned.known.shown_through.map(|date| date.day());
        if shown == self.files().copy_day {
            partition
        } else {
            partition + self.zipper.rules.day_offset
        }
    }

    /// Fails if another program, which takes no lock, has written under `root` since it was read.
    fn confirm_untouched(&self, root: &Path) -> Result<()> {
        let files = self.files();
        let count = layout::list(root, &self.location().home).map(|mut listed| {
            layout::drop_twins(&mut listed);
            listed.len()
        });
        let is_same = count.is_ok_and(|count| count == files.history_file_count);
        if is_same && files.history.iter().all(|input| input.is_unchanged()) {
            Ok(())
        } else {
            Err(say::changed_meanwhile())
        }
    }
}

/// What lies beside the parts, less their checksums, stays with the table.
fn is_carried(name: &str) -> bool {
    layout::is_ignored(name) && !name.ends_with(".crc") && !name.starts_with(atomic::DRAFT_PREFIX)
}

fn fill_folder(history: NewHistory, read: &Path, draft: &Path) -> Result<()> {
    if read.join("_SUCCESS").exists() {
        std::fs::write(draft.join("_SUCCESS"), "").map_err(atomic::failure)?;
    }
    match history.patches() {
        Some(patches) => patches?.fill_folder(read, draft),
        None => atomic::file(&draft.join("part-00000.csv"), history.dataset.model_path(), |file| {
            history.rows().write(&Form::csv(), file)
        }),
    }
}
