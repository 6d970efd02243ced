//! What each command does, and the guards that stop it. The library's front door.

mod browse;
pub mod built_in;
pub mod causes;
mod changes;
mod convert;
mod described;
mod diff;
mod export;
mod extract;
mod forms;
mod glimpse;
mod guards;
mod in_place;
mod init;
pub mod job_form;
mod job_page;
mod last_good;
pub mod library;
mod merge;
mod new_history;
mod open;
pub mod outlook;
mod patches;
mod proof;
mod queries;
pub mod questions;
mod reading;
mod replay;
pub mod report;
mod revise;
mod rivals;
pub mod saving;
mod sql_patch;
mod warehouse;

use std::path::Path;
use std::sync::{Arc, OnceLock};

pub use convert::Conversion;
pub use described::Described;
pub use forms::{Format, output_form};
pub use guards::Allow;
pub use in_place::InPlace;
pub use merge::Night;
pub use new_history::NewHistory;
pub use open::OpenTable;
pub use queries::Record;
pub use report::Report;
pub use revise::{Goal, Revision};

use crate::job::{Job, Settings};
use crate::merge::Zipper;
use crate::source::{Location, Need, Progress, Span, TableFiles, Tally};
use crate::table::{Table, Zone};
use crate::words::{Result, Text, commands as say};

/// A zipper table, loaded and understood.
pub struct Dataset {
    pub(crate) opened: Arc<OpenTable>,
    pub(crate) zipper: Zipper,
    /// What the user should hear about how the files were read.
    pub(crate) notes: Vec<Text>,
    tally: Tally,
    /// The blocks in which each of the history's files was read.
    spans: Vec<Vec<Span>>,
    /// Whether it has only the first keys, to look at while the rest loads.
    pub(crate) is_partial: bool,
    /// Whether its rows may be given out, once that has been asked.
    readable: OnceLock<Result<Vec<Text>>>,
}

impl Dataset {
    /// Opens a history file or a table's folder, as the command line would.
    pub fn open(path: impl AsRef<Path>, settings: &Settings) -> Result<Dataset> {
        let location =
            Location::find(Some(path.as_ref()), settings)?.ok_or_else(say::nothing_here)?;
        Dataset::load(location, Need::Everything, &Progress::default())
    }

    pub(crate) fn load(location: Location, need: Need, progress: &Progress) -> Result<Dataset> {
        OpenTable::new(location)?.load(need, progress)
    }

    pub(crate) fn table(&self) -> &Table {
        &self.zipper.table
    }

    pub(crate) fn job(&self) -> &Job {
        &self.opened.learned.job
    }

    pub(crate) fn zone(&self) -> Zone {
        self.table().convention.zone
    }

    pub(crate) fn files(&self) -> &TableFiles {
        &self.opened.files
    }

    pub(crate) fn location(&self) -> &Location {
        &self.files().location
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.location().settings
    }

    pub(crate) fn has_history(&self) -> bool {
        !self.files().history.is_empty()
    }

    pub(crate) fn has_partitions(&self) -> bool {
        !self.files().partitions.is_empty()
    }
}
