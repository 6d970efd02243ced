//! Decides which of a key's rows in one run becomes its version.

use std::collections::BTreeMap;

use super::Learner;
use crate::infer::earlier_behaviour;
use crate::infer::trial::KeyStory;
use crate::job::Feed;
use crate::merge::{Arrival, RunId, SEVERAL};
use crate::table::value;

const MOST_CONTESTS: usize = 600;
/// Of two rows, any column picks the stored one half the time. The right one hardly ever fails.
const WRONG_PICK: i64 = -4;

/// A key's different rows in one run, by their places in the sample, and whether each is the stored
/// one.
struct Contest {
    run: RunId,
    rows: Vec<(usize, bool)>,
}

impl Learner<'_> {
    pub(super) fn learn_winner(&mut self) {
        if self.settings.order_by.is_some() || self.job().rules.feed == Feed::Journal {
            return;
        }
        let contests: Vec<Contest> = self
            .stories
            .iter()
            .flat_map(|story| self.contests(story))
            .take(MOST_CONTESTS)
            .collect();
        let Some(first) = contests.first() else { return };
        let (job, sample) = (self.job(), &self.evidence.partitions);
        let is_stored = job.stored_partition_columns();
        let rank = |column: usize| {
            let example = sample.get(first.rows[0].0, column)?;
            let is_time = job.dates().instant(example).is_some();
            let lead = self.lead_of_order(column, &contests);
            // It takes more to believe that an amount or a counter orders the rows than that a time
            // does.
            let needed = if is_time { 1 } else { 2 * SEVERAL as i64 };
            (lead >= needed).then_some((lead, is_time, !is_stored[column]))
        };
        let best = (0..sample.names.len())
            .rev()
            .filter_map(|column| Some((rank(column)?, column)))
            .max_by_key(|(rank, _)| *rank);
        if let Some((_, column)) = best {
            self.change_to(self.with(|rules| rules.order_by = Some(column)));
        }
    }

    /// The runs in which the history took just one of a key's different rows.
    fn contests(&self, story: &KeyStory) -> Vec<Contest> {
        let (table, takes_whole_run) = (&self.best.zipper.table, self.job().rules.last_event_only);
        let is_stored = |arrival: &Arrival| {
            let version = story.version_at(arrival.at);
            let has_twin = story
                .rows
                .stored
                .iter()
                .filter(|other| Some(other.start) == version.map(|version| version.start))
                .count()
                > 1;
            if arrival.is_delete() {
                version.is_none()
            } else {
                !has_twin
                    && version.is_some_and(|version| table.same_values(version.row, arrival.row))
            }
        };
        let mut contests = Vec::new();
        for rivals in
            story.rows.arrivals.chunk_by(|a, b| a.run == b.run && (takes_whole_run || a.at == b.at))
        {
            if rivals.len() > 1
                && self.best.is_merged(&rivals[0])
                && rivals.iter().any(is_stored)
                && !rivals.iter().all(is_stored)
            {
                let rows = rivals
                    .iter()
                    .map(|arrival| (self.best.sample_row(arrival.row), is_stored(arrival)))
                    .collect();
                contests.push(Contest { run: rivals[0].run, rows });
            }
        }
        contests
    }

    /// How far the contests bear out that the row with a column's highest value wins.
    fn lead_of_order(&self, column: usize, contests: &[Contest]) -> i64 {
        let (sample, zone) = (&self.evidence.partitions, self.job().convention.zone);
        let text = |row: usize| sample.get(row, column).unwrap_or("").as_bytes();
        let order = |a: &&(usize, bool), b: &&(usize, bool)| {
            value::compare_text(text(a.0), text(b.0), zone)
        };
        let mut margins = BTreeMap::<RunId, i64>::new();
        for Contest { run, rows } in contests {
            let Some(last) = rows.iter().max_by(order) else { continue };
            let highest = || rows.iter().filter(|row| order(row, &last).is_eq());
            *margins.entry(*run).or_default() +=
                match (highest().all(|row| row.1), highest().any(|row| row.1)) {
                    (true, _) => 1,
                    (_, true) => 0,
                    _ => WRONG_PICK,
                };
        }
        earlier_behaviour(margins.into_values())
    }
}
