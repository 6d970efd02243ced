//! Rollback and repair: the history as it stood, or as it should be.

use super::proof::{keys_with_a_cause, with_example};
use super::{Allow, Dataset, NewHistory};
use crate::check::{self, Audit, Cause, CauseKind, Kind, Mend, Obstacle};
use crate::job::{ColumnSetting, Feed};
use crate::merge::{Cursor, KeyRewrite, Lens, Rewrite, RunId};
use crate::source::Need;
use crate::table::{Instant, KeyId, Marks, RowId, Version};
use crate::words::{Error, Result, Text, commands as say, common};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Mends the keys whose damage is understood.
    Repair,
    /// Mends the others too.
    Rebuild,
    /// Keeps the runs whose partitions are named for this instant or earlier.
    Rollback(Instant),
}

/// What reaching a goal changes.
#[derive(Clone, Debug)]
pub struct Revision {
    pub goal: Goal,
    pub rewrite: Rewrite,
    /// The keys that are left as they are because mending them would be a guess.
    pub obstacles: Vec<(KeyId, Obstacle)>,
}

/// What is the same for every key of a revision.
struct Reviser<'a> {
    dataset: &'a Dataset,
    goal: Goal,
    allow: Allow,
    audit: Audit,
    with_a_cause: Vec<KeyId>,
    through: RunId,
    /// Whether any run through then has a partition to replay.
    is_replayed: bool,
}

impl Dataset {
    pub(crate) fn revise(&self, goal: Goal, allow: Allow) -> Result<Revision> {
        self.revise_after(goal, allow, || self.examine(goal))
    }

    /// The stored history's errors, and the keys among them that are to be mended.
    fn examine(&self, goal: Goal) -> (Audit, Vec<KeyId>) {
        let (audit, causes) = check::examine(&self.zipper, Lens::Stored);
        let keys = self.keys_to_mend(goal, &audit, &causes);
        (audit, keys)
    }

    fn keys_to_mend(&self, goal: Goal, audit: &Audit, causes: &[Cause]) -> Vec<KeyId> {
        if goal == Goal::Rebuild {
            return audit.faulty.clone();
        }
        // A history that began again has the newest values, just as if they had been overwritten.
        let is_stated =
            |column: &ColumnSetting| column.overwritten.or(column.overwritten_while_open).is_some();
        let may_be_misread = self.table().schema.has_overwritten()
            && !self.settings().column.values().any(is_stated);
        if may_be_misread && causes.iter().any(|cause| cause.kind == CauseKind::HistoryLost) {
            return Vec::new();
        }
        keys_with_a_cause(causes)
    }

    /// What `repair` would do, where the table has been checked already.
    pub(crate) fn foresee(&self, goal: Goal, audit: &Audit, causes: &[Cause]) -> Result<Revision> {
        let keys = self.keys_to_mend(goal, audit, causes);
        self.revise_after(goal, Allow::default(), || (audit.clone(), keys))
    }

    fn revise_after(
        &self,
        goal: Goal,
        allow: Allow,
        examine: impl FnOnce() -> (Audit, Vec<KeyId>),
    ) -> Result<Revision> {
        self.opened.confirm_not_emptied()?;
        match goal {
            Goal::Rollback(last) if !self.has_history() => drop(self.confirm_replay(last, allow)?),
            Goal::Rollback(_) => self.confirm_dates()?,
            _ if !self.has_history() => return Err(say::no_history()),
            _ => self.confirm_aligned()?,
        }
        let reviser = Reviser::new(self, goal, allow, examine());
        if reviser.is_replayed && !reviser.audit.faulty.is_empty() {
            self.confirm_copied(|date| self.zipper.calendar.last_through(date) <= reviser.through)?;
            reviser.confirm_snapshots()?;
        }
        let revision = reviser.revision();
        if let (Goal::Rollback(_), Some(&(key, obstacle))) = (goal, revision.obstacles.first()) {
            return Err(reviser.rollback_error(key, obstacle, revision.obstacles.len()));
        }
        if let Goal::Rollback(_) = goal {
            self.confirm_dropped_keys_were_new(&revision.rewrite)?;
        }
        if !revision.rewrite.is_empty() && self.has_history() {
            let rewrite_of = |rival: &Dataset| {
                Reviser::new(rival, goal, allow, rival.examine(goal)).revision().rewrite
            };
            self.confirm_no_rival(&revision.rewrite, &Need::Everything, |_| true, rewrite_of)?;
        }
        Ok(revision)
    }

    /// Where first versions are backdated and the first load is gone, a new key looks just like an
    /// old one that was sent again. A feed that is seen to send rows again leaves that open.
    fn confirm_dropped_keys_were_new(&self, rewrite: &Rewrite) -> Result<()> {
        let (zipper, calendar) = (&self.zipper, &self.zipper.calendar);
        if !zipper.rules.backdates()
            || calendar.reaches_first_load
            || zipper.rules.feed != Feed::Changes
        {
            return Ok(());
        }
        let is_early = |row: &RowId| self.table().version(*row).start < calendar.base_end();
        let dropped =
            rewrite.keys.iter().find(|key| key.rows.is_empty() && key.removed.iter().any(is_early));
        let sends_again = || {
            let totals = zipper.totals(Lens::Replay(&zipper.sound), RunId::LAST);
            totals.runs.iter().any(|(_, run)| run.unchanged > 0)
        };
        match dropped {
            Some(key) if sends_again() => {
                Err(say::new_or_sent_again(self.table().key(key.key).label()))
            }
            _ => Ok(()),
        }
    }

    /// Why a key cannot be mended, as an error with its next step.
    pub(crate) fn obstacle(&self, key: KeyId, obstacle: Obstacle) -> Error {
        let (table, label) = (self.table(), self.table().key(key).label());
        let rows = table.index.rows(key);
        let row = rows.iter().find(|&&row| table.rows.get(row).marks.contains(Marks::BAD_DATE));
        let place = table.rows.place(*row.unwrap_or(&rows[0]));
        let error = match obstacle {
            Obstacle::Objection(objection) => return self.objection(objection),
            Obstacle::NullKey => say::null_key_rows(common::rows(rows.len())),
            Obstacle::BadDate => say::unreadable_dates(label),
            Obstacle::Unverified => say::unverified_damage(label),
            Obstacle::Unexplained => with_example(say::not_understood(label), &self.zipper, key),
            Obstacle::RepeatedId => say::repeated_id(
                label,
                table.schema.row_id().map_or("id", |column| table.schema.name(column)),
            ),
            Obstacle::UnknownValue => self.unfillable(),
            Obstacle::UnknownTime(run) => say::unknown_time(label, self.zipper.calendar.name(run)),
        };
        error.in_file(place.file).on_line(place.line)
    }
}

impl<'a> Reviser<'a> {
    fn new(
        dataset: &'a Dataset,
        goal: Goal,
        allow: Allow,
        (audit, with_a_cause): (Audit, Vec<KeyId>),
    ) -> Self {
        let calendar = &dataset.zipper.calendar;
        let merged =
            calendar.last_merged().filter(|_| dataset.has_history()).unwrap_or(RunId::LAST);
        let through = if let Goal::Rollback(last) = goal {
            calendar.last_through(last).min(merged)
        } else {
            merged
        };
        let is_replayed = calendar.verified().next().is_some_and(|first| first.run <= through);
        Reviser { dataset, goal, allow, audit, with_a_cause, through, is_replayed }
    }

    fn revision(&self) -> Revision {
        let table = self.dataset.table();
        let parts = table.map_batches(|batch| {
            let (mut cursor, mut keys, mut obstacles) = (Cursor::default(), Vec::new(), Vec::new());
            let may_change = |key: &KeyId| {
                matches!(self.goal, Goal::Rollback(_))
                    || self.audit.faulty.binary_search(key).is_ok()
            };
            for key in table.keys(batch).filter(may_change) {
                match self.revise_key(key, &mut cursor) {
                    Ok(rewrite) => keys.extend(rewrite),
                    Err(obstacle) => obstacles.push((key, obstacle)),
                }
            }
            (keys, obstacles)
        });
        let (keys, obstacles): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        let rewrite = Rewrite::of(
            table,
            keys.into_iter().flatten().collect(),
            self.dataset.tally.highest_surrogate,
        );
        Revision { goal: self.goal, rewrite, obstacles: obstacles.concat() }
    }

    fn revise_key(
        &self,
        key: KeyId,
        cursor: &mut Cursor,
    ) -> std::result::Result<Option<KeyRewrite>, Obstacle> {
        let dataset = self.dataset;
        dataset.zipper.gather(key, &mut cursor.rows);
        let chain = if matches!(self.goal, Goal::Rollback(_)) {
            self.rolled_back(cursor)?
        } else {
            self.mended(cursor)?
        };
        let Some(rewrite) = KeyRewrite::between(dataset.table(), key, &cursor.rows.stored, &chain)
        else {
            return Ok(None);
        };
        if !self.allow.nulls
            && dataset.has_history()
            && (dataset.lacks_values(&rewrite) || self.chooses_among_twins(&rewrite))
        {
            return Err(Obstacle::UnknownValue);
        }
        self.guessed_run(&rewrite).map_or(Ok(Some(rewrite)), |run| Err(Obstacle::UnknownTime(run)))
    }

    fn mended(&self, Cursor { rows, work }: &mut Cursor) -> Mend {
        let (zipper, kinds) = (&self.dataset.zipper, self.audit.get(rows.key).0);
        let chain = check::mend(zipper, rows, kinds, self.through, work)?;
        let is_open = |chain: &[Version]| chain.iter().any(Version::is_open);
        let is_witnessed = self.is_replayed
            && rows.arrivals.iter().any(|arrival| zipper.calendar.has_partition(arrival.run));
        let reopens = is_open(&chain) && !is_open(&rows.stored);
        let may_reopen = is_witnessed || (self.is_replayed && kinds.contains(Kind::Differs));
        if reopens && !may_reopen {
            return Err(Obstacle::Unverified);
        }
        let has_cause = self.with_a_cause.binary_search(&rows.key).is_ok();
        if has_cause || self.only_drops_copies(&rows.stored, &chain) {
            Ok(chain)
        } else {
            Err(Obstacle::Unexplained)
        }
    }

    /// A row that is stored twice has only one mending, whatever doubled it.
    fn only_drops_copies(&self, stored: &[Version], chain: &[Version]) -> bool {
        let table = self.dataset.table();
        let is_copy = |a: &Version, b: &Version| {
            (a.start, a.end) == (b.start, b.end) && table.same_supplied(a, b)
        };
        let mut distinct: Vec<Version> =
            stored.iter().copied().filter(|version| !table.is_delete_marker(version)).collect();
        distinct.dedup_by(|a, b| is_copy(a, b));
        let mended = chain.iter().filter(|version| !table.is_delete_marker(version));
        distinct.len() == mended.clone().count()
            && distinct.iter().zip(mended).all(|(a, b)| is_copy(a, b))
    }

    fn rolled_back(&self, cursor: &mut Cursor) -> Mend {
        let (zipper, key) = (&self.dataset.zipper, cursor.rows.key);
        let (kinds, first_wrong) = self.audit.get(key);
        let is_replayable = self.is_replayed && !kinds.contains(Kind::NullKey);
        let goes_wrong_later = first_wrong > Some(self.through) && kinds.contains(Kind::Differs);
        if is_replayable
            && kinds.has_error()
            && (goes_wrong_later || self.with_a_cause.binary_search(&key).is_ok())
        {
            return check::mend(zipper, &cursor.rows, kinds, self.through, &mut cursor.work);
        }
        // Under such rules a later run changes earlier rows, which cutting the chain would not
        // undo.
        let rules = &zipper.rules;
        let reaches_back =
            rules.has_own_clock() || rules.backdates() || zipper.table.schema.has_overwritten();
        let is_undone = Some(self.through) < zipper.calendar.last_merged();
        let lens = if is_replayable && reaches_back && is_undone && !kinds.has_error() {
            Lens::Replay(&zipper.sound)
        } else {
            Lens::Stored
        };
        let chain = zipper.chain(&cursor.rows, lens, self.through, &mut cursor.work).to_vec();
        match kinds {
            _ if kinds.contains(Kind::NullKey) && !chain.is_empty() => Err(Obstacle::NullKey),
            _ if kinds.is_broken() && !kinds.contains(Kind::NullKey) => {
                Err(if self.is_replayed { Obstacle::Unexplained } else { Obstacle::Unverified })
            }
            _ => Ok(chain),
        }
    }

    /// Whether a row goes whose twin stays with other values in a column that is not compared.
    fn chooses_among_twins(&self, rewrite: &KeyRewrite) -> bool {
        let table = self.dataset.table();

        rewrite.removed.iter().any(|&gone| {
            let mut kept = rewrite.rows.iter().filter_map(|row| row.replaces);
            kept.any(|kept| {
                table.version(kept)
                    == Version::new(table.version(gone).start, table.version(gone).end, kept)
                    && table.differ_where_not_compared(kept, gone)
            })
        })
    }

    /// A run whose time a changed row would have, although no file says when it ran.
    fn guessed_run(&self, rewrite: &KeyRewrite) -> Option<RunId> {
        let (table, calendar) = (self.dataset.table(), &self.dataset.zipper.calendar);
        let edges = rewrite.touched(table).flat_map(|row| [row.version.start, row.version.end]);
        let mut steps =
            edges.filter_map(|at| calendar.step(calendar.run_at(at)).filter(|step| step.at == at));
        steps
            .find(|step| {
                step.is_time_guessed && self.goal != Goal::Rebuild && self.dataset.has_history()
            })
            .map(|step| step.run)
    }

    /// A snapshot that the job itself declined to act on must not be acted on now without a word.
    fn confirm_snapshots(&self) -> Result<()> {
        let (dataset, zipper) = (self.dataset, &self.dataset.zipper);
        if self.allow.deletes || zipper.rules.feed != crate::job::Feed::Snapshots {
            return Ok(());
        }
        let (calendar, zone) = (&zipper.calendar, dataset.zone());
        let before_base =
            calendar.census.iter().filter(|(day, _)| *day < zone.day(calendar.base_end()));
        let open: i64 =
            before_base.map(|(_, day)| i64::from(day.opened) - i64::from(day.closed)).sum();
        let totals = zipper.totals(Lens::Replay(&zipper.sound), self.through);
        let closed_by = |run: RunId| {
            u64::from(calendar.census.cloned(zone.day(calendar.last_instant(run))).closed)
        };
        let declined = dataset
            .cut_short(&totals, open.max(0) as u64)
            .find(|snapshot| closed_by(snapshot.run) * 2 < snapshot.closed);
        declined.map_or(Ok(()), |snapshot| Err(dataset.cut_short_error(snapshot)))
    }

    fn rollback_error(&self, key: KeyId, obstacle: Obstacle, count: usize) -> Error {
        match (self.goal, obstacle) {
            (Goal::Rollback(last), Obstacle::Unverified) if !self.is_replayed => {
                say::broken_chains(
                    last.day(),
                    common::keys(count),
                    self.dataset.table().key(key).label(),
                )
            }
            _ => self.dataset.obstacle(key, obstacle),
        }
    }
}

impl Revision {
    pub fn history<'a>(&'a self, dataset: &'a Dataset) -> NewHistory<'a> {
        NewHistory::in_key_order(dataset, &self.rewrite)
    }

    /// The keys whose rows change, in order.
    pub fn keys(&self) -> Vec<KeyId> {
        self.rewrite.keys.iter().map(|rewrite| rewrite.key).collect()
    }

    pub fn account(&self) -> Text {
        let (removed, added) = self.rewrite.removed_and_added();
        let (keys, removed, added) =
            (common::keys(self.rewrite.keys.len()), common::rows(removed), common::rows(added));
        match self.goal {
            _ if self.rewrite.is_empty() => say::nothing_changes(),
            Goal::Repair | Goal::Rebuild => say::repaired(keys, removed, added),
            Goal::Rollback(last) => say::rolled_back(last.day(), keys, removed, added),
        }
    }
}
