//! Takes one key through a plan's runs. The table is never copied for a day: any key's chain on
//! any day is worked out when it is wanted.

use std::ops::Range;

use super::{Arrival, Calendar, Chain, Feed, Job, KeyRows, Mistake, Outcome, Plan, Rules, Run, cut};
use crate::table::{Day, KeyId, Origin, Table, Version};

/// A table with its rules and its days.
pub struct Zipper {
    pub table: Table,
    pub rules: Rules,
    pub calendar: Calendar,
    /// The sound runs from the base on.
    pub sound: Plan,
    /// The runs that are pending.
    pub pending: Plan,
    pub(super) has_copy: bool,
    pub(super) null_key: Option<KeyId>,
}

/// Whose account of the table to give.
#[derive(Clone, Copy, Debug)]
pub enum Lens<'a> {
    /// The history as it is stored, with any pending days merged into it.
    Stored,
    /// The base with these runs merged into it.
    Replay(&'a Plan),
}

/// Room to work in, used again for key after key.
#[derive(Clone, Debug, Default)]
pub struct Work {
    chain: Chain,
    /// A run's position in the plan, and the arrivals that it takes.
    visits: Vec<(u32, Range<u32>)>,
}

/// A key's rows, and room to work out its chain.
#[derive(Clone, Debug, Default)]
pub struct Cursor {
    pub rows: KeyRows,
    pub work: Work,
}

impl Zipper {
    pub fn new(table: Table, rules: Rules, calendar: Calendar) -> Zipper {
        let job = Job { unchanged: rules.unchanged, ..Job::default() };
        let (sound, pending) =
            (Plan::new(&calendar.steps[calendar.base..], job, &[]), Plan::new(calendar.pending(), job, &[]));
        let has_copy = table.rows.of(Origin::Copy).next().is_some();
        // NULL sorts last.
        let null_key = table.key_count().checked_sub(1).map(KeyId).filter(|&last| table.key(last).is_null());
        Zipper { table, rules, calendar, sound, pending, has_copy, null_key }
    }

    /// The runs from the base on, as `job` would make them with these mistakes.
    pub fn plan(&self, job: Job, mistakes: &[Mistake]) -> Plan {
        Plan::new(&self.calendar.steps[self.calendar.base..], job, mistakes)
    }

    /// Gathers a key's rows and gives its chain once `through` has been merged.
    #[inline]
    pub fn look<'c>(&self, key: KeyId, lens: Lens, through: Day, cursor: &'c mut Cursor) -> &'c [Version] {
        match lens {
            Lens::Stored => self.gather_stored(key, &mut cursor.rows),
            Lens::Replay(_) => self.gather(key, &mut cursor.rows),
        }
        if matches!(lens, Lens::Stored)
            && through == Day::LAST
            && cursor.rows.arrivals.is_empty()
            && self.pending.runs.is_empty()
        {
            return &cursor.rows.stored;
        }
        self.chain(&cursor.rows, lens, through, &mut cursor.work)
    }

    /// The key's chain once `through` has been merged.
    #[inline]
    pub fn chain<'w>(&self, rows: &KeyRows, lens: Lens, through: Day, work: &'w mut Work) -> &'w [Version] {
        self.trace(rows, lens, through, work, |_, _, _| {})
    }

    /// As [`Zipper::chain`], telling `observe` of each merge on the way.
    #[inline]
    pub fn trace<'w>(
        &self,
        rows: &KeyRows,
        lens: Lens,
        through: Day,
        work: &'w mut Work,
        observe: impl FnMut(&Run, &[Arrival], Outcome),
    ) -> &'w [Version] {
        let (start, plan, is_earlier) = match lens {
            Lens::Stored => {
                (&rows.stored, &self.pending, self.calendar.last_merged().is_some_and(|last| through < last))
            }
            Lens::Replay(plan) => (&rows.base, plan, (through + 1).start() < self.calendar.base_end()),
        };
        if is_earlier {
            work.chain.past.clone_from(start);
            let has_yet_to_come = || rows.arrivals.first().is_some_and(|first| first.day > through);
            if self.rules.first_start.is_some() && has_yet_to_come() {
                work.chain.past.clear();
            }
            cut(&mut work.chain.past, (through + 1).start());
            return &work.chain.past;
        }
        work.chain.reset(start, rows.arrivals.len());
        self.run(rows, plan, plan.runs_through(through) as u32, work, observe);
        work.chain.finish()
    }

    /// Visits only the runs that can touch the key, so that its cost is that of its own rows.
    #[inline]
    fn run(
        &self,
        rows: &KeyRows,
        plan: &Plan,
        until: u32,
        work: &mut Work,
        mut observe: impl FnMut(&Run, &[Arrival], Outcome),
    ) {
        let Work { chain, visits } = work;
        visits.clear();
        let mut from = 0;
        for day in rows.arrivals.chunk_by(|a, b| a.day == b.day) {
            let range = from..from + day.len() as u32;
            from = range.end;
            for &position in plan.by_day.get(day[0].day).into_iter().flatten().filter(|position| **position < until) {
                visits.push((position, range.clone()));
            }
        }
        if !plan.is_orderly {
            visits.extend(plan.wipes.iter().filter(|position| **position < until).map(|&position| (position, 0..0)));
            visits.sort_by_key(|(position, _)| *position);
            visits.dedup_by_key(|(position, _)| *position);
        }
        let mut merge = |chain: &mut Chain, position: u32, arrivals: &[Arrival]| {
            let run = &plan.runs[position as usize];
            observe(run, arrivals, self.merge(chain, rows, arrivals, run, plan.job));
        };
        let mut next = 0;
        for (position, range) in visits.iter().cloned().chain([(until, 0..0)]) {
            while self.rules.feed == Feed::Snapshots && next < position && !chain.open.is_empty() {
                merge(chain, next, &[]);
                next += 1;
            }
            next = position + 1;
            match &rows.arrivals[range.start as usize..range.end as usize] {
                [] if position == until => {}
                few @ ([] | [_]) => merge(chain, position, few),
                many => many.chunk_by(|a, b| a.at == b.at).for_each(|moment| merge(chain, position, moment)),
            }
        }
    }
}
