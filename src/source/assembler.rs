//! Turns a file's rows into records of the table's own columns.

use std::borrow::Cow;

use super::json;
use super::json_picker::{Picked, Wanted};
use super::shape::{Shape, Take, excerpt};
use crate::table::record::{self, Field};
use crate::words::{Result, source as say};

/// Makes records of one shape.
pub struct Assembler<'a> {
    shape: &'a Shape,
    /// Each field that holds JSON, and what is taken from it.
    documents: Vec<(usize, Wanted)>,
}

impl<'a> Assembler<'a> {
    pub fn new(shape: &'a Shape) -> Self {
        let mut fields: Vec<usize> = json_takes(shape).map(|(_, field, _)| field).collect();
        fields.sort_unstable();
        fields.dedup();
        let wanted = |field: usize| {
            let own = json_takes(shape).filter(|(_, own, _)| *own == field);
            (field, Wanted::of(own.map(|(place, _, path)| (place, path))))
        };
        let documents = fields.into_iter().map(wanted).collect();
        Assembler { shape, documents }
    }

    /// Appends the records of one row, given its fields. Returns how many.
    #[inline]
    pub fn push<'r>(&self, out: &mut Vec<u8>, field: impl Fn(usize) -> Field<'r>) -> Result<usize> {
        if self.documents.is_empty() {
            self.push_one(out, &field, &[]);
            return Ok(1);
        }
        let texts: Vec<Option<Cow<str>>> =
            self.documents.iter().map(|(own, _)| field(*own).value()).collect();
        let texts: Vec<&str> =
            texts.iter().map(|text| text.as_deref().unwrap_or("").trim()).collect();
        self.push_events(out, &field, &texts)
    }

    /// Appends the records of a line that is JSON as a whole.
    pub fn push_json(&self, out: &mut Vec<u8>, line: &str) -> Result<usize> {
        self.push_events(out, &|_| Field::default(), &[line])
    }

    /// `texts` has the text of each document.
    fn push_events<'r>(
        &self,
        out: &mut Vec<u8>,
        field: &impl Fn(usize) -> Field<'r>,
        texts: &[&str],
    ) -> Result<usize> {
        let is_null = |text: &str| matches!(text, "" | "null");
        let mut picked: Picked = self.shape.take.iter().map(|_| None).collect();
        let mut each = self.documents.iter().zip(texts).filter(|(_, text)| !is_null(text));
        if !self.documents.is_empty()
            && each.all(|((_, wanted), text)| wanted.pick(text, &mut picked))
        {
            self.push_one(out, field, &picked);
            return Ok(1);
        }
        let read = |text| match is_null(text) {
            true => Ok(Vec::new()),
            false => json::rows(text).ok_or_else(|| say::bad_json().detail(excerpt(text))),
        };
        let events: Vec<Vec<json::Fields>> =
            texts.iter().copied().map(read).collect::<Result<_>>()?;
        let count = events.iter().map(Vec::len).max().unwrap_or(1).max(1);
        for number in 0..count {
            let mut picked: Picked = vec![None; self.shape.take.len()];
            for (place, field, path) in json_takes(self.shape) {
                let rows = &events[self.documents.partition_point(|(own, _)| *own < field)];
                let mut row = rows.get(number).or(rows.first()).into_iter().flatten();
                let value = row.find(|(own, _)| own == path).map(|(_, value)| value.as_deref());
                picked[place] = value.map(|value| value.map(Cow::from));
            }
            self.push_one(out, field, &picked);
        }
        Ok(count)
    }

    #[inline]
    fn push_one<'r>(
        &self,
        out: &mut Vec<u8>,
        field: &impl Fn(usize) -> Field<'r>,
        picked: &[Option<Option<Cow<str>>>],
    ) {
        let shape = self.shape;
        let text = |place: usize| match &shape.take[place] {
            Take::Json { .. } => picked[place].as_ref()?.as_deref(),
            Take::Fixed(value) => value.as_deref(),
            Take::Field(_) | Take::Lacking => None,
        };
        let push_taken = |place: usize, out: &mut Vec<u8>| match shape.take[place] {
            Take::Field(index) => out.extend_from_slice(field(index).0),
            _ => text(place).into_iter().for_each(|text| record::push(out, text.as_bytes())),
        };
        let value = |place: usize| match shape.take[place] {
            Take::Field(index) => field(index).value(),
            _ => text(place).map(Cow::from),
        };
        for place in 0..shape.record_width() {
            match shape.computed.get(place).map_or(Ok(place), |made| made.as_column().ok_or(made)) {
                Ok(taken) => push_taken(taken, out),
                Err(made) => {
                    if let Some(value) = made.evaluate(&value, shape.dates) {
                        record::push(out, value.as_bytes());
                    }
                }
            }
            out.push(b',');
        }
        out.pop();
        out.push(b'\n');
    }
}

/// Each place in a shape that is taken from JSON, with the field and the path within it.
fn json_takes(shape: &Shape) -> impl Iterator<Item = (usize, usize, &str)> {
    shape.take.iter().enumerate().filter_map(|(place, take)| match take {
        Take::Json { field, path } => Some((place, *field, path.as_str())),
        _ => None,
    })
}
