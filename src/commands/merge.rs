//! The nightly merge: loads the partitions that it needs, and stops where it cannot prove its
//! result.

use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::report::ranges;
use super::{Allow, Dataset, NewHistory, OpenTable, causes};
use crate::check::{Audit, Kind, faults};
use crate::job::{Feed, Runs, Starts, typed};
use crate::merge::{KeyRewrite, Lens, Rewrite, RunId, Step, Totals, cadence};
use crate::source::{Location, Need, Progress};
use crate::table::{Instant, Origin, Version};
use crate::words::{Result, Text, commands as say, common, number};

/// A table, and what bringing it up to a partition changes.
pub struct Night {
    pub dataset: Dataset,
    /// The runs that are merged; none if the history already had them.
    pub runs: Vec<Step>,
    pub rewrite: Rewrite,
    date: Instant,
    totals: Totals,
}

impl Night {
    /// Merges the partitions through the day or hour `date`, or else through yesterday.
    pub fn run(
        location: Location,
        date: Option<&str>,
        allow: Allow,
        progress: &Progress,
    ) -> Result<Night> {
        let settings = &location.settings;
        let yesterday = typed::today(settings)? - 1;
        let (first, last) = date.map_or(Ok((yesterday.start(), yesterday.end())), |text| {
            typed::partitions(text, settings)
        })?;
        let opened = OpenTable::open(location, Some(first))?;
        if opened.files.location.settings.partitions.is_empty() {
            return Err(say::no_partitions());
        }
        opened.confirm_not_emptied()?;
        let is_daily = opened.learned.job.rules.runs == Runs::Daily;
        let (date, last) =
            if is_daily { (last.day().start(), last.day().end()) } else { (first, last) };
        let need = Need::Partitions(dates_to_load(&opened, date, last));
        let dataset = opened.load(need.clone(), progress)?;
        let (runs, rewrite, totals) = dataset.merge_proved(date..=last, &need, allow)?;
        Ok(Night { dataset, runs, rewrite, date, totals })
    }

    pub fn history(&self) -> NewHistory<'_> {
        NewHistory::in_file_order(&self.dataset, &self.rewrite)
    }

    /// What was opened and closed, a line a run.
    pub fn account(&self) -> Vec<Text> {
        let (calendar, convention) =
            (&self.dataset.zipper.calendar, &self.dataset.table().convention);
        if self.runs.is_empty() {
            return vec![say::nothing_to_merge(calendar.name_of(self.date))];
        }
        let line = |step: &Step| {
            let (totals, name) = (self.totals.runs.cloned(step.run), calendar.name(step.run));
            let [opened, closed, new, changed, deleted, unchanged] = [
                totals.opened,
                totals.closed,
                totals.new,
                totals.changed,
                totals.deleted,
                totals.unchanged,
            ]
            .map(number);
            let is_stamped =
                self.dataset.zipper.rules.starts == Starts::RunTime || totals.deleted > 0;
            let parts = [
                Some(say::merged(&name, opened, closed, new, changed, deleted, unchanged)),
                (totals.left_out > 0).then(|| say::left_out(common::rows(totals.left_out))),
                (step.is_time_guessed && is_stamped)
                    .then(|| say::guessed_time(&name, convention.start_text(step.at))),
            ];
            Text::join(parts.into_iter().flatten(), "; ")
        };
        self.runs.iter().map(line).collect()
    }
}

/// The pending partitions, and the last merged one, on which the job is tried.
fn dates_to_load(opened: &OpenTable, first: Instant, last: Instant) -> RangeInclusive<Instant> {
    match opened.learned.known.shown_through {
        _ if opened.is_sampled_whole && opened.learned.known.has_history => {
            Instant::UNKNOWN..=Instant::OPEN
        }
        Some(shown) => shown.min(first)..=shown.day().end().max(last),
        None => Instant::UNKNOWN..=last,
    }
}

impl Dataset {
    /// Merges the pending runs through the last of `dates`, if every guard allows it. The table is
    /// loaded as `need` says.
    pub(super) fn merge_proved(
        &self,
        dates: RangeInclusive<Instant>,
        need: &Need,
        allow: Allow,
    ) -> Result<(Vec<Step>, Rewrite, Totals)> {
        let (date, last) = dates.into_inner();
        self.confirm_dates()?;
        self.confirm_aligned()?;

        let calendar = &self.zipper.calendar;
        let runs: Vec<Step> =
            calendar.pending().filter(|step| step.date <= last).copied().collect();
        let through = runs.last().map_or(RunId(-1), |step| step.run);
        let audit = if calendar.verified().next().is_some() {
            Audit::of(&self.zipper, Lens::Stored)
        } else {
            Audit::default()
        };
        let merged =
            calendar.last_merged().and_then(|run| calendar.step(run)).map(|step| step.date);
        if runs.is_empty() && merged >= Some(date) {
            self.confirm_merged_rightly(date..=last, &audit)?;
            return Ok(Default::default());
        }
        self.confirm_copied(|own| Some(own) > merged && own <= last)?;
        self.confirm_no_gap(merged, &runs, date..=last, allow)?;
        self.confirm_no_late_rows(&audit)?;
        self.confirm_job_fits(&audit)?;

        let (rewrite, totals) = self.merge_through(through);
        self.confirm_no_objection(&totals)?;
        let rewrite_of =
            |rival: &Dataset| rival.merge_through(rival.zipper.calendar.last_through(last)).0;
        self.confirm_no_rival(&rewrite, need, |_| true, rewrite_of)?;
        if let Some(snapshot) =
            self.cut_short(&totals, self.tally.open_rows()).find(|_| !allow.deletes)
        {
            return Err(self.cut_short_error(snapshot));
        }
        if !allow.nulls && self.has_history() {
            self.confirm_columns_supplied(&runs, &totals)?;
        }
        let unsound = rewrite.keys.par_iter().find_map_first(|key| self.confirm_sound(key).err());
        unsound.map_or(Ok((runs, rewrite, totals)), Err)
    }

    pub(super) fn merge_through(&self, through: RunId) -> (Rewrite, Totals) {
        let (keys, totals) = self.zipper.merge_pending(through);
        (Rewrite::of(self.table(), keys, self.tally.highest_surrogate), totals)
    }

    /// The date of every run that has a partition, whether or not it was loaded.
    pub(super) fn partition_dates(&self) -> Vec<Instant> {
        let rules = &self.zipper.rules;
        if rules.day_column.is_some() {
            return self
                .zipper
                .calendar
                .steps
                .iter()
                .filter(|step| step.has_partition)
                .map(|step| step.date)
                .collect();
        }
        let of_run =
            |date: Instant| if rules.runs == Runs::Daily { date.day().start() } else { date };
        let mut dates: Vec<Instant> =
            self.files().partition_dates().into_iter().map(of_run).collect();
        dates.dedup();
        dates
    }

    fn confirm_no_gap(
        &self,
        merged: Option<Instant>,
        runs: &[Step],
        asked: RangeInclusive<Instant>,
        allow: Allow,
    ) -> Result<()> {
        let calendar = &self.zipper.calendar;
        let asked_name = || calendar.name_of(*asked.start());
        // A copy says how far the history has come, even if nothing changed on its last days.
        let merged = merged
            .max(self.opened.learned.known.merged_through.map(|through| through.day().start()));
        let after = merged
            .or(runs.first().map(|first| first.date))
            .ok_or_else(|| say::gap(asked_name(), asked_name()))?;
        let missing =
            cadence::missing(&self.partition_dates(), &calendar.active_days(), after, *asked.end());
        let Some(&first) =
            missing.first().filter(|_| !allow.gaps && self.zipper.rules.feed != Feed::Journal)
        else {
            return Ok(());
        };
        let missing = ranges(&missing, calendar);
        Err(match runs.last().filter(|last| last.date < first) {
            Some(last) => say::not_arrived(missing, calendar.name(last.run)),
            None => say::gap(missing, calendar.name_of(first)),
        })
    }

    /// Rows that are dated by a column may come late, for days that are merged already.
    fn confirm_no_late_rows(&self, audit: &Audit) -> Result<()> {
        let last = self
            .zipper
            .calendar
            .verified()
            .next_back()
            .filter(|_| self.zipper.rules.day_column.is_some());
        last.map_or(Ok(()), |last| self.confirm_merged_rightly(Instant::UNKNOWN..=last.date, audit))
    }

    /// Runs that are merged already must have been merged rightly.
    fn confirm_merged_rightly(&self, dates: RangeInclusive<Instant>, audit: &Audit) -> Result<()> {
        let (table, calendar) = (self.table(), &self.zipper.calendar);
        let is_asked = |step: &Step| step.has_partition && dates.contains(&step.date);
        let Some(last) = calendar.verified().rfind(|step| is_asked(step)) else { return Ok(()) };
        // Damage from other runs is for `check` to find.
        let disagreeing = audit.keys_with(Kind::Differs).filter(|&key| {
            let mut arrivals = table
                .index
                .rows(key)
                .iter()
                .filter(|&&row| table.rows.origin(row) == Origin::Partition);
            audit.get(key).1.is_none_or(|run| calendar.step(run).is_some_and(is_asked))
                || arrivals.any(|&row| {
                    calendar.step_of_partition(table.rows.get(row).start).is_some_and(is_asked)
                })
        });
        if let keys @ 1.. = disagreeing.count() {
            return Err(say::merged_wrongly(calendar.name(last.run), common::keys(keys)));
        }
        let objection = self.zipper.totals(Lens::Replay(&self.zipper.sound), last.run).objection;
        objection
            .filter(|objection| objection.run == last.run)
            .map_or(Ok(()), |objection| Err(self.objection(objection)))
    }

    /// Even a row that looks unchanged may have changed in a column that cannot be made from it.
    fn confirm_columns_supplied(&self, runs: &[Step], totals: &Totals) -> Result<()> {
        let (files, job) = (self.files(), self.job());
        if totals.runs.iter().all(|(_, run)| run.new + run.changed + run.unchanged == 0) {
            return Ok(());
        }
        if !job.schema.not_compared().is_empty() {
            return Err(self.unfillable());
        }
        let is_merged_now = |date: Instant| {
            self.zipper.calendar.step_of_partition(date).is_some_and(|step| runs.contains(step))
        };
        let is_stored = job.stored_partition_columns();
        for partition in files.partitions.iter().filter(|partition| {
            !partition.input.is_empty() && partition.date.is_none_or(is_merged_now)
        }) {
            let lacking = files
                .partition_columns
                .lacking(partition)
                .into_iter()
                .filter(|&index| is_stored[index]);
            let names: Vec<&str> =
                lacking.map(|index| job.partition_columns[index].as_str()).collect();
            if !names.is_empty() {
                return Err(say::unfillable(names.join(", ")).in_file(&partition.input.file.name));
            }
        }
        Ok(())
    }

    /// A merge may leave old damage in a chain, but must add none.
    fn confirm_sound(&self, rewrite: &KeyRewrite) -> Result<()> {
        let table = self.table();
        let label = || table.key(rewrite.key).label();
        let mut open = rewrite.stored_open(table);
        let is_doubly_open =
            open.next().is_some_and(|first| open.any(|other| !table.same_values(first, other)));
        if is_doubly_open && self.settings().key.is_empty() {
            return Err(say::several_open(
                label(),
                table.schema.names(&table.schema.key).join(","),
            ));
        }
        let errors = |chain: &[Version]| {
            let mut errors = Vec::new();
            faults(table, chain, |kind, _, _| {
                errors.extend(Some(kind).filter(|kind| kind.is_error()))
            });
            errors
        };
        let after = errors(&rewrite.chain());
        let Some(&kind) = after.last() else { return Ok(()) };
        let mut stored = Vec::new();
        table.chain(rewrite.key, Origin::History, &mut stored);
        if after.len() > errors(&stored).len() {
            return Err(say::would_break(label(), causes::meaning(kind)));
        }
        Ok(())
    }
}
