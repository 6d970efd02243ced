//! Turns versions into records, spelling new dates as the table spells its own.

use smallvec::SmallVec;

use crate::table::{Instant, Marks, Origin, Table, Version, record};

/// Most tables have few distinct dates, and formatting one costs more than the rest of its row.
const REMEMBERED: usize = 2048;

type Spelled = (Instant, SmallVec<[u8; 24]>);

pub struct Printer<'a> {
    table: &'a Table,
    /// Starts, then ends, each with its comma.
    spelled: [Vec<Spelled>; 2],
}

impl<'a> Printer<'a> {
    pub fn new(table: &'a Table) -> Self {
        Printer { table, spelled: Default::default() }
    }

    /// Appends a version's record. What has not changed about a stored row is copied.
    #[inline]
    pub fn push(&mut self, version: &Version, out: &mut Vec<u8>) {
        let (table, rows) = (self.table, &self.table.rows);
        let stored = (rows.origin(version.row) != Origin::Partition).then(|| table.version(version.row));
        if stored == Some(*version) && !rows.get(version.row).marks().contains(Marks::FLAG_MISMATCH) {
            out.extend_from_slice(rows.record(version.row));
            return out.push(b'\n');
        }
        let values = rows.values(version.row);
        match &table.schema.current_flag {
            None => out.extend_from_slice(values),
            Some(flag) => {
                for (column, field) in record::fields(values).enumerate() {
                    out.extend_from_slice(if column == flag.column.0 {
                        flag.words[usize::from(!version.is_open())].as_bytes()
                    } else {
                        field.0
                    });
                    out.push(b',');
                }
                out.pop();
            }
        }
        for (side, instant, as_stored) in
            [(0, version.start, stored.map(|stored| stored.start)), (1, version.end, stored.map(|stored| stored.end))]
        {
            if as_stored == Some(instant) {
                out.push(b',');
                out.extend_from_slice(
                    record::fields(&rows.record(version.row)[values.len()..]).nth(side + 1).unwrap_or_default().0,
                );
            } else {
                out.extend_from_slice(self.spell(side, instant));
            }
        }
        out.push(b'\n');
    }

    #[inline]
    fn spell(&mut self, side: usize, instant: Instant) -> &[u8] {
        let (convention, spelled) = (&self.table.convention, &mut self.spelled[side]);
        if spelled.is_empty() {
            spelled.resize(REMEMBERED, (Instant::UNKNOWN, SmallVec::new()));
        }
        let slot = &mut spelled[(instant.0 / Instant::DAY) as usize % REMEMBERED];
        if slot.0 != instant {
            let mut field = vec![b','];
            let text = if side == 0 { Some(convention.start_text(instant)) } else { convention.end_text(instant) };
            text.into_iter().for_each(|text| record::push(&mut field, text.as_bytes()));
            *slot = (instant, field.into());
        }
        &slot.1
    }
}
