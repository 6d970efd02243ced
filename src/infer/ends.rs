//! Decides whether a version is still valid on its end date.

use std::collections::BTreeMap;

use super::earlier_behaviour;
use super::history_sample::{HistorySample, SampleChain, SampleRow};
use crate::job::{Job, Settings};
use crate::merge::SEVERAL;
use crate::table::{Convention, Day, Ends, Instant, Schema, Tick, names};

pub struct EndsVerdict {
    pub ends: Ends,
    pub tick: Tick,
    /// How many pairs of versions follow one another in this way.
    pub links: usize,
    /// Whether it needs no such pairs: it was given, or the tool that wrote the table has one kind.
    pub is_settled: bool,
    /// Whether tables with such names and such an open end have one kind.
    pub has_family: bool,
}

pub fn decide(
    history: &HistorySample,
    chains: &[SampleChain],
    job: &Job,
    settings: &Settings,
) -> EndsVerdict {
    let convention = &job.convention;
    let family = if history.sample.names.is_empty() { Some(convention.ends) } else { family(job) };
    let votes = Votes::of(chains, convention, family);
    let ends_on_eve =
        !convention.timed && matches!(convention.tick, Tick::Micros(tick) if tick < Instant::DAY);
    let voted = if ends_on_eve { Some(Ends::Inclusive) } else { votes.winner(family) };
    let has_one_kind =
        names::is_tool_pair(&job.schema.start, &job.schema.end) || history.sample.names.is_empty();
    EndsVerdict {
        ends: settings.ends.or(voted).or(family).unwrap_or(Ends::Inclusive),
        tick: votes.timed_tick.map_or(convention.tick, Tick::Micros),
        links: if voted.is_some() { votes.inclusive + votes.exclusive } else { 0 },
        is_settled: settings.ends.is_some() || ends_on_eve || has_one_kind,
        has_family: family.is_some(),
    }
}

pub fn other_kind(job: &Job) -> Job {
    let ends =
        if job.convention.ends == Ends::Inclusive { Ends::Exclusive } else { Ends::Inclusive };
    Job { convention: Convention { ends, ..job.convention.clone() }, ..job.clone() }
}

/// How the versions of well-formed chains follow one another.
#[derive(Default)]
struct Votes {
    inclusive: usize,
    exclusive: usize,
    gaps: usize,
    /// By the day of the later version, how many more are inclusive than exclusive.
    margins: BTreeMap<Day, i64>,
    /// In a table with times, the distance from an inclusive end to the next start.
    timed_tick: Option<i64>,
}

impl Votes {
    fn of(chains: &[SampleChain], convention: &Convention, family: Option<Ends>) -> Votes {
        let is_tick_apart = |a: &SampleRow, b: &SampleRow| match convention.timed {
            true => [1, 1000, 3000, Instant::SECOND].contains(&(b.start - a.end)),
            false => convention.tick_after(a.end) == b.start,
        };
        let is_well_formed = |chain: &&SampleChain| {
            chain.iter().all(|row| row.start <= row.end)
                && chain.is_sorted_by(|a, b| a.end <= b.start)
        };
        let mut votes = Votes::default();
        for chain in chains.iter().filter(is_well_formed) {
            // Under exclusive ends a one-day gap is a delete, unless the table's family says
            // otherwise.
            let may_be_inclusive =
                family == Some(Ends::Inclusive) || chain.is_sorted_by(|a, b| a.end < b.start);
            for [a, b] in chain.array_windows() {
                let margin = votes.margins.entry(b.start.day()).or_default();
                if a.end == b.start {
                    (votes.exclusive, *margin) = (votes.exclusive + 1, *margin - 1);
                } else if may_be_inclusive && is_tick_apart(a, b) {
                    (votes.inclusive, *margin) = (votes.inclusive + 1, *margin + 1);
                    votes.timed_tick = convention.timed.then(|| b.start - a.end);
                } else {
                    votes.gaps += 1;
                }
            }
        }
        votes
    }

    fn winner(&self, family: Option<Ends>) -> Option<Ends> {
        // One day between two versions is as likely a gap, where there are other gaps too.
        if family == Some(Ends::Exclusive)
            && self.exclusive == 0
            && self.inclusive < SEVERAL
            && self.inclusive <= self.gaps
        {
            return None;
        }
        let kind = |margin: i64| {
            (margin != 0).then_some(if margin > 0 { Ends::Inclusive } else { Ends::Exclusive })
        };
        // With its family behind it, even the first day alone shows what the job was.
        let first =
            self.margins.values().copied().find_map(kind).filter(|first| Some(*first) == family);
        first.or_else(|| kind(earlier_behaviour(self.margins.values().copied())))
    }
}

/// The kind of end that tables with such columns and such an open end have.
pub fn family(job: &Job) -> Option<Ends> {
    let (schema, convention) = (&job.schema, &job.convention);
    let pair = [&schema.start, &schema.end].map(|name| Schema::fold(name));
    let has_time = convention.start_spelling.has_time();
    let is_sqlmesh =
        pair == ["validfrom", "validto"] && (convention.open_end.is_none() || has_time);
    let is_delta_lakes = !schema.current_flags().is_empty() && has_time;
    if names::is_tool_pair(&schema.start, &schema.end)
        || is_sqlmesh
        || is_delta_lakes
        || convention.timed
    {
        return Some(Ends::Exclusive);
    }
    let is_articles = pair == ["startdate", "enddate"] || pair == ["starttime", "endtime"];
    (is_articles && convention.open_end.as_ref().is_some_and(|end| end.contains("9999")))
        .then_some(Ends::Inclusive)
}
