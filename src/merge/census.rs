//! What the stored rows say happened on each day.

use rayon::prelude::*;

use crate::table::{ByDay, Chunk, DayCode, Instant, Marks, Origin, PackedRow, Table};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Census {
    pub opened: u32,
    pub closed: u32,
    /// The earliest and the latest instant at which they did, in a table that has times of day.
    pub times: Option<(Instant, Instant)>,
}

impl Census {
    pub fn of(table: &Table) -> ByDay<Census> {
        type Counts = (ByDay<Census>, ByDay<[u32; 2]>);
        // Plain days are first counted as they are written, and each is then looked at once.
        let count = |(mut days, mut written): Counts, chunk: &Chunk| {
            let is_readable = |row: &&PackedRow| !row.facts.marks().contains(Marks::BAD_DATE);

            for row in chunk.packed[..chunk.len()].iter().filter(is_readable) {
                let Some([start, end]) = row.facts.days() else {
                    let [start, end] = chunk.times.unpack(row.facts);
                    Census::count(table, &mut days, start, [1, 0]);
                    Census::count(table, &mut days, end, [0, 1]);
                    continue;
                };
                // An open row ends no times on the day that it starts, which spares a branch.
                let is_closed = end != DayCode::OPEN;
                written.entry(start.day())[0] += 1;
                written.entry(std::hint::select_unpredictable(is_closed, end, start).day())[1] +=
                    u32::from(is_closed);
            }
            (days, written)
        };
        let read = |(mut days, written): Counts| {
            for (day, counts) in written.iter().filter(|(_, counts)| **counts != [0; 2]) {
                Census::count(table, &mut days, day.start(), *counts);
            }
            days
        };
        let chunks = table.rows.chunks.par_iter().filter(|chunk| chunk.origin == Origin::History);
        chunks
            .fold(Counts::default, count)
            .map(read)
            .reduce(ByDay::default, |all, part| all.absorb(&part, Census::add))
    }

    /// Counts the rows that start at a written time, and those that end at it.
    #[inline]
    fn count(table: &Table, days: &mut ByDay<Census>, written: Instant, [starts, ends]: [u32; 2]) {
        let convention = &table.convention;
        let mut add = |at: Instant, opened: u32, closed: u32| {
            if opened + closed > 0 && at != Instant::OPEN && !at.is_backdated() {
                let times = convention.timed.then_some((at, at));
                days.entry(convention.zone.day(at)).add(&Census { opened, closed, times });
            }
        };
        add(written, starts, 0);
        add(convention.half_open(written), 0, ends);
    }

    #[inline]
    fn add(&mut self, other: &Census) {
        self.opened += other.opened;
        self.closed += other.closed;
        let both = self.times.zip(other.times).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)));
        self.times = both.or(self.times).or(other.times);
    }
}
