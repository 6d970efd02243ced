//! Decides what a change to each column does: opens a version, waits for one, or overwrites.

use std::collections::BTreeMap;

use super::Learner;
use crate::infer::earlier_behaviour;
use crate::infer::trial::KeyStory;
use crate::job::{Feed, Unchanged};
use crate::merge::{RunId, SEVERAL};
use crate::table::record::{self, Field};
use crate::table::{Column, Instant, OnChange, Role, RowId, Table, names};

/// A row of a merged run for a key that was there already.
struct Update {
    run: RunId,
    /// The columns in which it differs from the row before, and whether from or to NULL.
    changed: Vec<(Column, bool)>,
    opened_version: bool,
}

/// For each run, how many more keys are for something than against it.
#[derive(Clone, Default)]
struct Votes(BTreeMap<RunId, i64>);

impl Votes {
    fn add(&mut self, run: RunId, is_for: bool) {
        *self.0.entry(run).or_default() += if is_for { 1 } else { -1 };
    }

    fn lead(&self) -> i64 {
        earlier_behaviour(self.0.values().copied())
    }

    /// Several keys in more than one run, which no single mistake accounts for.
    fn show_a_habit(&self, runs: usize) -> bool {
        self.lead() >= SEVERAL as i64
            && (runs <= 2 || self.0.values().filter(|margin| **margin > 0).count() >= 2)
    }
}

/// Which rows' values each column has in the stored versions.
#[derive(Clone, Default)]
struct Held {
    /// A value from after the version closed, and not its own.
    later: Votes,
    /// The last value that came while it was open, and not the first.
    last: Votes,
}

impl Learner<'_> {
    pub(super) fn learn_tracking(&mut self) {
        let table = &self.best.zipper.table;
        let mut updates: Vec<Update> =
            self.stories.iter().flat_map(|story| updates(story, table)).collect();
        // A run that opened nothing may never have happened.
        let active: foldhash::HashSet<RunId> = updates
            .iter()
            .filter(|update| update.opened_version)
            .map(|update| update.run)
            .collect();
        updates.retain(|update| active.contains(&update.run));

        let mut job = self.job().clone();
        let is_untracked = self.untracked(&updates, active.len());
        let (held, mut roles) = (self.held(), job.schema.roles().to_vec());
        for column in job.schema.attributes().filter(|column| job.schema.is_supplied(*column)) {
            let (given, Held { later, last }) = (&self.given_columns[column.0], &held[column.0]);
            let is_overwritten = *job.schema.role(column) == Role::Supplied(OnChange::Overwritten);
            roles[column.0] = Role::Supplied(match given.on_change() {
                Some(given) if given != OnChange::Carried => given,
                _ if given.overwritten == Some(false) => OnChange::Carried,
                _ if later.show_a_habit(active.len())
                    || (is_overwritten && later.lead() >= 0 && last.lead() >= 0) =>
                {
                    OnChange::Overwritten
                }
                None if !is_untracked[column.0] => OnChange::Tracked,
                _ if last.lead() <= 0 => OnChange::Carried,
                Some(_) if !last.show_a_habit(active.len()) => OnChange::Carried,
                _ if later.lead() >= 0 => OnChange::Overwritten,
                _ => OnChange::OverwrittenWhileOpen,
            });
        }
        job.schema.set_roles(roles);
        // A new version of every row of every snapshot is never a rule.
        if self.settings.unchanged.is_none() && !self.evidence.dating.is_converted {
            let mut opens = Votes::default();
            let is_same = |update: &&Update| {
                update.changed.iter().all(|(column, _)| {
                    *job.schema.role(*column) != Role::Supplied(OnChange::Tracked)
                })
            };
            updates
                .iter()
                .filter(is_same)
                .for_each(|update| opens.add(update.run, update.opened_version));
            job.rules.unchanged = if job.rules.feed != Feed::Snapshots && opens.lead() > 0 {
                Unchanged::Version
            } else {
                Unchanged::Skip
            };
        }
        self.change_to(job);
    }

    /// For each column, whether its changes are seen to open no version.
    fn untracked(&self, updates: &[Update], runs: usize) -> Vec<bool> {
        let schema = &self.job().schema;
        let mut changes = vec![0; schema.values.len()];
        updates
            .iter()
            .flat_map(|update| &update.changed)
            .for_each(|(column, _)| changes[column.0] += 1);
        let with_changes = updates.iter().filter(|update| !update.changed.is_empty()).count();
        // An update time changes with every other column, and would keep any from being seen alone.
        let is_companion = |column: Column| {
            changes[column.0] * 20 >= with_changes * 19 || names::is_audit_time(schema.name(column))
        };
        let mut is_untracked: Vec<bool> =
            schema.roles().iter().map(|role| *role != Role::Supplied(OnChange::Tracked)).collect();
        for judges_companions in [false, true] {
            let mut votes = vec![Votes::default(); changes.len()];
            for update in updates {
                let counts = |column: Column| {
                    !is_untracked[column.0] && (judges_companions || !is_companion(column))
                };
                let counted = update.changed.iter().filter(|(column, _)| counts(*column)).count();
                let is_among_tracked = judges_companions
                    && update
                        .changed
                        .iter()
                        .any(|(column, _)| counts(*column) && !is_companion(*column));
                for &(column, has_null) in update
                    .changed
                    .iter()
                    .filter(|(column, _)| is_companion(*column) == judges_companions)
                {
                    if update.opened_version && counted == usize::from(counts(column)) {
                        votes[column.0].add(update.run, false);
                    } else if !update.opened_version && !has_null && !is_among_tracked {
                        // Losing changes to or from NULL is never a rule.
                        votes[column.0].add(update.run, true);
                    }
                }
            }
            for column in
                schema.columns().filter(|column| is_companion(*column) == judges_companions)
            {
                let votes = &votes[column.0];
                let is_expected =
                    is_untracked[column.0] || names::is_audit_time(schema.name(column));
                is_untracked[column.0] = votes.show_a_habit(runs)
                    || (is_expected && votes.lead() > 0)
                    || (is_untracked[column.0] && votes.0.values().all(|margin| *margin >= 0));
            }
        }
        is_untracked
    }

    fn held(&self) -> Vec<Held> {
        let (zipper, table) = (&self.best.zipper, &self.best.zipper.table);
        let mut held = vec![Held::default(); table.schema.values.len()];
        for story in &self.stories {
            let rows: Vec<(Instant, RunId, Vec<Field>)> = story
                .events
                .iter()
                .filter_map(|event| Some((event.at, event.run, fields(table, event.row?))))
                .collect();
            for version in story.rows.stored.iter().filter(|version| !version.is_empty()).take(64) {
                let before = |instant: Instant| rows.partition_point(|(at, ..)| *at < instant);
                let (within, after) = (
                    rows.get(before(version.start)..before(version.end)).unwrap_or_default(),
                    &rows[before(version.end)..],
                );
                let (Some((began, _, first)), Some((_, run, last))) =
                    (within.first(), within.last())
                else {
                    continue;
                };
                for (column, stored) in fields(table, version.row)
                    .into_iter()
                    .enumerate()
                    .filter(|(column, _)| !first[*column].is_null())
                {
                    // Of a version from before the partitions, the first row is not known.
                    let is_old = *began > version.start && !version.start.is_backdated();
                    let is_own = stored == first[column] || stored == last[column];
                    if (first[column] != last[column] && is_own)
                        || (is_old && !is_own && after.is_empty())
                    {
                        held[column].last.add(*run, stored == last[column]);
                    }
                    let is_later = || after.iter().take(64).any(|(.., row)| row[column] == stored);
                    let differs_from_newest =
                        after.last().map(|(.., newest)| newest[column] != stored);
                    let vote = match differs_from_newest {
                        Some(true) if is_own || is_old => Some(false),
                        Some(_) if !is_own && is_later() => Some(true),
                        _ => None,
                    };
                    if let Some(is_for) = vote {
                        held[column].later.add(zipper.calendar.run_at(version.end), is_for);
                    }
                }
            }
        }
        held
    }
}

fn fields(table: &Table, row: RowId) -> Vec<Field<'_>> {
    record::fields(table.rows.values(row)).collect()
}

fn updates(story: &KeyStory, table: &Table) -> Vec<Update> {
    let mut previous = story
        .rows
        .base
        .last()
        .filter(|version| version.is_open())
        .map(|open| (open.row, open.start));
    let mut updates = Vec::new();
    for event in &story.events {
        if let Some(((before, since), row)) =
            previous.zip(event.row).filter(|((_, since), _)| *since < event.at)
        {
            let pairs = table.schema.columns().zip(
                record::fields(table.rows.values(before))
                    .zip(record::fields(table.rows.values(row))),
            );
            let changed = pairs
                .filter(|(column, (old, new))| old != new && table.schema.is_supplied(*column));
            let changed = changed
                .map(|(column, (old, new))| (column, old.is_null() || new.is_null()))
                .collect();
            // A key that the history lacks on either side says nothing of its columns.
            if story.version_at(event.at).is_some()
                && story.version_at(event.at - 1).is_some()
                && since != Instant::OPEN
            {
                updates.push(Update {
                    run: event.run,
                    changed,
                    opened_version: story.has_start_at(event.at),
                });
            }
        }
        previous = event.row.map(|row| (row, event.at));
    }
    updates
}
