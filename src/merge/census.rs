//! What the stored rows say happened on each day.

use rayon::prelude::*;

use crate::table::{ByDay, Chunk, Instant, Marks, Origin, Table};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Census {
    pub opened: u32,
    pub closed: u32,
    /// The earliest and the latest instant at which they did, in a table that has times of day.
    pub times: Option<(Instant, Instant)>,
}

impl Census {
    pub fn of(table: &Table) -> ByDay<Census> {
        let zone = table.convention.zone;
        let count = |mut days: ByDay<Census>, chunk: &Chunk| {
            for row in chunk.rows.iter().filter(|row| !row.marks().contains(Marks::BAD_DATE)) {
                let end = table.convention.half_open(row.end);
                let is_closed = (end != Instant::OPEN) & !end.is_backdated();
                if row.start.is_backdated() && !is_closed {
                    continue;
                }
                // An open row closes nothing on the day that it starts, which spares a branch.
                let closed_at = std::hint::select_unpredictable(is_closed, end, row.start);
                let opened_at = if row.start.is_backdated() { closed_at } else { row.start };
                days.entry(zone.day(opened_at)).opened += u32::from(!row.start.is_backdated());
                days.entry(zone.day(closed_at)).closed += u32::from(is_closed);
                if table.convention.timed {
                    for at in [opened_at, closed_at] {
                        days.entry(zone.day(at))
                            .add(&Census { times: Some((at, at)), ..Census::default() });
                    }
                }
            }
            days
        };
        let chunks = table.rows.chunks.par_iter().filter(|chunk| chunk.origin == Origin::History);
        chunks
            .fold(ByDay::default, count)
            .reduce(ByDay::default, |all, part| all.absorb(&part, Census::add))
    }

    #[inline]
    fn add(&mut self, other: &Census) {
        self.opened += other.opened;
        self.closed += other.closed;
        let both = self.times.zip(other.times).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)));
        self.times = both.or(self.times).or(other.times);
    }
}
