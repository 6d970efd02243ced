//! Opens one file of any format, far enough to know its columns.

use std::sync::Arc;

use encoding_rs::Encoding;
use rayon::prelude::*;

use super::columnar::ColumnarFile;
use super::content::Content;
use super::layout::{self, DataFile};
use super::shape::Take;
use super::text::{Budget, Hints, TextFile};
use super::{Source, limits};
use crate::job::{Settings, typed};
use crate::table::{NameIndex, Quoting, Schema, names};
use crate::words::{Result, job, source as say};

pub(super) const HEAD_BYTES: u64 = 16 << 10;

/// What the user has said about the files.
#[derive(Clone, Debug)]
pub struct Options {
    pub(super) delimiter: Option<u8>,
    pub(super) null: Option<String>,
    pub(super) quoting: Option<Quoting>,
    pub(super) encoding: &'static Encoding,
    pub(super) budget: Arc<Budget>,
}

impl Options {
    pub fn of(settings: &Settings) -> Result<Options> {
        let encoding = |label: &str| {
            let unknown = || settings.locate("encoding", job::unknown_encoding(label));
            Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(unknown)
        };
        let delimiter =
            |text| typed::delimiter(text).map_err(|error| settings.locate("delimiter", error));
        Ok(Options {
            delimiter: settings.delimiter.as_deref().map(delimiter).transpose()?,
            null: settings.null.clone(),
            quoting: settings.quoting,
            encoding: settings.encoding.as_deref().map_or(Ok(encoding_rs::UTF_8), encoding)?,
            budget: Budget::new(settings.max_size.unwrap_or(limits::TOTAL_GIB)).into(),
        })
    }

    pub fn for_partitions(&self, settings: &Settings) -> Options {
        Options {
            null: settings.partition_null.clone().or(self.null.clone()),
            quoting: settings.partition_quoting.or(self.quoting),
            ..self.clone()
        }
    }
}

#[derive(Clone)]
pub struct Input {
    pub file: DataFile,
    pub source: Arc<dyn Source>,
    /// The file as it was when it was opened.
    opened: Content,
}

impl Input {
    /// Opens files in parallel. `names` are those that a header would have, and
    /// `others_headerless` says that the table's other files have none.
    pub fn open_all(
        files: &[DataFile],
        options: &Options,
        names: &[String],
        others_headerless: bool,
    ) -> Result<Vec<Input>> {
        let open = |file: &DataFile, first: Option<&Input>| {
            let names = first.and_then(Input::header).filter(|_| names.is_empty()).unwrap_or(names);
            let headerless = match first {
                Some(first) if !first.is_empty() => first.header().is_none(),
                _ => others_headerless,
            };
            let is_csv = matches!(layout::split_extension(file.file_name()).1, Some("csv" | "tsv"));
            let expect_header = is_csv && !headerless && names.is_empty();
            let hints = Hints { delimiter: options.delimiter, names, expect_header };
            Input::open(file, options, hints).map_err(|error| error.in_file(&file.name))
        };
        let Some((first, rest)) = files.split_first() else { return Ok(Vec::new()) };
        let first = open(first, None)?;
        let rest: Vec<Result<Input>> =
            rest.par_iter().with_min_len(4).map(|file| open(file, Some(&first))).collect();
        std::iter::once(Ok(first)).chain(rest).collect()
    }

    fn open(file: &DataFile, options: &Options, hints: Hints) -> Result<Input> {
        if layout::is_delta(&file.path) {
            let source = Arc::new(ColumnarFile::open_delta(&file.path, options)?);
            return Ok(Input {
                file: file.clone(),
                source,
                opened: Content::Memory(Default::default()),
            });
        }
        let content = match &file.held {
            Some(bytes) => Content::Memory(bytes.clone()),
            None => Content::open(&file.path, &options.budget)?,
        };
        let head = content.read(0..HEAD_BYTES)?;
        let source: Arc<dyn Source> = match ColumnarFile::open(&content, &head, options)? {
            Some(columnar) => Arc::new(columnar),
            None => {
                Arc::new(TextFile::open(content.clone(), head, file.file_name(), options, hints)?)
            }
        };
        if source.width() > limits::COLUMNS {
            return Err(say::too_many_columns(source.width(), limits::COLUMNS));
        }
        Ok(Input { file: file.clone(), source, opened: content })
    }

    pub fn header(&self) -> Option<&[String]> {
        self.source.header()
    }

    /// The header's names, with one made up for each that is blank or repeated.
    pub fn column_names(&self) -> Option<Vec<String>> {
        let mut seen = foldhash::HashSet::default();
        let name = |(index, name): (usize, &String)| {
            if name.is_empty() || !seen.insert(name.clone()) {
                names::numbered(index)
            } else {
                name.clone()
            }
        };
        Some(self.header()?.iter().enumerate().map(name).collect())
    }

    pub fn width(&self) -> usize {
        self.source.width()
    }

    /// Whether rows can be written back into it.
    pub fn is_writable(&self) -> bool {
        self.source.as_parquet().is_some()
            || self.source.as_text().is_some_and(TextFile::is_writable)
    }

    /// Whether it has neither a header nor a row.
    pub fn is_empty(&self) -> bool {
        self.header().is_none() && self.width() == 0
    }

    /// Whether its first rows all have as many fields as each other.
    pub fn is_uniform(&self) -> bool {
        self.source.as_text().is_none_or(TextFile::is_uniform)
    }

    pub(super) fn delimiter(&self) -> Option<u8> {
        self.source.as_text().map(|text| text.dialect().delimiter)
    }

    pub fn head(&self, rows: usize) -> Result<super::Head> {
        self.source.head(rows).map_err(|error| error.in_file(&self.file.name))
    }

    /// Whether the path still leads to the file that was opened.
    pub fn is_unchanged(&self) -> bool {
        self.opened.is_unchanged()
    }

    /// The value of the folder that stands for a column.
    pub(super) fn folder_value(&self, name: &str) -> Option<Take> {
        let found =
            self.file.path_columns().find(|(column, _)| Schema::fold(column) == Schema::fold(name));
        found.map(|(_, value)| Take::Fixed(value.map(String::from)))
    }

    /// Where the file has each of `wanted`. Without a header, its fields are named `positional`.
    pub(super) fn takes(&self, wanted: &[String], positional: &[String]) -> Vec<Take> {
        let is_json = self.source.as_text().is_some_and(TextFile::is_json_lines);
        let own = NameIndex::of(self.column_names().as_deref().unwrap_or(positional));
        let take = |name: &String| {
            // A JSON field may first appear anywhere in the file.
            if is_json {
                return self
                    .folder_value(name)
                    .unwrap_or(Take::Json { field: 0, path: name.clone() });
            }
            let within_json = || {
                let (column, path) = name.split_once('.')?;
                Some(Take::Json { field: own.get(column)?, path: path.into() })
            };
            own.get(name)
                .map(Take::Field)
                .or_else(|| self.folder_value(name))
                .or_else(within_json)
                .unwrap_or(Take::Lacking)
        };
        wanted.iter().map(take).collect()
    }
}
