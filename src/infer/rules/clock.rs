//! Decides when a version starts: with its partition, with its run, or at a time in its row.

use super::Learner;
use crate::infer::{Trial, commonest};
use crate::job::{Expression, Feed, Function, Job, Runs, Starts};
use crate::merge::{Arrival, SEVERAL};
use crate::table::{Column, Instant, Version};

/// So many versions show which column, if any, their starts come from.
const MOST_PAIRS: usize = 300;

/// A stored version's start, and a partition's row with its values.
pub(super) struct Pair {
    pub start: Instant,
    pub row: usize,
    partition: Instant,
}

impl Learner<'_> {
    pub(super) fn learn_clock(&mut self) {
        let rules = &self.job().rules;
        let is_given = self.settings.starts_at.is_some()
            || self.settings.day_offset.is_some()
            || rules.feed == Feed::Journal;
        if !is_given && (self.best.misfit > 0 || self.best.matched == 0) {
            let trials = self.clock_proposals().into_iter().filter_map(|job| self.try_job(job));
            let better = trials.filter(|trial| self.is_better_clock(trial));
            if let Some(trial) =
                better.reduce(|best, other| if other.lead_over(&best) > 0 { other } else { best })
            {
                self.adopt(trial);
            }
        }
        if !is_given
            && self.best.matched == 0
            && self.job().rules.starts == Starts::Partition
            && let Some(starts) = self.clock_of_history()
        {
            self.change_to(self.with(|rules| rules.starts = starts));
        }
        if self.job().rules.has_own_clock() && self.best.misfit > 0 {
            if self.settings.last_event_only.is_none() {
                self.consider(self.with(|rules| rules.last_event_only ^= true), SEVERAL);
            }
            if self.settings.returns_without_gap.is_none()
                && self.job().rules.feed == Feed::Snapshots
            {
                self.consider(self.with(|rules| rules.returns_without_gap ^= true), 1);
            }
        }
    }

    /// With no merged run to go by, what the history's own times show: that they repeat one of
    /// its columns, or at least that they are not those of the partitions.
    fn clock_of_history(&self) -> Option<Starts> {
        let (job, table) = (self.job(), &self.best.zipper.table);
        let stored = self.stories.iter().flat_map(|story| &story.rows.stored);
        let versions: Vec<&Version> =
            stored.filter(|version| !version.start.is_backdated()).take(MOST_PAIRS).collect();
        let length = if job.rules.runs == Runs::Hourly { Instant::HOUR } else { Instant::DAY };
        if versions.iter().all(|version| job.convention.zone.local(version.start).0 % length == 0) {
            return None;
        }
        let repeats_start = |column: &Column| {
            let time = |version: &Version| {
                job.dates().instant(&table.rows.field(version.row, *column).value()?)
            };
            let is_start = |version: &&&Version| time(version) == Some(version.start);
            versions.iter().take(8).any(|version| is_start(&version))
                && versions.iter().filter(is_start).count() * 2 > versions.len()
        };
        let own_time =
            job.schema.attributes().filter(repeats_start).find_map(|column| job.expression(column));
        Some(own_time.cloned().map_or(Starts::RunTime, Starts::Row))
    }

    /// A clock that explains just one run among others is that run's mistake.
    fn is_better_clock(&self, trial: &Trial) -> bool {
        let gains = trial.margins(&self.best).into_iter().filter(|margin| *margin > 0).count();
        let is_habit = gains >= 2 || self.best.matched == 0;
        is_habit && trial.lead_over(&self.best) >= SEVERAL as i64 && trial.matched > 0
    }

    /// The simplest first, since a later one is taken only if it is better.
    fn clock_proposals(&self) -> Vec<Job> {
        let (pairs, convention) = (self.pairs(), &self.job().convention);
        let with_clock = |starts: Starts, day_offset: i32| {
            self.with(|rules| (rules.starts, rules.day_offset) = (starts, day_offset))
        };
        let lags = pairs.iter().map(|pair| convention.zone.day(pair.start) - pair.partition.day());
        // A table is loaded within a few days of its data's, or else not by the day.
        let offset =
            commonest(lags.filter(|lag| *lag != self.job().rules.day_offset && lag.abs() <= 7));
        let mut proposals: Vec<Job> =
            offset.map(|(offset, _)| with_clock(Starts::Partition, offset)).into_iter().collect();
        if self.job().rules.runs == Runs::Hourly && self.settings.runs.is_none() {
            proposals.push(
                self.with(|rules| (rules.starts, rules.runs) = (Starts::RunTime, Runs::Daily)),
            );
        }

        proposals.extend(
            self.times_that_give(&pairs)
                .into_iter()
                .take(2)
                .map(|time| with_clock(Starts::Row(time), 0)),
        );
        // Run times are read off the history, so they fit whatever else does.
        if convention.timed {
            proposals.push(with_clock(Starts::RunTime, 0));
        }
        // What looked like a rule for first versions may be the work of the clock.
        let is_given =
            self.settings.first_start.is_some() || self.settings.first_load_start.is_some();
        let mut plainer =
            if self.job().rules.backdates() && !is_given { proposals.clone() } else { Vec::new() };
        for job in &mut plainer {
            (job.rules.first_start, job.rules.first_load_start) = (None, None);
        }
        [plainer, proposals].concat()
    }

    /// Each version from the partitions' time on, with the first of each streak of rows that has
    /// its values.
    fn pairs(&self) -> Vec<Pair> {
        let (zipper, mut pairs) = (&self.best.zipper, Vec::new());
        let table = &zipper.table;
        for rows in self.stories.iter().map(|story| &story.rows) {
            let streaks: Vec<&Arrival> = rows
                .arrivals
                .chunk_by(|a, b| table.same_values(a.row, b.row))
                .map(|streak| &streak[0])
                .collect();
            // A key's first version may have a rule of its own.
            let skips_first = rows.stored.len() > 1 || self.best.matched > 0;
            for version in rows.stored.iter().skip(usize::from(skips_first)).take(16) {
                let alike = streaks
                    .iter()
                    .filter(|arrival| table.same_values(version.row, arrival.row))
                    .take(4);
                pairs
                    .extend(alike.map(|arrival| {
                        (rows.stored.len() == 1, self.pair(version.start, arrival))
                    }));
            }
        }
        let has_later_versions = pairs.iter().filter(|(is_only, _)| !is_only).count() >= SEVERAL;
        pairs
            .into_iter()
            .filter(|(is_only, _)| !is_only || !has_later_versions)
            .map(|(_, pair)| pair)
            .take(MOST_PAIRS)
            .collect()
    }

    pub(super) fn pair(&self, start: Instant, arrival: &Arrival) -> Pair {
        Pair {
            start,
            row: self.best.sample_row(arrival.row),
            partition: self.best.zipper.table.rows.get(arrival.row).start,
        }
    }

    /// The expressions of one column that give many of these starts, the best first.
    pub(super) fn times_that_give(&self, pairs: &[Pair]) -> Vec<Expression> {
        let (job, sample) = (self.job(), &self.evidence.partitions);
        let mut found = Vec::new();
        for column in 0..sample.names.len() {
            let wall = |pair: &Pair| job.dates().wall(sample.get(pair.row, column)?);
            if pairs.iter().take(8).all(|pair| wall(pair).is_none()) {
                continue;
            }
            let times: Vec<(Instant, Instant)> = pairs
                .iter()
                .filter_map(|pair| Some((job.convention.zone.local(pair.start), wall(pair)?)))
                .collect();
            let source = job.partition_column(column);
            let exact = shift_to_times(&times)
                .map(|(shift, count)| (count, shift == 0, source.clone().later(shift)));
            let by_date = shift_to_dates(&times).map(|(shift, count)| {
                (count, shift == 0, source.clone().later(shift).then(Function::ToDate, []))
            });
            found.extend(
                exact
                    .into_iter()
                    .chain(by_date.filter(|_| !job.convention.timed))
                    .filter(|(count, ..)| count * 3 >= pairs.len()),
            );
        }
        let is_given_order = |expression: &Expression| {
            job.rules.order_by.is_some_and(|column| expression.columns() == [column])
        };
        found.sort_by_key(|(count, is_unshifted, expression)| {
            (std::cmp::Reverse(*count), !is_given_order(expression), !is_unshifted)
        });
        found.into_iter().map(|(.., expression)| expression).collect()
    }
}

/// The commonest distance from a row's time to its start that is one between zones, and its count.
fn shift_to_times(times: &[(Instant, Instant)]) -> Option<(i64, usize)> {
    let is_between_zones =
        |shift: &i64| shift % (Instant::HOUR / 4) == 0 && shift.abs() <= Instant::DAY;
    commonest(times.iter().map(|(start, time)| *start - *time).filter(is_between_zones))
}

/// The shift after which most rows' times fall on the days of their starts, and how many do.
fn shift_to_dates(times: &[(Instant, Instant)]) -> Option<(i64, usize)> {
    let count = |shift: i64| {
        times.iter().filter(|(start, time)| (*time + shift).day().start() == *start).count()
    };
    // Of equals: none, a whole day, China's, and then the smallest.
    let hours = [0, 24, 8].into_iter().chain((1..=14).flat_map(|hours| [hours, -hours]));
    let shifts: Vec<i64> =
        hours.map(|hours| hours * Instant::HOUR).chain([Instant::HOUR * 11 / 2]).collect();
    shifts.into_iter().rev().map(|shift| (shift, count(shift))).max_by_key(|(_, count)| *count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_zone_shows_in_the_times_near_midnight() {
        let times = [(1, 15), (1, 16), (2, 3)]
            .map(|(day, hour)| Instant(day * Instant::DAY + hour * Instant::HOUR));
        let in_china = times.map(|time| ((time + 8 * Instant::HOUR).day().start(), time));
        assert_eq!(shift_to_dates(&in_china), Some((8 * Instant::HOUR, 3)));
        assert_eq!(
            shift_to_times(&times.map(|time| (time - Instant::HOUR, time))),
            Some((-Instant::HOUR, 3))
        );
    }
}
