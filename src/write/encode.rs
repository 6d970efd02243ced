//! Turns records into the bytes of an output format.

use bytes::Bytes;

use crate::table::record::{self, Field};
use crate::table::{Column, Dialect, Quoting};
use crate::words::{Result, write as say};

/// An output format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Aligned columns, for reading.
    Table,
    /// With a header; NULL is empty and the empty string is "".
    Csv,
    /// An array of objects, whose values are strings or null.
    Json,
    /// 0x01 between fields, \N for NULL, no header.
    Hive,
}

#[derive(Clone, Debug)]
pub enum Form {
    Table,
    Json,
    /// `preamble` is what stood above the rows, to be written again in place of a fresh header.
    Text {
        dialect: Dialect,
        has_header: bool,
        preamble: Option<Bytes>,
    },
}

impl Form {
    pub fn csv() -> Form {
        Form::Text { dialect: Dialect::CSV, has_header: true, preamble: None }
    }
}

impl From<Format> for Form {
    fn from(format: Format) -> Form {
        match format {
            Format::Table => Form::Table,
            Format::Csv => Form::csv(),
            Format::Json => Form::Json,
            Format::Hive => Form::Text { dialect: Dialect::hive(), has_header: false, preamble: None },
        }
    }
}

/// Calls `row` with the fields of each record, in `order`.
pub fn each_row<'a>(
    records: &'a [u8],
    order: &[Column],
    mut row: impl FnMut(&[Field<'a>]) -> Result<()>,
) -> Result<()> {
    let (mut fields, mut ordered) = (Vec::new(), Vec::new());
    record::records(records).try_for_each(|record| {
        fields.clear();
        fields.extend(record::fields(record));
        ordered.clear();
        ordered.extend(order.iter().map(|column| fields.get(column.0).copied().unwrap_or_default()));
        row(&ordered)
    })
}

pub fn text_row(fields: &[Field], dialect: &Dialect, out: &mut Vec<u8>) -> Result<()> {
    for (index, field) in fields.iter().enumerate() {
        if index > 0 {
            out.extend(dialect.spaces[0].then_some(b' '));
            out.push(dialect.delimiter);
            out.extend(dialect.spaces[1].then_some(b' '));
        }
        if field.is_null() {
            let unspoken = if dialect.quote_all || fields.len() == 1 { "\"\"" } else { "" };
            out.extend_from_slice(dialect.null.as_deref().unwrap_or(unspoken).as_bytes());
            continue;
        }
        let value = field.bytes();
        let breaks_row = |byte: &u8| *byte == dialect.delimiter || matches!(byte, b'\n' | b'\r');
        let reads_as_null = *value == *dialect.null.as_deref().unwrap_or("").as_bytes();
        let would_be_trimmed = dialect.spaces[0] && value.trim_ascii().len() < value.len();
        match dialect.quoting {
            Quoting::Escapes => {
                for byte in value.iter() {
                    out.extend((breaks_row(byte) || *byte == b'\\').then_some(b'\\'));
                    out.push(match byte {
                        b'\n' => b'n',
                        b'\r' => b'r',
                        byte => *byte,
                    });
                }
            }
            Quoting::None | Quoting::Nul if reads_as_null || value.iter().any(breaks_row) => {
                return Err(say::unwritable_value(String::from_utf8_lossy(&value)));
            }
            Quoting::Doubled | Quoting::Backslash
                if dialect.quote_all
                    || reads_as_null
                    || would_be_trimmed
                    || value.iter().any(|byte| breaks_row(byte) || *byte == b'"') =>
            {
                if dialect.quoting == Quoting::Doubled {
                    record::push_quoted(out, &value, b"\"\"");
                } else {
                    record::push_quoted(out, String::from_utf8_lossy(&value).replace('\\', "\\\\").as_bytes(), b"\\\"");
                }
            }
            _ => out.extend_from_slice(&value),
        }
    }
    out.extend(dialect.trailing.then_some(dialect.delimiter));
    out.extend_from_slice(dialect.row_end.as_bytes());
    Ok(())
}

/// Converts UTF-8 to the dialect's encoding, in place.
pub fn transcode(text: &mut Vec<u8>, dialect: &Dialect) -> Result<()> {
    if dialect.encoding != encoding_rs::UTF_8 {
        let utf8 = String::from_utf8_lossy(text).into_owned();
        let (encoded, _, is_lossy) = dialect.encoding.encode(&utf8);
        if is_lossy {
            return Err(say::unencodable(dialect.encoding.name()));
        }
        *text = encoded.into_owned();
    }
    Ok(())
}

/// Each name as the start of a member of an object.
pub fn json_members(names: &[String]) -> Vec<String> {
    names.iter().map(|name| format!("{}:", serde_json::Value::from(name.as_str()))).collect()
}

/// Appends an object with a comma and a newline before it.
pub fn json_row(fields: &[Field], members: &[String], out: &mut Vec<u8>) -> Result<()> {
    out.extend_from_slice(b",\n{");
    for (field, member) in fields.iter().zip(members) {
        out.extend_from_slice(member.as_bytes());
        if field.is_null() || field.0.iter().fold(false, |found, byte| found | matches!(byte, ..b' ' | b'"' | b'\\')) {
            serde_json::to_writer(&mut *out, &field.value()).map_err(say::cannot_write)?;
        } else {
            out.push(b'"');
            out.extend_from_slice(field.0);
            out.push(b'"');
        }
        out.push(b',');
    }
    out.pop();
    out.push(b'}');
    Ok(())
}
