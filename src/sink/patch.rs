//! Writes a text file again with some rows changed. Every other byte of it stays as it is.

use std::io::Write;
use std::ops::Range;

use super::encode;
use super::in_order::write_in_order;
use super::text::transcode;
use crate::source::text::TextFile;
use crate::source::{Source, Span};
use crate::table::Dialect;
use crate::table::record::Field;
use crate::words::{Result, source as say};

/// What becomes of the row that begins on a line.
pub struct RowPatch {
    pub line: u64,
    /// The fields that change, by their places in the file, each as a record has it. None if the
    /// row goes.
    pub fields: Option<Vec<(usize, Vec<u8>)>>,
}

/// A file, and the blocks that it was loaded in.
#[derive(Clone, Copy)]
pub struct OriginalText<'a> {
    pub file: &'a TextFile,
    pub spans: &'a [Span],
}

impl OriginalText<'_> {
    /// Writes the file with `patches`, which are in order, and then `appended`, which is text of
    /// its dialect.
    pub fn write(
        &self,
        patches: &[RowPatch],
        appended: &[u8],
        out: &mut (dyn Write + Send),
    ) -> Result<()> {
        let (dialect, blocks) = (self.file.dialect(), self.blocks());
        let size = self.file.size();
        let is_ended = size == 0 || matches!(self.file.raw(size - 1..size)?[..], [b'\n' | b'\r']);
        write_in_order(out, dialect.codec, blocks.len() + 2, || {
            |part: usize, out: &mut Vec<u8>| {
                match part.checked_sub(1).map(|block| (block, blocks.get(block))) {
                    None => out.extend_from_slice(&self.file.preamble),
                    Some((block, Some((range, span)))) => {
                        let until =
                            blocks.get(block + 1).map_or(u64::MAX, |(_, next)| next.lines_before);
                        let from = |line: u64| patches.partition_point(|patch| patch.line <= line);
                        self.patch_block(
                            &self.file.raw(range.clone())?,
                            span,
                            &patches[from(span.lines_before)..from(until)],
                            out,
                        )?;
                    }
                    Some(_) if appended.is_empty() => return Ok(()),
                    Some(_) => {
                        out.extend(dialect.row_end.bytes().filter(|_| !is_ended));
                        out.extend_from_slice(appended);
                    }
                }
                transcode(out, dialect)
            }
        })
    }

    /// A row's own text, ended, with the fields of a patch changed.
    pub fn patched_rows(&self, patches: &[RowPatch]) -> Result<Vec<Vec<u8>>> {
        let (blocks, mut rows) = (self.blocks(), Vec::new());
        let block_of = |patch: &RowPatch| {
            blocks.partition_point(|(_, span)| span.lines_before < patch.line).saturating_sub(1)
        };
        for patches in patches.chunk_by(|a, b| block_of(a) == block_of(b)) {
            let (range, span) = &blocks[block_of(&patches[0])];
            let raw = self.file.raw(range.clone())?;
            self.each_row(&raw, span, patches, |patch, row, fields| {
                let mut text = Vec::new();
                push_patched(&raw, row, fields, patch, self.file.dialect(), &mut text)?;
                if !text.ends_with(b"\n") && !text.ends_with(b"\r") {
                    text.extend(self.file.dialect().row_end.bytes());
                }
                rows.push(text);
                Ok(())
            })?;
        }
        Ok(rows)
    }

    fn blocks(&self) -> Vec<(Range<u64>, Span)> {
        let mut start = self.file.preamble.len() as u64;
        let block =
            |span: &Span| span.end.map(|end| (std::mem::replace(&mut start, end)..end, *span));
        self.spans.iter().filter_map(block).collect()
    }

    fn patch_block(
        &self,
        raw: &[u8],
        span: &Span,
        patches: &[RowPatch],
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let mut copied = 0;
        self.each_row(raw, span, patches, |patch, row, fields| {
            out.extend_from_slice(&raw[copied..row.start]);
            copied = row.end;
            push_patched(raw, row, fields, patch, self.file.dialect(), out)
        })?;
        out.extend_from_slice(&raw[copied..]);
        Ok(())
    }

    /// Finds the row of each patch in a block, and where its fields are.
    fn each_row(
        &self,
        raw: &[u8],
        span: &Span,
        patches: &[RowPatch],
        mut visit: impl FnMut(&RowPatch, Range<usize>, &[Range<usize>]) -> Result<()>,
    ) -> Result<()> {
        if patches.is_empty() {
            return Ok(());
        }
        let mut splitter = self.file.splitter(raw);
        for patch in patches {
            let wanted = (patch.line - span.lines_before - 1) as u32;
            if span.is_plain && splitter.lines < wanted {
                // Here every line is a row, so the rows between need not be split.
                let newline = memchr::memchr_iter(b'\n', &raw[splitter.at..])
                    .nth((wanted - splitter.lines - 1) as usize);
                (splitter.at, splitter.lines) =
                    (newline.map_or(raw.len(), |at| splitter.at + at + 1), wanted);
            }
            while splitter.lines < wanted && matches!(splitter.next_raw_fields(), Ok(Some(_))) {}
            let (start, is_there) = (splitter.at, splitter.lines == wanted);
            let fields = splitter
                .next_raw_fields()
                .ok()
                .flatten()
                .filter(|_| is_there)
                .ok_or_else(say::changed_while_read)?;
            visit(patch, start..splitter.at.min(raw.len()), &fields)?;
        }
        Ok(())
    }
}

fn push_patched(
    raw: &[u8],
    row: Range<usize>,
    fields: &[Range<usize>],
    patch: &RowPatch,
    dialect: &Dialect,
    out: &mut Vec<u8>,
) -> Result<()> {
    let Some(changes) = &patch.fields else { return Ok(()) };
    let mut copied = row.start;
    for (place, value) in changes {
        let field = fields.get(*place).ok_or_else(say::changed_while_read)?;
        // Spaces that line the columns up are no part of the value.
        let text = &raw[field.clone()];
        let padding = if dialect.spaces[0] { text.len() - text.trim_ascii_end().len() } else { 0 };
        out.extend_from_slice(&raw[copied..field.start]);
        encode::text_field(Field(value), dialect, out)?;
        copied = field.end - padding;
    }
    out.extend_from_slice(&raw[copied..row.end]);
    Ok(())
}
