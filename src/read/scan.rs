//! Takes from each record the few facts that every job needs: its key, its dates and a digest.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use super::clock::{Clock, Facts, Tally};
use super::separators::Separators;
use super::shape::Shape;
use crate::table::record::Field;
use crate::table::{Chunk, Column, Instant, Key, Keys, Marks, Origin, Row, Schema, Zone, key, stamp, value};
use crate::words::{Result, read as say};

/// Whether a job needs a stored row.
#[derive(Clone, Copy, Debug, Default)]
pub struct Interest {
    pub keeps: bool,
    /// Whether the hash of its key is to be noted, if the row is not kept.
    pub traces: bool,
}

impl From<bool> for Interest {
    #[inline]
    fn from(keeps: bool) -> Interest {
        Interest { keeps, traces: false }
    }
}

/// Judges a stored row by its key, start and written end. The rows of sampled keys are kept regardless.
pub type Focus<'a> = &'a (dyn Fn(Key, Instant, Instant) -> Interest + Sync);

/// How much of the text stays in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    All,
    /// Only the rows in focus.
    Focused,
    /// The rows in focus, and a way to read the others again as they are written out.
    Rewritable,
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

/// What a [`Chunk`] has of its own.
pub struct Found {
    pub rows: Vec<Row>,
    pub keys: Keys,
    pub lines: Vec<u32>,
    pub span: Range<usize>,
    pub offsets: Vec<u32>,
}

/// The rows of one block.
#[derive(Default)]
pub struct Scanned {
    pub chunks: Vec<Found>,
    /// The rows in focus alone, where only they are kept.
    pub focused_text: Option<Vec<u8>>,
    pub tally: Tally,
}

/// A record and where its fields end.
struct Record<'a> {
    text: &'a [u8],
    start: usize,
    ends: &'a [u32],
}

impl<'a> Record<'a> {
    #[inline(always)]
    fn span(&self, columns: Range<usize>) -> Range<usize> {
        let from = columns.start.checked_sub(1).map_or(self.start, |before| self.ends[before] as usize + 1);
        from..self.ends[columns.end - 1] as usize
    }

    #[inline(always)]
    fn fields(&self, columns: Range<usize>) -> &'a [u8] {
        &self.text[self.span(columns)]
    }

    #[inline]
    fn field(&self, column: Column) -> Field<'a> {
        Field(self.fields(column.0..column.0 + 1))
    }
}

/// The records of one chunk.
#[derive(Clone, Copy)]
struct Records<'a> {
    text: &'a [u8],
    /// Where the first begins in the text.
    start: usize,
    separators: &'a [u32],
    width: usize,
}

impl<'a> Records<'a> {
    fn len(self) -> usize {
        self.separators.len() / self.width
    }

    #[inline(always)]
    fn iter(self) -> impl ExactSizeIterator<Item = Record<'a>> {
        let mut next = self.start;
        self.separators.chunks_exact(self.width).map(move |ends| Record {
            text: self.text,
            start: std::mem::replace(&mut next, ends[ends.len() - 1] as usize + 1),
            ends,
        })
    }

    #[inline(always)]
    fn get(self, index: usize) -> Record<'a> {
        let first = index * self.width;
        let start = first.checked_sub(1).map_or(self.start, |before| self.separators[before] as usize + 1);
        Record { text: self.text, start, ends: &self.separators[first..first + self.width] }
    }
}

/// The places of the rows in focus. Whether a row is wanted cannot be predicted, so nothing branches on it.
#[inline(never)]
fn choose(keys: &Keys, facts: &[Facts], focus: Focus, tally: &mut Tally) -> Vec<u32> {
    let (mut chosen, mut traces) = (vec![0; facts.len() + 1], vec![0; facts.len() + 1]);
    let (mut kept, mut traced) = (0, 0);
    for (index, (key, (start, end, _))) in (0..).zip(keys.iter().zip(facts)) {
        let (interest, hash) = (focus(key, *start, *end), key.rough_hash());
        let keeps = interest.keeps | hash.is_sampled();
        (chosen[kept], traces[traced]) = (index, hash.0);
        (kept, traced) = (kept + usize::from(keeps), traced + usize::from(interest.traces & !keeps));
    }
    tally.traces.extend((traced > 0).then(|| traces[..traced].to_vec()));
    chosen.truncate(kept);
    chosen
}

// A chunk is gone over once for each thing taken from it. It is in the cache by then, and short
// loops keep their variables in registers and their branches few.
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
        let (width, focus) = (shape.take.len(), self.focus.filter(|_| origin == Origin::History));
        let focused_text = focus
            .filter(|_| self.keep == Keep::Focused || (self.keep == Keep::Rewritable && lines.is_none()))
            .map(|_| Vec::with_capacity(text.len()));
        let (mut scanned, mut start) = (Scanned { focused_text, ..Scanned::default() }, 0);
        for separators in separators.positions().chunks(width * Chunk::CAPACITY) {
            let (records, before) = (Records { text, start, separators, width }, scanned.tally.rows as usize);
            let line = |index: usize| lines.map_or((before + index + 1) as u32, |lines| lines[before + index]);
            let Some(facts) =
                self.facts(records, line, (origin, dating), lines.is_none().then_some(shape), &mut scanned.tally)?
            else {
                return Ok(None);
            };
            let keys = self.keys(records, lines.is_none());
            let span = start..separators[separators.len() - 1] as usize + 1;
            (start, scanned.tally.rows) = (span.end, (before + facts.len()) as u64);
            scanned.chunks.push(match focus {
                None => {
                    let lines =
                        if lines.is_some() || before > 0 { (0..facts.len()).map(line).collect() } else { Vec::new() };
                    Found {
                        rows: self.rows(records.iter().zip(facts), records.len(), None),
                        keys: keys.clone(),
                        lines,
                        span,
                        offsets: Vec::new(),
                    }
                }
                Some(focus) => {
                    let chosen = choose(&keys, &facts, focus, &mut scanned.tally);
                    let (count, chosen) = (chosen.len(), chosen.iter().map(|&index| index as usize));
                    let mut kept = Keys::with_room(count, keys.bytes.len());
                    chosen.clone().for_each(|index| {
                        kept.push(&keys.bytes[keys.bounds[index] as usize..], keys.get(index).0.len())
                    });
                    let rows = self.rows(
                        chosen.clone().map(|index| (records.get(index), facts[index])),
                        count,
                        scanned.focused_text.as_mut(),
                    );
                    let offsets = chosen.clone().take(if self.keep == Keep::Rewritable { count } else { 0 });
                    let offsets = offsets.map(|index| records.get(index).start as u32).collect();
                    Found { rows, keys: kept.clone(), lines: chosen.map(line).collect(), span, offsets }
                }
            });
        }
        Ok(Some(scanned))
    }

    /// Each record's dates and marks. `None` if one is a filler by `shape`.
    #[inline(never)]
    fn facts(
        &self,
        records: Records,
        line: impl Fn(usize) -> u32,
        (origin, dating): (Origin, Dating),
        shape: Option<&Shape>,
        tally: &mut Tally,
    ) -> Result<Option<Vec<Facts>>> {
        let is_filler = |record: &Record| shape.is_some_and(|shape| shape.is_filler(record.fields(0..records.width)));
        if origin == Origin::Partition {
            if records.iter().any(|record| is_filler(&record)) {
                return Ok(None);
            }
            let has_rules = self.deletes.is_some() || self.created.is_some() || self.own_time.is_some();
            let mut each =
                records.iter().enumerate().map(|(index, record)| self.arrival(&record, line(index), dating, tally));
            return Ok(Some(match dating {
                Dating::Path(_) if !has_rules => {
                    each.next().transpose()?.map(|alike| vec![alike; records.len()]).unwrap_or_default()
                }
                _ => each.collect::<Result<_>>()?,
            }));
        }
        let dates = records.separators.chunks_exact(records.width).map(|ends| {
            let [values, start, end] = ends.last_chunk().map_or([0; 3], |last| last.map(|end| end as usize));
            [Field(&records.text[values + 1..start]), Field(&records.text[start + 1..end])]
        });
        let mut facts = self.clock.intervals(dates, line, tally);
        if self.schema.delete_marker.is_some() || self.schema.current_flag.is_some() {
            records.iter().zip(&mut facts).for_each(|(record, facts)| self.read_flags(&record, facts));
        }
        // A filler has no dates, so only a bad date is reason to look for one.
        Ok((tally.bad_date.is_none() || !records.iter().any(|record| is_filler(&record))).then_some(facts))
    }

    #[inline(never)]
    fn keys(&self, records: Records, has_no_nul: bool) -> Keys {
        let (mut keys, columns) = (Keys::with_room(records.len(), records.text.len()), &self.schema.key[..]);
        let single = columns.first().copied().filter(|_| columns.len() == 1 && has_no_nul);
        for record in records.iter() {
            match single.map(|column| record.span(column.0..column.0 + 1)) {
                // An unquoted field without NUL is its own key.
                Some(span) if !span.is_empty() && records.text[span.start] != b'"' => {
                    keys.push(&records.text[span.start..], span.len())
                }
                _ => {
                    key::encode(&mut keys.bytes, columns.iter().map(|&column| record.field(column)));
                    keys.bounds.push(keys.bytes.len() as u32);
                }
            }
        }
        keys
    }

    /// With `kept`, the rows' text is copied there and they refer to the copy.
    #[inline(never)]
    fn rows<'r>(
        &self,
        records: impl Iterator<Item = (Record<'r>, Facts)>,
        count: usize,
        mut kept: Option<&mut Vec<u8>>,
    ) -> Vec<Row> {
        let runs = self.schema.tracked.chunk_by(|a, b| a.0 + 1 == b.0);
        let tracked: Vec<Range<usize>> = runs.map(|run| run[0].0..run[0].0 + run.len()).collect();
        let (mut rows, mut joined, values) = (Vec::with_capacity(count), Vec::new(), self.schema.values.len());
        rows.extend(records.map(|(record, facts)| {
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
            let offset = kept.as_mut().map_or(record.start, |kept| {
                let offset = kept.len();
                kept.extend_from_slice(&record.text[record.start..=record.ends[record.ends.len() - 1] as usize]);
                offset
            });
            Row::new(facts, digest, offset, record.span(0..values).len())
        }));
        rows
    }

    fn read_flags(&self, record: &Record, (_, end, marks): &mut Facts) {
        let truth = |column| value::truth(&record.field(column).bytes());
        marks.set(Marks::DELETE, self.schema.delete_marker.is_some_and(|marker| truth(marker) == Some(true)));
        if let Some(flag) = self.schema.current_flag.as_ref().filter(|_| !marks.contains(Marks::BAD_DATE)) {
            marks.set(Marks::FLAG_MISMATCH, truth(flag.column).unwrap_or(false) != (*end == Instant::OPEN));
        }
    }

    #[inline(always)]
    fn arrival(&self, record: &Record, line: u32, dating: Dating, tally: &mut Tally) -> Result<Facts> {
        let dated = match dating {
            Dating::Path(instant) => instant,
            Dating::Column(column) => (self.clock.start(record.field(column), line, tally))
                .ok_or_else(|| say::bad_date(record.field(column).value().unwrap_or("NULL".into())).on_line(line))?,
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
