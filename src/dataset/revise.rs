//! Rollback and repair: the history as it stood, or as it should be.

use super::{Allow, Dataset};
use crate::check::{self, Audit, Kind, Mend, Obstacle};
use crate::merge::{Cursor, Lens, cut};
use crate::table::{Column, Day, KeyId, Origin, Version};
use crate::words::{Result, Text, common, dataset as say};
use crate::write::{Printer, Sheet};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Repair,
    Rollback(Day),
}

/// What reaching a goal changes.
#[derive(Clone, Debug)]
pub struct Revision {
    goal: Goal,
    pub audit: Audit,
    /// The keys whose rows change, in order.
    pub keys: Vec<KeyId>,
    pub removed: usize,
    pub added: usize,
    /// The keys that are left as they are because mending them would be a guess.
    pub obstacles: Vec<(KeyId, Obstacle)>,
}

/// The rows that only the first of two sorted chains has.
fn lacking<'a>(own: &'a [Version], other: &'a [Version]) -> impl Iterator<Item = &'a Version> {
    own.iter().filter(|version| other.binary_search(version).is_err())
}

impl Dataset {
    pub(crate) fn revise(&self, goal: Goal, audit: Audit, allow: Allow) -> Result<Revision> {
        let (zipper, table) = (&self.zipper, self.table());
        if !self.home.has_history && goal == Goal::Repair {
            return Err(say::no_history());
        }
        let through = self.through_for(goal);
        let is_replayed = zipper.calendar.verified().first().is_some_and(|first| *first <= through);
        match goal {
            Goal::Repair => self.confirm_aligned()?,
            Goal::Rollback(_) if !self.home.has_history => drop(self.confirm_replay(through, allow)?),
            Goal::Rollback(day) => {
                self.confirm_dates()?;
                let mut broken = audit.faulty.iter().filter(|&&key| !is_replayed && audit.get(key).0.is_broken());
                if let Some(&first) = broken.next() {
                    return Err(say::broken_chains(day, common::keys(1 + broken.count()), table.key(first).label()));
                }
            }
        }
        let mut revision = Revision { goal, audit, keys: Vec::new(), removed: 0, added: 0, obstacles: Vec::new() };
        if is_replayed && !revision.audit.faulty.is_empty() {
            self.confirm_copied(|day| day <= through)?;
            self.confirm_snapshots(through, allow)?;
        }
        let parts = table.map_batches(|batch| {
            let (mut cursor, mut old, mut found) = (Cursor::default(), Vec::new(), Vec::new());
            for key in
                table.keys(batch).filter(|key| goal != Goal::Repair || revision.audit.faulty.binary_search(key).is_ok())
            {
                self.all_stored(key, &mut old);
                let counts = self.revised(&revision, key, &mut cursor).map(|new| {
                    let is_fed = lacking(&new, &old).any(|version| table.rows.origin(version.row) == Origin::Partition);
                    (lacking(&old, &new).count(), lacking(&new, &old).count(), is_fed)
                });
                if counts != Ok((0, 0, false))
                    || (goal == Goal::Repair && revision.audit.get(key).0.contains(Kind::FlagMismatch))
                {
                    found.push((key, counts));
                }
            }
            found
        });
        let mut takes_new_rows = false;
        for (key, counts) in parts.into_iter().flatten() {
            match counts {
                Ok((removed, added, is_fed)) => {
                    revision.keys.push(key);
                    (revision.removed, revision.added) = (revision.removed + removed, revision.added + added);
                    takes_new_rows |= is_fed;
                }
                Err(obstacle) if goal == Goal::Repair => revision.obstacles.push((key, obstacle)),
                Err(obstacle) => return Err(self.obstacle(key, obstacle)),
            }
        }
        if takes_new_rows {
            self.confirm_fillable(allow)?;
        }
        if revision.added > 0 {
            self.confirm_ends()?;
        }
        Ok(revision)
    }

    fn through_for(&self, goal: Goal) -> Day {
        let merged = self.zipper.calendar.last_merged().filter(|_| self.home.has_history).unwrap_or(Day::LAST);
        if let Goal::Rollback(day) = goal { day.min(merged) } else { merged }
    }

    /// A snapshot that the job itself declined to act on must not be acted on now without a word.
    fn confirm_snapshots(&self, through: Day, allow: Allow) -> Result<()> {
        let (zipper, census) = (&self.zipper, &self.zipper.calendar.census);
        if allow.deletes || zipper.rules.feed != crate::merge::Feed::Snapshots {
            return Ok(());
        }
        let before_base = census.iter().filter(|(day, _)| day.start() < zipper.calendar.base_end());
        let open: i64 = before_base.map(|(_, day)| i64::from(day.opened) - i64::from(day.closed)).sum();
        let totals = zipper.totals(Lens::Replay(&zipper.sound), through);
        let is_new = |day, closed| u64::from(census.cloned(day).closed) * 2 < closed;
        self.cut_short(&totals, open.max(0) as u64, is_new)
            .map_or(Ok(()), |(day, closed, open)| Err(say::cut_short(day, closed, common::keys(open))))
    }

    /// A key's stored rows, sorted, with those whose dates cannot be read.
    fn all_stored(&self, key: KeyId, out: &mut Vec<Version>) {
        let table = self.table();
        out.clear();
        out.extend(
            table
                .index
                .rows(key)
                .iter()
                .filter(|&&row| table.rows.origin(row) == Origin::History)
                .map(|&row| table.version(row)),
        );
        out.sort_unstable();
    }

    /// A key's sorted chain once the goal is reached.
    pub(crate) fn revised(&self, revision: &Revision, key: KeyId, cursor: &mut Cursor) -> Mend {
        let (zipper, through, kinds) = (&self.zipper, self.through_for(revision.goal), revision.audit.get(key).0);
        let is_cut = revision.goal != Goal::Repair && (through + 1).start() <= zipper.calendar.base_end();
        let mut chain =
            if kinds.has_error() && !is_cut && !(kinds.contains(Kind::NullKey) && revision.goal != Goal::Repair) {
                zipper.gather(key, &mut cursor.rows);
                check::mend(zipper, &cursor.rows, kinds, through, &mut cursor.work)?
            } else {
                let mut chain = zipper.look(key, Lens::Stored, through, cursor).to_vec();
                if revision.goal != Goal::Repair && zipper.calendar.steps.is_empty() {
                    cut(&mut chain, (through + 1).start());
                }
                chain
            };
        chain.sort_unstable();
        if kinds.contains(Kind::NullKey) && !chain.is_empty() { Err(Obstacle::NullKey) } else { Ok(chain) }
    }

    /// The whole history once the goal is reached.
    pub(crate) fn revised_sheet<'a>(&'a self, revision: &'a Revision) -> Sheet<'a> {
        self.sheet(move |key, cursor, out| {
            match revision.keys.binary_search(&key).ok().and_then(|_| self.revised(revision, key, cursor).ok()) {
                Some(chain) => out.extend(chain),
                None => {
                    self.all_stored(key, &mut cursor.rows.stored);
                    out.extend_from_slice(&cursor.rows.stored);
                }
            }
        })
    }

    /// The rows that reaching the goal removes and adds, after a column that says which.
    pub(crate) fn revision_sheet<'a>(&'a self, revision: &'a Revision) -> Sheet<'a> {
        let select = move |key, cursor: &mut Cursor, out: &mut Vec<(&'static str, Version)>| {
            if let Some(new) =
                revision.keys.binary_search(&key).ok().and_then(|_| self.revised(revision, key, cursor).ok())
            {
                let old = &mut cursor.rows.stored;
                self.all_stored(key, old);
                out.extend(
                    lacking(old, &new)
                        .map(|version| ("remove", *version))
                        .chain(lacking(&new, old).map(|version| ("add", *version))),
                );
                let is_misflagged = |version: &&Version| {
                    self.table().rows.get(version.row).marks().contains(crate::table::Marks::FLAG_MISMATCH)
                };
                out.extend(
                    new.iter()
                        .filter(is_misflagged)
                        .filter(|version| old.contains(version))
                        .map(|version| ("reflag", *version)),
                );
            }
        };
        let printer = || {
            let mut printer = Printer::new(self.table());
            move |(action, version): &(&str, Version), out: &mut Vec<u8>| {
                out.extend(action.bytes().chain([b',']));
                printer.push(version, out);
            }
        };
        let order = self.table().schema.file_order.iter().map(|column| Column(column.0 + 1));
        let names = [vec!["change".into()], self.record_names()].concat();
        self.keyed(names, select, |table, (_, version)| table.rows.warm_text(version.row), printer)
            .select([Column(0)].into_iter().chain(order).collect())
    }
}

impl Revision {
    pub fn account(&self) -> Text {
        let (keys, removed, added) =
            (common::keys(self.keys.len()), common::rows(self.removed), common::rows(self.added));
        match self.goal {
            _ if self.keys.is_empty() => say::nothing_changes(),
            Goal::Repair => say::repaired(keys, removed, added),
            Goal::Rollback(day) => say::rolled_back(day, keys, removed, added),
        }
    }
}
