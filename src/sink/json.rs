//! Writes rows as a JSON array of objects, whose values are strings or null.

use std::io::Write;

use super::in_order::write_in_order;
use super::{RowStream, Sink, atomic, encode};
use crate::table::record::Field;
use crate::words::{Result, sink as say};

pub struct JsonSink;

impl Sink for JsonSink {
    fn write(&self, rows: &RowStream, out: &mut (dyn Write + Send)) -> Result<()> {
        let member = |name: &String| format!("{}:", serde_json::Value::from(name.as_str()));
        let members: Vec<String> = rows.names.iter().map(member).collect();
        out.write_all(b"[").map_err(atomic::failure)?;
        write_in_order(&mut NoFirstComma { out, is_first: true }, None, rows.parts, || {
            let (mut render, mut records, members) = ((rows.renderer)(), Vec::new(), &members);
            move |part: usize, out: &mut Vec<u8>| {
                records.clear();
                render(part, &mut records);
                encode::each_row(&records, &rows.order, |row| push_object(row, members, out))
            }
        })?;
        out.write_all(b"\n]\n").and_then(|()| out.flush()).map_err(atomic::failure)
    }
}

/// Every object is made with a comma before it, since no part knows whether it has the first.
struct NoFirstComma<'a> {
    out: &'a mut (dyn Write + Send),
    is_first: bool,
}

impl Write for NoFirstComma<'_> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        if !bytes.is_empty() && std::mem::take(&mut self.is_first) {
            Ok(1)
        } else {
            self.out.write(bytes)
        }
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.out.flush()
    }
}

fn push_object(fields: &[Field], members: &[String], out: &mut Vec<u8>) -> Result<()> {
    out.extend_from_slice(b",\n{");
    for (field, member) in fields.iter().zip(members) {
        out.extend_from_slice(member.as_bytes());
        if field.is_null()
            || field
                .0
                .iter()
                .fold(false, |found, byte| found | matches!(byte, ..b' ' | b'"' | b'\\'))
        {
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
