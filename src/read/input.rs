//! Opens one file of any format, far enough to know its columns. A new format plugs in here.

use std::sync::Arc;

use bytes::Bytes;
use encoding_rs::{Encoding, UTF_8};
use rayon::prelude::*;

use super::columnar::{self, Columnar};
use super::compressed::{self, Budget};
use super::content::Content;
use super::habits::{Habit, Habits, Kind, Stop};
use super::layout::{self, DataFile};
use super::shape::{BOM, Shape};
use super::sniff::{self, Hints, Sniffed};
use super::split::{Splitter, Syntax};
use super::{Clock, console, dated, edges, limits};
use crate::table::{Dialect, Quoting, record};
use crate::words::{Result, read as say};

const HEAD_BYTES: u64 = 16 << 10;

/// What the user has said about the files.
#[derive(Debug)]
pub struct Options {
    pub delimiter: Option<u8>,
    pub null: Option<String>,
    pub encoding: &'static Encoding,
    pub(super) budget: Budget,
}

impl Options {
    pub fn new(delimiter: Option<u8>, null: Option<String>, encoding: &'static Encoding, max_gib: f64) -> Options {
        Options { delimiter, null, encoding, budget: Budget::new(max_gib) }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Format {
    Text,
    /// A console's output; one drawn in a box has been turned into records.
    Console {
        boxed: bool,
    },
    Columnar(Columnar),
}

/// A file's first rows, in its own columns.
pub type Sample = Vec<Vec<Option<String>>>;

#[derive(Clone, Debug)]
pub struct Input {
    pub file: DataFile,
    /// The bytes above the first row: a byte-order mark, titles and the header.
    pub preamble: Bytes,
    pub(super) content: Content,
    pub(super) format: Format,
    sniffed: Arc<Sniffed>,
    dialect: Dialect,
}

impl Input {
    /// Opens files in parallel. Those that begin as the first does are taken to be like it.
    pub fn open_all(
        files: &[DataFile],
        options: &Options,
        names: &[String],
        others_headerless: bool,
    ) -> Result<Vec<Input>> {
        let open = |file: &DataFile, like: Option<&Input>| {
            let names = like.and_then(Input::header).filter(|_| names.is_empty()).unwrap_or(names);
            let headerless =
                like.filter(|like| !like.is_empty()).map_or(others_headerless, |like| like.header().is_none());
            let is_csv = matches!(layout::split_extension(file.file_name()).1, Some("csv" | "tsv"));
            let hints =
                Hints { delimiter: options.delimiter, names, expect_header: is_csv && !headerless && names.is_empty() };
            Input::open(file, options, hints, like).map_err(|error| error.in_file(&file.name))
        };
        let Some((first, rest)) = files.split_first() else { return Ok(Vec::new()) };
        let first = open(first, None)?;
        let rest: Vec<Result<Input>> = rest.par_iter().with_min_len(4).map(|file| open(file, Some(&first))).collect();
        std::iter::once(Ok(first)).chain(rest).collect()
    }

    fn open(file: &DataFile, options: &Options, hints: Hints, like: Option<&Input>) -> Result<Input> {
        let mut content = file
            .held
            .clone()
            .map_or_else(|| Content::open(&file.path, &options.budget), |bytes| Ok(Content::Memory(bytes)))?;
        let mut head = content.read(0..HEAD_BYTES)?;
        let mut dialect = Dialect { null: options.null.clone().filter(|null| !null.is_empty()), ..Dialect::CSV };
        if let Some(columnar) = Columnar::recognise(&head) {
            let (names, width) = columnar::columns(columnar, &content)?;
            let sniffed = Sniffed { header: names, width, uniform: true, ..Sniffed::default() }.into();
            return Input {
                file: file.clone(),
                preamble: Bytes::new(),
                content,
                format: Format::Columnar(columnar),
                sniffed,
                dialect,
            }
            .checked();
        }
        dialect.codec = compressed::codec(&head, file.file_name());
        if let Some(codec) = dialect.codec {
            content = Content::Memory(compressed::unpack(codec, &content.whole()?, &options.budget)?);
            head = content.read(0..HEAD_BYTES)?;
        }
        refuse_other_formats(&head)?;
        dialect.encoding = Encoding::for_bom(&head).map_or(options.encoding, |(encoding, _)| encoding);
        if dialect.encoding != UTF_8 {
            content = Content::Memory(decode(&content.whole()?, dialect.encoding)?.into());
            head = content.read(0..HEAD_BYTES)?;
        }
        if matches!(head[..], [1..=255, 0, 1..=255, 0, 1..=255, 0, ..]) {
            return Err(say::unmarked_utf16());
        }
        let boxed = console::is_box(&head)?;
        if boxed {
            let text = decode(&content.whole()?, UTF_8)?;
            content = Content::Memory(console::unbox(text.trim_start_matches('\u{feff}'))?.into());
        }
        if matches!(content, Content::Memory(_)) || head.iter().filter(|byte| **byte == b'\n').take(4).count() < 4 {
            head = whole_lines(&content, HEAD_BYTES)?;
        }
        let mark = if head.starts_with(BOM) { BOM.len() } else { 0 };
        let skip = mark + console::prompt_len(&head[mark..]);
        let like = like.filter(|like| {
            like.header().is_some() && like.preamble.ends_with(b"\n") && head.starts_with(&like.preamble)
        });
        let (sniffed, body) = match like {
            Some(like) => (like.sniffed.clone(), like.preamble.len()),
            None => {
                let end = if (head.len() as u64) < content.len() {
                    memchr::memrchr(b'\n', &head).unwrap_or(head.len())
                } else {
                    head.len()
                };
                let hints = if boxed { Hints { delimiter: Some(b','), expect_header: true, ..hints } } else { hints };
                let sniffed = sniff::sniff(&head[skip..end.max(skip)], hints);
                let mut body = skip + sniffed.body;
                body += head[body..].iter().take(1).filter(|byte| **byte == b'\n' && body == end).count();
                (Arc::new(sniffed), body)
            }
        };
        let format = if boxed || skip > mark { Format::Console { boxed } } else { Format::Text };
        if !boxed {
            edges::confirm(&content, &head, body, sniffed.delimiter, sniffed.header.is_some())?;
        }
        let row_end = match memchr::memchr(b'\n', &head) {
            Some(at) if head[..at].ends_with(b"\r") => "\r\n",
            None if head.contains(&b'\r') => "\r",
            _ => "\n",
        };
        let Sniffed { delimiter, spaces, trailing, quote_all, .. } = *sniffed;
        dialect = Dialect { delimiter, spaces, trailing, quote_all, row_end, ..dialect };
        Input { file: file.clone(), preamble: Bytes::copy_from_slice(&head[..body]), content, format, sniffed, dialect }
            .checked()
    }

    fn checked(self) -> Result<Input> {
        if self.width() > limits::COLUMNS {
            Err(say::too_many_columns(self.width(), limits::COLUMNS))
        } else {
            Ok(self)
        }
    }

    pub fn header(&self) -> Option<&[String]> {
        self.sniffed.header.as_deref()
    }

    /// The number of columns: the header's, or that of most rows.
    pub fn width(&self) -> usize {
        self.header().map_or(self.sniffed.width, <[String]>::len)
    }

    /// Whether its first rows all have as many fields as each other.
    pub fn is_uniform(&self) -> bool {
        self.sniffed.uniform
    }

    /// Whether it has neither a header nor a row.
    pub fn is_empty(&self) -> bool {
        self.header().is_none() && self.sniffed.width == 0
    }

    pub fn size(&self) -> u64 {
        self.content.len()
    }

    pub fn is_columnar(&self) -> bool {
        matches!(self.format, Format::Columnar(_))
    }

    pub fn kind(&self) -> Kind {
        (self.dialect.delimiter, self.header().is_some())
    }

    /// Learns what the file's name and punctuation give away about the engine that wrote it.
    pub fn suggest(&self, habits: &mut Habits) {
        let name = self.file.file_name();
        if self.is_empty() || !matches!(self.format, Format::Text) {
            return;
        }
        if self.header().is_none() && (self.dialect.delimiter == 1 || dated::is_hive_name(name)) {
            habits.learn(self.kind(), Habit::Null("\\N"));
            habits.learn(self.kind(), Habit::Quoting(Quoting::None));
        } else if name.starts_with("part-") && name.contains("c000") {
            habits.learn(self.kind(), Habit::Quoting(Quoting::Backslash));
        }
    }

    pub(super) fn syntax(&self, habits: &Habits, options: &Options) -> Syntax {
        let (mut dialect, kind) = (self.dialect.clone(), self.kind());
        match self.format {
            Format::Text => habits.apply(kind, &mut dialect),
            Format::Console { boxed: false } => {
                habits.apply(kind, &mut dialect);
                dialect.null = Some("NULL".into());
            }
            _ => return Syntax { dialect: Dialect::CSV, kind, null_words: &[] },
        }
        let null_words: &[&str] = match (&options.null, dialect.null.as_deref()) {
            (Some(_), _) => {
                dialect.null.clone_from(&self.dialect.null);
                &[]
            }
            (_, None) if dialect.delimiter == b'\t' => &["\\N", "NULL"],
            (_, None | Some("NULL")) if matches!(self.format, Format::Text) => &["\\N"],
            _ => &[],
        };
        Syntax { dialect, kind, null_words }
    }

    /// How to write rows that would be at home in this file, if that can be done.
    pub fn dialect(&self, habits: &Habits, options: &Options) -> Option<Dialect> {
        let dialect = self.syntax(habits, options).dialect;
        let can_encode = dialect.encoding.output_encoding() == dialect.encoding;
        (matches!(self.format, Format::Text) && dialect.quoting != Quoting::Nul && can_encode).then_some(dialect)
    }

    /// The header as the careful path would give it.
    pub(super) fn header_record(&self, syntax: &Syntax) -> Vec<u8> {
        let line = self.preamble.trim_ascii_end().rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
        let line = line.strip_prefix(BOM).unwrap_or(line);
        let mut record = Vec::new();
        let read = Splitter::new(&line[console::prompt_len(line)..], syntax).next_record(&mut record, &mut Vec::new());
        if read.is_ok() { record } else { Vec::new() }
    }

    /// Up to `rows` of the first rows.
    pub fn sample(
        &self,
        rows: usize,
        habits: &Habits,
        options: &Options,
        clock: &Clock,
    ) -> std::result::Result<Sample, Stop> {
        let located = |error: crate::words::Error| error.in_file(&self.file.name);
        if let Format::Columnar(columnar) = self.format {
            return Ok(columnar::sample(columnar, &self.content, rows, clock).map_err(located)?);
        }
        let head = whole_lines(&self.content, self.preamble.len() as u64 + rows as u64 * 160).map_err(located)?;
        let syntax = self.syntax(habits, options);
        let filler = Shape { header: self.header_record(&syntax), ..Shape::default() };
        let mut splitter = Splitter::new(head.get(self.preamble.len()..).unwrap_or_default(), &syntax);
        let (mut sample, mut record, mut ends) = (Vec::new(), Vec::new(), Vec::new());
        while sample.len() < rows {
            record.clear();
            match splitter.next_record(&mut record, &mut ends) {
                Ok(Some(_))
                    if filler.is_filler(&record) || (ends.len() < self.width() && console::is_chatter(&record)) => {}
                Ok(Some(_)) => sample.push(record::values(&record)),
                Err(learned @ Stop::Learned(..)) => return Err(learned),
                Err(Stop::Failed(error)) if sample.is_empty() => {
                    return Err(located(error.after_lines(self.preamble_lines())).into());
                }
                // The load itself will report what is wrong, in its place.
                _ => break,
            }
        }
        Ok(sample)
    }

    pub(super) fn preamble_lines(&self) -> u64 {
        memchr::memchr_iter(b'\n', &self.preamble).count() as u64
    }
}

/// At least a few whole lines from the start, in about `bytes` bytes.
fn whole_lines(content: &Content, mut bytes: u64) -> Result<Bytes> {
    loop {
        let head = content.read(0..bytes)?;
        if bytes >= content.len() {
            return Ok(head);
        }
        let is_last_try = bytes > limits::ROW_BYTES as u64;
        let mut line_ends = memchr::memrchr2_iter(b'\n', b'\r', &head);
        match line_ends.next() {
            Some(last) if is_last_try || line_ends.nth(6).is_some() => return Ok(head.slice(..=last)),
            None if is_last_try => return Err(say::row_too_long(limits::ROW_BYTES >> 20).on_line(1_u64)),
            _ => bytes = (bytes * 8).min(limits::ROW_BYTES as u64 + 1),
        }
    }
}

fn decode(bytes: &[u8], encoding: &'static Encoding) -> Result<String> {
    let (text, malformed) = encoding.decode_without_bom_handling(bytes);
    if malformed {
        let line = text.split('\u{fffd}').next().unwrap_or("").split('\n').count();
        return Err(say::not_in_encoding(encoding.name()).on_line(line as u64));
    }
    Ok(text.into_owned())
}

fn refuse_other_formats(head: &[u8]) -> Result<()> {
    match head {
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => Err(say::workbook()),
        [b'S', b'E', b'Q', 1..=6, ..] => Err(say::other_format("SequenceFile")),
        [b'R', b'C', b'F', 1, ..] => Err(say::other_format("RCFile")),
        [b'O', b'b', b'j', 1, ..] => Err(say::other_format("Avro")),
        [b'{', b'"', ..] | [b'[', b'{' | b'\n', ..] => Err(say::other_format("JSON")),
        [0x89, b'L', b'Z', b'O', ..] => Err(say::other_format("LZO")),
        [0xfd, b'7', b'z', b'X', ..] => Err(say::other_format("xz")),
        _ => Ok(()),
    }
}
