//! A result that is made in parts, in parallel, and written in order as it is made.

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, PoisonError};

use super::encode::{self, Form};
use super::grid::Grid;
use super::{atomic, compress};
use crate::table::record::{self, Field};
use crate::table::{Codec, Column, Dialect};
use crate::words::{Error, Result};

/// Appends the records of one part. Each thread has its own, which may remember things.
pub type Render<'a> = Box<dyn FnMut(usize, &mut Vec<u8>) + 'a>;

pub struct Sheet<'a> {
    /// The columns as they are written.
    pub names: Vec<String>,
    /// Where each is in the records.
    pub order: Vec<Column>,
    /// How many fields the records have.
    pub width: usize,
    pub parts: usize,
    /// Fails if a part could not be made after all, which stops the write before it is finished.
    pub confirm: Box<dyn Fn() -> Result<()> + Sync + 'a>,
    pub renderer: Box<dyn Fn() -> Render<'a> + Sync + 'a>,
}

/// The output, and the part whose turn it is.
struct Turn<'w> {
    out: &'w mut (dyn Write + Send),
    next: usize,
    is_first: bool,
    failure: Option<Error>,
}

impl<'a> Sheet<'a> {
    /// A sheet whose records have just these columns, in this order.
    pub fn new<R: FnMut(usize, &mut Vec<u8>) + 'a>(
        names: Vec<String>,
        parts: usize,
        renderer: impl Fn() -> R + Sync + 'a,
    ) -> Self {
        let width = names.len();
        Sheet {
            names,
            order: (0..width).map(Column).collect(),
            width,
            parts,
            confirm: Box::new(|| Ok(())),
            renderer: Box::new(move || Box::new(renderer())),
        }
    }

    /// A sheet of records that are already made.
    pub fn of_records(names: Vec<String>, records: &'a [u8]) -> Self {
        Sheet::new(names, 1, move || move |_, out: &mut Vec<u8>| out.extend_from_slice(records))
    }

    /// Writes only these columns, in this order.
    pub fn select(self, order: Vec<Column>) -> Self {
        Sheet {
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
        (self.confirm)()
    }

    pub fn write(&self, form: &Form, out: &mut (dyn Write + Send)) -> Result<()> {
        let mut head = Vec::new();
        match form {
            Form::Json => {
                let members = encode::json_members(&self.names);
                out.write_all(b"[").map_err(atomic::failure)?;
                self.stream(out, 1, &|records, out| {
                    encode::each_row(records, &self.order, |row| encode::json_row(row, &members, out))
                })?;
                out.write_all(b"\n]\n").map_err(atomic::failure)?;
            }
            Form::Table => {
                let (mut grid, mut rows) = (Grid::new(&self.names), 0);
                // The first rows set the widths, so that a long result starts at once.
                let _ = self.each_row(|row| {
                    grid.fit(row);
                    rows += 1;
                    if rows < 2000 { Ok(()) } else { Err(Error::unwanted()) }
                });
                grid.header(&self.names, &mut head);
                out.write_all(&head).map_err(atomic::failure)?;
                self.stream(out, 0, &|records, out| {
                    encode::each_row(records, &self.order, |row| {
                        grid.row(row, out);
                        Ok(())
                    })
                })?;
            }
            // Unlike the other codecs' streams, zlib's cannot be joined end to end.
            Form::Text { dialect, has_header, preamble } if dialect.codec == Some(Codec::Zlib) => {
                self.write(
                    &Form::Text {
                        dialect: Dialect { codec: None, ..dialect.clone() },
                        has_header: *has_header,
                        preamble: preamble.clone(),
                    },
                    &mut head,
                )?;
                compress::part(Codec::Zlib, &head)
                    .and_then(|packed| out.write_all(&packed))
                    .map_err(atomic::failure)?;
            }
            Form::Text { dialect, has_header, preamble } => {
                let finish = |text: &mut Vec<u8>| {
                    encode::transcode(text, dialect)?;
                    dialect.codec.map_or(Ok(()), |codec| {
                        compress::part(codec, text).map(|packed| *text = packed).map_err(atomic::failure)
                    })
                };
                if let Some(preamble) = preamble {
                    head.extend_from_slice(preamble);
                    let is_unended = *has_header && !matches!(preamble.last(), Some(b'\n' | b'\r'));
                    head.extend(dialect.row_end.bytes().filter(|_| is_unended));
                } else if *has_header {
                    let mut names = Vec::new();
                    record::push_record(&mut names, self.names.iter().map(Some));
                    encode::text_row(
                        &record::fields(&names[..names.len() - 1]).collect::<Vec<_>>(),
                        dialect,
                        &mut head,
                    )?;
                }
                finish(&mut head)?;
                out.write_all(&head).map_err(atomic::failure)?;
                let as_it_stands = dialect.is_plain_csv()
                    && self.order.iter().copied().eq((0..self.width).map(Column))
                    && self.width > 1;
                self.stream(out, 0, &|records, out| {
                    if as_it_stands {
                        std::mem::swap(records, out);
                    } else {
                        encode::each_row(records, &self.order, |row| encode::text_row(row, dialect, out))?;
                    }
                    finish(out)
                })?;
            }
        }
        out.flush().map_err(atomic::failure)
    }

    /// While one thread writes its part, the others make theirs. The first `skip` bytes are left out.
    fn stream(
        &self,
        out: &mut (dyn Write + Send),
        skip: usize,
        encode: &(impl Fn(&mut Vec<u8>, &mut Vec<u8>) -> Result<()> + Sync),
    ) -> Result<()> {
        let (claimed, turn, moved) =
            (AtomicUsize::new(0), Mutex::new(Turn { out, next: 0, is_first: true, failure: None }), Condvar::new());
        let work = || {
            let (mut render, mut records, mut bytes) = ((self.renderer)(), Vec::new(), Vec::new());
            while let Some(part) = Some(claimed.fetch_add(1, Relaxed)).filter(|part| *part < self.parts) {
                records.clear();
                bytes.clear();
                render(part, &mut records);
                let encoded = encode(&mut records, &mut bytes);
                let waiting =
                    moved.wait_while(turn.lock().unwrap_or_else(PoisonError::into_inner), |turn| turn.next != part);
                let mut turn = waiting.unwrap_or_else(PoisonError::into_inner);
                if turn.failure.is_none() {
                    let from = if turn.is_first { skip.min(bytes.len()) } else { 0 };
                    turn.is_first &= bytes.is_empty();
                    turn.failure =
                        encoded.and_then(|()| turn.out.write_all(&bytes[from..]).map_err(atomic::failure)).err();
                }
                if turn.failure.is_some() {
                    claimed.fetch_max(self.parts, Relaxed);
                }
                turn.next += 1;
                moved.notify_all();
            }
        };
        if self.parts > 1 {
            drop(rayon::broadcast(|_| work()))
        } else {
            work()
        }
        turn.into_inner().unwrap_or_else(PoisonError::into_inner).failure.map_or_else(&self.confirm, Err)
    }
}
