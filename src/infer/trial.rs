//! Replays the sample under a job, and weighs that against another.

use std::collections::BTreeMap;

use super::{Evidence, earlier_behaviour};
use crate::job::Job;
use crate::merge::{Arrival, KeyRows, Known, Lens, RunId, Work, Zipper};
use crate::table::{Instant, KeyId, Origin, RowId, Version};
use crate::words::Result;

pub struct Trial {
    pub job: Job,
    pub zipper: Zipper,
    /// By the date of each partition, the changes that both sides have, less those that only one
    /// has.
    scores: BTreeMap<Instant, i64>,
    /// The changes that both sides have, and those that only one has.
    pub matched: u32,
    pub misfit: u32,
    known: Known,
}

/// What a merged run did with a key.
#[derive(Clone, Copy)]
pub(super) struct Event {
    pub run: RunId,
    pub at: Instant,
    /// The row that counted; none if the key was deleted.
    pub row: Option<RowId>,
}

/// A sampled key's rows, and what the merged runs did with it.
pub(super) struct KeyStory {
    pub rows: KeyRows,
    pub events: Vec<Event>,
}

impl KeyStory {
    pub fn version_at(&self, instant: Instant) -> Option<&Version> {
        let stored = &self.rows.stored;
        stored[..stored.partition_point(|version| version.start <= instant)]
            .iter()
            .rev()
            .take(8)
            .find(|version| version.is_valid_at(instant))
    }

    pub fn has_start_at(&self, instant: Instant) -> bool {
        self.rows.stored.binary_search_by_key(&instant, |version| version.start).is_ok()
    }
}

impl Trial {
    pub(super) fn of(job: Job, evidence: &Evidence) -> Result<Trial> {
        let from_base = Trial::run(job, evidence, false)?;
        if !(from_base.job.rules.backdates() || from_base.job.rules.has_own_clock())
            || !from_base.may_reach_first_load()
        {
            return Ok(from_base);
        }
        // Starts before the first partition are either older runs' work, or that partition's own.
        let from_nothing = Trial::run(from_base.job.clone(), evidence, true)?;
        // A base would hide a fault in a few rows of the first load.
        let is_mostly_right =
            from_nothing.misfit * 4 < from_nothing.matched && !from_base.first_run_closes_any();
        Ok(if from_nothing.misfit <= from_base.misfit || is_mostly_right {
            from_nothing
        } else {
            from_base
        })
    }

    fn run(job: Job, evidence: &Evidence, reaches_first_load: bool) -> Result<Trial> {
        let known = Known { reaches_first_load, ..evidence.known.clone() };
        let zipper = Zipper::new(
            (evidence.as_table)(&evidence.history, &evidence.partitions, &job)?,
            &job,
            &known,
        );
        let (mut scores, mut matched, mut misfit) = (BTreeMap::new(), 0, 0);
        if known.has_history {
            let (calendar, agreement) = (&zipper.calendar, zipper.agreement(RunId(0)));
            let mut date = Instant::UNKNOWN;
            let first_kept = first_kept_run(&zipper);
            for step in &calendar.steps[calendar.base..] {
                let of_run = agreement.cloned(step.run);
                let wrong = of_run.surplus
                    + if Some(step.run) <= calendar.last_merged() { of_run.missing } else { 0 };
                date = if step.has_partition { step.date } else { date };
                if step.run >= first_kept {
                    *scores.entry(date).or_default() +=
                        i64::from(of_run.matched) - i64::from(wrong);
                }
                (matched, misfit) = (matched + of_run.matched, misfit + wrong);
            }
        }
        Ok(Trial { job, zipper, scores, matched, misfit, known })
    }

    /// Whether a stored version is over by the time that its key's first row takes effect.
    fn first_run_closes_any(&self) -> bool {
        let mut rows = KeyRows::default();
        (0..self.zipper.table.key_count()).any(|key| {
            self.zipper.gather_stored(KeyId(key), &mut rows);
            let is_old = |version: &Version| version.start < self.zipper.calendar.base_end();
            rows.stored.first().zip(rows.arrivals.first()).is_some_and(|(version, row)| {
                is_old(version)
                    && (version.end <= row.at || row.run != self.zipper.calendar.first_replayed())
            })
        })
    }

    /// Whether nothing stored shows that there were runs before the first partition.
    fn may_reach_first_load(&self) -> bool {
        let (table, base_end) = (&self.zipper.table, self.zipper.calendar.base_end());
        (0..table.key_count()).map(KeyId).all(|key| {
            let rows = table.index.rows(key);
            let stored = || {
                rows.iter()
                    .filter(|row| table.rows.origin(**row) == Origin::History)
                    .map(|row| table.version(*row))
            };
            let is_in_partitions =
                rows.iter().any(|row| table.rows.origin(*row) == Origin::Partition);
            stored().all(|version| {
                version.start >= base_end
                    || (is_in_partitions && (version.end >= base_end || version.is_empty()))
            })
        })
    }

    /// For each run in order, how many more changes this explains than `other` does.
    pub(super) fn margins(&self, other: &Trial) -> Vec<i64> {
        let mut margins = self.scores.clone();
        other.scores.iter().for_each(|(date, score)| *margins.entry(*date).or_default() -= score);
        margins.into_values().collect()
    }

    /// How many more keys bear this out than `other`. A change that one explains and the other
    /// gets wrong counts for the one and against the other.
    pub(super) fn lead_over(&self, other: &Trial) -> i64 {
        earlier_behaviour(self.margins(other))
    }

    /// What the sample shows of the table's runs.
    pub(super) fn known(&self) -> Known {
        let calendar = &self.zipper.calendar;
        let with_partitions =
            || calendar.steps[..calendar.shown].iter().filter(|step| step.has_partition);
        let times =
            with_partitions().filter(|step| !step.is_time_guessed).map(|step| (step.date, step.at));
        Known {
            shown_through: with_partitions().next_back().map(|step| step.date),
            times: times.collect(),
            ..self.known.clone()
        }
    }

    /// A partition row's place in the sample.
    pub(super) fn sample_row(&self, row: RowId) -> usize {
        self.zipper.table.rows.line(row) as usize - 1
    }

    pub(super) fn is_merged(&self, arrival: &Arrival) -> bool {
        Some(arrival.run) <= self.zipper.calendar.last_merged()
    }

    pub(super) fn stories(&self) -> Vec<KeyStory> {
        let (zipper, mut work) = (&self.zipper, Work::default());
        let through = zipper.calendar.last_merged().unwrap_or(RunId(-1));
        let first_kept = first_kept_run(zipper);
        let story = |key: u32| {
            let (mut rows, mut events) = (KeyRows::default(), Vec::new());
            zipper.gather(KeyId(key), &mut rows);
            rows.stored.retain(|version| !zipper.table.is_delete_marker(version));
            zipper.trace(
                &rows,
                Lens::Replay(&zipper.sound),
                through,
                &mut work,
                |run, arrivals, outcome| {
                    let winner =
                        arrivals.iter().find(|arrival| Some(arrival.row) == outcome.winner);
                    if let Some(at) = outcome
                        .at
                        .or(winner.map(|winner| winner.at))
                        .filter(|_| run.step.has_partition && run.step.run >= first_kept)
                    {
                        events.push(Event {
                            run: run.step.run,
                            at,
                            row: winner
                                .filter(|winner| !winner.is_delete())
                                .map(|winner| winner.row),
                        });
                    }
                },
            );
            rows.arrivals.retain(|arrival| zipper.calendar.has_partition(arrival.run));
            KeyStory { rows, events }
        };
        (0..zipper.table.key_count()).map(story).filter(|story| !story.rows.is_null).collect()
    }
}

/// The run of the oldest stored version. Those before a history was lost speak for no job.
fn first_kept_run(zipper: &Zipper) -> RunId {
    let stored = zipper.table.rows.all(Origin::History);
    stored.map(|row| row.start).min().map_or(RunId(-1), |oldest| zipper.calendar.run_at(oldest))
}
