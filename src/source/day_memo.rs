//! Remembers the days that short texts stand for, since a column repeats the same few dates.

use crate::table::Day;
use crate::table::stamp::{self, Form};

const SLOT_BITS: u32 = 13;

/// The first and last eight bytes of a text of 8 to 16, which with its length are all of it.
#[derive(Clone, Copy)]
struct Slot {
    ends: [u64; 2],
    len: u32,
    day: Day,
}

pub struct DayMemo(Box<[Slot]>);

impl Default for DayMemo {
    fn default() -> Self {
        DayMemo(vec![Slot { ends: [0; 2], len: 0, day: Day(0) }; 1 << SLOT_BITS].into())
    }
}

impl DayMemo {
    /// The day, if `text` is plainly a date: one with no time, no offset and no doubt of its order.
    #[inline(always)]
    pub fn day(&mut self, text: &[u8]) -> Option<Day> {
        let ends =
            [u64::from_le_bytes(*text.first_chunk()?), u64::from_le_bytes(*text.last_chunk()?)];
        let slot =
            &mut self.0[(ends[1].wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS)) as usize];
        if slot.ends != ends || slot.len as usize != text.len() {
            *slot = Slot { ends, len: text.len() as u32, day: read(text)? };
        }
        Some(slot.day)
    }
}

#[inline(never)]
fn read(text: &[u8]) -> Option<Day> {
    let stamp = stamp::parse(Some(text).filter(|text| text.len() <= 16)?, Default::default())?;
    (stamp.form == Form::Plain && stamp.offset.is_none() && stamp.wall.is_midnight())
        .then(|| stamp.wall.day())
}
