//! Reads what the consoles of Hive, Spark, PostgreSQL, MySQL, SQLite and DuckDB print.

use unicode_width::UnicodeWidthChar;

use crate::table::record;
use crate::words::{Result, source as say};

const CHATTER: [&str; 9] = [
    "Time taken",
    "0: jdbc:",
    "Closing: ",
    "spark-sql",
    "hive>",
    "WARN",
    "INFO ",
    "Beeline version",
    "```",
];
const CUT_WIDTH: usize = 20;

/// Whether a line is the console talking, and not a row.
pub fn is_chatter(line: &[u8]) -> bool {
    let line = String::from_utf8_lossy(line);
    let line = line.trim_start_matches('"');
    CHATTER.iter().any(|start| line.starts_with(start))
        || line.contains(" selected (")
        || line.trim() == "OK"
        || is_row_count(line.trim())
}

/// The last line of psql's result.
fn is_row_count(line: &str) -> bool {
    let count = line.strip_prefix('(').and_then(|line| line.split_once(' '));
    count.is_some_and(|(count, rest)| {
        count.parse::<u64>().is_ok() && ["rows)", "row)", "行记录)"].contains(&rest)
    })
}

/// The length of the Beeline prompt that `text` begins with.
pub fn prompt_len(text: &[u8]) -> usize {
    let line =
        text.split(|byte| *byte == b'\n').next().filter(|line| line.starts_with(b"0: jdbc:"));
    line.and_then(|line| memchr::memmem::find(line, b"> ")).map_or(0, |at| at + 2)
}

/// How a console draws its tables.
#[derive(Clone, Copy, PartialEq)]
enum Drawing {
    /// With `+`, `-` and `|`, all round.
    Ascii,
    /// With Unicode's lines, as SQLite and DuckDB do.
    Lines,
    /// With bars between the columns only, as psql does.
    Open,
}

impl Drawing {
    fn of(text: &str) -> Option<Drawing> {
        let lines: Vec<&str> =
            text.trim_start_matches('\u{feff}').lines().take(60).map(str::trim).collect();
        let shows = |drawing: Drawing, pair: &[&str]| {
            let has_top =
                drawing != Drawing::Open && drawing.is_border(pair[0]) && drawing.is_row(pair[1]);
            has_top || (drawing.is_row(pair[0]) && drawing.is_border(pair[1]))
        };
        let drawings = [Drawing::Ascii, Drawing::Lines, Drawing::Open];
        lines.windows(2).find_map(|pair| drawings.into_iter().find(|drawing| shows(*drawing, pair)))
    }

    fn bar(self) -> char {
        if self == Drawing::Lines { '│' } else { '|' }
    }

    fn is_border(self, line: &str) -> bool {
        let is_made_of = |signs: &str| line.chars().all(|c| signs.contains(c));
        match self {
            Drawing::Ascii => {
                line.starts_with(['+', '|']) && line.contains("--") && is_made_of("+-|: ")
            }
            Drawing::Lines => line.contains('─') && is_made_of("─┌┬┐├┼┤└┴┘╭╮╰╯"),
            Drawing::Open => line.starts_with("--") && line.contains("-+-") && is_made_of("+-"),
        }
    }

    fn is_row(self, line: &str) -> bool {
        let has_bar =
            if self == Drawing::Open { line.contains('|') } else { line.starts_with(self.bar()) };
        has_bar && !self.is_border(line)
    }
}

/// Whether the text is a table drawn in a box. Console forms that cannot be read are refused.
pub fn is_box(head: &[u8]) -> Result<bool> {
    let prompt = prompt_len(head);
    if prompt == 0
        && !head.starts_with(b"'")
        && !head.starts_with(b"-R")
        && !head.starts_with(b"***")
        && memchr::memmem::find(head, b"--").is_none()
        && memchr::memmem::find(head, "─".as_bytes()).is_none()
    {
        return Ok(false);
    }
    let head = String::from_utf8_lossy(&head[prompt..]);
    let first = head.lines().next().unwrap_or("");
    let is_vertical = first.starts_with("-RECORD 0")
        || first.starts_with("-[ RECORD 1 ]")
        || first.contains("*** 1. row ***")
        || (prompt > 0 && first.contains("  ") && !first.contains([',', '\t', '|', ';']));
    if is_vertical {
        return Err(say::console_vertical());
    }
    if first.starts_with('\'') && first.contains("','") {
        return Err(say::console_single_quotes());
    }
    Ok(Drawing::of(&head).is_some())
}

/// Turns a box into records, with an empty line for every other line so that numbers still hold.
pub fn unbox(text: &str) -> Result<Vec<u8>> {
    let text = &text[prompt_len(text.as_bytes())..];
    let drawing = Drawing::of(text).unwrap_or(Drawing::Ascii);
    let lines: Vec<&str> = text.lines().collect();
    // DuckDB prints NULL. In psql's and SQLite's tables it looks like the empty string.
    let has_types = drawing == Drawing::Lines
        && lines
            .iter()
            .skip_while(|line| !drawing.is_row(line))
            .take_while(|line| drawing.is_row(line))
            .count()
            == 2;
    let is_empty_null = drawing != Drawing::Ascii && !has_types;
    let mut out = Vec::with_capacity(text.len());
    let (mut corners, mut columns, mut padded, mut rows) = (Vec::new(), None, false, 0);
    for (number, &raw) in (1_u64..).zip(&lines) {
        let line = raw.trim();
        if drawing.is_border(line) {
            let signs = line.chars().enumerate().filter(|(_, c)| !"-─: ".contains(*c));
            corners = signs.map(|(at, _)| at).collect();
        } else if line.starts_with("only showing top") || (has_types && line.contains(" shown)")) {
            return Err(say::console_cut_rows().on_line(number));
        } else if drawing.is_row(line) && (drawing != Drawing::Lines || corners.len() > 2) {
            rows += 1;
            let cells = cells(drawing, raw, &corners, columns)
                .ok_or_else(|| say::console_ragged().on_line(number))?;
            if columns.replace(cells.len()).is_none() {
                padded = drawing == Drawing::Open
                    || cells.iter().all(|cell| cell.starts_with(' ') && cell.ends_with(' '));
            }
            let cells = cells.iter().map(|cell| cell.trim_matches(' '));
            let is_cut = |cell: &&str| {
                (!padded && cell.ends_with("...") && cell.chars().count() == CUT_WIDTH)
                    || (has_types && cell.ends_with('…'))
            };
            if let Some(cut) = cells.clone().find(is_cut) {
                return Err(say::console_cut_cell(cut).on_line(number));
            }
            if has_types && cells.clone().all(|cell| cell == "·") {
                return Err(say::console_cut_rows().on_line(number));
            }
            if !(has_types && rows == 2) {
                let is_null = |cell: &&str| {
                    matches!(*cell, "NULL" | "null") || (is_empty_null && cell.is_empty())
                };
                record::push_record(
                    &mut out,
                    cells.map(|cell| Some(cell).filter(|cell| !is_null(cell))),
                );
                continue;
            }
        }
        out.push(b'\n');
    }
    Ok(out)
}

/// The cells of a row with their padding, if it has as many as the rows before it.
fn cells<'a>(
    drawing: Drawing,
    line: &'a str,
    corners: &[usize],
    expected: Option<usize>,
) -> Option<Vec<&'a str>> {
    let (bar, is_open) = (drawing.bar(), drawing == Drawing::Open);
    let line = if is_open { line } else { line.trim() };
    let mut cells: Vec<&str> = line.split(bar).collect();
    let outer = if is_open { 0 } else { 2 };
    if expected.is_some_and(|expected| cells.len() != expected + outer) {
        // Beeline pads by characters and Spark by screen columns.
        cells = cut_at(line, bar, corners, |_| 1)
            .or_else(|| cut_at(line, bar, corners, |c| c.width().unwrap_or(0)))?;
    }
    if is_open {
        // psql marks a value that goes on below with a `+` in the place of its last space.
        let goes_on =
            cells.iter().rev().skip(1).any(|cell| cell.ends_with('+')) || line.ends_with(" +");
        return (!goes_on && expected.is_none_or(|count| count == cells.len())).then_some(cells);
    }
    let is_closed = cells.len() > 2 && cells.pop() == Some("");
    (is_closed && expected.is_none_or(|count| count + 1 == cells.len())).then(|| cells.split_off(1))
}

/// The cells around the bars that stand under the border's corners, if all of them do.
fn cut_at<'a>(
    line: &'a str,
    bar: char,
    corners: &[usize],
    width: impl Fn(char) -> usize,
) -> Option<Vec<&'a str>> {
    let mut column = 0;
    let bars: Vec<usize> = (line.char_indices())
        .filter_map(|(at, c)| {
            column += width(c);
            (c == bar && corners.binary_search(&(column - 1)).is_ok()).then_some(at)
        })
        .collect();
    let starts = [0].into_iter().chain(bars.iter().map(|at| at + bar.len_utf8()));
    let ends = bars.iter().copied().chain([line.len()]);
    (bars.len() == corners.len())
        .then(|| starts.zip(ends).map(|(start, end)| &line[start..end]).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn any_box_keeps_its_line_numbers_or_is_refused(text in "([+|]([-a 中|]{0,4}[+|]){0,4}\n){0,6}") {
            if let Ok(records) = unbox(&text) {
                assert_eq!(record::records(&records).count(), text.lines().count());
            }
        }
    }
}
