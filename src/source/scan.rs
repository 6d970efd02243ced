//! Takes from each record the few facts that every job needs: its key, its dates and a digest.

use std::cell::RefCell;
use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use super::dates::{DateReader, Facts, Tally};
use super::text::{Separators, is_filler};
use crate::job::{Extra, Job, RecordPlan};
use crate::table::record::Field;
use crate::table::{
    Chunk, Column, Generated, Instant, Key, Keys, Marks, Origin, Role, Row, key, stamp, value,
};
use crate::words::{Result, source as say};

thread_local!(static SEPARATORS: RefCell<Separators> = RefCell::default());

/// Whether a command needs a stored row.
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

/// Judges a stored row by its key, start and written end.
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

/// Whose rows a file holds.
#[derive(Clone, Copy, Debug)]
pub struct RowsOf {
    pub origin: Origin,
    /// The date in a partition's path.
    pub date: Option<Instant>,
    /// The marks that every row has.
    pub marks: Marks,
}

impl RowsOf {
    pub fn stored(origin: Origin) -> RowsOf {
        RowsOf { origin, date: None, marks: Marks::empty() }
    }
}

/// How the records of a table are to be read.
#[derive(Clone, Copy)]
pub struct Scanner<'a> {
    pub job: &'a Job,
    pub dates: DateReader<'a>,
    pub extras: Extras,
    pub focus: Option<Focus<'a>>,
    pub keep: Keep,
}

/// Where a partition's record has what the rules ask of it.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Extras {
    filter: Option<Column>,
    delete: Option<Column>,
    created: Option<Column>,
    day: Option<Column>,
    start: Option<Column>,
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

/// Which lines of a block the records are.
#[derive(Clone, Copy)]
enum Lines<'a> {
    /// All of them, so that an empty row or this header may be among them.
    Own {
        header: &'a [u8],
    },
    Listed(&'a [u32]),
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
        let from = columns
            .start
            .checked_sub(1)
            .map_or(self.start, |before| self.ends[before] as usize + 1);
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
        let start =
            first.checked_sub(1).map_or(self.start, |before| self.separators[before] as usize + 1);
        Record { text: self.text, start, ends: &self.separators[first..first + self.width] }
    }
}

/// The places of the rows in focus. Whether a row is wanted cannot be predicted, so nothing
/// branches on it.
#[inline(never)]
fn choose(keys: &Keys, facts: &[Facts], focus: Focus, tally: &mut Tally) -> Vec<u32> {
    let (mut chosen, mut traces) = (vec![0; facts.len() + 1], vec![0; facts.len() + 1]);
    let (mut kept, mut traced) = (0, 0);
    for (index, (key, facts)) in (0..).zip(keys.iter().zip(facts)) {
        let (interest, hash) = (focus(key, facts.start, facts.end), key.rough_hash());
        let keeps = interest.keeps;
        (chosen[kept], traces[traced]) = (index, hash.0);
        (kept, traced) =
            (kept + usize::from(keeps), traced + usize::from(interest.traces & !keeps));
    }
    tally.traces.extend((traced > 0).then(|| traces[..traced].to_vec()));
    chosen.truncate(kept);
    chosen
}

// A chunk is gone over once for each thing taken from it. It is in the cache by then, and short
// loops keep their variables in registers and their branches few.
impl<'a> Scanner<'a> {
    pub fn new(job: &'a Job, plan: &RecordPlan, keep: Keep) -> Self {
        let open_end =
            job.convention.open_end.as_deref().filter(|end| !stamp::is_far_future(end.as_bytes()));
        let extras = Extras {
            filter: plan.column(Extra::Filter),
            delete: plan.column(Extra::Delete),
            created: plan.column(Extra::Created),
            day: plan.column(Extra::Day),
            start: plan.column(Extra::Start),
        };
        Scanner {
            job,
            dates: DateReader { dates: job.dates(), open_end },
            extras,
            focus: None,
            keep,
        }
    }

    /// Scans a file's own lines. `None` if they are not all records as they stand.
    pub fn scan_lines(
        &self,
        text: &[u8],
        width: usize,
        header: &[u8],
        rows_of: RowsOf,
    ) -> Result<Option<Scanned>> {
        SEPARATORS.with_borrow_mut(|separators| {
            separators.find(text);
            if !separators.regular || !separators.all_have(width, text) {
                return Ok(None);
            }
            self.scan(
                Records { text, start: 0, separators: separators.positions(), width },
                Lines::Own { header },
                rows_of,
            )
        })
    }

    /// Scans records, which began on these lines.
    pub fn scan_records(
        &self,
        text: &[u8],
        width: usize,
        lines: &[u32],
        rows_of: RowsOf,
    ) -> Result<Scanned> {
        SEPARATORS.with_borrow_mut(|separators| {
            separators.find(text);
            let all = Records { text, start: 0, separators: separators.positions(), width };
            Ok(self.scan(all, Lines::Listed(lines), rows_of)?.unwrap_or_default())
        })
    }

    fn scan(&self, all: Records, which: Lines, rows_of: RowsOf) -> Result<Option<Scanned>> {
        let Records { text, width, .. } = all;
        let (lines, header) = match which {
            Lines::Own { header } => (None, Some(header)),
            Lines::Listed(lines) => (Some(lines), None),
        };
        let focus = self.focus.filter(|_| rows_of.origin == Origin::History);
        let focused_text = focus
            .filter(|_| {
                self.keep == Keep::Focused || (self.keep == Keep::Rewritable && lines.is_none())
            })
            .map(|_| Vec::with_capacity(text.len()));
        let (mut scanned, mut start) = (Scanned { focused_text, ..Scanned::default() }, 0);
        for separators in all.separators.chunks(width * Chunk::CAPACITY) {
            let (records, before) =
                (Records { text, start, separators, width }, scanned.tally.rows as usize);
            let line = |index: usize| {
                lines.map_or((before + index + 1) as u32, |lines| lines[before + index])
            };
            let Some(facts) = self.facts(records, line, rows_of, header, &mut scanned.tally)?
            else {
                return Ok(None);
            };
            let keys = self.keys(records, lines.is_none());
            let span = start..separators[separators.len() - 1] as usize + 1;
            (start, scanned.tally.rows) = (span.end, (before + facts.len()) as u64);
            scanned.chunks.push(match focus {
                None => {
                    let lines = if lines.is_some() || before > 0 {
                        (0..facts.len()).map(line).collect()
                    } else {
                        Vec::new()
                    };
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
                    let (count, chosen) =
                        (chosen.len(), chosen.iter().map(|&index| index as usize));
                    let mut kept = Keys::with_room(count, keys.bytes.len());
                    chosen.clone().for_each(|index| {
                        kept.push(
                            &keys.bytes[keys.bounds[index] as usize..],
                            keys.get(index).0.len(),
                        )
                    });
                    let rows = self.rows(
                        chosen.clone().map(|index| (records.get(index), facts[index])),
                        count,
                        scanned.focused_text.as_mut(),
                    );
                    let offsets =
                        chosen.clone().take(if self.keep == Keep::Rewritable { count } else { 0 });
                    let offsets = offsets.map(|index| records.get(index).start as u32).collect();
                    Found {
                        rows,
                        keys: kept.clone(),
                        lines: chosen.map(line).collect(),
                        span,
                        offsets,
                    }
                }
            });
        }
        Ok(Some(scanned))
    }

    /// Each record's dates and marks. `None` if one is an empty row, or `header` again.
    #[inline(never)]
    fn facts(
        &self,
        records: Records,
        line: impl Fn(usize) -> u32,
        rows_of: RowsOf,
        header: Option<&[u8]>,
        tally: &mut Tally,
    ) -> Result<Option<Vec<Facts>>> {
        let is_filler = |record: &Record| {
            header.is_some_and(|header| is_filler(record.fields(0..records.width), header))
        };
        if rows_of.origin == Origin::Partition {
            if records.iter().any(|record| is_filler(&record)) {
                return Ok(None);
            }
            let mut each = records
                .iter()
                .enumerate()
                .map(|(index, record)| self.arrival(&record, line(index), rows_of, tally));
            if self.extras == Extras::default() {
                return Ok(Some(
                    each.next()
                        .transpose()?
                        .map(|alike| vec![alike; records.len()])
                        .unwrap_or_default(),
                ));
            }
            return each.collect::<Result<_>>().map(Some);
        }
        let dates = records.separators.chunks_exact(records.width).map(|ends| {
            let [values, start, end] =
                ends.last_chunk().map_or([0; 3], |last| last.map(|end| end as usize));
            [Field(&records.text[values + 1..start]), Field(&records.text[start + 1..end])]
        });
        let mut facts = self.dates.intervals(dates, line, tally);
        if self.job.schema.has_generated() {
            self.read_generated(records, &mut facts, tally);
        }
        // A filler has no dates, so only a bad date is reason to look for one.
        Ok((tally.bad_date.is_none() || !records.iter().any(|record| is_filler(&record)))
            .then_some(facts))
    }

    #[inline(never)]
    fn keys(&self, records: Records, has_no_nul: bool) -> Keys {
        let (mut keys, columns) =
            (Keys::with_room(records.len(), records.text.len()), &self.job.schema.key[..]);
        let single = columns.first().copied().filter(|_| columns.len() == 1 && has_no_nul);
        for record in records.iter() {
            match single.map(|column| record.span(column.0..column.0 + 1)) {
                // An unquoted field without NUL is its own key.
                Some(span) if !span.is_empty() && records.text[span.start] != b'"' => {
                    keys.push(&records.text[span.start..], span.len())
                }
                _ => {
                    key::encode(
                        &mut keys.bytes,
                        columns.iter().map(|&column| record.field(column)),
                    );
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
        let runs = self.job.schema.tracked().chunk_by(|a, b| a.0 + 1 == b.0);
        let tracked: Vec<Range<usize>> = runs.map(|run| run[0].0..run[0].0 + run.len()).collect();
        let (mut rows, mut joined, values) =
            (Vec::with_capacity(count), Vec::new(), self.job.schema.values.len());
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
                kept.extend_from_slice(
                    &record.text[record.start..=record.ends[record.ends.len() - 1] as usize],
                );
                offset
            });
            Row::new(
                facts.start,
                facts.end,
                facts.marks,
                digest,
                offset,
                record.span(0..values).len(),
            )
        }));
        rows
    }

    /// Marks the delete markers, and the rows whose flag or copy of the end contradicts their end.
    fn read_generated(&self, records: Records, facts: &mut [Facts], tally: &mut Tally) {
        for (column, role) in self.job.schema.columns().zip(self.job.schema.roles()) {
            let Role::Generated(generated) = role else { continue };
            // Only a check has use for the ids, and it has no focus.
            if Some(column) == self.job.schema.row_id() && self.focus.is_none() {
                let ids =
                    records.iter().map(|record| record.field(column)).filter(|id| !id.is_null());
                tally.ids.extend(ids.map(Field::hash));
            }
            for (record, facts) in records.iter().zip(facts.iter_mut()) {
                let (value, is_open) = (record.field(column).bytes(), facts.end == Instant::OPEN);
                let says =
                    |word: &str| *value == *word.as_bytes() || value::truth(&value) == Some(true);
                let is_at_odds = match generated {
                    Generated::DeleteMarker([yes, _]) => {
                        facts.marks.set(Marks::DELETE, says(yes));
                        false
                    }
                    Generated::SurrogateKey => {
                        let number = str::from_utf8(&value).ok().and_then(|text| text.parse().ok());
                        tally.highest_surrogate = tally.highest_surrogate.max(number.unwrap_or(0));
                        false
                    }
                    Generated::CurrentFlag([yes, no]) => {
                        (*value != *no.as_bytes() && says(yes)) != is_open
                    }
                    Generated::CopyOfEnd { .. } => {
                        (value.is_empty() || stamp::is_far_future(&value)) != is_open
                    }
                    _ => break,
                };
                if is_at_odds && !facts.marks.contains(Marks::BAD_DATE) {
                    facts.marks |= Marks::FLAG_MISMATCH;
                }
            }
        }
    }

    #[inline(always)]
    fn arrival(
        &self,
        record: &Record,
        line: u32,
        rows_of: RowsOf,
        tally: &mut Tally,
    ) -> Result<Facts> {
        let (zone, extras) = (self.dates.dates.zone, &self.extras);
        let mut instant = |column: Column| {
            let bad_date = || {
                say::bad_date(record.field(column).value().unwrap_or("NULL".into())).on_line(line)
            };
            self.dates.start(record.field(column), line, tally).ok_or_else(bad_date)
        };
        let mut marks = rows_of.marks;
        if let Some(column) = extras.filter {
            marks.set(Marks::FILTERED, value::truth(record.field(column).0) != Some(true));
        }
        if let Some((column, deletes)) = extras.delete.zip(self.job.rules.deletes.as_ref()) {
            marks.set(Marks::DELETE, deletes.matches(&record.field(column).value()));
        }
        let path_date = rows_of.date.unwrap_or(Instant::UNKNOWN);
        let (date, mut own_time) = match extras.day {
            Some(column) => instant(column).map(|dated| (zone.day(dated).start(), dated))?,
            None => (path_date, zone.instant(path_date)),
        };
        if let Some(column) = extras.start.filter(|_| !marks.contains(Marks::FILTERED)) {
            own_time = instant(column)?;
        }
        if let Some(column) = extras.created {
            let created =
                record.field(column).value().and_then(|text| self.dates.dates.wall(&text));
            marks.set(Marks::LEFT_OUT, created.is_none_or(|created| created.day() > date.day()));
        }
        Ok(Facts { start: date, end: own_time, marks })
    }
}
