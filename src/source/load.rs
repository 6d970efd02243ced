//! Loads a table as its job says, keeping what the command needs. Nothing is guessed here.

use std::ops::RangeInclusive;
use std::sync::Arc;

use bytes::Bytes;
use rayon::prelude::*;

use super::columnar::have_like_types;
use super::focus::{Focus, KeyFilter, OnKey};
use super::history_columns::dated_fields;
use super::piece::{FileRead, Piece, Span};
use super::row_facts::RowsOf;
use super::scan::{Keep, Scanner};
use super::shape::{Shape, Take};
use super::{HistoryColumns, Input, Partition, Progress, TableFiles, Tally};
use crate::job::{Expression, Feed, Job, RecordPlan, Sample};
use crate::table::{Chunk, Column, Index, Instant, Key, Marks, Origin, Rows, Table, record};
use crate::words::{Result, source as say};

/// A history smaller than this is loaded whole, whatever the command.
const WORTH_FOCUSING: u64 = 512 << 10;
/// Less text than this is held, so that it is still there if its files are replaced.
const WORTH_LEAVING: u64 = 64 << 20;

/// What a command needs of a table.
#[derive(Clone)]
pub enum Need<'a> {
    Everything,
    /// Everything, though the partitions' text only as it is looked at, where there is much of it.
    Browsing,
    /// Every row's key, dates and digest, and text only where those leave a doubt.
    Verdict,
    /// The stored rows; the partitions only if there is no history.
    History,
    /// The stored rows in focus; the partitions only if there is no history.
    Stored(&'a dyn Focus),
    /// The same, where their keys and dates are not needed as text.
    Attributes(&'a dyn Focus),
    /// As `Stored`, with the runs that those rows show.
    FirstKeys(&'a dyn Focus),
    /// The partitions with these dates, and the chains that they can touch.
    Partitions(RangeInclusive<Instant>),
    /// The same, where those chains have been loaded already.
    Beside(RangeInclusive<Instant>, Stored<'a>),
}

impl Need<'_> {
    /// Whether every row of every file is loaded.
    fn is_of_everything(&self) -> bool {
        matches!(self, Need::Everything | Need::Browsing | Need::Verdict)
    }
}

/// What an earlier load has of the history.
#[derive(Clone, Copy)]
pub struct Stored<'a> {
    pub rows: &'a Rows,
    pub tally: &'a Tally,
    pub spans: &'a [Vec<Span>],
}

pub struct Loaded {
    pub table: Table,
    /// Facts about every stored row, whether or not it was kept.
    pub tally: Tally,
    pub partition_tally: Tally,
    /// The blocks of each of the history's files.
    pub spans: Vec<Vec<Span>>,
}

pub fn load(files: &TableFiles, job: &Job, need: Need, progress: &Progress) -> Result<Loaded> {
    let plan = RecordPlan::of(job);
    // The digest does not cover untracked columns, so comparing those takes every row's text.
    let spares_text = !job.schema.has_untracked();
    let keep =
        if matches!(need, Need::Verdict) && spares_text { Keep::OnDemand } else { Keep::All };
    let scanner = Scanner::new(job, &plan, keep);
    let read = |input, shape, rows_of| FileRead {
        input,
        shape,
        rows_of,
        scanner,
        progress,
        total_size: 0,
    };

    let is_wanted = |partition: &&Partition| match &need {
        Need::History | Need::Stored(_) | Need::Attributes(_) | Need::FirstKeys(_) => {
            files.history.is_empty()
        }
        Need::Partitions(dates) | Need::Beside(dates, _) => {
            job.rules.day_column.is_some()
                || partition.date.is_none_or(|date| dates.contains(&date))
        }
        Need::Everything | Need::Browsing | Need::Verdict => true,
    };
    let mut partitions = Vec::new();
    for partition in
        files.partitions.iter().filter(is_wanted).filter(|partition| !partition.input.is_empty())
    {
        let (shape, marks) = partition_shape(files, partition, job, &plan)?;
        partitions.push(read(
            &partition.input,
            shape,
            RowsOf { origin: Origin::Partition, date: partition.date, marks },
        ));
    }
    if matches!(need, Need::Browsing) && spares_text && size(&partitions) >= WORTH_LEAVING {
        partitions.iter_mut().for_each(|read| read.scanner.keep = Keep::Costly);
    }
    let base = if need.is_of_everything() { files.base_copy()? } else { Vec::new() };
    let mut history = Vec::new();
    for (inputs, origin) in [(&files.history, Origin::History), (&base, Origin::Copy)] {
        for (columns, input) in files
            .history_columns
            .iter()
            .flat_map(|columns| inputs.iter().map(move |input| (columns, input)))
        {
            history.push(read(input, history_shape(columns, input, job)?, RowsOf::stored(origin)));
        }
    }

    if keep == Keep::OnDemand && have_like_types(history.iter().chain(&partitions)) {
        history
            .iter_mut()
            .chain(&mut partitions)
            .for_each(|read| read.scanner.keep = Keep::Unprinted);
    }

    let may_focus = size(&history) >= WORTH_FOCUSING.max(4 * size(&partitions));
    let mut loading = Loading::default();
    match need {
        Need::Stored(focus) | Need::FirstKeys(focus) if may_focus => {
            loading.add(focused(history, focus, Keep::Focused), progress)?
        }
        Need::Attributes(focus) if may_focus => {
            loading.add(focused(history, focus, Keep::Attributes), progress)?
        }
        Need::Beside(_, Stored { rows, tally, spans }) => {
            loading.rows.chunks.extend(rows.of(Origin::History).cloned());
            (loading.tally, loading.spans) = (tally.clone(), spans.to_vec());
            loading.add(partitions, progress)?;
        }
        Need::Partitions(_) if may_focus && job.rules.feed != Feed::Snapshots => {
            let mut arrivals = Loading::default();
            arrivals.add(partitions, progress)?;
            let keys = KeyFilter::of(&arrivals.rows);
            let focus = OnKey(|key: Key| keys.may_hold(key));
            loading.add(focused(history, &focus, Keep::Rewritable), progress)?;
            loading.rows.chunks.append(&mut arrivals.rows.chunks);
            loading.partition_tally = arrivals.partition_tally;
        }
        _ => loading.add(history.into_iter().chain(partitions).collect(), progress)?,
    }
    loading.finish(job)
}

/// The same for a sample, which is in memory. A row's line is its place in the sample, from 1.
pub fn load_sample(history: &Sample, partitions: &Sample, job: &Job) -> Result<Table> {
    let plan = RecordPlan::of(job);
    let (scanner, mut loading) = (Scanner::new(job, &plan, Keep::All), Loading::default());
    let mut add =
        |sample: &Sample, rows: &[usize], fields: &[Expression], rows_of: RowsOf| -> Result<()> {
            let mut text = Vec::new();
            for &row in rows {
                record::push_record(
                    &mut text,
                    fields.iter().map(|field| sample.evaluate(field, row, job.dates())),
                );
            }
            let lines: Vec<u32> = rows.iter().map(|row| *row as u32 + 1).collect();
            let scanned = scanner.scan_records(&text, fields.len(), &lines, rows_of)?;
            let piece = Piece::held(scanned, Bytes::from(text), &scanner);
            loading.push(piece, rows_of.origin, fields.len() - job.schema.values.len(), &"".into());
            Ok(())
        };
    if !history.is_empty() {
        let stored: Vec<Expression> =
            record_order(job).map(|index| Expression::column(&history.names, index)).collect();
        add(
            history,
            &history.rows().collect::<Vec<_>>(),
            &stored,
            RowsOf::stored(Origin::History),
        )?;
    }
    let rows: Vec<usize> = partitions.rows().collect();
    for rows in rows.chunk_by(|a, b| partitions.path_date(*a) == partitions.path_date(*b)) {
        let date = partitions.path_date(rows[0]);
        add(
            partitions,
            rows,
            &plan.fields,
            RowsOf { origin: Origin::Partition, date, marks: Marks::empty() },
        )?;
    }
    Ok(loading.finish(job)?.table)
}

/// For each field of a stored record, its place among the columns of the history's files.
fn record_order(job: &Job) -> impl Iterator<Item = usize> {
    let mut places: Vec<(Column, usize)> = job.schema.file_order.iter().copied().zip(0..).collect();
    places.sort_unstable();
    places.into_iter().map(|(_, place)| place)
}

fn history_shape(columns: &HistoryColumns, input: &Input, job: &Job) -> Result<Shape> {
    let shape = columns.shape(input)?;
    let take: Vec<Take> = record_order(job).map(|index| shape.take[index].clone()).collect();
    let interval = [job.schema.start_column(), job.schema.end_column()];
    if let Some(&lacking) = interval.iter().find(|column| take[column.0] == Take::Lacking) {
        return Err(say::lacks_column(job.schema.name(lacking)).in_file(&input.file.name));
    }
    let mut dated = dated_fields(input)?;
    dated.extend(interval.iter().filter_map(|column| take[column.0].field()));
    Ok(Shape { take, dated, ..shape })
}

/// How a partition's file gives the job's records, and the marks that all its rows have.
fn partition_shape(
    files: &TableFiles,
    partition: &Partition,
    job: &Job,
    plan: &RecordPlan,
) -> Result<(Shape, Marks)> {
    let shape = Shape {
        dated: dated_fields(&partition.input)?,
        ..files.partition_columns.shape(partition)
    };
    let is_lacking = |index: &usize| shape.take[*index] == Take::Lacking;
    let key = job
        .schema
        .key
        .iter()
        .filter_map(|&column| job.expression(column))
        .flat_map(Expression::columns);
    if let Some(lacking) = key.chain(job.rules.day_column).find(is_lacking) {
        return Err(
            say::lacks_column(&job.partition_columns[lacking]).in_file(&partition.input.file.name)
        );
    }
    let lacks_any = job
        .expressions
        .iter()
        .flatten()
        .flat_map(Expression::columns)
        .any(|index| is_lacking(&index));
    Ok((
        shape.computing(&plan.fields, job.dates()),
        if lacks_any { Marks::LACKS_COLUMN } else { Marks::empty() },
    ))
}

fn size(reads: &[FileRead]) -> u64 {
    reads.iter().map(|read| read.input.source.size()).sum()
}

fn focused<'a>(reads: Vec<FileRead<'a>>, focus: &'a dyn Focus, keep: Keep) -> Vec<FileRead<'a>> {
    let narrow =
        |read: FileRead<'a>| FileRead { scanner: read.scanner.focused(focus, keep), ..read };
    reads.into_iter().map(narrow).collect()
}

/// The rows so far.
#[derive(Default)]
struct Loading {
    rows: Rows,
    tally: Tally,
    partition_tally: Tally,
    spans: Vec<Vec<Span>>,
}

impl Loading {
    fn add(&mut self, mut reads: Vec<FileRead>, progress: &Progress) -> Result<()> {
        let total_size = size(&reads);
        reads.iter_mut().for_each(|read| read.total_size = total_size);
        let held = reads
            .iter()
            .filter(|read| read.scanner.keep == Keep::All)
            .map(|read| read.input.source.size());
        super::limits::confirm_fits_in_memory(held.sum())?;
        progress.begin(total_size);
        let files: Vec<_> =
            reads.par_iter().with_max_len(1).map(|read| read.input.source.load(read)).collect();
        for (read, pieces) in reads.iter().zip(files) {
            let file: Arc<str> = read.input.file.name.as_str().into();
            let pieces = pieces.map_err(|error| error.in_file(&file))?;
            if read.rows_of.origin == Origin::History {
                self.spans.push(pieces.iter().map(|piece| piece.span).collect());
            }
            let tail = read.shape.record_width() - read.scanner.job.schema.values.len();
            pieces.into_iter().for_each(|piece| self.push(piece, read.rows_of.origin, tail, &file));
        }
        Ok(())
    }

    /// Each record has `tail` fields after its value columns.
    fn push(&mut self, piece: Piece, origin: Origin, tail: usize, file: &Arc<str>) {
        let lines_before = piece.span.lines_before;
        match origin {
            Origin::History => self.tally.add(piece.tally, file, lines_before),
            Origin::Partition => self.partition_tally.add(piece.tally, file, lines_before),
            Origin::Copy => {}
        }
        for (found, held, original) in piece.chunks {
            let (rows, bytes) =
                (found.packed.len() - 1, found.packed[found.packed.len() - 1].facts.offset());
            self.rows.chunks.push(Chunk {
                lines_per_row: Chunk::lines_per_row(bytes, rows),
                packed: found.packed.into(),
                origin,
                tail: if found.has_tail { tail as u32 } else { 0 },
                held,
                times: found.times,
                keys: found.keys,
                file: file.clone(),
                lines_before,
                lines: found.lines,
                original,
            });
        }
    }

    fn finish(self, job: &Job) -> Result<Loaded> {
        let Loading { rows, mut tally, partition_tally, spans } = self;
        if rows.chunks.len() >= Chunk::MOST {
            return Err(say::too_many_files(Chunk::MOST));
        }
        let table = Table {
            index: Index::build(&rows),
            row_hashes: job.row_hashes(),
            repeated_ids: tally.repeated_ids(),
            rows,
            schema: job.schema.clone(),
            convention: job.convention.clone(),
        };
        Ok(Loaded { table, tally, partition_tally, spans })
    }
}
