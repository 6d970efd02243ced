//! The rows that a job is learned from, which are the same for every command.

use std::borrow::Cow;

use super::Dating;
use crate::job::{Job, Sample, Settings};
use crate::merge::Known;
use crate::table::{Column, Instant, Table};
use crate::words::Result;

#[derive(Clone)]
pub struct Evidence {
    pub history: Sample,
    pub partitions: Sample,
    /// The first rows of the first and last partitions, whichever keys they have. A small
    /// partition of a large table may have no other row in the sample.
    pub heads: Sample,
    pub extent: super::sampling::Extent,
    pub dating: Dating,
    pub known: Known,
    /// Columns by which keys were sampled in vain, since the partitions have no such values.
    pub unjoined: Vec<Column>,
    /// Reads sampled rows of the history and the partitions under a job, just as the files will be.
    pub as_table: fn(&Sample, &Sample, &Job) -> Result<Table>,
}

impl Evidence {
    pub fn has_partitions(&self) -> bool {
        !self.partitions.names.is_empty()
    }

    /// Whether a key may have several rows in a run, since something says which is the last.
    pub(super) fn has_ordered_events(&self, settings: &Settings) -> bool {
        settings.order_by.is_some() || self.dating.is_journal
    }

    /// Without the rows that were taken because some other column than the key's has the ending.
    pub(super) fn of_whole_chains(&self, job: &Job) -> Cow<'_, Evidence> {
        let super::sampling::Extent::KeysEnding { column, ending, .. } = &self.extent else {
            return Cow::Borrowed(self);
        };
        let is_sampled =
            |value: Option<&str>| value.is_some_and(|value| value.ends_with(ending.as_str()));
        let place = job.schema.file_order.iter().position(|own| own == column);
        let history = self
            .history
            .filtered(|row| place.is_some_and(|place| is_sampled(self.history.get(row, place))));
        let of_partition =
            |row: usize| self.partitions.evaluate(job.expression(*column)?, row, job.dates());
        let partitions = self.partitions.filtered(|row| is_sampled(of_partition(row).as_deref()));
        let Evidence { heads, extent, dating, known, .. } = self;
        Cow::Owned(Evidence {
            history,
            partitions,
            heads: heads.clone(),
            extent: extent.clone(),
            dating: dating.clone(),
            known: known.clone(),
            unjoined: self.unjoined.clone(),
            as_table: self.as_table,
        })
    }

    /// The history's rows, as if there were no partitions.
    pub(super) fn of_history_alone(&self) -> Evidence {
        Evidence { partitions: Sample::default(), heads: Sample::default(), ..self.clone() }
    }

    /// How the sampled values of a column end, if keys were sampled by it.
    pub(super) fn ending_of(&self, wanted: Column) -> Option<&str> {
        match &self.extent {
            super::sampling::Extent::KeysEnding { column, ending, .. } if *column == wanted => {
                Some(ending)
            }
            _ => None,
        }
    }

    /// The column by which keys were sampled, which the key must then include.
    pub(super) fn sampled_column(&self) -> Option<Column> {
        match &self.extent {
            super::sampling::Extent::KeysEnding { column, .. } => Some(*column),
            _ => None,
        }
    }

    /// The day or hour of a sampled row's partition.
    pub(super) fn date(&self, row: usize, job: &Job) -> Option<Instant> {
        match job.rules.day_column {
            Some(column) => job.dates().wall(self.partitions.get(row, column)?),
            None => self.partitions.path_date(row),
        }
    }

    /// The values that one of the partitions' columns is seen to have, less NULL.
    pub(super) fn values(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.heads.column(column).chain(self.partitions.column(column))
    }
}
