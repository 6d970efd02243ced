//! Finds a text file's delimiter and header from its first lines.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{Cursor, SeekFrom};

use crate::table::{NameIndex, Schema, stamp, value};

const DELIMITERS: [u8; 5] = [1, b'\t', b',', b';', b'|'];
const LINES: usize = 40;
const NAME_ENDINGS: [&str; 11] =
    ["id", "key", "name", "code", "date", "time", "status", "编号", "名称", "日期", "时间"];

/// What is known of a file before it is looked at.
#[derive(Clone, Copy)]
pub struct Hints<'a> {
    pub delimiter: Option<u8>,
    /// The names that a header would have.
    pub names: &'a [String],
    /// Whether a first line that could be either is a header.
    pub expect_header: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Sniffed {
    pub delimiter: u8,
    pub header: Option<Vec<String>>,
    /// Where the rows begin.
    pub body: usize,
    /// The most common number of fields.
    pub width: usize,
    /// Whether several rows were seen, all with that number.
    pub uniform: bool,
    pub spaces: [bool; 2],
    pub trailing: bool,
    pub quote_all: bool,
}

type Reader = csv::Reader<Cursor<Vec<u8>>>;
thread_local!(static READERS: RefCell<BTreeMap<u8, Reader>> = RefCell::default());

struct Line {
    cells: Vec<String>,
    bytes: std::ops::Range<usize>,
}

impl Line {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim().is_empty()).count()
    }
}

fn lines(head: &[u8], delimiter: u8) -> Vec<Line> {
    // Building a reader costs more than reading these lines, so each thread keeps its own.
    READERS.with_borrow_mut(|readers| {
        let build = || {
            csv::ReaderBuilder::new()
                .has_headers(false)
                .flexible(true)
                .delimiter(delimiter)
                .from_reader(Cursor::default())
        };
        let reader = readers.entry(delimiter).or_insert_with(build);
        *reader.get_mut() = Cursor::new(head.to_vec());
        let is_rewound = reader.seek_raw(SeekFrom::Start(0), csv::Position::new()).is_ok();
        if is_rewound { read_lines(reader, head) } else { Vec::new() }
    })
}

fn read_lines(reader: &mut Reader, head: &[u8]) -> Vec<Line> {
    let (mut lines, mut record, mut start) = (Vec::new(), csv::ByteRecord::new(), 0);
    while lines.len() < LINES && reader.read_byte_record(&mut record).unwrap_or(false) {
        let mut end = reader.position().byte() as usize;
        end += usize::from(head[..end].ends_with(b"\r") && head.get(end) == Some(&b'\n'));
        let cells = record.iter().map(|cell| String::from_utf8_lossy(cell).into_owned()).collect();
        lines.extend(Some(Line { cells, bytes: start..end }).filter(|line| line.filled() > 0));
        start = end;
    }
    lines
}

/// The most common number of fields, and how many lines have it. Of equals, the one met first.
fn usual_width(lines: &[Line]) -> (usize, usize) {
    let count = |width: usize| lines.iter().filter(|line| line.cells.len() == width).count();
    let widths = lines.iter().map(|line| (line.cells.len(), count(line.cells.len())));
    widths.min_by_key(|&(width, count)| (width == 1, Reverse(count))).unwrap_or((0, 0))
}

pub fn sniff(head: &[u8], hints: Hints) -> Sniffed {
    let present =
        DELIMITERS.into_iter().filter(|delimiter| memchr::memchr(*delimiter, head).is_some());
    let candidates: Vec<u8> =
        hints.delimiter.map_or_else(|| present.collect(), |given| vec![given]);
    let fit = |(delimiter, lines): &(u8, Vec<Line>)| {
        let (width, count) = usual_width(lines);
        let splits = lines.iter().filter(|line| line.cells.len() > 1).count();
        Reverse((
            width > 1,
            *delimiter == 1,
            splits * 100 / lines.len().max(1),
            count * 100 / lines.len().max(1),
            width,
        ))
    };
    let best =
        candidates.into_iter().map(|delimiter| (delimiter, lines(head, delimiter))).min_by_key(fit);
    let splits_most = |lines: &[Line]| {
        lines.iter().filter(|line| line.cells.len() > 1).count() * 4 >= lines.len()
    };
    let best = best.filter(|(_, lines)| hints.delimiter.is_some() || splits_most(lines));
    let (delimiter, lines) = best.unwrap_or_else(|| (b',', lines(head, b',')));

    let widest_filled = lines.iter().map(Line::filled).max().unwrap_or(0);
    // A title is narrower than the header under it; a row of data is not.
    let under_titles = |&at: &usize| {
        let filled = lines[at].filled();
        let is_under_titles = lines[..at].iter().all(|title| title.filled() < filled);
        let is_title = filled < lines.get(at + 1).map_or(0, Line::filled)
            && is_header(&lines[at + 1..], hints, false)
            || filled * 2 <= widest_filled
            || lines[at].cells[0].starts_with("# ")
                && lines[at].cells.len() != usual_width(&lines).0;
        is_under_titles && !is_title && is_header(&lines[at..], hints, at == 0)
    };
    // Whatever stands above the table's own names is a title, however wide.
    let known = NameIndex::of(hints.names);
    let is_known = |line: &Line| {
        names(&line.cells).iter().filter(|name| known.get(name).is_some()).count() * 3
            >= line.filled().max(2) * 2
    };
    let header = lines
        .iter()
        .take(3)
        .position(is_known)
        .or_else(|| (0..lines.len().min(20)).find(under_titles));
    let rows = &lines[header.map_or(0, |at| at + 1)..];
    let (width, count) = usual_width(rows);
    let first = lines.get(header.unwrap_or(0));
    let first_few = || lines[header.unwrap_or(0)..].iter().take(5);
    let is_spaced = |cells: fn(&[String]) -> &[String], has_space: fn(&String) -> bool| {
        first.is_some_and(|line| line.cells.len() > 1)
            && first_few().map(|line| cells(&line.cells)).all(|cells| {
                cells.iter().all(|cell| has_space(cell) || cell.is_empty())
                    && cells.iter().any(has_space)
            })
    };
    let after = is_spaced(|cells| &cells[1..], |cell| cell.starts_with(' '));
    let before = after && is_spaced(|cells| &cells[..cells.len() - 1], |cell| cell.ends_with(' '));
    let between_quotes = [&[b'"', delimiter][..], if after { &b" \""[..] } else { b"\"" }].concat();
    let all_quoted = |line: &Line| {
        let raw = head[line.bytes.clone()].trim_ascii();
        raw.starts_with(b"\"")
            && raw.ends_with(b"\"")
            && memchr::memmem::find_iter(raw, &between_quotes).count() + 1 >= line.cells.len()
    };
    Sniffed {
        delimiter,
        header: header.map(|at| names(&lines[at].cells)),
        body: header.map_or(0, |at| lines[at].bytes.end),
        width,
        uniform: count == rows.len() && count > 1,
        spaces: [before, after],
        trailing: header.is_some()
            && first_few().all(|line| line.cells.last().is_some_and(String::is_empty)),
        quote_all: !rows.is_empty() && rows.iter().all(all_quoted),
    }
}

fn is_typed(cell: &str) -> bool {
    let cell = cell.trim().as_bytes();
    value::is_number(cell)
        || (!cell.is_empty() && cell.iter().all(u8::is_ascii_digit))
        || stamp::evident(cell).is_some()
}

/// Whether the first of these lines names the columns of the rest.
fn is_header(lines: &[Line], hints: Hints, is_first: bool) -> bool {
    let Some((line, rows)) = lines.split_first() else { return false };
    let names = names(&line.cells);
    let expected = NameIndex::of(hints.names);
    let known = names.iter().filter(|name| expected.get(name).is_some()).count();
    if known > 0 && known * 2 >= line.filled().min(hints.names.len()) {
        return true;
    }
    let column = |index: usize| {
        let others = rows.iter().filter(|row| row.cells != line.cells);
        others.filter_map(move |row| row.cells.get(index)).filter(|cell| !cell.trim().is_empty())
    };
    let masked = |cell: &str| cell.replace(|c: char| c.is_ascii_digit(), "");
    let cells = || line.cells.iter().enumerate().filter(|(_, cell)| !cell.trim().is_empty());
    let is_named = cells().any(|(_, cell)| {
        NAME_ENDINGS.iter().any(|ending| Schema::fold(cell).ends_with(ending)) && cell != "paid"
    });
    let is_like_its_column = |(index, cell): (usize, &String)| {
        !is_named && column(index).any(|other| masked(other) == masked(cell))
    };
    let typed = cells()
        .filter(|(_, cell)| is_typed(cell) || matches!(cell.as_str(), "\\N" | "NULL"))
        .count();
    if typed > 0 || cells().any(is_like_its_column) {
        return false;
    }
    let heads_typed_column = |(index, _)| {
        column(index).take(9).filter(|cell| is_typed(cell)).count() * 2
            > column(index).take(9).count()
    };
    cells().any(heads_typed_column)
        || (is_named && hints.names.is_empty())
        || (is_first && hints.expect_header)
}

/// A header's names, without the spaces around them, a `table.` before them or blanks after them.
fn names(cells: &[String]) -> Vec<String> {
    let mut names: Vec<&str> = cells.iter().map(|cell| unquoted(cell)).collect();
    while names.pop_if(|name| name.is_empty()).is_some() {}
    let table = names
        .first()
        .and_then(|name| name.split_inclusive('.').next())
        .filter(|table| table.ends_with('.'));
    let table =
        table.filter(|table| names.iter().all(|name| name.starts_with(table))).unwrap_or("");
    names.iter().map(|name| name[table.len()..].to_owned()).collect()
}

/// After a space, a quote is not taken off by the CSV reader.
fn unquoted(cell: &str) -> &str {
    let padded = cell.strip_prefix(" \"").and_then(|rest| rest.strip_suffix('"'));
    padded.unwrap_or(cell).trim()
}
