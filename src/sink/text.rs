//! Writes rows as delimited text.

use std::io::Write;

use bytes::Bytes;

use super::in_order::write_in_order;
use super::{RowStream, Sink, encode};
use crate::table::{Column, Dialect, record};
use crate::words::{Result, sink as say};

#[derive(Clone, Debug)]
pub struct TextSink {
    pub dialect: Dialect,
    pub has_header: bool,
    /// What stood above the rows, to be written again in place of a fresh header.
    pub preamble: Option<Bytes>,
}

impl TextSink {
    pub fn with_header(dialect: Dialect) -> TextSink {
        TextSink { dialect, has_header: true, preamble: None }
    }

    /// Appends what stands above the rows.
    pub fn push_header(&self, names: &[String], out: &mut Vec<u8>) -> Result<()> {
        if let Some(preamble) = &self.preamble {
            out.extend_from_slice(preamble);
            let is_unended = self.has_header && !matches!(preamble.last(), Some(b'\n' | b'\r'));
            out.extend(self.dialect.row_end.bytes().filter(|_| is_unended));
        } else if self.has_header {
            let mut header = Vec::new();
            record::push_record(&mut header, names.iter().map(Some));
            encode::text_row(
                &record::fields(&header[..header.len() - 1]).collect::<Vec<_>>(),
                &self.dialect,
                out,
            )?;
        }
        Ok(())
    }

    /// Writes a header, and then rows that are text of this dialect already.
    pub fn write_text(
        &self,
        names: &[String],
        rows: &[u8],
        out: &mut (dyn Write + Send),
    ) -> Result<()> {
        write_in_order(out, self.dialect.codec, 1, || {
            |_, out: &mut Vec<u8>| {
                self.push_header(names, out)?;
                out.extend_from_slice(rows);
                transcode(out, &self.dialect)
            }
        })
    }
}

impl Sink for TextSink {
    fn write(&self, rows: &RowStream, out: &mut (dyn Write + Send)) -> Result<()> {
        let dialect = &self.dialect;
        let is_in_order = rows.order.iter().copied().eq((0..rows.width).map(Column));
        let as_it_stands =
            dialect.is_plain_csv() && !dialect.may_be_unquoted && is_in_order && rows.width > 1;
        write_in_order(out, dialect.codec, rows.parts + 1, || {
            let (mut render, mut records) = ((rows.renderer)(), Vec::new());
            move |part: usize, out: &mut Vec<u8>| {
                match part.checked_sub(1) {
                    None => self.push_header(&rows.names, out)?,
                    Some(part) if as_it_stands => render(part, out),
                    Some(part) => {
                        records.clear();
                        render(part, &mut records);
                        encode::each_row(&records, &rows.order, |row| {
                            encode::text_row(row, dialect, out)
                        })?;
                    }
                }
                transcode(out, dialect)
            }
        })
    }
}

/// Converts UTF-8 to the dialect's encoding, in place.
pub(super) fn transcode(text: &mut Vec<u8>, dialect: &Dialect) -> Result<()> {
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
