//! Writes names and values so that an engine takes them for nothing else.

use super::reserved::is_reserved;
use crate::words::{Result, sql as say};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Dialect {
    #[default]
    Spark,
    Hive,
    Duckdb,
    /// For `repair` only.
    #[value(alias = "postgresql")]
    Postgres,
}

impl Dialect {
    pub const ALL: [Dialect; 4] =
        [Dialect::Hive, Dialect::Spark, Dialect::Duckdb, Dialect::Postgres];

    pub fn title(self) -> &'static str {
        match self {
            Dialect::Spark => "Spark",
            Dialect::Hive => "Hive",
            Dialect::Duckdb => "DuckDB",
            Dialect::Postgres => "PostgreSQL",
        }
    }

    /// Whether its tables are folders of files, which are replaced whole and have no transactions.
    pub fn is_lake(self) -> bool {
        matches!(self, Dialect::Spark | Dialect::Hive)
    }

    /// The cast that gives NULL for a value that does not fit.
    pub(super) fn lenient_cast(self) -> &'static str {
        if self == Dialect::Hive { "CAST" } else { "TRY_CAST" }
    }

    /// A name, quoted only where it must be.
    pub fn name(self, name: &str) -> String {
        let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let quoted = || format!("\"{}\"", name.replace('"', "\"\""));
        match self {
            // PostgreSQL alone tells the cases of a name apart.
            Dialect::Postgres if name.contains(|c: char| c.is_ascii_uppercase()) => quoted(),
            _ if is_word && !is_reserved(name) => name.to_owned(),
            Dialect::Spark | Dialect::Hive => format!("`{}`", name.replace('`', "``")),
            Dialect::Duckdb | Dialect::Postgres => quoted(),
        }
    }

    /// A string constant, on one line.
    pub fn text(self, text: &str) -> String {
        let escape = |c: char| match (self, c) {
            (Dialect::Spark | Dialect::Hive | Dialect::Postgres, '\\') => "\\\\".into(),
            (Dialect::Spark | Dialect::Hive, '\'') => format!("\\{c}"),
            // Both replace `${name}` before they parse, and their shells split at semicolons.
            (Dialect::Spark | Dialect::Hive, _) if c.is_control() || matches!(c, '$' | ';') => {
                format!("\\u{:04X}", u32::from(c))
            }
            (Dialect::Duckdb | Dialect::Postgres, '\'') => "''".into(),
            (Dialect::Postgres, _) if c.is_control() => format!("\\u{:04X}", u32::from(c)),
            (Dialect::Duckdb, _) if c.is_control() => format!("' || chr({}) || '", u32::from(c)),
            _ => c.into(),
        };
        let quoted = format!("'{}'", text.chars().map(escape).collect::<String>());
        if self == Dialect::Duckdb && text.contains(char::is_control) {
            format!("({quoted})")
        } else if self == Dialect::Postgres && quoted.contains('\\') {
            // Only in this form does a backslash mean the same under every setting.
            format!("E{quoted}")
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
