//! Finds a text file's quoting and its word for NULL, from its own bytes alone.

use super::fit;
use super::split::{DATABASE_ESCAPES, Splitter, Syntax, doubled_backslashes};
use crate::source::Options;
use crate::table::{Dialect, Quoting, record, stamp, value};

const HIVE_NULL: &str = "\\N";

impl Syntax {
    /// The syntax under which `text`, the file's rows or the first of them, reads best.
    pub(super) fn fitted_to(
        &self,
        text: &[u8],
        is_whole: bool,
        width: Option<usize>,
        options: &Options,
    ) -> Syntax {
        let mut syntax = Syntax { unseen_nulls: &[], has_unseen_quoting: false, ..self.clone() };
        let has_quotes = text.contains(&b'"');
        syntax.dialect.quoting = options.quoting.unwrap_or_else(|| syntax.quoting(text, width));
        let is_open =
            options.quoting.is_none() && !has_quotes && syntax.dialect.quoting == Quoting::Doubled;
        syntax.dialect.may_be_unquoted = is_open && self.may_be_hives();
        syntax.dialect.null = match &options.null {
            Some(given) => Some(given.clone()).filter(|word| !word.is_empty()),
            None => syntax.null_word(text),
        };
        if !is_whole {
            syntax.has_unseen_quoting =
                options.quoting.is_none() && self.may_be_hives() && self.dialect.delimiter != 1;
            syntax.unseen_nulls = match syntax.dialect.null.as_deref() {
                _ if options.null.is_some() => &[],
                None if self.dialect.delimiter == b'\t' => &[HIVE_NULL, "NULL"],
                Some(HIVE_NULL) => &[],
                _ => &[HIVE_NULL],
            };
        }
        syntax
    }

    /// Hive, PostgreSQL and their consoles write values as they are. Only a header over another
    /// separator than a tab rules them out.
    fn may_be_hives(&self) -> bool {
        matches!(self.dialect.delimiter, b'\t' | 1) || self.header.is_empty()
    }

    /// Of the quotings that the text could have, the first under which the fewest rows go wrong.
    fn quoting(&self, text: &[u8], width: Option<usize>) -> Quoting {
        let has = |byte: u8| text.contains(&byte);
        let looks_unquoted = self.dialect.delimiter == 1
            || (self.may_be_hives()
                && (self.has_bare_quote(text) || self.has_field(text, HIVE_NULL)));
        // Hive's tables with commas are declared ESCAPED BY, or their first comma would break them.
        let looks_escaped = match self.dialect.delimiter {
            b',' => self.may_be_hives() && doubled_backslashes(text, b"N") > Some(0),
            b'\t' => doubled_backslashes(text, DATABASE_ESCAPES) > Some(0),
            _ => false,
        };
        let candidates = [
            (Quoting::Escapes, looks_escaped),
            (Quoting::None, looks_unquoted),
            (Quoting::Doubled, self.dialect.delimiter != 1 || has(b'"')),
            (Quoting::Backslash, has(b'\\') && has(b'"')),
            (Quoting::None, self.may_be_hives() && has(b'"')),
            (Quoting::Escapes, has(b'\\')),
            (Quoting::Nul, has(0)),
        ];
        let possible: Vec<Quoting> =
            candidates.iter().filter(|(_, may_be)| *may_be).map(|(quoting, _)| *quoting).collect();
        let mut best = (usize::MAX, possible[0]);
        for &quoting in possible.iter().filter(|_| possible.len() > 1) {
            let misread = self.with(quoting).misread_rows(text, width);
            best = std::cmp::min_by_key(best, (misread, quoting), |(misread, _)| *misread);
            if misread == 0 {
                break;
            }
        }
        best.1
    }

    fn with(&self, quoting: Quoting) -> Syntax {
        Syntax { dialect: Dialect { quoting, ..self.dialect.clone() }, ..self.clone() }
    }

    /// Whether a quote stands within a field that is not quoted, which no writer of CSV allows.
    fn has_bare_quote(&self, text: &[u8]) -> bool {
        let is_bare =
            |field: &[u8]| !field.trim_ascii_start().starts_with(b"\"") && field.contains(&b'"');
        let syntax = self.with(Quoting::Doubled);
        let mut splitter = Splitter::new(if text.contains(&b'"') { text } else { b"" }, &syntax);
        std::iter::from_fn(|| splitter.next_raw_fields().ok().flatten())
            .flatten()
            .any(|span| is_bare(&text[span]))
    }

    /// How many rows have another number of fields than the header, or than most rows.
    fn misread_rows(&self, text: &[u8], width: Option<usize>) -> usize {
        let (mut splitter, mut record, mut ends) =
            (Splitter::new(text, self), Vec::new(), Vec::new());
        let mut rows_by_width = foldhash::HashMap::<usize, usize>::default();
        let mut unread = 0;
        loop {
            record.clear();
            let start = splitter.at;
            match splitter.next_record(&mut record, &mut ends) {
                Ok(None) => break,
                Ok(Some(_)) if fit::is_filler(&record, &self.header) => {}
                Ok(Some(_)) => *rows_by_width.entry(ends.len()).or_default() += 1,
                Err(_) => {
                    unread = 1 + memchr::memchr_iter(b'\n', &text[start..]).count();
                    break;
                }
            }
        }
        let width = width.map(|width| width + usize::from(self.dialect.trailing));
        let usual = width.map_or(rows_by_width.values().max(), |width| rows_by_width.get(&width));
        unread + rows_by_width.values().sum::<usize>() - usual.unwrap_or(&0)
    }

    fn null_word(&self, text: &[u8]) -> Option<String> {
        let delimiter = self.dialect.delimiter;
        // Where `\N` is NULL, `NULL` is text.
        if delimiter == 1 || self.has_field(text, HIVE_NULL) {
            return Some(HIVE_NULL.into());
        }
        let is_null = |word: &&str| {
            self.has_field(text, word)
                && ((delimiter == b'\t' && *word == "NULL") || self.stands_among_typed(text, word))
        };
        ["NULL", "null"].into_iter().find(is_null).map(String::from)
    }

    /// Whether `word`, with no quotes, is the whole of some field.
    fn has_field(&self, text: &[u8], word: &str) -> bool {
        let is_edge = |byte: Option<&u8>| {
            byte.is_none_or(|&byte| {
                byte == self.dialect.delimiter || byte == b'\n' || byte == b'\r'
            })
        };
        memchr::memmem::find_iter(text, word)
            .any(|at| is_edge(text[..at].last()) && is_edge(text.get(at + word.len())))
    }

    /// Whether a column has nothing but `word` beside its numbers or dates, so that it is no one's
    /// name.
    fn stands_among_typed(&self, text: &[u8], word: &str) -> bool {
        let syntax =
            Syntax { dialect: Dialect { null: None, ..self.dialect.clone() }, ..self.clone() };
        let (mut splitter, mut record, mut columns) =
            (Splitter::new(text, &syntax), Vec::new(), Vec::new());
        while let Ok(Some(_)) = splitter.next_record(&mut record, &mut Vec::new()) {
            for (index, field) in record::fields(&record).enumerate() {
                columns.resize(columns.len().max(index + 1), (false, true));
                let (has_word, is_typed) = &mut columns[index];
                *has_word |= field.0 == word.as_bytes();
                *is_typed = *is_typed
                    && (field.0 == word.as_bytes()
                        || value::is_number(field.0)
                        || stamp::evident(field.0).is_some());
            }
            record.clear();
        }
        columns.contains(&(true, true))
    }
}
