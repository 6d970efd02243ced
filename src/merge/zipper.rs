//! A loaded table with its rules and its runs.

use std::sync::OnceLock;

use super::census::Census;
use super::flawed::SiblingChange;
use super::{Calendar, Flaws, Mistake, Plan, SEVERAL, Slip, SqlStyle, run_times};
use crate::job::{Extra, Feed, Job, RecordPlan, Rules, Runs, Starts, Unchanged};
use crate::table::{ByDay, Instant, KeyId, Origin, Table};

pub struct Zipper {
    pub table: Table,
    pub rules: Rules,
    pub calendar: Calendar,
    /// The sound runs from the base on.
    pub sound: Plan,
    /// The runs that are pending.
    pub pending: Plan,
    pub(super) record: RecordPlan,
    pub(super) order_column: Option<crate::table::Column>,
    pub(super) date_order: crate::table::stamp::DateOrder,
    pub(super) has_copy: bool,
    /// Whether versions start with their runs, and no row changes any but the open one.
    pub(super) has_plain_rules: bool,
    pub(super) null_key: Option<KeyId>,
    /// For each part of the key, worked out if a close is ever taken to leave that part out.
    pub(super) sibling_changes: Vec<OnceLock<Vec<SiblingChange>>>,
}

/// What is known of a table's runs before its rows are looked at.
#[derive(Clone, Debug)]
pub struct Known {
    pub has_history: bool,
    /// The dates in the paths of the partitions that were loaded, in order.
    pub dates: Vec<Instant>,
    /// Partitions through this date are merged, as the user or a whole copy's name says.
    pub merged_through: Option<Instant>,
    /// The last partition that a sample has shown to be merged.
    pub shown_through: Option<Instant>,
    /// The times of runs that a sample has shown, by their partitions' dates.
    pub times: Vec<(Instant, Instant)>,
    pub reaches_first_load: bool,
    pub now: Instant,
}

impl Zipper {
    pub fn new(table: Table, job: &Job, known: &Known) -> Zipper {
        let (rules, dates) = (job.rules.clone(), run_dates(&table, &job.rules, known));
        let times = if stamps_run_times(&table, &rules) {
            times_of_runs(&table, &rules, &dates, known)
        } else {
            Vec::new()
        };
        let mut calendar = Calendar::new(&table, &rules, &dates, &times, Census::of(&table));
        calendar.reaches_first_load = known.reaches_first_load || !known.has_history;
        let mut zipper = Zipper::with_calendar(table, job, calendar);
        let (shown, merged) = if known.has_history { zipper.count_merged(known) } else { (0, 0) };
        (zipper.calendar.shown, zipper.calendar.merged) = (shown, merged);
        zipper.pending = Plan::new(&zipper.calendar.steps[merged..], zipper.sound.style, &[]);
        zipper
    }

    /// For questions about stored rows alone, which have no use for runs.
    pub fn without_runs(table: Table, job: &Job) -> Zipper {
        Zipper::with_calendar(table, job, Calendar::default())
    }

    fn with_calendar(table: Table, job: &Job, calendar: Calendar) -> Zipper {
        let (style, record) = (
            SqlStyle { unchanged: job.rules.unchanged, ..SqlStyle::default() },
            RecordPlan::of(job),
        );
        let has_copy = table.rows.of(Origin::Copy).next().is_some();
        Zipper {
            sound: Plan::new(&calendar.steps[calendar.base..], style, &[]),
            pending: Plan::new(&[], style, &[]),
            has_copy,
            has_plain_rules: !job.rules.has_own_clock()
                && !job.rules.backdates()
                && !job.schema.has_overwritten(),
            sibling_changes: vec![OnceLock::new(); job.schema.key.len()],
            // NULL sorts last.
            null_key: table
                .key_count()
                .checked_sub(1)
                .map(KeyId)
                .filter(|&last| table.key(last).is_null()),
            date_order: job.date_order.unwrap_or_default(),
            order_column: record.column(Extra::Order),
            rules: job.rules.clone(),
            record,
            table,
            calendar,
        }
    }

    /// The columns that decide which of a key's rows wins and whether it deletes: each one's place
    /// among the partitions' columns, and in a partition's record.
    pub fn deciding_columns(&self) -> Vec<(usize, crate::table::Column)> {
        let deletes = self.rules.deletes.as_ref().map(|deletes| deletes.column);
        let both = [
            deletes.zip(self.record.column(Extra::Delete)),
            self.rules.order_by.zip(self.order_column),
        ];
        both.into_iter().flatten().collect()
    }

    /// The runs from the base on, as SQL of this style would make them with these mistakes.
    pub fn plan(&self, style: SqlStyle, mistakes: &[Mistake]) -> Plan {
        Plan::new(&self.calendar.steps[self.calendar.base..], style, mistakes)
    }

    /// The same, as the usual join would make them. That compares nothing, unless it is fed
    /// snapshots or the mistake is in its comparison.
    pub fn plan_as_usual_job(&self, mistakes: &[Mistake]) -> Plan {
        let is_in_comparison = |mistake: &Mistake| {
            matches!(mistake.slip, Slip::Flawed(Flaws::NULL_BLIND) | Slip::Ignores(_))
        };
        let compares = self.rules.feed == Feed::Snapshots || mistakes.iter().any(is_in_comparison);
        let unchanged = if compares { Unchanged::Skip } else { Unchanged::Version };
        self.plan(SqlStyle { unchanged, ..SqlStyle::JOIN }, mistakes)
    }

    /// How many steps there are up to the last that shows in the history, and how many are merged.
    /// The history's latest date says neither: one row typed in by hand can have any.
    fn count_merged(&self, known: &Known) -> (usize, usize) {
        let calendar = &self.calendar;
        let count_through = |date: Option<Instant>| {
            date.map_or(0, |date| (calendar.last_through(date).0 + 1) as usize)
        };
        let mut shown = count_through(known.shown_through);
        let mut merged = shown.max(count_through(known.merged_through));
        if calendar.steps[shown..].iter().any(|step| step.has_partition) {
            for (run, agreement) in self.agreement(super::RunId::at(shown)).iter() {
                let count = (run.0 + 1) as usize;
                if agreement.shows_run() && calendar.has_partition(run) {
                    shown = shown.max(count);
                }
                // Versions of several keys have started since, so the runs before them are past.
                let has_moved_on = agreement.stored_starts as usize >= SEVERAL;
                merged = merged.max(shown).max(if has_moved_on { count } else { 0 });
            }
        }
        (
            shown,
            merged + calendar.steps[merged..].iter().take_while(|step| !step.has_partition).count(),
        )
    }
}

/// The date of each run that has a partition.
fn run_dates(table: &Table, rules: &Rules, known: &Known) -> Vec<Instant> {
    if rules.day_column.is_some() {
        let mut seen = ByDay::<bool>::default();
        table.rows.all(Origin::Partition).for_each(|row| *seen.entry(row.start.day()) = true);
        return seen.iter().filter(|(_, seen)| **seen).map(|(day, _)| day.start()).collect();
    }
    let of_run =
        |date: &Instant| if rules.runs == Runs::Daily { date.day().start() } else { *date };
    let mut dates: Vec<Instant> = known.dates.iter().map(of_run).collect();
    dates.dedup();
    dates
}

/// Whether anything is stamped with the time of the run: every version, or a key's absence.
fn stamps_run_times(table: &Table, rules: &Rules) -> bool {
    rules.starts == Starts::RunTime
        || (rules.has_own_clock() && rules.feed == Feed::Snapshots && table.convention.timed)
}

fn times_of_runs(
    table: &Table,
    rules: &Rules,
    dates: &[Instant],
    known: &Known,
) -> Vec<run_times::RunTime> {
    // Runs that were not loaded still show at what time of day the job runs.
    let mut all: Vec<(Instant, Option<Instant>)> =
        known.times.iter().map(|(date, at)| (*date, Some(*at))).collect();
    let is_known =
        |date: &Instant| known.times.binary_search_by_key(date, |(date, _)| *date).is_ok();
    if !dates.iter().all(is_known) {
        let latest = known.times.last().copied();
        for (&date, at) in dates
            .iter()
            .zip(run_times::observe(table, rules, dates))
            .filter(|(date, _)| !is_known(date))
        {
            let is_in_order = |at: &Instant| {
                latest.is_none_or(|(last_date, last_at)| (date > last_date) == (*at > last_at))
            };
            all.push((date, at.filter(is_in_order)));
        }
    }
    all.sort_unstable();
    let (all_dates, observed): (Vec<Instant>, Vec<Option<Instant>>) = all.into_iter().unzip();
    let mut times = run_times::fill(&all_dates, &observed, known.now);
    if times.is_empty() {
        // No run with a partition has left its time. One that stamps deletes alone is over by the
        // end of its day or hour. Others keep the time of day of the latest version, and come after
        // it.
        let length = if rules.runs == Runs::Hourly { Instant::HOUR } else { Instant::DAY };
        let zone = table.convention.zone;
        let stored = table.rows.all(Origin::History);
        let latest =
            stored.map(|row| zone.local(row.start)).max().filter(|latest| !latest.is_backdated());
        let lag = match latest.zip(all_dates.first()) {
            _ if rules.has_own_clock() => length - Instant::SECOND,
            Some((latest, &first)) => {
                latest.0.rem_euclid(length)
                    + if latest >= first && latest < first + length { length } else { 0 }
            }
            None => 0,
        };
        let at = |date: &Instant| zone.instant(*date + lag);
        times = all_dates
            .iter()
            .map(|date| run_times::RunTime { at: at(date), is_guessed: true })
            .collect();
    }
    all_dates
        .iter()
        .zip(times)
        .filter(|(date, _)| dates.binary_search(date).is_ok())
        .map(|(_, time)| time)
        .collect()
}
