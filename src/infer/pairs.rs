//! Sets each key's stored versions beside the partition rows that may have made them.

use std::borrow::Cow;

use super::Evidence;
use super::history_sample::{HistorySample, SampleChain, SampleRow, key_hash};
use crate::job::{DateReading, Expression, Job, Sample};
use crate::table::{Column, Instant};

/// So many keys settle what a column is made from, however large the sample.
const MOST_KEYS: usize = 400;
/// A job may date its versions up to this long after their partitions.
const LONGEST_LAG: i64 = 4 * Instant::DAY;

pub struct KeyPairs {
    /// All its stored rows.
    pub chain: SampleChain,
    /// Those that its partition rows should account for.
    pub versions: Vec<SampleRow>,
    /// Its rows in the partitions, in order of date.
    pub arrivals: Vec<usize>,
}

pub struct Pairs<'a> {
    pub history: &'a HistorySample<'a>,
    pub partitions: &'a Sample,
    pub dates: DateReading,
    pub keys: Vec<KeyPairs>,
    /// Whether the versions are from the partitions' own days. If none is, each key's last version
    /// stands in, and shows only what the partitions have left unchanged.
    pub are_merged: bool,
    /// The versions that start by this instant are the earliest.
    early_until: Instant,
}

/// How often an expression gives a column's stored values.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Support {
    /// The versions that have a value.
    pub filled: usize,
    pub matched: usize,
    /// The same, among the earliest.
    pub early_filled: usize,
    pub early_matched: usize,
}

impl Support {
    pub fn is_full(&self) -> bool {
        self.matched == self.filled
    }

    /// Most versions bear it out, or nearly all of the first did before something went wrong.
    pub fn holds(&self) -> bool {
        self.matched * 2 > self.filled
            || (self.early_filled > 0 && self.early_matched * 10 >= self.early_filled * 9)
    }

    /// Higher is better, and the earlier behaviour counts first.
    pub fn rank(&self) -> (usize, usize) {
        (self.early_matched, self.matched)
    }
}

impl<'a> Pairs<'a> {
    pub fn of(
        history: &'a HistorySample<'a>,
        chains: &[SampleChain],
        evidence: &'a Evidence,
        job: &Job,
    ) -> Self {
        let (partitions, key, zone) = (&evidence.partitions, &job.schema.key, job.convention.zone);
        let mut arrivals = foldhash::HashMap::<u64, Vec<(Instant, usize)>>::default();
        for row in partitions.rows() {
            let parts = key
                .iter()
                .map(|&column| partitions.evaluate(job.expression(column)?, row, job.dates()));
            arrivals
                .entry(key_hash(parts))
                .or_default()
                .extend(evidence.date(row, job).map(|date| (date, row)));
        }
        let days = arrivals.values().flatten().map(|(date, _)| zone.start_of(date.day()));
        let first = days.clone().min().unwrap_or(Instant::OPEN);
        let last = days.max().unwrap_or(Instant::OPEN) + LONGEST_LAG;

        let mut keys = Vec::new();
        for chain in chains.iter().filter(|_| !partitions.is_empty()) {
            if let Some(rows) = arrivals
                .get_mut(&key_hash(key.iter().map(|&column| history.get(&chain[0], column))))
            {
                rows.sort_unstable();
                keys.push(KeyPairs {
                    chain: chain.clone(),
                    versions: Vec::new(),
                    arrivals: rows.iter().map(|(_, row)| *row).collect(),
                });
            }
        }
        // A history may keep the clock of the machine that ran its job, which is any time later.
        let has_any = |until: Instant| {
            keys.iter().flat_map(|key| &key.chain).any(|row| (first..until).contains(&row.start))
        };
        let until = [last, Instant::OPEN].into_iter().find(|until| has_any(*until));
        for key in &mut keys {
            key.versions = match until {
                Some(until) => key
                    .chain
                    .iter()
                    .copied()
                    .filter(|row| (first..until).contains(&row.start))
                    .collect(),
                None => key.chain.last().copied().into_iter().collect(),
            };
        }
        keys.sort_by_key(|key| key.versions.is_empty());
        keys.truncate(MOST_KEYS);
        let mut starts: Vec<Instant> =
            keys.iter().flat_map(|key| &key.versions).map(|row| row.start).collect();
        starts.sort_unstable();
        let early_until =
            starts.get((starts.len() / 10).max(8)).or(starts.last()).copied().unwrap_or(first);
        Pairs {
            history,
            partitions,
            dates: job.dates(),
            keys,
            are_merged: until.is_some(),
            early_until,
        }
    }

    /// The values that an expression gives for a key's rows, without those that repeat the one
    /// before.
    pub fn values<'e>(
        &'e self,
        key: &KeyPairs,
        expression: &'e Expression,
        sources: &[usize],
    ) -> Vec<Cow<'e, str>> {
        let is_repeat = |a: &usize, b: &usize| {
            sources
                .iter()
                .all(|&source| self.partitions.get(*a, source) == self.partitions.get(*b, source))
        };
        key.arrivals
            .chunk_by(is_repeat)
            .filter_map(|rows| self.partitions.evaluate(expression, rows[0], self.dates))
            .collect()
    }

    pub fn support(&self, column: Column, expression: &Expression) -> Support {
        self.support_among(column, expression, self.keys.iter().zip(&self.keys))
    }

    /// The same for the first few keys, which is enough to rule out nearly every guess.
    pub fn has_some_support(&self, column: Column, expression: &Expression) -> bool {
        let has_value = |key: &&KeyPairs| {
            key.versions.iter().any(|row| self.history.get(row, column).is_some())
        };
        self.support_among(
            column,
            expression,
            self.keys.iter().filter(has_value).take(6).map(|key| (key, key)),
        )
        .matched
            > 0
    }

    /// The support that comes by chance: that of each key's versions by another key's rows.
    pub fn chance_support(&self, column: Column, expression: &Expression) -> Support {
        self.support_among(
            column,
            expression,
            self.keys.iter().zip(self.keys.iter().cycle().skip(1)),
        )
    }

    fn support_among<'k>(
        &self,
        column: Column,
        expression: &Expression,
        keys: impl Iterator<Item = (&'k KeyPairs, &'k KeyPairs)>,
    ) -> Support {
        let (mut support, sources) = (Support::default(), expression.columns());
        for (stored, arriving) in keys.filter(|(stored, _)| !stored.versions.is_empty()) {
            let mut values = self.values(arriving, expression, &sources);
            values.sort_unstable();
            for row in &stored.versions {
                let Some(value) = self.history.get(row, column) else { continue };
                let is_matched = values.binary_search_by(|made| made.as_ref().cmp(value)).is_ok();
                let is_early = row.start <= self.early_until;
                support.filled += 1;
                support.matched += usize::from(is_matched);
                support.early_filled += usize::from(is_early);
                support.early_matched += usize::from(is_early && is_matched);
            }
        }
        support
    }

    pub fn version_count(&self) -> usize {
        self.keys.iter().map(|key| key.versions.len()).sum()
    }
}
