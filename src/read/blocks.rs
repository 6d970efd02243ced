//! Loads files in parallel, a block at a time.
//!
//! Blocks are cut at newlines without knowing whether those are within quotes. A block that turns
//! out to end within quotes is joined to those after it and read again, so the guess is never trusted.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bytes::Bytes;
use rayon::prelude::*;

use super::clock::{Oddity, Tally};
use super::content::{Content, Reader};
use super::input::{Format, Input, Options};
use super::scan::{Dating, Found, Keep, Reading, Scanned};
use super::separators::Separators;
use super::shape::Shape;
use super::split::Syntax;
use super::{Habits, Progress, Stop, columnar, limits};
use crate::table::{Block, Chunk, Origin, Rows};
use crate::words::{Error, read as say};

/// A block and its separators fit in a core's own cache. With its slack and the allocator's header
/// it stays under 256 KiB, past which it would take a quarter more.
const BLOCK_BYTES: u64 = 249 << 10;
const SLACK_BYTES: u64 = 2 << 10;
const BATCH_ROWS: usize = 4096;

thread_local!(static SEPARATORS: RefCell<Separators> = RefCell::default());

/// A file, and what its rows are.
pub struct Job<'a> {
    pub input: &'a Input,
    pub shape: Shape,
    pub origin: Origin,
    pub dating: Dating,
}

struct Piece {
    block: Block,
    scanned: Scanned,
    lines: u64,
}

struct Loader<'a> {
    reading: Reading<'a>,
    habits: &'a Habits,
    options: &'a Options,
    progress: &'a Progress,
    block_bytes: u64,
    /// Text made from columnar files so far.
    rendered: AtomicU64,
}

/// Loads the files in the order given. Returns the rows, and the tallies of history and partitions.
pub fn load(
    jobs: &[Job],
    reading: Reading,
    habits: &Habits,
    options: &Options,
    progress: &Progress,
) -> Result<(Rows, [Tally; 2]), Stop> {
    let total = jobs.iter().map(|job| job.input.size()).sum();
    progress.begin(total);
    let block_bytes = (total / 16).clamp(BLOCK_BYTES / 8, BLOCK_BYTES);
    let loader = Loader { reading, habits, options, progress, block_bytes, rendered: 0.into() };
    let files: Vec<_> = jobs.par_iter().with_max_len(1).map(|job| loader.file(job)).collect();
    // A habit learned anywhere may be the cure for an error elsewhere.
    if let Some((kind, habit)) = files
        .iter()
        .find_map(|file| if let Err(Stop::Learned(kind, habit)) = file { Some((*kind, *habit)) } else { None })
    {
        return Err(Stop::Learned(kind, habit));
    }
    let (mut rows, mut tallies) = (Rows::default(), <[Tally; 3]>::default());
    for (job, pieces) in jobs.iter().zip(files) {
        let file: Arc<str> = job.input.file.name.as_str().into();
        let mut lines_before = job.input.preamble_lines();
        let located = |stop| if let Stop::Failed(error) = stop { Stop::Failed(error.in_file(&file)) } else { stop };
        for Piece { block, scanned, lines } in pieces.map_err(located)? {
            tallies[job.origin as usize].add(scanned.tally, &file, lines_before);
            let block = Arc::new(block);
            rows.chunks.extend(scanned.chunks.into_iter().map(|Found { rows, keys, lines, span, offsets }| Chunk {
                origin: job.origin,
                file: file.clone(),
                lines_before,
                block: block.clone(),
                span,
                keys,
                rows,
                lines,
                offsets,
            }));
            lines_before += lines;
        }
    }
    if rows.chunks.len() >= Chunk::MOST {
        return Err(say::too_many_files(Chunk::MOST).into());
    }
    let [history, _, partitions] = tallies;
    Ok((rows, [history, partitions]))
}

/// What it takes to turn a range of a text file into records, now or again later.
struct Source {
    content: Content,
    body: u64,
    syntax: Syntax,
    shape: Shape,
}

impl Source {
    /// The lines that begin within `range`.
    fn lines(&self, reader: &Reader, range: Range<u64>) -> Result<Bytes, Error> {
        let from = range.start - u64::from(range.start > self.body);
        let own = (range.end.min(self.content.len()) - from) as usize;
        let mut slack = SLACK_BYTES;
        loop {
            let bytes = reader.read(from..range.end + slack)?;
            let after_newline = |at: usize| memchr::memchr(b'\n', &bytes[at..]).map(|found| at + found + 1);
            let Some(start) = if from < range.start { after_newline(0) } else { Some(0) }.filter(|start| *start < own)
            else {
                return Ok(Bytes::new());
            };
            match after_newline(own - 1) {
                Some(end) => return Ok(bytes.slice(start..end)),
                None if range.end + slack >= self.content.len() => return Ok([&bytes[start..], b"\n"].concat().into()),
                None if slack > limits::ROW_BYTES as u64 => {
                    let line = memchr::memchr_iter(b'\n', &bytes[start..]).count() + 1;
                    return Err(say::row_too_long(limits::ROW_BYTES >> 20).on_line(line as u64));
                }
                None => slack = (slack * 16).min(limits::ROW_BYTES as u64 + 1),
            }
        }
    }
}

impl Loader<'_> {
    fn file(&self, job: &Job) -> Result<Vec<Piece>, Stop> {
        let input = job.input;
        let reader = input.content.reader()?;
        let pieces = match input.format {
            Format::Columnar(format) => self.columnar(job, format)?,
            _ => self.text(job, &reader)?,
        };
        reader.confirm_unchanged()?;
        Ok(pieces)
    }

    fn text(&self, job: &Job, reader: &Reader) -> Result<Vec<Piece>, Stop> {
        let (input, size) = (job.input, job.input.size());
        let syntax = input.syntax(self.habits, self.options);
        let shape = Shape { header: input.header_record(&syntax), ..job.shape.clone() };
        let source =
            Arc::new(Source { content: input.content.clone(), body: input.preamble.len() as u64, syntax, shape });
        let starts: Vec<u64> = (source.body..size).step_by(self.block_bytes as usize).collect();
        let read = |start: u64, blocks: u64| self.block(job, &source, reader, start..start + blocks * self.block_bytes);
        let guesses: Vec<_> = starts.par_iter().with_max_len(8).map(|&start| read(start, 1)).collect();

        let (mut pieces, mut lines_before, mut next) = (Vec::new(), input.preamble_lines(), source.body);
        for (start, mut result) in starts.into_iter().zip(guesses) {
            if start < next {
                continue;
            }
            let mut blocks = 1;
            while let Err(Stop::OpenQuote(line)) = result {
                if start + blocks * self.block_bytes >= size || blocks * self.block_bytes > limits::ROW_BYTES as u64 {
                    result = Err(self.unclosed(&source, reader, start, line));
                    break;
                }
                blocks += blocks.div_ceil(4);
                result = read(start, blocks);
            }
            let piece = result.map_err(|stop| {
                if let Stop::Failed(error) = stop { error.after_lines(lines_before).into() } else { stop }
            })?;
            (lines_before, next) = (lines_before + piece.lines, start + blocks * self.block_bytes);
            pieces.push(piece);
        }
        Ok(pieces)
    }

    /// A quote that never closes, unless it is Spark's `"a\""` that only seems not to.
    fn unclosed(&self, source: &Source, reader: &Reader, start: u64, line: u32) -> Stop {
        let text = source.lines(reader, start..start + self.block_bytes).unwrap_or_default();
        let opened = text.split(|byte| *byte == b'\n').nth(line as usize - 1).unwrap_or_default();
        super::shape::explaining_habit(opened, &source.syntax).map_or_else(
            || say::unclosed_quote().on_line(line).into(),
            |habit| Stop::Learned(source.syntax.kind, habit),
        )
    }

    fn block(&self, job: &Job, source: &Arc<Source>, reader: &Reader, range: Range<u64>) -> Result<Piece, Stop> {
        self.progress.advance(range.end.min(source.content.len()) - range.start)?;
        let raw = source.lines(reader, range.clone())?;
        if let Err(error) = simdutf8::compat::from_utf8(&raw) {
            let line = memchr::memchr_iter(b'\n', &raw[..error.valid_up_to()]).count() + 1;
            return Err(say::not_in_encoding("UTF-8").on_line(line as u64).into());
        }
        let (shape, what) = (&source.shape, (job.origin, job.dating, &source.shape));
        let as_it_stands = SEPARATORS.with_borrow_mut(|separators| {
            if !source.syntax.dialect.is_plain_csv() || !shape.takes_rows_whole() || raw.len() > limits::ROW_BYTES {
                return Ok(None);
            }
            separators.find(&raw);
            if separators.regular && separators.all_have(shape.width, &raw) {
                self.reading.scan(&raw, separators, None, what)
            } else {
                Ok(None)
            }
        })?;
        let is_refitted = as_it_stands.is_none();
        let (text, mut scanned, lines) = match as_it_stands {
            Some(scanned) => {
                let lines = scanned.tally.rows;
                (raw, scanned, lines)
            }
            None => {
                let fitted = shape.fit(&raw, &source.syntax)?;
                let mut scanned = self.scan_records(&fitted.text, &fitted.lines, job, shape)?;
                if fitted.dropped_fields {
                    Oddity::note(&mut scanned.tally.dropped_fields, 1, b"");
                }
                (fitted.text.into(), scanned, fitted.lines_read.into())
            }
        };
        let source = source.clone();
        let reload = move || {
            let reader = source.content.reader().ok()?;
            let raw = source.lines(&reader, range.clone()).ok()?;
            reader.confirm_unchanged().ok()?;
            if is_refitted { Some(source.shape.fit(&raw, &source.syntax).ok()?.text.into()) } else { Some(raw) }
        };
        let block = match scanned.focused_text.take() {
            Some(focused) => Block::excerpt(Bytes::copy_from_slice(&focused), Box::new(reload)),
            None if self.reading.keep == Keep::OnDemand => Block::on_demand(Box::new(reload)),
            None => Block::held(text),
        };
        Ok(Piece { block, scanned, lines })
    }

    fn scan_records(&self, text: &[u8], lines: &[u32], job: &Job, shape: &Shape) -> Result<Scanned, Error> {
        SEPARATORS.with_borrow_mut(|separators| {
            separators.find(text);
            Ok(self.reading.scan(text, separators, Some(lines), (job.origin, job.dating, shape))?.unwrap_or_default())
        })
    }

    fn columnar(&self, job: &Job, format: columnar::Columnar) -> Result<Vec<Piece>, Error> {
        let opened = columnar::open(format, &job.input.content, BATCH_ROWS)?;
        let rows = opened.rows.max(1);
        self.options
            .budget
            .allow(rows.saturating_mul(job.shape.take.len() as u64 + size_of::<crate::table::Row>() as u64))?;
        let (clock, lines): (_, Vec<u32>) = (self.reading.clock, (1..=BATCH_ROWS as u32).collect());
        let dates = job
            .shape
            .take
            .get(self.reading.schema.values.len()..)
            .filter(|_| clock.days_as_timestamps && job.origin != Origin::Partition);
        let piece = |batch: arrow::array::RecordBatch| {
            self.progress.advance(job.input.size() * batch.num_rows() as u64 / rows)?;
            let text = columnar::render(&batch, &job.shape, clock, dates.unwrap_or_default())?;
            self.options.budget.allow(self.rendered.fetch_add(text.len() as u64, Relaxed) + text.len() as u64)?;
            let mut scanned = self.scan_records(&text, &lines, job, &job.shape)?;
            let block = Block::held(Bytes::copy_from_slice(&scanned.focused_text.take().unwrap_or(text)));
            Ok(Piece { block, scanned, lines: batch.num_rows() as u64 })
        };
        let numbered = |(number, batch): (usize, Result<_, Error>)| {
            batch
                .and_then(piece)
                .map(|piece| (number, piece))
                .map_err(|error| error.after_lines((number * BATCH_ROWS) as u64))
        };
        let mut pieces: Vec<(usize, Piece)> =
            opened.enumerate().par_bridge().map(numbered).collect::<Result<_, _>>()?;
        pieces.sort_by_key(|(number, _)| *number);
        if pieces.iter().map(|(_, piece)| piece.lines).sum::<u64>().max(1) != rows {
            return Err(say::corrupt("rows are missing"));
        }
        Ok(pieces.into_iter().map(|(_, piece)| piece).collect())
    }
}
