//! Reads what Beeline, `df.show()` and `spark-sql` print.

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
}

/// The length of the Beeline prompt that `text` begins with.
pub fn prompt_len(text: &[u8]) -> usize {
    let line =
        text.split(|byte| *byte == b'\n').next().filter(|line| line.starts_with(b"0: jdbc:"));
    line.and_then(|line| memchr::memmem::find(line, b"> ")).map_or(0, |at| at + 2)
}

fn is_border(line: &str) -> bool {
    line.len() > 2
        && line.starts_with(['+', '|'])
        && line.contains("--")
        && line.chars().all(|c| "+-|: ".contains(c))
}

/// Whether the text is a table drawn in a box. Console forms that cannot be read are refused.
pub fn is_box(head: &[u8]) -> Result<bool> {
    let prompt = prompt_len(head);
    if prompt == 0
        && !head.starts_with(b"'")
        && !head.starts_with(b"-R")
        && memchr::memmem::find(head, b"--").is_none()
    {
        return Ok(false);
    }
    let head = String::from_utf8_lossy(&head[prompt..]);
    let first = head.lines().next().unwrap_or("");
    let is_vertical = first.starts_with("-RECORD 0")
        || (prompt > 0 && first.contains("  ") && !first.contains([',', '\t', '|', ';']));
    if is_vertical {
        return Err(say::console_vertical());
    }
    if first.starts_with('\'') && first.contains("','") {
        return Err(say::console_single_quotes());
    }
    let lines: Vec<&str> =
        head.trim_start_matches('\u{feff}').lines().take(60).map(str::trim).collect();
    let is_row = |line: &str| line.starts_with('|') && !is_border(line);
    Ok(lines.windows(2).any(|pair| {
        (is_border(pair[0]) && is_row(pair[1])) || (is_row(pair[0]) && is_border(pair[1]))
    }))
}

/// Turns a box into records, with an empty line for every other line so that numbers still hold.
pub fn unbox(text: &str) -> Result<Vec<u8>> {
    let mut out = Vec::with_capacity(text.len());
    let (mut corners, mut columns, mut padded) = (Vec::new(), None, false);
    for (number, line) in (1_u64..).zip(text[prompt_len(text.as_bytes())..].lines().map(str::trim))
    {
        if is_border(line) {
            corners = line.match_indices(['+', '|']).map(|(at, _)| at).collect();
        } else if line.starts_with("only showing top") {
            return Err(say::console_cut_rows().on_line(number));
        } else if let Some(inner) = line.strip_prefix('|') {
            let mut cells: Vec<&str> =
                inner.strip_suffix('|').unwrap_or(inner).split('|').collect();
            if columns.is_none() {
                padded = cells.iter().all(|cell| cell.starts_with(' ') && cell.ends_with(' '));
            }
            let expected = *columns.get_or_insert(cells.len());
            if cells.len() != expected || !inner.ends_with('|') {
                // Beeline pads by characters and Spark by screen columns.
                let by_position = cut_at(line, &corners, |_| 1)
                    .or_else(|| cut_at(line, &corners, |c| c.width().unwrap_or(0)));
                cells = by_position
                    .filter(|cells| cells.len() == expected)
                    .ok_or_else(|| say::console_ragged().on_line(number))?;
            }
            let cells = cells.iter().map(|cell| cell.trim_matches(' '));
            if let Some(cut) = cells
                .clone()
                .find(|cell| !padded && cell.ends_with("...") && cell.chars().count() == CUT_WIDTH)
            {
                return Err(say::console_cut_cell(cut).on_line(number));
            }
            record::push_record(
                &mut out,
                cells.map(|cell| Some(cell).filter(|cell| !matches!(*cell, "NULL" | "null"))),
            );
            continue;
        }
        out.push(b'\n');
    }
    Ok(out)
}

/// The cells between the bars that stand under the border's corners, if all of them do.
fn cut_at<'a>(
    line: &'a str,
    corners: &[usize],
    width: impl Fn(char) -> usize,
) -> Option<Vec<&'a str>> {
    let mut column = 0;
    let bars: Vec<usize> = (line.char_indices())
        .filter_map(|(at, c)| {
            column += width(c);
            (c == '|' && corners.binary_search(&(column - 1)).is_ok()).then_some(at)
        })
        .collect();
    (bars.len() == corners.len())
        .then(|| bars.windows(2).map(|pair| &line[pair[0] + 1..pair[1]]).collect())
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
