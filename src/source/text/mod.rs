//! Text files: delimited, compressed, drawn by a console, or JSON lines.

mod blocks;
mod compressed;
mod console;
mod fit;
mod open;
mod own_syntax;
mod pick;
mod separators;
mod sniff;
mod split;
mod stray_rows;
mod workbook;

use std::ops::Range;
use std::sync::OnceLock;

use bytes::Bytes;
pub use compressed::Budget;
pub(super) use fit::is_filler;
pub(super) use separators::Separators;
pub(super) use sniff::Hints;
pub use split::Splitter;
use split::{Stop, Syntax};

use super::content::Content;
use super::piece::{FileRead, Piece};
use super::shape::Shape;
use super::{Head, Options, Pick, Source};
use crate::table::{Dialect, Quoting, Zone, record};
use crate::words::{Result, source as say};

const BOM: &[u8] = "\u{feff}".as_bytes();

pub struct TextFile {
    /// Its text in UTF-8, unpacked.
    content: Content,
    /// The bytes above the first row: a byte-order mark, titles and the header.
    pub preamble: Bytes,
    header: Option<Vec<String>>,
    width: usize,
    is_uniform: bool,
    is_console: bool,
    bytes_per_row: u64,
    options: Options,
    /// The syntax as its first rows show it.
    first_syntax: Syntax,
    /// The syntax as all its rows show it, once a later row has not fitted the first.
    whole_syntax: OnceLock<Syntax>,
}

impl TextFile {
    fn syntax(&self) -> &Syntax {
        self.whole_syntax.get().unwrap_or(&self.first_syntax)
    }

    /// Reads with the file's syntax. The first `\N` or `\"` may be a million rows in, so a row
    /// that does not fit has the whole file looked at, and read a second time.
    fn with_own_syntax<T>(
        &self,
        read: impl Fn(&Syntax) -> std::result::Result<T, Stop>,
    ) -> Result<T> {
        let result =
            match read(self.syntax()) {
                Err(stop) if self.whole_syntax.get().is_none() && !stop.is_final() => {
                    let rows = self.content.whole()?.slice(self.preamble.len()..);
                    let width = self.header.as_ref().map(Vec::len);
                    read(self.whole_syntax.get_or_init(|| {
                        self.first_syntax.fitted_to(&rows, true, width, &self.options)
                    }))
                }
                other => other,
            };
        result.map_err(|stop| match stop {
            Stop::Failed(error) => error,
            Stop::OpenQuote(_) | Stop::Unforeseen => say::unclosed_quote(),
        })
    }

    pub fn dialect(&self) -> &Dialect {
        &self.syntax().dialect
    }

    pub fn is_uniform(&self) -> bool {
        self.is_uniform
    }

    pub fn is_json_lines(&self) -> bool {
        self.first_syntax.is_json_lines
    }

    /// Whether rows can be written that would be at home in it.
    pub fn is_writable(&self) -> bool {
        let Dialect { encoding, quoting, .. } = self.dialect();
        !self.is_console
            && !self.is_json_lines()
            && *quoting != Quoting::Nul
            && encoding.output_encoding() == *encoding
    }

    /// Some of its text, as it stands.
    pub fn raw(&self, range: Range<u64>) -> Result<Bytes> {
        self.content.read(range)
    }

    pub fn splitter<'a>(&'a self, text: &'a [u8]) -> Splitter<'a> {
        Splitter::new(text, self.syntax())
    }

    fn preamble_lines(&self) -> u64 {
        memchr::memchr_iter(b'\n', &self.preamble).count() as u64
    }

    fn first_rows(&self, rows: usize, syntax: &Syntax) -> std::result::Result<Head, Stop> {
        let head = open::whole_lines(
            &self.content,
            self.preamble.len() as u64 + rows as u64 * self.bytes_per_row * 2,
        )?;
        let text = head.get(self.preamble.len()..).unwrap_or_default();
        let (mut splitter, mut found) = (Splitter::new(text, syntax), Head::new());
        let (mut record, mut ends) = (Vec::new(), Vec::new());
        while found.len() < rows && !syntax.is_json_lines {
            record.clear();
            match splitter.next_record(&mut record, &mut ends) {
                Ok(Some(_))
                    if is_filler(&record, &syntax.header)
                        || fit::is_chatter(&record, ends.len(), self.width) => {}
                Ok(Some(_)) => found.push(record::values(&record)),
                Err(Stop::Unforeseen) => return Err(Stop::Unforeseen),
                Err(Stop::Failed(error)) if found.is_empty() => {
                    return Err(error.after_lines(self.preamble_lines()).into());
                }
                // The load itself will report what is wrong, in its place.
                _ => break,
            }
        }
        Ok(found)
    }
}

impl Source for TextFile {
    fn header(&self) -> Option<&[String]> {
        self.header.as_deref()
    }

    fn width(&self) -> usize {
        self.width
    }

    fn size(&self) -> u64 {
        self.content.len()
    }

    fn estimated_rows(&self) -> u64 {
        self.size() / self.bytes_per_row
    }

    fn head(&self, rows: usize) -> Result<Head> {
        self.with_own_syntax(|syntax| self.first_rows(rows, syntax))
    }

    fn sample(&self, pick: Pick, shape: &Shape, _: Option<Zone>) -> Result<Vec<Vec<u8>>> {
        self.with_own_syntax(|syntax| self.pick(pick, shape, syntax))
    }

    fn load(&self, read: &FileRead) -> Result<Vec<Piece>> {
        self.with_own_syntax(|syntax| self.load_blocks(read, syntax))
    }

    fn as_text(&self) -> Option<&TextFile> {
        Some(self)
    }
}
