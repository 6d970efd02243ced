//! Remembers the days that short texts stand for, since a column repeats the same few dates.

use std::cell::RefCell;

use crate::table::Day;
use crate::table::record::Field;
use crate::table::stamp::{self, Form};

const SLOT_BITS: u32 = 13;

/// Stands for a text that is not plainly a date.
pub const NOT_PLAIN: Day = Day(i32::MIN);

/// The first and last eight bytes of a text of 8 to 16, which with its length are all of it.
#[derive(Clone, Copy)]
struct Slot {
    ends: [u64; 2],
    len: u32,
    day: Day,
}

type Memo = [Slot; 1 << SLOT_BITS];

thread_local! {
    static MEMO: RefCell<Box<Memo>> =
        RefCell::new(Box::new([Slot { ends: [0; 2], len: 0, day: NOT_PLAIN }; 1 << SLOT_BITS]));
}

/// The days of texts that are plainly dates: with no time, no offset and no doubt of their order.
#[inline(never)]
pub fn days<'a>(pairs: impl Iterator<Item = [Field<'a>; 2]>) -> Vec<[Day; 2]> {
    MEMO.with_borrow_mut(|memo| {
        let memo: &mut Memo = memo;
        pairs.map(|[start, end]| [day(memo, start.0), day(memo, end.0)]).collect()
    })
}

#[inline(always)]
fn day(memo: &mut Memo, text: &[u8]) -> Day {
    let Some((first, last)) = text.first_chunk().zip(text.last_chunk()) else { return NOT_PLAIN };
    let ends = [u64::from_le_bytes(*first), u64::from_le_bytes(*last)];
    let slot =
        &mut memo[(ends[1].wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS)) as usize];
    if slot.ends[0] == ends[0] && slot.ends[1] == ends[1] && slot.len == text.len() as u32 {
        return slot.day;
    }
    let Some(day) = read(text) else { return NOT_PLAIN };
    *slot = Slot { ends, len: text.len() as u32, day };
    day
}

#[cold]
fn read(text: &[u8]) -> Option<Day> {
    let stamp = stamp::parse(Some(text).filter(|text| text.len() <= 16)?, Default::default())?;
    let is_plain = stamp.form == Form::Plain && stamp.offset.is_none() && stamp.wall.is_midnight();
    is_plain.then(|| stamp.wall.day())
}
