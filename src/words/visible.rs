//! Users' text as it may safely and honestly be shown on a terminal.

use std::borrow::Cow;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Whether a character draws nothing, moves the cursor or passes for a space.
fn is_hidden(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{a0}' | '\u{ad}' | '\u{61c}' | '\u{feff}')
        || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202f}' | '\u{2060}'..='\u{2069}')
}

/// Text with its hidden characters written as escapes.
pub fn text(text: &str) -> Cow<'_, str> {
    if !text.contains(is_hidden) {
        return text.into();
    }
    let shown = text.chars().map(|c| match c {
        '\n' | '\r' | '\t' => c.escape_default().to_string(),
        c if c.is_ascii_control() => format!("\\x{:02x}", c as u8),
        c if is_hidden(c) => c.escape_unicode().to_string(),
        c => c.to_string(),
    });
    shown.collect::<String>().into()
}

/// A cell: NULL is named, the empty string is quoted, and spaces at either end are marked.
pub fn cell(value: Option<&str>, space: &str) -> String {
    let Some(value) = value else { return "NULL".into() };
    if value.is_empty() || value == "NULL" {
        return format!("\"{value}\"");
    }
    let value = text(value);
    let after = value.trim_start();
    let inner = after.trim_end();
    let marks = |spaces: &str| space.repeat(spaces.chars().count());
    format!("{}{inner}{}", marks(&value[..value.len() - after.len()]), marks(&after[inner.len()..]))
}

/// The longest start of `text` that fits `width` columns, with `ellipsis` if any is cut.
pub fn clip<'a>(text: &'a str, width: usize, ellipsis: &str) -> Cow<'a, str> {
    if text.width() <= width {
        return text.into();
    }
    let Some(mut room) = width.checked_sub(ellipsis.width()) else { return "".into() };
    let fits =
        |c: &char| room.checked_sub(c.width().unwrap_or(0)).map(|left| room = left).is_some();
    (text.chars().take_while(fits).collect::<String>() + ellipsis).into()
}

/// As much of the start and the end of `text` as fits `width` columns.
pub fn clip_middle(text: &str, width: usize, ellipsis: &str) -> String {
    if text.width() <= width {
        return text.into();
    }
    let mut ends = text.char_indices().map(|(at, _)| &text[at..]);
    let end = ends.find(|end| end.width() <= width / 2).unwrap_or_default();
    format!("{}{end}", clip(text, width - end.width(), ellipsis))
}

/// `text` followed by spaces up to `width` columns.
pub fn pad(text: &str, width: usize) -> String {
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_that_differ_look_different() {
        let shown =
            [None, Some(""), Some("NULL"), Some(" a b "), Some("a\u{1b}[2J\n"), Some("a\u{200b}")];
        let shown = shown.map(|value| cell(value, "·"));
        assert_eq!(shown, ["NULL", "\"\"", "\"NULL\"", "·a b·", "a\\x1b[2J\\n", "a\\u{200b}"]);
    }

    #[test]
    fn chinese_is_clipped_by_columns() {
        assert_eq!(clip("北京市朝阳区", 6, "…"), "北京…");
        assert_eq!(pad("北京", 6), "北京  ");
    }
}
