//! Turns versions into records, spelling new dates as the table spells its own.

use super::generated;
use crate::merge::NewRow;
use crate::table::{Garble, Instant, Origin, Role, RowId, Table, Version, record};

/// Most tables have few distinct dates, and formatting one costs more than the rest of its row.
const REMEMBERED: usize = 2048;

/// A date's field with the comma before it. It is copied whole and cut back, which needs no call.
#[derive(Clone, Copy)]
struct Spelled {
    instant: Instant,
    text: [u8; 32],
    length: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Start,
    End,
}

pub struct Printer<'a> {
    table: &'a Table,
    /// Whether a version's values are all its row's own.
    is_plain: bool,
    /// Starts, then ends, each with its comma.
    spelled: [Vec<Spelled>; 2],
}

impl<'a> Printer<'a> {
    pub fn new(table: &'a Table) -> Self {
        let is_plain = !table.schema.has_generated() && !table.schema.has_overwritten();
        Printer { table, is_plain, spelled: Default::default() }
    }

    /// Appends a version's record. A stored row that has not changed is copied, faults and all.
    #[inline(always)]
    pub fn push(&mut self, version: &Version, out: &mut Vec<u8>) {
        let rows = &self.table.rows;
        let is_stored = rows.origin(version.row) != Origin::Partition;
        if is_stored && self.table.version(version.row) == *version {
            out.extend_from_slice(rows.record(version.row));
            return out.push(b'\n');
        }
        if self.is_plain && !is_stored && version.garble == Garble::None {
            out.extend_from_slice(rows.values(version.row));
            self.push_date(Side::Start, version.start, out);
            self.push_date(Side::End, version.end, out);
            return out.push(b'\n');
        }
        self.push_row(&NewRow::of(self.table, *version), out);
    }

    /// Appends the record of a row that is to be written. What has not changed in it is copied.
    #[inline(never)]
    pub fn push_row(&mut self, row: &NewRow, out: &mut Vec<u8>) {
        let (table, version) = (self.table, &row.version);
        let stored = row.stored_source(table);
        if self.is_plain
            && version.garble == Garble::None
            && stored.is_none_or(|stored| stored == version.row)
        {
            out.extend_from_slice(table.rows.values(version.row));
        } else {
            self.push_values(row, stored, out);
        }
        let as_stored = stored.map(|stored| table.version(stored));
        for (side, instant, stored_instant) in [
            (Side::Start, version.start, as_stored.map(|stored| stored.start)),
            (Side::End, version.end, as_stored.map(|stored| stored.end)),
        ] {
            match stored.filter(|_| stored_instant == Some(instant)) {
                Some(stored) => {
                    let dates = &table.rows.record(stored)[table.rows.values(stored).len()..];
                    out.push(b',');
                    out.extend_from_slice(
                        record::fields(dates).nth(side as usize + 1).unwrap_or_default().0,
                    );
                }
                None => self.push_date(side, instant, out),
            }
        }
        out.push(b'\n');
    }

    fn push_values(&self, row: &NewRow, stored: Option<RowId>, out: &mut Vec<u8>) {
        let table = self.table;
        let mut stored_fields = stored.map(|stored| record::fields(table.rows.values(stored)));
        for (supplied, role) in table.values(&row.version).zip(table.schema.roles()) {
            let kept = stored_fields.as_mut().and_then(Iterator::next).unwrap_or_default();
            match role {
                Role::Supplied(_) => out.extend_from_slice(supplied.0),
                Role::Opaque { .. } | Role::Unknown => out.extend_from_slice(kept.0),
                Role::Generated(generated) => match generated::value(table, generated, row, kept) {
                    generated::Fill::Keep => out.extend_from_slice(kept.0),
                    generated::Fill::Null => {}
                    generated::Fill::Text(text) => record::push(out, text.as_bytes()),
                },
            }
            out.push(b',');
        }
        out.pop();
    }

    #[inline(always)]
    fn push_date(&mut self, side: Side, instant: Instant, out: &mut Vec<u8>) {
        match self.spelled[side as usize].get(instant.day().0 as usize % REMEMBERED) {
            Some(known) if known.instant == instant && known.length > 0 => {
                let end = out.len() + known.length;
                out.extend_from_slice(&known.text);
                out.truncate(end);
            }
            _ => self.spell(side, instant, out),
        }
    }

    #[inline(never)]
    fn spell(&mut self, side: Side, instant: Instant, out: &mut Vec<u8>) {
        let (convention, start) = (&self.table.convention, out.len());
        let text = match side {
            Side::Start => Some(convention.start_text(instant)),
            Side::End => convention.end_text(instant),
        };
        out.push(b',');
        text.iter().for_each(|text| record::push(out, text.as_bytes()));
        let mut known = Spelled { instant, text: [0; 32], length: out.len() - start };
        if let Some(room) = known.text.get_mut(..known.length) {
            room.copy_from_slice(&out[start..]);
            let spelled = &mut self.spelled[side as usize];
            spelled.resize(REMEMBERED, Spelled { length: 0, ..known });
            spelled[instant.day().0 as usize % REMEMBERED] = known;
        }
    }
}
