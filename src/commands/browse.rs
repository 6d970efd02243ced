//! Loads a table for the explorer, and of a large one its first keys ahead of the rest.

use std::sync::Arc;

use super::{Dataset, OpenTable, glimpse};
use crate::source::{Location, Need, OnKey, Progress};
use crate::table::{Column, Key, key};
use crate::words::Result;

/// A history with fewer rows is on screen within about a second anyway.
const WORTH_A_FIRST_LOOK: u64 = 8_000_000;
/// The first keys are those up to this one of a glimpse, which is a screenful or more.
const GLIMPSED_KEYS: usize = 128;

impl Dataset {
    /// `meanwhile` may be given the stored rows of the first keys alone.
    pub(crate) fn browse(
        location: Location,
        progress: &Progress,
        meanwhile: impl FnOnce(Dataset),
    ) -> Result<Dataset> {
        let opened = OpenTable::new(location)?;
        opened.confirm_not_emptied()?;
        if glimpse::estimated_rows(&opened.files.history) >= WORTH_A_FIRST_LOOK {
            meanwhile(opened.first_keys(progress)?);
        }
        let mut dataset = opened.load(Need::Browsing, progress)?;
        dataset.zipper.table.index.shrink();
        Ok(dataset)
    }
}

impl OpenTable {
    pub(crate) fn first_keys(self: &Arc<Self>, progress: &Progress) -> Result<Dataset> {
        let job = &self.learned.job;
        let sample = glimpse::sample(&self.files, &self.files.history, Some(job.convention.zone))?;
        let place = |column: &Column| job.schema.file_order.iter().position(|own| own == column);
        let places: Vec<usize> = job.schema.key.iter().filter_map(place).collect();
        let key_of =
            |row: usize| key::of_values(places.iter().map(|&place| sample.get(row, place)));
        let mut keys: Vec<Vec<u8>> = sample.rows().map(key_of).collect();
        keys.sort_unstable();
        let last = keys.into_iter().take(GLIMPSED_KEYS).next_back().unwrap_or_default();
        let dataset = self.load(Need::FirstKeys(&OnKey(|key: Key| key <= Key(&last))), progress)?;
        Ok(Dataset { is_partial: true, ..dataset })
    }
}
