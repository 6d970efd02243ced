//! `check --source`: the history beside one undated extract of its source.

use std::path::Path;

use super::{Dataset, OpenTable, Report};
use crate::check::causes::extract;
use crate::job::Feed;
use crate::source::{Need, Progress};
use crate::table::{Instant, KeyId};
use crate::words::{Result, commands as say};

/// A table with an extract of its source as its only partition, and what was found in it.
pub struct Extract {
    pub dataset: Dataset,
    pub report: Report,
}

impl Dataset {
    /// As [`Dataset::check`], and also compares the open versions with an extract of the source as
    /// it is now.
    pub fn check_with_source(&self, source: impl AsRef<Path>, limit: usize) -> Result<Report> {
        Ok(self.with_extract(self.check(limit)?, &self.check_source(source.as_ref(), limit)?))
    }

    /// The table's `own` report with what an extract showed.
    pub(crate) fn with_extract(&self, own: Report, extract: &Extract) -> Report {
        let is_broken_too = |key: &&KeyId| {
            let key = self.table().find(extract.dataset.table().key(**key));
            key.is_some_and(|key| own.audit.faulty.binary_search(&key).is_ok())
        };
        let shared = extract.report.audit.faulty.iter().filter(is_broken_too).count();
        own.and(extract.report.clone(), shared)
    }

    pub(crate) fn check_source(&self, source: &Path, limit: usize) -> Result<Extract> {
        if !self.has_history() {
            return Err(say::no_history());
        }
        let mut location = self.location().clone();
        let settings = &mut location.settings;
        // These speak of the partitions' own columns, which the source need not have.
        if self.has_partitions() {
            (settings.order_by, settings.deleted_when, settings.day_column) = (None, None, None);
        }
        settings.partitions = vec![source.to_owned()];
        (settings.feed, settings.through, settings.since) = (Some(Feed::Snapshots), None, None);
        settings.key = self.table().schema.names(&self.table().schema.key);
        let last_change = self.tally.last_start.unwrap_or(Instant::UNKNOWN);
        let day_after = (self.zone().day(last_change) + 1).start();
        let opened = OpenTable::open(location, Some(day_after))?;
        let dataset = opened.load(Need::Everything, &Progress::default())?;
        dataset.confirm_aligned()?;
        let schema = &dataset.table().schema;
        if schema.key.iter().any(|column| dataset.job().expression(*column).is_none()) {
            return Err(say::source_lacks_key(schema.names(&schema.key).join(","))
                .in_file(source.display()));
        }
        let (audit, causes) = extract::compare(&dataset.zipper, last_change);
        let mut report = dataset.report(audit, causes, limit)?;
        report.keep_only_errors();
        Ok(Extract { dataset, report })
    }
}
