//! Learns a table's job from a sample of its rows. No I/O.
//!
//! A history and its partitions are a worked example of the job that built them. Each file here
//! makes one decision, or proposes the answers to one for a replay of the sample to choose among.

mod columns;
mod dating;
mod ends;
mod evidence;
mod given;
mod history_sample;
mod interval_columns;
mod key;
mod layout;
mod pairs;
mod rules;
pub mod sampling;
mod trial;
mod without_rows;
mod zone;

pub use dating::{Dating, Paths};
pub use ends::family as family_ends;
pub use evidence::Evidence;
pub use interval_columns::{Interval, find as interval_columns};
pub use layout::Layout;
pub use trial::Trial;
pub use without_rows::described_job;

use self::history_sample::HistorySample;
use self::pairs::Pairs;
use crate::job::{Assumption, Decision, Job, Settings};
use crate::merge::{Known, SEVERAL};
use crate::words::Result;

/// A table's job, and how far its rows bear it out.
pub struct Learned {
    pub job: Job,
    pub assumptions: Vec<Assumption>,
    /// Whether the kind of end is that of tables with such names, and nothing shows it.
    pub has_family_ends: bool,
    /// What the sample shows of the runs.
    pub known: Known,
    /// The sample under the job, if there are partitions to replay.
    pub trial: Option<Trial>,
}

impl Learned {
    /// Whether neither the rows nor the table's family say what kind of end it has.
    pub fn has_unknown_ends(&self) -> bool {
        self.assumes(Decision::Ends) && !self.has_family_ends
    }

    pub fn assumes(&self, about: Decision) -> bool {
        self.assumptions.iter().any(|assumption| assumption.about == about)
    }
}

pub fn learn(layout: &Layout, evidence: Evidence, settings: &Settings) -> Result<Learned> {
    let mut job = layout.job(&evidence.partitions.names);
    evidence.dating.apply(&mut job);
    let choice = key::choose(&job, &evidence, settings)?;
    let mut learned = learn_with_key(job.clone(), &choice.best, &evidence, settings)?;
    for rival in choice.rivals.iter().rev() {
        let rival = learn_with_key(job.clone(), rival, &evidence, settings)?;
        let trials = learned.trial.as_ref().zip(rival.trial.as_ref());
        let is_refuted = trials
            .is_some_and(|(own, other)| other.misfit as usize >= own.misfit as usize + SEVERAL);
        if !is_refuted {
            learned
                .assumptions
                .insert(0, Assumption { about: Decision::Key, rival: Some(rival.job) });
        }
    }
    if layout.is_zone_assumed {
        learned.assumptions.push(Assumption { about: Decision::Zone, rival: None });
    }
    Ok(learned)
}

fn learn_with_key(
    mut job: Job,
    key: &key::Key,
    evidence: &Evidence,
    settings: &Settings,
) -> Result<Learned> {
    key.apply(&mut job);
    let evidence = evidence.of_whole_chains(&job);
    let history = HistorySample::of(&evidence.history, &job);
    let chains = history.chains(&job.schema.key);
    let pairs = Pairs::of(&history, &chains, &evidence, &job);

    let doubts = columns::assign(&mut job, &history, &chains, &pairs, &evidence, settings)?;
    let ends = ends::decide(&history, &chains, &job, settings);
    (job.convention.ends, job.convention.tick) = (ends.ends, ends.tick);
    given::apply(&mut job, settings)?;

    let (mut assumptions, mut known, mut trial) = (Vec::new(), evidence.known.clone(), None);
    let mut is_end_open = ends.links == 0 && !ends.is_settled;
    if evidence.has_partitions() {
        let outcome = rules::learn(job, &evidence, settings, &ends)?;
        (job, assumptions, known) =
            (outcome.trial.job.clone(), outcome.assumptions, outcome.trial.known());
        is_end_open &= !outcome.proves_ends;
        trial = Some(outcome.trial);
    }
    if is_end_open {
        assumptions.push(Assumption { about: Decision::Ends, rival: Some(ends::other_kind(&job)) });
    }
    assumptions.extend(doubts.into_iter().map(|doubt| doubt.into_assumption(&job)));
    Ok(Learned { job, assumptions, has_family_ends: is_end_open && ends.has_family, known, trial })
}

/// How far a rule is borne out, given for each run in order how many more keys fit it than not.
///
/// A job is what the table did first. So where the first runs that tell anything agree, they
/// outweigh any number of later ones, which are then a fault. One run alone is no habit, and may
/// as well be the fault itself.
fn earlier_behaviour(margins: impl IntoIterator<Item = i64>) -> i64 {
    let telling: Vec<i64> = margins.into_iter().filter(|margin| *margin != 0).collect();
    let habit = telling.chunk_by(|a, b| a.signum() == b.signum()).next().unwrap_or_default();
    let (early, total) = (habit.iter().sum::<i64>(), telling.iter().sum::<i64>());
    if habit.len() >= 2 && early.signum() != total.signum() { early } else { total }
}

/// The commonest item and its count. Of equals, the first met.
fn commonest<T: Eq + std::hash::Hash + Clone>(
    items: impl IntoIterator<Item = T>,
) -> Option<(T, usize)> {
    let mut counts = foldhash::HashMap::<T, (usize, std::cmp::Reverse<usize>)>::default();
    for (index, item) in items.into_iter().enumerate() {
        counts.entry(item).or_insert((0, std::cmp::Reverse(index))).0 += 1;
    }
    counts.into_iter().max_by_key(|(_, rank)| *rank).map(|(item, (count, _))| (item, count))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_habit_is_the_job_and_one_run_is_not() {
        assert_eq!(earlier_behaviour([0, 4, 3, -9, -9, -9]), 7);
        assert_eq!(earlier_behaviour([4, -9, -9]), -14);
        assert_eq!(earlier_behaviour([1, 1, -1, 9]), 10);
        assert_eq!(earlier_behaviour([0, 0]), 0);
    }
}
