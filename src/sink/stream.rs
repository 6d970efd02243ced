//! A result that is made in parts, in parallel, and written in order as it is made.

use super::{Form, encode};
use crate::table::Column;
use crate::table::record::Field;
use crate::words::Result;
use std::io::Write;

/// Appends the records of one part. Each thread has its own, which may remember things.
pub type Render<'a> = Box<dyn FnMut(usize, &mut Vec<u8>) + 'a>;

pub struct RowStream<'a> {
    /// The columns as they are written.
    pub names: Vec<String>,
    /// Where each is in the records.
    pub order: Vec<Column>,
    /// How many fields the records have.
    pub width: usize,
    pub parts: usize,
    /// Fails if a part could not be made after all, which stops the write before it is finished.
    pub check_whole: Box<dyn Fn() -> Result<()> + Sync + 'a>,
    pub renderer: Box<dyn Fn() -> Render<'a> + Sync + 'a>,
}

impl<'a> RowStream<'a> {
    /// A stream whose records have just these columns, in this order.
    pub fn new<R: FnMut(usize, &mut Vec<u8>) + 'a>(
        names: Vec<String>,
        parts: usize,
        renderer: impl Fn() -> R + Sync + 'a,
    ) -> Self {
        let width = names.len();
        RowStream {
            names,
            order: (0..width).map(Column).collect(),
            width,
            parts,
            check_whole: Box::new(|| Ok(())),
            renderer: Box::new(move || Box::new(renderer())),
        }
    }

    /// A stream of records that are already made.
    pub fn of_records(names: Vec<String>, records: &'a [u8]) -> Self {
        RowStream::new(names, 1, move || move |_, out: &mut Vec<u8>| out.extend_from_slice(records))
    }

    /// Writes only these columns, in this order.
    pub fn select(self, order: Vec<Column>) -> Self {
        RowStream {
            names: order.iter().map(|column| self.names[column.0].clone()).collect(),
            order: order.iter().map(|column| self.order[column.0]).collect(),
            ..self
        }
    }

    /// Calls `row` for each row in order, on this thread.
    pub fn each_row(&self, mut row: impl FnMut(&[Field]) -> Result<()>) -> Result<()> {
        let (mut render, mut records) = ((self.renderer)(), Vec::new());
        (0..self.parts).try_for_each(|part| {
            records.clear();
            render(part, &mut records);
            encode::each_row(&records, &self.order, &mut row)
        })?;
        (self.check_whole)()
    }

    pub fn write(&self, form: &Form, out: &mut (dyn Write + Send)) -> Result<()> {
        form.sink().write(self, out)?;
        (self.check_whole)()
    }
}
