//! Copies the records in focus out of their block, which can then be let go.

use std::cell::RefCell;

use bytes::{Bytes, BytesMut};

use super::records::Record;
use crate::table::{Column, Schema};

/// Excerpts share blocks of this size. Each in one of its own, they take a quarter more memory.
const SLAB_BYTES: usize = 4 << 20;

thread_local!(static SLAB: RefCell<BytesMut> = RefCell::default());

/// The records one after another, and where each begins.
pub fn whole(records: &[Record]) -> (Bytes, Vec<usize>) {
    copied(records, |record, out| out.extend_from_slice(record.line()))
}

/// The same of their value columns, with those of the key left empty.
pub fn attributes(records: &[Record], schema: &Schema) -> (Bytes, Vec<usize>) {
    let attributes: Vec<Column> =
        schema.columns().filter(|own| !schema.key.contains(own)).collect();
    let (runs, last) = (Column::runs(&attributes), schema.values.len() - 1);
    copied(records, |record, out| {
        let mut reached = 0;
        for run in &runs {
            (reached..run.start).for_each(|_| out.extend_from_slice(b","));
            out.extend_from_slice(record.fields(run.clone()));
            reached = run.end - 1;
        }
        (reached..last).for_each(|_| out.extend_from_slice(b","));
        out.extend_from_slice(b"\n");
    })
}

#[inline(always)]
fn copied(records: &[Record], push: impl Fn(&Record, &mut BytesMut)) -> (Bytes, Vec<usize>) {
    let most: usize = records.iter().map(|record| record.line().len()).sum();
    SLAB.with_borrow_mut(|slab| {
        if slab.capacity() < most {
            *slab = BytesMut::with_capacity(most.max(SLAB_BYTES));
        }
        let copy = |record: &Record| {
            let start = slab.len();
            push(record, slab);
            start
        };
        let starts = records.iter().map(copy).collect();
        (slab.split().freeze(), starts)
    })
}
