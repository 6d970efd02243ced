//! Takes from each record the few facts that every job needs: its key, its dates and a digest.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use super::clock::{Clock, Oddity, Tally};
use super::separators::Separators;
use super::shape::Shape;
use crate::table::record::Field;
use crate::table::{Chunk, Column, Instant, Key, Marks, Origin, Row, Schema, Zone, key, stamp, value};
use crate::words::{Result, read as say};

/// Says from a stored row's key, start and written end whether the job needs it.
pub type Focus<'a> = &'a (dyn Fn(Key, Instant, Instant) -> bool + Sync);

/// How much of the text stays in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    All,
    /// Only the rows in focus.
    Focused,
    /// None: a block is read again if a row of it is ever needed.
    OnDemand,
}

/// Which partition rows are deletes.
#[derive(Clone, Debug)]
pub struct Deletes {
    pub column: Column,
    /// `None` is any value but NULL.
    pub value: Option<String>,
}

impl Deletes {
    fn matches(&self, field: Field) -> bool {
        let found = field.bytes();
        match self.value.as_deref().map(str::as_bytes) {
            Some(value) => {
                found.trim_ascii().eq_ignore_ascii_case(value)
                    || (value::truth(value).is_some() && value::truth(value) == value::truth(&found))
            }
            None => !found.is_empty(),
        }
    }
}

/// Where a partition row's day comes from.
#[derive(Clone, Copy, Debug)]
pub enum Dating {
    Path(Instant),
    Column(Column),
}

/// How the rows of a table are to be read.
#[derive(Clone, Copy)]
pub struct Reading<'a> {
    pub schema: &'a Schema,
    pub clock: &'a Clock,
    pub deletes: Option<&'a Deletes>,
    pub created: Option<Column>,
    /// The column that gives a partition row's own time.
    pub own_time: Option<Column>,
    pub day_offset: i32,
    pub focus: Option<Focus<'a>>,
    pub keep: Keep,
}

/// The rows of one block.
#[derive(Default)]
pub struct Scanned {
    /// The rows of each chunk, their keys, and the part of the block that they span.
    pub chunks: Vec<(Vec<Row>, Vec<u8>, Range<usize>)>,
    /// The rows in focus alone, where only they are kept.
    pub focused_text: Option<Vec<u8>>,
    pub tally: Tally,
}

/// A record and where its fields end.
struct Record<'a> {
    text: &'a [u8],
    start: usize,
    ends: &'a [u32],
    line: u32,
}

impl<'a> Record<'a> {
    #[inline]
    fn fields(&self, columns: Range<usize>) -> &'a [u8] {
        let from = columns.start.checked_sub(1).map_or(self.start, |before| self.ends[before] as usize + 1);
        &self.text[from..self.ends[columns.end - 1] as usize]
    }

    #[inline]
    fn field(&self, column: Column) -> Field<'a> {
        Field(self.fields(column.0..column.0 + 1))
    }
}

impl Reading<'_> {
    /// Scans records of `shape`. Without `lines` they are a file's own, one to a line, and `None`
    /// says that some are not rows at all.
    pub(super) fn scan(
        &self,
        text: &[u8],
        separators: &Separators,
        lines: Option<&[u32]>,
        (origin, dating, shape): (Origin, Dating, &Shape),
    ) -> Result<Option<Scanned>> {
        let (schema, width) = (self.schema, shape.take.len());
        let tracked: Vec<Range<usize>> =
            schema.tracked.chunk_by(|a, b| a.0 + 1 == b.0).map(|run| run[0].0..run[0].0 + run.len()).collect();
        let focus = self.focus.filter(|_| origin == Origin::History);
        let mut scanned = Scanned {
            focused_text: focus.filter(|_| self.keep == Keep::Focused).map(|_| Vec::new()),
            ..Scanned::default()
        };
        let (mut start, mut number, mut joined) = (0, 0, Vec::new());
        for chunk in separators.positions().chunks(width * Chunk::CAPACITY) {
            let count = chunk.len() / width;
            let (mut rows, mut keys, chunk_start) = (Vec::with_capacity(count), Vec::with_capacity(count * 16), start);
            for ends in chunk.chunks_exact(width) {
                let record =
                    Record { text, start, ends, line: lines.map_or(number + 1, |lines| lines[number as usize]) };
                let whole = record.fields(0..width);
                (start, number) = (start + whole.len() + 1, number + 1);
                if lines.is_none() && shape.is_filler(whole) {
                    return Ok(None);
                }
                let (from, to, marks) = match origin {
                    Origin::Partition => self.arrival(&record, dating, &mut scanned.tally)?,
                    _ => self.stored(&record, &mut scanned.tally),
                };
                let key_start = keys.len();
                key::encode(&mut keys, schema.key.iter().map(|&column| record.field(column)));
                if focus.is_some_and(|focus| !focus(Key(&keys[key_start..]), from, to)) {
                    keys.truncate(key_start);
                    continue;
                }
                let digest = xxh3_64(match tracked.as_slice() {
                    [run] => record.fields(run.clone()),
                    runs => {
                        joined.clear();
                        for run in runs {
                            joined.extend_from_slice(record.fields(run.clone()));
                            joined.push(b',');
                        }
                        &joined
                    }
                });
                let offset = scanned.focused_text.as_mut().map_or(record.start, |kept| {
                    kept.extend_from_slice(&text[record.start..start]);
                    kept.len() - whole.len() - 1
                });
                rows.push(Row {
                    start: from,
                    end: to,
                    digest,
                    offset: offset as u32,
                    len: record.fields(0..schema.values.len()).len() as u32,
                    key_end: keys.len() as u32,
                    line_and_marks: record.line << 8 | u32::from(marks.bits()),
                });
            }
            // A copy frees the spare room for the next block, which shrinking in place may not.
            scanned.chunks.push((
                if rows.len() < count { rows.to_vec() } else { rows },
                keys.to_vec(),
                chunk_start..start,
            ));
        }
        scanned.tally.rows = number.into();
        Ok(Some(scanned))
    }

    #[inline]
    fn stored(&self, record: &Record, tally: &mut Tally) -> (Instant, Instant, Marks) {
        let fields = [self.schema.start_column(), self.schema.end_column()].map(|column| record.field(column));
        let (start, end) =
            (self.clock.start(fields[0], record.line, tally), self.clock.end(fields[1], record.line, tally));
        let (Some(start), Some(end)) = (start, end) else {
            Oddity::note(&mut tally.bad_date, record.line, &fields[usize::from(start.is_some())].bytes());
            return (Instant::UNKNOWN, Instant::UNKNOWN, Marks::BAD_DATE);
        };
        let truth = |column| value::truth(&record.field(column).bytes());
        let mut marks = Marks::empty();
        marks.set(Marks::DELETE, self.schema.delete_marker.is_some_and(|marker| truth(marker) == Some(true)));
        if let Some(flag) = &self.schema.current_flag {
            marks.set(Marks::FLAG_MISMATCH, truth(flag.column).unwrap_or(false) != (end == Instant::OPEN));
        }
        (start, end, marks)
    }

    #[inline]
    fn arrival(&self, record: &Record, dating: Dating, tally: &mut Tally) -> Result<(Instant, Instant, Marks)> {
        let dated = match dating {
            Dating::Path(instant) => instant,
            Dating::Column(column) => {
                (self.clock.start(record.field(column), record.line, tally)).ok_or_else(|| {
                    say::bad_date(record.field(column).value().unwrap_or("NULL".into())).on_line(record.line)
                })?
            }
        };
        let read = |column| {
            stamp::parse(&record.field(column).bytes(), self.clock.order)
                .map(|stamp| stamp.in_zone(self.clock.zone.unwrap_or(Zone::UTC)))
        };
        let mut marks = Marks::empty();
        marks.set(Marks::DELETE, self.deletes.is_some_and(|deletes| deletes.matches(record.field(deletes.column))));
        marks.set(
            Marks::LEFT_OUT,
            self.created.is_some_and(|column| read(column).is_none_or(|created| created.day() > dated.day())),
        );
        Ok(((dated.day() + self.day_offset).start(), self.own_time.and_then(read).unwrap_or(dated), marks))
    }
}
