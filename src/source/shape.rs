//! Turns a file's rows into records of the table's own columns.

use super::json;
use crate::job::{DateReading, Expression};
use crate::table::Day;
use crate::table::record::{self, Field};
use crate::words::{Result, source as say};

/// Where a file has a column.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Take {
    Field(usize),
    /// Within a field that holds JSON.
    Json {
        field: usize,
        path: String,
    },
    /// The same for every row, as a folder's value is.
    Fixed(Option<String>),
    /// Nowhere, so it is NULL.
    Lacking,
}

impl Take {
    pub fn field(&self) -> Option<usize> {
        if let Take::Field(field) = self { Some(*field) } else { None }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Shape {
    /// The fields that a row of the file should have.
    pub width: usize,
    pub take: Vec<Take>,
    /// The record's fields as expressions of what is taken; none if that is the record itself.
    pub computed: Vec<Expression>,
    pub dates: DateReading,
    /// The fields that hold dates, which give a shift away.
    pub dated: Vec<usize>,
    /// Whether rows that are all alike in having more fields may lose them.
    pub surplus_is_usual: bool,
    /// The partition's day; a history has none.
    pub day: Option<Day>,
}

impl Shape {
    /// The same file, giving these expressions of the columns that it takes now.
    pub fn computing(mut self, fields: &[Expression], dates: DateReading) -> Shape {
        let plain = |field: &Expression| match field {
            Expression::Column { index, .. } => Some(self.take[*index].clone()),
            Expression::Literal(text) => Some(Take::Fixed(text.clone())),
            _ => None,
        };
        if let Some(take) = fields.iter().map(plain).collect() {
            return Shape { take, ..self };
        }
        let mut needed = vec![Take::Lacking; self.take.len()];
        for index in fields.iter().flat_map(Expression::columns) {
            needed[index] = self.take[index].clone();
        }
        (self.take, self.computed, self.dates) = (needed, fields.to_vec(), dates);
        self
    }

    /// How many fields its records have.
    pub fn record_width(&self) -> usize {
        if self.computed.is_empty() { self.take.len() } else { self.computed.len() }
    }

    pub fn takes_rows_whole(&self) -> bool {
        let is_in_place = |(index, take): (usize, &Take)| *take == Take::Field(index);
        self.computed.is_empty()
            && self.take.len() == self.width
            && self.take.iter().enumerate().all(is_in_place)
    }

    pub fn assembler(&self) -> Assembler<'_> {
        let json_field =
            |take: &Take| if let Take::Json { field, .. } = take { Some(*field) } else { None };
        let mut json_fields: Vec<usize> = self.take.iter().filter_map(json_field).collect();
        json_fields.sort_unstable();
        json_fields.dedup();
        Assembler { shape: self, json_fields, taken: Vec::new(), ends: Vec::new() }
    }
}

/// Makes records of one shape, and keeps its buffers from row to row.
pub struct Assembler<'a> {
    shape: &'a Shape,
    json_fields: Vec<usize>,
    taken: Vec<u8>,
    ends: Vec<usize>,
}

/// A field that holds JSON, and the rows that it stands for.
type Document<'a> = (usize, Vec<json::Fields<'a>>);

impl Assembler<'_> {
    /// Appends the records of one row, given a way to append a field of it. Returns how many.
    #[inline]
    pub fn push(
        &mut self,
        out: &mut Vec<u8>,
        mut push_field: impl FnMut(usize, &mut Vec<u8>),
    ) -> Result<usize> {
        if self.json_fields.is_empty() {
            self.push_one(out, &mut push_field, &[], 0);
            return Ok(1);
        }
        let mut texts = Vec::new();
        for &field in &self.json_fields {
            self.taken.clear();
            push_field(field, &mut self.taken);
            texts.extend(Field(&self.taken).value().map(|text| (field, text.into_owned())));
        }
        let mut documents: Vec<Document> = Vec::new();
        for (field, text) in texts.iter().filter(|(_, text)| !matches!(text.trim(), "" | "null")) {
            documents.push((
                *field,
                json::rows(text.trim()).ok_or_else(|| say::bad_json().detail(excerpt(text)))?,
            ));
        }
        Ok(self.push_documents(out, &mut push_field, &documents))
    }

    /// Appends the records of a line that is JSON as a whole.
    pub fn push_json(&mut self, out: &mut Vec<u8>, line: &str) -> Result<usize> {
        let rows = json::rows(line).ok_or_else(|| say::bad_json().detail(excerpt(line)))?;
        Ok(self.push_documents(out, &mut |_, _| {}, &[(0, rows)]))
    }

    fn push_documents(
        &mut self,
        out: &mut Vec<u8>,
        push_field: &mut impl FnMut(usize, &mut Vec<u8>),
        documents: &[Document],
    ) -> usize {
        let count = documents.iter().map(|(_, rows)| rows.len()).max().unwrap_or(1);
        (0..count).for_each(|number| self.push_one(out, push_field, documents, number));
        count
    }

    #[inline]
    fn push_one(
        &mut self,
        out: &mut Vec<u8>,
        push_field: &mut impl FnMut(usize, &mut Vec<u8>),
        documents: &[Document],
        number: usize,
    ) {
        let Assembler { shape, taken, ends, .. } = self;
        let computes = !shape.computed.is_empty();
        taken.clear();
        ends.clear();
        let target = if computes { &mut *taken } else { &mut *out };
        for take in &shape.take {
            match take {
                Take::Field(index) => push_field(*index, target),
                Take::Json { field, path } => {
                    if let Some(value) = json_value(documents, *field, path, number) {
                        record::push(target, value.as_bytes());
                    }
                }
                Take::Fixed(Some(value)) => record::push(target, value.as_bytes()),
                Take::Fixed(None) | Take::Lacking => {}
            }
            if computes {
                ends.push(target.len());
            }
            target.push(b',');
        }
        let field = |index: usize| {
            Field(&taken[index.checked_sub(1).map_or(0, |before| ends[before] + 1)..ends[index]])
        };
        for expression in &shape.computed {
            if let Some(index) = expression.as_column() {
                out.extend_from_slice(field(index).0);
            } else if let Some(value) =
                expression.evaluate(&|index| field(index).value(), shape.dates)
            {
                record::push(out, value.as_bytes());
            }
            out.push(b',');
        }
        out.pop();
        out.push(b'\n');
    }
}

fn json_value<'a>(
    documents: &'a [Document],
    field: usize,
    path: &str,
    number: usize,
) -> Option<&'a str> {
    let (_, rows) = documents.iter().find(|(own, _)| *own == field)?;
    let row = rows.get(number).or(rows.first())?;
    row.iter().find(|(own, _)| own == path)?.1.as_deref()
}

/// The start of a row, to show with an error.
pub fn excerpt(text: &str) -> String {
    text.chars().take(100).collect()
}
