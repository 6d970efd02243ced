//! Takes one key through a plan's runs. The table is never copied for a run: any key's chain after
//! any run is worked out when it is wanted.

use std::ops::Range;

use super::{Arrival, Chain, KeyRows, Outcome, Plan, Run, RunId, Zipper, cut};
use crate::job::Feed;
use crate::table::{KeyId, Version};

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
    /// Gathers a key's rows and gives its chain once `through` has been merged.
    #[inline]
    pub fn look<'c>(
        &self,
        key: KeyId,
        lens: Lens,
        through: RunId,
        cursor: &'c mut Cursor,
    ) -> &'c [Version] {
        match lens {
            Lens::Stored => self.gather_stored(key, &mut cursor.rows),
            Lens::Replay(_) => self.gather(key, &mut cursor.rows),
        }
        if matches!(lens, Lens::Stored)
            && through == RunId::LAST
            && cursor.rows.arrivals.is_empty()
            && self.pending.runs.is_empty()
        {
            return &cursor.rows.stored;
        }
        self.chain(&cursor.rows, lens, through, &mut cursor.work)
    }

    /// The key's chain once `through` has been merged.
    #[inline]
    pub fn chain<'w>(
        &self,
        rows: &KeyRows,
        lens: Lens,
        through: RunId,
        work: &'w mut Work,
    ) -> &'w [Version] {
        self.trace(rows, lens, through, work, |_, _, _| {})
    }

    /// As [`Zipper::chain`], telling `observe` of each merge on the way.
    #[inline]
    pub fn trace<'w>(
        &self,
        rows: &KeyRows,
        lens: Lens,
        through: RunId,
        work: &'w mut Work,
        observe: impl FnMut(&Run, &[Arrival], Outcome),
    ) -> &'w [Version] {
        let (start, plan, is_earlier) = match lens {
            Lens::Stored => (
                &rows.stored,
                &self.pending,
                self.calendar.last_merged().is_some_and(|last| through < last),
            ),
            Lens::Replay(plan) => (&rows.base, plan, through + 1 < self.calendar.first_replayed()),
        };
        if is_earlier {
            work.chain.past.clone_from(start);
            if rows.arrivals.first().is_some_and(|first| first.run > through)
                && self.is_backdated_new_key(rows)
            {
                work.chain.past.clear();
            }
            cut(&mut work.chain.past, self.calendar.until(through));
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
        // Where each run reads its own partition once and absence says nothing, rows are visits.
        let is_a_run_each = rows.arrivals.is_sorted_by(|a, b| a.run < b.run);
        if plan.is_orderly && self.rules.feed != Feed::Snapshots && is_a_run_each {
            for arrival in &rows.arrivals {
                let position = plan.by_run.get(arrival.run).and_then(|positions| positions.first());
                if let Some(&position) = position.filter(|position| **position < until) {
                    let (run, own) = (&plan.runs[position as usize], std::slice::from_ref(arrival));
                    observe(run, own, self.merge(chain, rows, own, run, plan.style));
                }
            }
            return;
        }
        visits.clear();
        let mut from = 0;
        for of_run in rows.arrivals.chunk_by(|a, b| a.run == b.run) {
            let range = from..from + of_run.len() as u32;
            from = range.end;
            for &position in plan
                .by_run
                .get(of_run[0].run)
                .into_iter()
                .flatten()
                .filter(|position| **position < until)
            {
                visits.push((position, range.clone()));
            }
        }
        if !plan.is_orderly {
            visits.extend(
                plan.wipes
                    .iter()
                    .filter(|position| **position < until)
                    .map(|&position| (position, 0..0)),
            );
            visits.sort_by_key(|(position, _)| *position);
            visits.dedup_by_key(|(position, _)| *position);
        }
        let mut merge = |chain: &mut Chain, position: u32, arrivals: &[Arrival]| {
            let run = &plan.runs[position as usize];
            observe(run, arrivals, self.merge(chain, rows, arrivals, run, plan.style));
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
                all if self.rules.last_event_only => merge(chain, position, all),
                many => many
                    .chunk_by(|a, b| a.at == b.at)
                    .for_each(|moment| merge(chain, position, moment)),
            }
        }
    }
}
