//! The sampled rows of the history, with their dates read.

use crate::job::{Job, Sample};
use crate::table::stamp::FAR_FUTURE;
use crate::table::stamp::is_open_marker;
use crate::table::{Column, Instant};

/// A sampled row whose dates can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SampleRow {
    pub start: Instant,
    /// As it is written, whichever kind of end that is.
    pub end: Instant,
    /// Its place in the sample.
    pub index: usize,
}

impl SampleRow {
    pub fn is_open(&self) -> bool {
        self.end == Instant::OPEN
    }
}

/// One key's rows, by start.
pub type SampleChain = Vec<SampleRow>;

pub struct HistorySample<'a> {
    pub sample: &'a Sample,
    /// Where the sample has each column of a record.
    places: Vec<usize>,
    pub rows: Vec<SampleRow>,
}

impl<'a> HistorySample<'a> {
    pub fn of(sample: &'a Sample, job: &Job) -> Self {
        let mut places = vec![0; job.schema.file_order.len()];
        job.schema
            .file_order
            .iter()
            .enumerate()
            .for_each(|(place, column)| places[column.0] = place);
        let (start, end, dates) =
            (places[job.schema.start_column().0], places[job.schema.end_column().0], job.dates());
        let row = |index: usize| {
            let written = sample.get(index, end);
            let end = match written.and_then(|text| dates.instant(text)) {
                Some(end) if end < FAR_FUTURE && written != job.convention.open_end.as_deref() => {
                    end
                }
                None if written.is_some_and(|text| !is_open_marker(text))
                    && written != job.convention.open_end.as_deref() =>
                {
                    return None;
                }
                _ => Instant::OPEN,
            };
            Some(SampleRow { start: dates.instant(sample.get(index, start)?)?, end, index })
        };
        HistorySample { sample, rows: sample.rows().filter_map(row).collect(), places }
    }

    #[inline]
    pub fn get(&self, row: &SampleRow, column: Column) -> Option<&'a str> {
        self.sample.get(row.index, self.places[column.0])
    }

    /// A column's values, less its NULLs.
    pub fn values(&self, column: Column) -> impl Iterator<Item = &'a str> + Clone {
        self.rows.iter().filter_map(move |row| self.get(row, column))
    }

    pub fn is_dated(&self, column: Column) -> bool {
        super::interval_columns::Profile::of(self.sample, self.places[column.0]).is_dated()
    }

    /// The chains under a key, in the order in which their first rows were sampled.
    pub fn chains(&self, key: &[Column]) -> Vec<SampleChain> {
        let mut places = foldhash::HashMap::<u64, usize>::default();
        let mut chains: Vec<SampleChain> = Vec::new();
        for row in &self.rows {
            let place = *places
                .entry(key_hash(key.iter().map(|&column| self.get(row, column))))
                .or_insert(chains.len());
            chains.resize_with(chains.len().max(place + 1), Vec::new);
            chains[place].push(*row);
        }
        chains.iter_mut().for_each(|chain| chain.sort_unstable());
        chains
    }
}

/// Stands for a key in a sample, where two keys with one hash would only blur a count.
pub fn key_hash<T: AsRef<str>>(parts: impl Iterator<Item = Option<T>>) -> u64 {
    parts.fold(0, |hash, part| match part {
        Some(text) => xxhash_rust::xxh3::xxh3_64_with_seed(text.as_ref().as_bytes(), hash),
        None => hash.wrapping_mul(31).wrapping_add(1),
    })
}
