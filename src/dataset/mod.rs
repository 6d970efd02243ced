//! An opened table: settings, inference, and the jobs that can be run on it. The library's front door.

mod choices;
mod convention;
mod convert;
mod evidence;
mod feed;
mod feed_columns;
mod guards;
mod home;
mod interpret;
mod interval_columns;
mod key_columns;
mod locate;
mod names;
mod nightly;
mod opener;
mod queries;
pub mod report;
mod revise;
mod roles;
pub mod sample;
mod save;
mod settings;
mod sources;
mod stored_columns;
mod summary;
pub mod typed;
mod warehouse;

use std::path::Path;

pub use convert::Conversion;
pub use feed::Alignment;
pub use guards::Allow;
pub use locate::Location;
pub use nightly::Night;
pub use opener::{Need, Opener};
pub use queries::Record;
pub use report::Report;
pub use revise::{Goal, Revision};
pub use save::{InPlace, output_form};
pub use settings::{FILE_NAME, Settings};
pub use warehouse::Described;

use crate::merge::Zipper;
use crate::read::{Progress, Tally};
use crate::table::{Day, Table};
use crate::words::{Result, Text, dataset as say};

/// A zipper table, loaded and understood.
pub struct Dataset {
    pub(crate) zipper: Zipper,
    pub(crate) home: home::Home,
    pub(crate) roles: roles::Roles,
    pub(crate) alignment: Alignment,
    /// What the user should hear about how the files were read.
    pub(crate) notes: Vec<Text>,
    /// The days of the partitions that were loaded.
    pub(crate) partition_days: Vec<Day>,
    /// The last day that the history has merged.
    through: Option<Day>,
    tally: Tally,
    date_order: Option<crate::table::stamp::DateOrder>,
    is_sure_of_ends: bool,
    may_be_cut_short: bool,
    may_backdate: bool,
}

impl Dataset {
    /// Opens a history file or a table's folder, as the command line would.
    pub fn open(path: impl AsRef<Path>, settings: &Settings) -> Result<Dataset> {
        let location = Location::find(Some(path.as_ref()), settings)?.ok_or_else(say::nothing_here)?;
        Dataset::load(location, Need::Everything, &Progress::default())
    }

    pub(crate) fn load(location: Location, need: Need, progress: &Progress) -> Result<Dataset> {
        Opener::new(location, false, progress)?.open(need)
    }

    pub(crate) fn table(&self) -> &Table {
        &self.zipper.table
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.home.location.settings
    }
}
