//! Lays rows out in aligned columns, for a person at a terminal.

use std::io::Write;

use unicode_width::UnicodeWidthStr;

use super::in_order::write_in_order;
use super::{RowStream, Sink, atomic, encode};
use crate::table::record::Field;
use crate::words::{Error, Result, visible};

/// The first rows set the widths, so that a long result starts at once.
const ROWS_MEASURED: usize = 2000;

pub struct GridSink;

impl Sink for GridSink {
    fn write(&self, rows: &RowStream, out: &mut (dyn Write + Send)) -> Result<()> {
        let (mut grid, mut measured, mut head) = (Grid::new(&rows.names), 0, Vec::new());
        let _ = rows.each_row(|row| {
            grid.fit(row);
            measured += 1;
            if measured < ROWS_MEASURED { Ok(()) } else { Err(Error::cancelled()) }
        });
        grid.header(&rows.names, &mut head);
        out.write_all(&head).map_err(atomic::failure)?;
        write_in_order(out, None, rows.parts, || {
            let (mut render, mut records, grid) = ((rows.renderer)(), Vec::new(), &grid);
            move |part: usize, out: &mut Vec<u8>| {
                records.clear();
                render(part, &mut records);
                encode::each_row(&records, &rows.order, |row| {
                    grid.row(row, out);
                    Ok(())
                })
            }
        })
    }
}

struct Grid {
    widths: Vec<usize>,
}

fn shown(field: &Field) -> String {
    visible::cell(field.value().as_deref(), "·")
}

impl Grid {
    pub fn new(names: &[String]) -> Grid {
        Grid { widths: names.iter().map(|name| visible::text(name).width()).collect() }
    }

    /// Widens the columns for a row, up to a point: one long value should not push all the rest
    /// away.
    pub fn fit(&mut self, fields: &[Field]) {
        self.widths
            .iter_mut()
            .zip(fields)
            .for_each(|(width, field)| *width = shown(field).width().min(60).max(*width));
    }

    pub fn header(&self, names: &[String], out: &mut Vec<u8>) {
        self.line(names.iter().map(|name| visible::text(name).into_owned()), out);
        self.line(self.widths.iter().map(|width| "-".repeat(*width)), out);
    }

    pub fn row(&self, fields: &[Field], out: &mut Vec<u8>) {
        self.line(fields.iter().map(shown), out);
    }

    fn line(&self, cells: impl Iterator<Item = String>, out: &mut Vec<u8>) {
        let cells: Vec<String> =
            cells.zip(&self.widths).map(|(cell, width)| visible::pad(&cell, *width)).collect();
        out.extend_from_slice(cells.join("  ").trim_end().as_bytes());
        out.push(b'\n');
    }
}
