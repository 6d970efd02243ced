//! Opens a text file: unpacks and decodes it, and finds where its rows begin.

use bytes::Bytes;
use encoding_rs::{Encoding, UTF_8};

use super::sniff::{self, Hints, Sniffed};
use super::split::{Splitter, Syntax};
use super::{BOM, TextFile, compressed, console, stray_rows, workbook};
use crate::source::content::Content;
use crate::source::input::HEAD_BYTES;
use crate::source::{Options, json, limits};
use crate::table::Dialect;
use crate::words::{Ask, Result, source as say};

impl TextFile {
    /// `head` is the start of `content`.
    pub fn open(
        content: Content,
        head: Bytes,
        name: &str,
        options: &Options,
        hints: Hints,
    ) -> Result<TextFile> {
        let (mut content, mut head, mut dialect) = into_utf8(content, head, name, options)?;
        let is_workbook = workbook::is_workbook(&head);
        let is_boxed = is_workbook || console::is_box(&head)?;
        if is_workbook {
            let records = workbook::records(&content.whole()?)?;
            options.budget.spend(records.len() as u64)?;
            content = Content::Memory(records.into());
        } else if is_boxed {
            let text = decode(&content.whole()?, UTF_8)?;
            content = Content::Memory(console::unbox(text.trim_start_matches('\u{feff}'))?.into());
        }
        if is_boxed || memchr::memchr_iter(b'\n', &head).nth(3).is_none() {
            head = whole_lines(&content, HEAD_BYTES)?;
        }
        let is_whole = head.len() as u64 == content.len();
        let end = if is_whole {
            head.len()
        } else {
            memchr::memrchr2(b'\n', b'\r', &head).map_or(head.len(), |at| at + 1)
        };
        let mark = if head.starts_with(BOM) { BOM.len() } else { 0 };
        let skip = mark + console::prompt_len(&head[mark..]);
        let lines = &head[skip..end.max(skip)];

        let json_paths = json_lines_paths(lines);
        let is_json_lines = json_paths.is_some();
        let sniffed = match json_paths {
            Some(paths) => Sniffed {
                delimiter: b',',
                header: Some(paths),
                uniform: true,
                ..Sniffed::default()
            },
            None if is_boxed => {
                sniff::sniff(lines, Hints { delimiter: Some(b','), expect_header: true, ..hints })
            }
            None => sniff::sniff(lines, hints),
        };
        let body = skip + sniffed.body;
        if (is_workbook || !is_boxed) && !is_json_lines {
            stray_rows::refuse(&content, &head, body, sniffed.delimiter, sniffed.header.is_some())?;
        }
        let preamble = Bytes::copy_from_slice(&head[..body]);
        let Sniffed { delimiter, spaces, trailing, quote_all, .. } = sniffed;
        dialect =
            Dialect { delimiter, spaces, trailing, quote_all, row_end: row_end(&head), ..dialect };
        let mut syntax =
            Syntax { is_json_lines, ..Syntax::of(if is_boxed { Dialect::CSV } else { dialect }) };
        syntax.header = header_record(&preamble, &syntax);

        let mut options = options.clone();
        if skip > mark {
            options.null.get_or_insert("NULL".into());
        }
        let rows = &head[body..end.max(body)];
        let is_settled = is_whole || is_boxed || is_json_lines;
        if !is_boxed && !is_json_lines {
            syntax =
                syntax.fitted_to(rows, is_whole, sniffed.header.as_ref().map(Vec::len), &options);
        }
        Ok(TextFile {
            width: sniffed
                .header
                .as_ref()
                .map_or_else(|| usual_width(rows, &syntax, sniffed.width), Vec::len),
            bytes_per_row: (rows.len() / memchr::memchr2_iter(b'\n', b'\r', rows).count().max(1))
                .max(1) as u64
                * if syntax.dialect.row_end.len() == 2 { 2 } else { 1 },
            whole_syntax: if is_settled { syntax.clone().into() } else { Default::default() },
            first_syntax: syntax,
            is_console: is_boxed || skip > mark,
            is_uniform: sniffed.uniform,
            header: sniffed.header,
            content,
            preamble,
            options,
        })
    }
}

/// The text, its start, and a dialect with the codec and the encoding that it had.
fn into_utf8(
    mut content: Content,
    mut head: Bytes,
    name: &str,
    options: &Options,
) -> Result<(Content, Bytes, Dialect)> {
    let codec = compressed::codec(&head, name);
    if let Some(codec) = codec {
        content = Content::Memory(compressed::unpack(codec, &content.whole()?, &options.budget)?);
        head = content.read(0..HEAD_BYTES)?;
    }
    if workbook::is_workbook(&head) {
        return Ok((content, head, Dialect::CSV));
    }
    refuse_other_formats(&head)?;
    let encoding = Encoding::for_bom(&head).map_or(options.encoding, |(encoding, _)| encoding);
    if encoding != UTF_8 {
        content = Content::Memory(decode(&content.whole()?, encoding)?.into());
        head = content.read(0..HEAD_BYTES)?;
    }
    if matches!(head[..], [1..=255, 0, 1..=255, 0, 1..=255, 0, ..]) {
        return Err(say::unmarked_utf16());
    }
    // Said now, since nothing can be learned from names and values that are not text.
    if let Err(error) = simdutf8::compat::from_utf8(&head)
        && error.error_len().is_some()
    {
        let line = memchr::memchr_iter(b'\n', &head[..error.valid_up_to()]).count() + 1;
        return Err(say::not_in_encoding("UTF-8").asking(Ask::Encoding).on_line(line as u64));
    }
    Ok((content, head, Dialect { codec, encoding, ..Dialect::CSV }))
}

/// The fields of the first lines, if they are JSON objects.
fn json_lines_paths(lines: &[u8]) -> Option<Vec<String>> {
    let text =
        str::from_utf8(lines.trim_ascii_start()).ok().filter(|text| text.starts_with('{'))?;
    json::rows(text.lines().next()?.trim()).map(|_| json::paths(text.lines().map(str::trim)))
}

fn row_end(head: &[u8]) -> &'static str {
    match memchr::memchr(b'\n', head) {
        Some(at) if head[..at].ends_with(b"\r") => "\r\n",
        None if head.contains(&b'\r') => "\r",
        _ => "\n",
    }
}

/// The header as a record, to know it when it is repeated.
fn header_record(preamble: &[u8], syntax: &Syntax) -> Vec<u8> {
    let line = preamble.trim_ascii_end().rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
    let line = line.strip_prefix(BOM).unwrap_or(line);
    let mut record = Vec::new();
    let read = Splitter::new(&line[console::prompt_len(line)..], syntax)
        .next_record(&mut record, &mut Vec::new());
    if read.is_ok() { record } else { Vec::new() }
}

/// The number of fields in the rows, if under the file's own quoting they all have one number.
fn usual_width(rows: &[u8], syntax: &Syntax, sniffed: usize) -> usize {
    let mut splitter = Splitter::new(rows, syntax);
    let mut widths = std::iter::from_fn(|| splitter.next_raw_fields().ok().flatten())
        .take(40)
        .map(|fields| fields.len());
    widths
        .next()
        .filter(|first| *first > 1 && widths.all(|width| width == *first))
        .unwrap_or(sniffed)
}

/// At least a few whole lines from the start, in about `bytes` bytes.
pub(super) fn whole_lines(content: &Content, mut bytes: u64) -> Result<Bytes> {
    loop {
        let head = content.read(0..bytes)?;
        if bytes >= content.len() {
            return Ok(head);
        }
        let is_last_try = bytes > limits::ROW_BYTES as u64;
        let mut line_ends = memchr::memrchr2_iter(b'\n', b'\r', &head);
        match line_ends.next() {
            Some(last) if is_last_try || line_ends.nth(6).is_some() => {
                return Ok(head.slice(..=last));
            }
            None if is_last_try => {
                return Err(say::row_too_long(limits::ROW_BYTES >> 20).on_line(1_u64));
            }
            _ => bytes = (bytes * 8).min(limits::ROW_BYTES as u64 + 1),
        }
    }
}

fn decode(bytes: &[u8], encoding: &'static Encoding) -> Result<String> {
    let (text, malformed) = encoding.decode_without_bom_handling(bytes);
    if malformed {
        let line = text.split('\u{fffd}').next().unwrap_or("").split('\n').count();
        return Err(say::not_in_encoding(encoding.name())
            .asking(Ask::Encoding)
            .on_line(line as u64));
    }
    Ok(text.into_owned())
}

fn refuse_other_formats(head: &[u8]) -> Result<()> {
    match head {
        _ if head.starts_with(b"SQLite format 3\0") => Err(say::sqlite_file()),
        _ if head.get(8..12) == Some(b"DUCK") && head[..24.min(head.len())].contains(&0) => {
            Err(say::duckdb_file())
        }
        [b'S', b'E', b'Q', 1..=6, ..] => Err(say::other_format("SequenceFile")),
        [b'R', b'C', b'F', 1, ..] => Err(say::other_format("RCFile")),
        [b'O', b'b', b'j', 1, ..] => Err(say::other_format("Avro")),
        [b'[', b'{' | b'\n', ..] | [b'{', b'\n', ..] => Err(say::json_document()),
        [0x89, b'L', b'Z', b'O', ..] => Err(say::other_format("LZO")),
        [0xfd, b'7', b'z', b'X', ..] => Err(say::other_format("xz")),
        _ => Ok(()),
    }
}
