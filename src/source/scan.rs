//! Takes from each record the few facts that every job needs: its key, its dates and a digest.
//!
//! A chunk is gone over once for each thing taken from it. It is in the cache by then, and short
//! loops keep their variables in registers and their branches few.

use std::cell::RefCell;
use std::ops::Range;

use bytes::Bytes;
use xxhash_rust::xxh3::xxh3_64;

use super::cells::Cells;
use super::dates::Tally;
use super::focus::{Candidates, Focus};
use super::records::{Record, Records};
use super::row_facts::{FactReader, RowsOf};
use super::text::{Separators, is_filler};
use super::{excerpt, limits};
use crate::job::{Job, RecordPlan};
use crate::table::{Column, Facts, Keys, Origin, PackedRow, Times};
use crate::words::{Result, source as say};

thread_local!(static SEPARATORS: RefCell<Separators> = RefCell::default());

/// How much of the text stays in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    All,
    /// Only the rows in focus.
    Focused,
    /// The same, with their keys left empty and their dates cut off.
    Attributes,
    /// The rows in focus, and a way to read the others again as they are written out.
    Rewritable,
    /// Only what is slow to read again.
    Costly,
    /// None: a row is read again if it is ever needed.
    OnDemand,
    /// The same, where every file is columnar: no row is printed even for its digest.
    Unprinted,
}

/// How the records of a table are to be read.
#[derive(Clone, Copy)]
pub struct Scanner<'a> {
    pub job: &'a Job,
    pub facts: FactReader<'a>,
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
    pub excerpt: Option<Bytes>,
    /// Whether the records that are held have their fields after the value columns.
    pub has_tail: bool,
    /// Where those were in the span, if the rest is to be written again.
    pub offsets: Vec<u32>,
}

impl Found {
    /// For rows that have not been printed.
    pub fn without_text(
        rows: impl IntoIterator<Item = PackedRow>,
        times: Times,
        keys: Keys,
    ) -> Found {
        let end = PackedRow { digest: 0, facts: Facts::default() };
        let packed = rows.into_iter().chain([end]).collect();
        Found {
            packed,
            times,
            keys,
            lines: Vec::new(),
            span: 0..0,
            excerpt: None,
            has_tail: true,
            offsets: Vec::new(),
        }
    }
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

    pub fn focus_on(&self, rows_of: RowsOf) -> Option<&'a dyn Focus> {
        self.focus.filter(|_| rows_of.origin == Origin::History)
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
            let separators = separators.positions();
            let all = Records { text, start: 0, separators, width, has_no_nul: true };
            self.scan(all, Lines::Own { header }, rows_of)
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
            let (separators, has_no_nul) =
                (separators.positions(), memchr::memchr(0, text).is_none());
            let all = Records { text, start: 0, separators, width, has_no_nul };
            Ok(self.scan(all, Lines::Listed(lines), rows_of)?.unwrap_or_default())
        })
    }

    fn scan(&self, mut rest: Records, lines: Lines, rows_of: RowsOf) -> Result<Option<Scanned>> {
        let mut scanned = Scanned::default();
        while rest.len() > 0 {
            let (records, tally) = (rest.split_off_chunk(), &mut scanned.tally);
            let before = tally.rows as usize;
            let line = |index: usize| lines.of_record(before + index);
            if records.len() == 0 {
                return Err(say::row_too_long(limits::ROW_BYTES >> 20).on_line(line(0)));
            }
            if rows_of.origin == Origin::Partition && lines.have_filler(records) {
                return Ok(None);
            }
            let (facts, times) = self.facts.read(records, line, rows_of, tally)?;
            // A filler has no dates, so only a bad date is reason to look for one.
            if tally.bad_date.is_some() && lines.have_filler(records) {
                return Ok(None);
            }
            let found = match self.choose(records, &facts, &times, rows_of, tally) {
                Some(kept) => self.take_some(records, &facts, &times, &kept, line),
                None => self.take_all(records, &facts, times, line),
            };
            scanned.chunks.push(found);
        }
        Ok(Some(scanned))
    }

    /// The places of the rows in focus; `None` if there is no focus, and all are kept.
    pub fn choose<'r>(
        &self,
        rows: impl Cells<'r>,
        facts: &[Facts],
        times: &Times,
        rows_of: RowsOf,
        tally: &mut Tally,
    ) -> Option<Vec<u32>> {
        let (focus, key) = (self.focus_on(rows_of)?, &self.job.schema.key);
        let keys = &|| rows.keys(key, 0..rows.len());
        let chosen = focus.choose(&Candidates { keys, facts, times });
        if !chosen.traced.is_empty() {
            let traced = rows.keys(key, chosen.traced.iter().map(|&row| row as usize));
            tally.traces.push(traced.iter().map(|key| key.rough_hash().0).collect());
        }
        Some(chosen.kept)
    }

    fn take_all<'r>(
        &self,
        records: Records<'r>,
        facts: &[Facts],
        times: Times,
        line: impl Fn(usize) -> u32,
    ) -> Found {
        let (count, first) = (facts.len(), records.start);
        let placed =
            move |(record, facts): (Record<'r>, &Facts)| (record, facts.at(record.start - first));
        let are_first_lines = (0..count).all(|index| line(index) as usize == index + 1);
        Found {
            packed: self.pack(records.iter().zip(facts).map(placed), records.span().len()),
            times,
            keys: records.keys(&self.job.schema.key, 0..count),
            lines: if are_first_lines { Vec::new() } else { (0..count).map(line).collect() },
            span: records.span(),
            excerpt: None,
            has_tail: true,
            offsets: Vec::new(),
        }
    }

    #[inline(never)]
    fn take_some(
        &self,
        records: Records,
        facts: &[Facts],
        times: &Times,
        places: &[u32],
        line: impl Fn(usize) -> u32,
    ) -> Found {
        let places = places.iter().map(|&place| place as usize);
        let kept: Vec<Record> = places.clone().map(|place| records.get(place)).collect();
        let has_tail = self.keep != Keep::Attributes;
        let (excerpt, starts) = if has_tail {
            excerpt::whole(&kept)
        } else {
            excerpt::attributes(&kept, &self.job.schema)
        };
        let facts = places.clone().zip(starts).map(|(place, start)| facts[place].at(start));
        let mut packed = self.pack(kept.iter().copied().zip(facts), excerpt.len());
        let to_replace = if self.keep == Keep::Rewritable { &kept[..] } else { &[] };
        Found {
            times: times.narrowed(&mut packed[..kept.len()]),
            packed,
            keys: records.keys(&self.job.schema.key, places.clone()),
            lines: places.map(line).collect(),
            span: records.span(),
            excerpt: Some(excerpt),
            has_tail,
            offsets: to_replace.iter().map(|kept| (kept.start - records.start) as u32).collect(),
        }
    }

    /// The rows of records whose facts say where they are held, and one to say where they end.
    #[inline(never)]
    fn pack<'r>(
        &self,
        records: impl ExactSizeIterator<Item = (Record<'r>, Facts)>,
        end: usize,
    ) -> Vec<PackedRow> {
        let tracked = Column::runs(self.job.schema.tracked());
        let mut rows = Vec::with_capacity(records.len() + 1);
        if let [Range { start, end }] = tracked[..] {
            rows.extend(records.map(move |(record, facts)| PackedRow {
                digest: xxh3_64(record.fields(start..end)),
                facts,
            }));
        } else {
            let mut joined = Vec::new();
            rows.extend(records.map(|(record, facts)| {
                joined.clear();
                for run in &tracked {
                    joined.extend_from_slice(record.fields(run.clone()));
                    joined.push(b',');
                }
                PackedRow { digest: xxh3_64(&joined), facts }
            }));
        }
        rows.push(PackedRow { digest: 0, facts: Facts::default().at(end) });
        rows
    }
}
