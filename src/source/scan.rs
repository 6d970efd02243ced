//! Takes from each record the few facts that every job needs: its key, its dates and a digest.
//!
//! A chunk is gone over once for each thing taken from it. It is in the cache by then, and short
//! loops keep their variables in registers and their branches few.

use std::cell::RefCell;
use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

use super::dates::Tally;
use super::focus::{Candidates, Focus};
use super::limits;
use super::records::{KeyColumns, Record, Records};
use super::row_facts::{FactReader, RowsOf};
use super::text::{Separators, is_filler};
use crate::job::{Job, RecordPlan};
use crate::table::{Facts, Keys, Origin, PackedRow, Times};
use crate::words::{Result, source as say};

thread_local!(static SEPARATORS: RefCell<Separators> = RefCell::default());

/// How much of the text stays in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    All,
    /// Only the rows in focus.
    Focused,
    /// The rows in focus, and a way to read the others again as they are written out.
    Rewritable,
    /// Only what is slow to read again.
    Costly,
    /// None: a row is read again if it is ever needed.
    OnDemand,
}

/// How the records of a table are to be read.
#[derive(Clone, Copy)]
pub struct Scanner<'a> {
    pub job: &'a Job,
    facts: FactReader<'a>,
    focus: Option<&'a dyn Focus>,
    pub keep: Keep,
}

/// What the scan gives of a chunk.
pub struct Found {
    pub packed: Vec<PackedRow>,
    pub times: Times,
    pub keys: Keys,
    pub lines: Vec<u32>,
    /// Where its records are in the block.
    pub span: Range<usize>,
    /// The records in focus alone, where there is a focus.
    pub excerpt: Option<Vec<u8>>,
    /// Where those were in the span, if the rest is to be written again.
    pub offsets: Vec<u32>,
}

/// The rows of one block.
#[derive(Default)]
pub struct Scanned {
    pub chunks: Vec<Found>,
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

impl Lines<'_> {
    #[inline]
    fn of_record(self, index: usize) -> u32 {
        match self {
            Lines::Own { .. } => index as u32 + 1,
            Lines::Listed(lines) => lines[index],
        }
    }

    #[inline(never)]
    fn have_filler(self, records: Records) -> bool {
        let Lines::Own { header } = self else { return false };
        records.iter().any(|record| is_filler(record.fields(0..records.width), header))
    }
}

impl<'a> Scanner<'a> {
    pub fn new(job: &'a Job, plan: &RecordPlan, keep: Keep) -> Self {
        Scanner { job, facts: FactReader::new(job, plan), focus: None, keep }
    }

    /// The same, for only the stored rows in `focus`.
    pub fn focused(mut self, focus: &'a dyn Focus, keep: Keep) -> Self {
        // Only a check has use for the ids, and it has no focus.
        self.facts.notes_ids = false;
        Scanner { focus: Some(focus), keep, ..self }
    }

    pub fn has_focus(&self) -> bool {
        self.focus.is_some()
    }

    pub fn unfocused(self) -> Self {
        Scanner { focus: None, ..self }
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

    fn scan(&self, mut rest: Records, lines: Lines, rows_of: RowsOf) -> Result<Option<Scanned>> {
        let has_no_nul = matches!(lines, Lines::Own { .. }) || !rest.text.contains(&0);
        let key = KeyColumns { columns: &self.job.schema.key, has_no_nul };
        let mut scanned = Scanned::default();
        while rest.len() > 0 {
            let (records, tally) = (rest.split_off_chunk(), &mut scanned.tally);
            let before = tally.rows as usize;
            let line = |index: usize| lines.of_record(before + index);
            if records.len() == 0 {
                return Err(say::row_too_long(limits::ROW_BYTES >> 20).on_line(line(0)));
            }
            let (facts, times) = match rows_of.origin {
                Origin::Partition if lines.have_filler(records) => return Ok(None),
                Origin::Partition => self.facts.of_partition(records, line, rows_of, tally)?,
                Origin::History | Origin::Copy => self.facts.of_stored(records, line, tally),
            };
            // A filler has no dates, so only a bad date is reason to look for one.
            if tally.bad_date.is_some() && lines.have_filler(records) {
                return Ok(None);
            }
            tally.rows += records.len() as u64;
            let rows = Candidates { records, key, facts: &facts, times: &times };
            let found = match self.focus.filter(|_| rows_of.origin == Origin::History) {
                Some(focus) => self.take_focused(&rows, focus, line, tally),
                None => self.take_all(&rows, line),
            };
            scanned.chunks.push(found);
        }
        Ok(Some(scanned))
    }

    fn take_all(&self, rows: &Candidates, line: impl Fn(usize) -> u32) -> Found {
        let (records, count) = (rows.records, rows.facts.len());
        let are_first_lines = (0..count).all(|index| line(index) as usize == index + 1);
        Found {
            packed: self.pack(records.iter().zip(rows.facts.iter().copied())),
            times: rows.times.clone(),
            keys: rows.key.keys(records.text, records.iter()),
            lines: if are_first_lines { Vec::new() } else { (0..count).map(line).collect() },
            span: records.span(),
            excerpt: None,
            offsets: Vec::new(),
        }
    }

    #[inline(never)]
    fn take_focused(
        &self,
        rows: &Candidates,
        focus: &dyn Focus,
        line: impl Fn(usize) -> u32,
        tally: &mut Tally,
    ) -> Found {
        let (records, chosen) = (rows.records, focus.choose(rows));
        let record = |index: &u32| records.get(*index as usize);
        if !chosen.traced.is_empty() {
            let traced = rows.key.keys(records.text, chosen.traced.iter().map(record));
            tally.traces.push(traced.iter().map(|key| key.rough_hash().0).collect());
        }
        let kept: Vec<Record> = chosen.kept.iter().map(record).collect();
        let facts = chosen.kept.iter().map(|&index| rows.facts[index as usize]);
        let mut packed = self.pack(kept.iter().copied().zip(facts));
        let mut excerpt = Vec::with_capacity(packed[kept.len()].facts.offset());
        kept.iter().for_each(|record| excerpt.extend_from_slice(record.line()));
        let to_replace = if self.keep == Keep::Rewritable { &kept[..] } else { &[] };
        Found {
            times: rows.times.narrowed(&mut packed[..kept.len()]),
            packed,
            keys: rows.key.keys(records.text, kept.iter().copied()),
            lines: chosen.kept.iter().map(|&index| line(index as usize)).collect(),
            span: records.span(),
            excerpt: Some(excerpt),
            offsets: to_replace.iter().map(|kept| (kept.start - records.start) as u32).collect(),
        }
    }

    /// The rows of records that are to be held one after another, and one to say where they end.
    #[inline(never)]
    fn pack<'r>(
        &self,
        records: impl ExactSizeIterator<Item = (Record<'r>, Facts)>,
    ) -> Vec<PackedRow> {
        let runs = self.job.schema.tracked().chunk_by(|a, b| a.0 + 1 == b.0);
        let tracked: Vec<Range<usize>> = runs.map(|run| run[0].0..run[0].0 + run.len()).collect();
        let (mut rows, mut joined, mut offset) =
            (Vec::with_capacity(records.len() + 1), Vec::new(), 0);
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
            let facts = facts.at(offset);
            offset += record.line().len();
            PackedRow { digest, facts }
        }));
        rows.push(PackedRow { digest: 0, facts: Facts::default().at(offset) });
        rows
    }
}
