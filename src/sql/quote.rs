//! Writes names and values so that an engine takes them for nothing else.

use super::reserved::is_reserved;
use crate::words::{Result, sql as say};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Dialect {
    #[default]
    Spark,
    Duckdb,
}

impl Dialect {
    /// A name, quoted only where it must be.
    pub fn name(self, name: &str) -> String {
        let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        match self {
            _ if is_word && !is_reserved(name) => name.to_owned(),
            Dialect::Spark => format!("`{}`", name.replace('`', "``")),
            Dialect::Duckdb => format!("\"{}\"", name.replace('"', "\"\"")),
        }
    }

    /// A string constant, on one line.
    pub fn text(self, text: &str) -> String {
        let escape = |c: char| match (self, c) {
            (Dialect::Spark, '\'' | '\\') => format!("\\{c}"),
            // Spark replaces `${name}` before it parses, and its shell splits a script at
            // semicolons.
            (Dialect::Spark, _) if c.is_control() || matches!(c, '$' | ';') => {
                format!("\\u{:04X}", u32::from(c))
            }
            (Dialect::Duckdb, '\'') => "''".into(),
            (Dialect::Duckdb, _) if c.is_control() => format!("' || chr({}) || '", u32::from(c)),
            _ => c.into(),
        };
        let quoted = format!("'{}'", text.chars().map(escape).collect::<String>());
        if self == Dialect::Duckdb && text.contains(char::is_control) {
            format!("({quoted})")
        } else {
            quoted
        }
    }

    pub fn table(self, table: &TableName) -> String {
        table.0.iter().map(|part| self.name(part)).collect::<Vec<_>>().join(".")
    }
}

/// A table's name, after those of its catalog and database.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableName(pub(super) Vec<String>);

impl TableName {
    /// Splits `db.table` at its dots. A part that has a dot of its own is in backticks or double
    /// quotes.
    pub fn parse(text: &str) -> Result<TableName> {
        let (mut parts, mut part, mut quote) = (Vec::new(), String::new(), None);
        let mut chars = text.chars().peekable();
        while let Some(c) = chars.next() {
            match (quote, c) {
                (None, '`' | '"') if part.is_empty() => quote = Some(c),
                (None, '.') => parts.push(std::mem::take(&mut part)),
                (Some(open), _) if c == open && chars.next_if_eq(&open).is_none() => quote = None,
                _ => part.push(c),
            }
        }
        parts.push(part);
        if quote.is_some() || parts.len() > 3 || parts.iter().any(String::is_empty) {
            return Err(say::bad_table_name(text));
        }
        Ok(TableName(parts))
    }

    /// A name for a table that is known only by its file's or its folder's.
    pub fn from_title(title: &str) -> TableName {
        let name: String =
            title.chars().map(|c| if c.is_alphanumeric() { c } else { '_' }).collect();
        TableName(vec![if name.is_empty() { "history".into() } else { name }])
    }

    /// The table's own name, without its database's.
    pub fn last(&self) -> &str {
        self.0.last().map_or("", String::as_str)
    }

    /// A table beside this one.
    pub fn with_suffix(&self, suffix: &str) -> TableName {
        let mut parts = self.0.clone();
        parts.iter_mut().rev().take(1).for_each(|last| last.push_str(suffix));
        TableName(parts)
    }
}
