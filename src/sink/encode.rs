//! Writes fields as a dialect of text has them.

use crate::table::record::{self, Field};
use crate::table::{Column, Dialect, Quoting};
use crate::words::{Result, sink as say};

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
        ordered
            .extend(order.iter().map(|column| fields.get(column.0).copied().unwrap_or_default()));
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
        text_field(*field, dialect, out)?;
    }
    // An empty line would be no row at all.
    if fields.len() == 1 && fields[0].is_null() && dialect.null.is_none() && !dialect.quote_all {
        out.extend_from_slice(b"\"\"");
    }
    out.extend(dialect.trailing.then_some(dialect.delimiter));
    out.extend_from_slice(dialect.row_end.as_bytes());
    Ok(())
}

pub fn text_field(field: Field, dialect: &Dialect, out: &mut Vec<u8>) -> Result<()> {
    if field.is_null() {
        let unspoken = if dialect.quote_all { "\"\"" } else { "" };
        out.extend_from_slice(dialect.null.as_deref().unwrap_or(unspoken).as_bytes());
        return Ok(());
    }
    let value = field.bytes();
    let breaks_row = |byte: &u8| *byte == dialect.delimiter || matches!(byte, b'\n' | b'\r');
    let reads_as_null = *value == *dialect.null.as_deref().unwrap_or("").as_bytes();
    let needs_quotes = reads_as_null || value.iter().any(breaks_row);
    let would_be_trimmed = dialect.spaces[0] && value.trim_ascii().len() < value.len();
    match dialect.quoting {
        Quoting::Escapes => push_escaped(&value, dialect.delimiter, out),
        Quoting::None | Quoting::Nul if needs_quotes => {
            return Err(say::unwritable_value(String::from_utf8_lossy(&value)));
        }
        Quoting::None | Quoting::Nul => out.extend_from_slice(&value),
        _ if dialect.may_be_unquoted && (needs_quotes || value.contains(&b'"')) => {
            return Err(say::unknown_quoting(String::from_utf8_lossy(&value)));
        }
        _ if !(dialect.quote_all || needs_quotes || would_be_trimmed || value.contains(&b'"')) => {
            out.extend_from_slice(&value)
        }
        Quoting::Doubled => record::push_quoted(out, &value, b"\"\""),
        Quoting::Backslash => record::push_quoted(
            out,
            String::from_utf8_lossy(&value).replace('\\', "\\\\").as_bytes(),
            b"\\\"",
        ),
    }
    Ok(())
}

fn push_escaped(value: &[u8], delimiter: u8, out: &mut Vec<u8>) {
    for &byte in value {
        match byte {
            b'\n' => out.extend_from_slice(b"\\n"),
            b'\r' => out.extend_from_slice(b"\\r"),
            _ if byte == delimiter || byte == b'\\' => out.extend([b'\\', byte]),
            _ => out.push(byte),
        }
    }
}
