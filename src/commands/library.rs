//! The commands as other programs call them. The guards are those of the command line.

use std::path::{Path, PathBuf};

use super::{Allow, Dataset, Goal, InPlace, Night, Record, Revision};
use crate::job::Settings;
use crate::merge::Cursor;
use crate::query::{self, When};
use crate::source::{Location, Need, Progress};
use crate::sql::{Dialect, TableName};
use crate::table::{Day, Instant};
use crate::words::{Error, Lang, Result, Text, commands as say};

/// A command that gives a new history.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Write {
    /// Merges every partition through a day.
    Merge(Day),
    /// Goes back to the table as it stood after a day's merge.
    Rollback(Day),
    /// Mends the keys whose damage is understood.
    Repair,
    /// Mends the others too.
    Rebuild,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Destination {
    /// Replaces the history under a lock, and keeps a backup.
    InPlace,
    /// A new file, whose extension gives its format.
    File(PathBuf),
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Written {
    /// What was done, in English.
    pub account: Vec<String>,
    /// Why each key that a repair left could not be mended.
    pub not_mended: Vec<Error>,
}

/// A repair as SQL.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RepairScript {
    pub sql: String,
    /// Why each key that it leaves cannot be mended.
    pub not_mended: Vec<Error>,
}

/// A key whose row at one time is not its row at another.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Changed {
    pub before: Option<Record>,
    pub after: Option<Record>,
}

fn english(lines: Vec<Text>) -> Vec<String> {
    lines.iter().map(|line| line.get(Lang::En).to_owned()).collect()
}

impl Write {
    /// Runs on the table at `path`, whole or not at all.
    ///
    /// ```
    /// use lalian::{Allow, Dataset, Destination, Settings, Write};
    ///
    /// let (table, mut settings) = ("sample-data/orders-broken", Settings::default());
    /// let folder = tempfile::tempdir().expect("a folder");
    /// let mended = folder.path().join("mended.csv");
    /// let to = Destination::File(mended.clone());
    /// let written = Write::Repair.run(table, &settings, &to, Allow::default())?;
    /// assert!(written.not_mended.is_empty());
    /// settings.history = Some(mended);
    /// assert!(!Dataset::open(table, &settings)?.check(1)?.has_errors());
    /// # Ok::<(), lalian::Error>(())
    /// ```
    pub fn run(
        self,
        path: impl AsRef<Path>,
        settings: &Settings,
        to: &Destination,
        allow: Allow,
    ) -> Result<Written> {
        let mut location =
            Location::find(Some(path.as_ref()), settings)?.ok_or_else(say::nothing_here)?;
        let lock = match to {
            Destination::InPlace => Some(InPlace::begin(&mut location, || {})?),
            Destination::File(_) => None,
        };
        let save_as = |history: super::NewHistory| match to {
            Destination::File(file) => history.save_as(file, None).map(|()| Vec::new()),
            Destination::InPlace => Ok(Vec::new()),
        };

        let goal = match self {
            Write::Merge(day) => {
                let night =
                    Night::run(location, Some(&day.to_string()), allow, &Progress::default())?;
                let saved = lock.map_or_else(
                    || save_as(night.history()),
                    |lock| lock.save_night(&night, None),
                )?;
                return Ok(Written {
                    account: english([night.account(), saved].concat()),
                    not_mended: Vec::new(),
                });
            }
            Write::Rollback(day) => Goal::Rollback(day.end()),
            Write::Repair => Goal::Repair,
            Write::Rebuild => Goal::Rebuild,
        };
        let table = Dataset::load(location, Need::Everything, &Progress::default())?;
        let revision = table.revise(goal, allow)?;
        let saved = lock.map_or_else(
            || save_as(revision.history(&table)),
            |lock| lock.save_revision(&table, &revision),
        )?;
        let not_mended = table.not_mended(&revision);
        Ok(Written { account: english([vec![revision.account()], saved].concat()), not_mended })
    }
}

impl Dataset {
    /// The keys that differ between two times on the table's clocks, in key order.
    pub fn diff(&self, from: When, to: When) -> Result<impl Iterator<Item = Changed> + '_> {
        let (table, mut cursor) = (self.table(), Cursor::default());
        let [from, to] = [from, to].map(|when| when.on_clocks_of(self.zone()));
        [from, to].into_iter().try_for_each(|when| self.confirm_answerable(when))?;
        Ok(table.batches().into_iter().flat_map(|batch| table.keys(batch)).filter_map(move |key| {
            let found = query::difference(table, self.standing(key, &mut cursor), from, to)?;
            let [before, after] =
                [found.before, found.after].map(|version| self.records(version.as_slice()).pop());
            Some(Changed { before, after })
        }))
    }

    /// What the commands would note about how the files were read, in English.
    pub fn notes(&self) -> Vec<String> {
        english(self.notes.clone())
    }

    /// Writes the history that the partitions give, through a day or else all of them.
    pub fn replay_to(
        &self,
        file: impl AsRef<Path>,
        until: Option<Day>,
        allow: Allow,
    ) -> Result<Written> {
        let replay = self.replay(until.map_or(Instant::OPEN, Day::end), allow)?;
        replay.history().save_as(file.as_ref(), None)?;
        Ok(Written { account: english(replay.notes), not_mended: Vec::new() })
    }

    /// The SQL that mends, in the warehouse's table `name`, the keys whose damage is understood.
    pub fn repair_sql(&self, dialect: Dialect, name: &str) -> Result<RepairScript> {
        let revision = self.revise(Goal::Repair, Allow::default())?;
        let sql = self.patch_script(&revision, dialect, Some(TableName::parse(name)?), Lang::En)?;
        Ok(RepairScript { sql, not_mended: self.not_mended(&revision) })
    }

    fn not_mended(&self, revision: &Revision) -> Vec<Error> {
        revision.obstacles.iter().map(|&(key, why)| self.obstacle(key, why)).collect()
    }
}
