//! Finds when each run happened, where only the history records it, as with dbt.
//!
//! A partition's changes are looked for in the history by their content, in order. The instant at
//! which most of them were stored is the run's.

use foldhash::HashMap;

use crate::job::{Feed, Rules};
use crate::table::{Instant, KeyId, Marks, Origin, RowId, Table, Version};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RunTime {
    pub at: Instant,
    pub is_guessed: bool,
}

/// How many keys put each partition, by its place, at each instant.
type Votes = HashMap<(usize, Instant), u32>;

/// For each of the partitions' `dates`, the instant that the history gives its run, if any.
pub(super) fn observe(table: &Table, rules: &Rules, dates: &[Instant]) -> Vec<Option<Instant>> {
    let parts = table.map_batches(|batch| {
        let (mut votes, mut chain) = (Votes::default(), Vec::new());
        for key in table.keys(batch) {
            table.chain(key, Origin::History, &mut chain);
            chain.retain(|version| !table.is_delete_marker(version));
            vote(table, rules, &states(table, rules, key, dates), &chain, &mut votes);
        }
        votes
    });
    let mut by_run = vec![HashMap::<Instant, u32>::default(); dates.len()];
    for ((run, at), count) in parts.into_iter().flatten().filter(|((_, at), _)| !at.is_backdated())
    {
        *by_run[run].entry(at).or_default() += count;
    }
    // Working backwards gives the changes of a skipped run to the run that really stored them.
    let mut times: Vec<Option<(Instant, u32)>> = vec![None; dates.len()];
    for (run, votes) in by_run.iter().enumerate().rev() {
        let later: Vec<(usize, Instant, u32)> = (run + 1..dates.len())
            .filter_map(|later| times[later].map(|(at, count)| (later, at, count)))
            .take(8)
            .collect();
        let free = votes
            .iter()
            .map(|(at, count)| (*at, *count))
            .filter(|(at, _)| later.iter().all(|(_, taken, _)| at != taken));
        // The first partition also holds what older runs stored, so its own work is the latest.
        let best = if run == 0 && !rules.has_own_clock() {
            free.filter(|(at, _)| later.first().is_none_or(|(_, next, _)| at < next)).max()
        } else {
            free.max_by_key(|(at, count)| (*count, std::cmp::Reverse(*at)))
        };
        let Some((at, count)) = best else { continue };
        // Runs come in order, so of two that do not, the one with fewer keys behind it is wrong.
        let out_of_order = || later.iter().filter(|(_, next, _)| *next < at);
        if out_of_order().map(|(.., count)| count).sum::<u32>() < count {
            out_of_order().for_each(|(later, ..)| times[*later] = None);
            times[run] = best;
        }
    }
    times.into_iter().map(|time| Some(time?.0)).collect()
}

/// The runs that change a key, each with the row that it brings; none for a delete.
fn states(
    table: &Table,
    rules: &Rules,
    key: KeyId,
    dates: &[Instant],
) -> Vec<(usize, Option<RowId>)> {
    let is_arrival = |row: &RowId| {
        table.rows.origin(*row) == Origin::Partition
            && !table.rows.get(*row).marks.contains(Marks::FILTERED)
    };
    let run_of = |row: RowId| {
        dates.partition_point(|date| *date <= table.rows.get(row).start).saturating_sub(1)
    };
    let mut arrivals: Vec<(usize, RowId)> = table
        .index
        .rows(key)
        .iter()
        .copied()
        .filter(is_arrival)
        .map(|row| (run_of(row), row))
        .collect();
    arrivals.sort_unstable();
    let mut states: Vec<(usize, Option<RowId>)> = Vec::new();
    let mut next_run = None;
    let last_of_each_run = arrivals.chunk_by(|a, b| a.0 == b.0).map(|rows| rows[rows.len() - 1]);
    for (run, row) in
        last_of_each_run.map(|(run, row)| (run, Some(row))).chain([(dates.len(), None)])
    {
        if let Some(absent) =
            next_run.filter(|absent| rules.feed == Feed::Snapshots && *absent < run)
        {
            states.push((absent, None));
        }
        next_run = Some(run + 1);
        let state = row.filter(|row| !table.rows.get(*row).marks.contains(Marks::DELETE));
        let before = states.last().and_then(|(_, row)| *row);
        let is_same = before.zip(state).map_or(before == state, |(a, b)| table.same_values(a, b));
        if row.is_some() && !is_same {
            states.push((run, state));
        }
    }
    states
}

fn vote(
    table: &Table,
    rules: &Rules,
    states: &[(usize, Option<RowId>)],
    chain: &[Version],
    votes: &mut Votes,
) {
    let mut next = 0;
    for &(run, state) in states {
        let at = match state {
            Some(row) => {
                let Some(found) = chain[next..]
                    .iter()
                    .take(64)
                    .position(|version| table.same_values(version.row, row))
                else {
                    continue;
                };
                next += found + 1;
                // Where rows have times of their own, only deletes are stamped with the run's.
                Some(chain[next - 1].start).filter(|_| !rules.has_own_clock())
            }
            None => {
                let is_last_before_gap = |index: &usize| {
                    chain.get(index + 1).is_none_or(|after| after.start != chain[*index].end)
                };
                let current = next
                    .checked_sub(1)
                    .and_then(|first| (first..chain.len()).take(64).find(is_last_before_gap));
                let current = if rules.has_own_clock() { next.checked_sub(1) } else { current };
                current.map(|index| chain[index].end).filter(|end| *end != Instant::OPEN)
            }
        };
        if let Some(at) = at {
            *votes.entry((run, at)).or_default() += 1;
        }
    }
}

/// Gives each run that left no trace the time that it most likely had. None is later than `now`
/// that need not be.
pub(super) fn fill(dates: &[Instant], observed: &[Option<Instant>], now: Instant) -> Vec<RunTime> {
    let lags: Vec<(usize, i64)> =
        (0..dates.len()).filter_map(|run| Some((run, observed[run]? - dates[run]))).collect();
    let is_regular = lags.len() > 1 && lags.iter().all(|(_, lag)| *lag == lags[0].1);
    let mut times: Vec<RunTime> = Vec::new();
    for (run, &date) in dates.iter().enumerate() {
        if let Some(at) = observed[run] {
            times.push(RunTime { at, is_guessed: false });
            continue;
        }
        let (before, after) = lags.split_at(lags.partition_point(|(known, _)| *known < run));
        let Some((_, lag)) = before.last().or(after.first()) else { return Vec::new() };
        let previous = times.last().map(|time| time.at);
        let next = after.first().and_then(|(known, _)| observed[*known]);
        let mut at = date + *lag;
        match (previous, next) {
            (Some(previous), Some(next)) if at <= previous || at >= next => {
                at = previous + (next - previous) / 2
            }
            (None, Some(next)) => at = at.min(next - 1),
            (Some(previous), None) if at > now && !is_regular => {
                at = now.max(previous + Instant::SECOND)
            }
            _ => {}
        }
        times.push(RunTime { at, is_guessed: !is_regular });
    }
    times
}
