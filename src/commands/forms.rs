//! The form in which a result is written: the one asked for, or the history's own.

use std::path::Path;

use super::Dataset;
use crate::sink::{Form, ParquetSink, TextSink};
use crate::source::{Input, layout};
use crate::table::{Codec, Dialect};
use crate::words::{Result, commands as say};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Table,
    Csv,
    Json,
    Hive,
}

impl From<Format> for Form {
    fn from(format: Format) -> Form {
        match format {
            Format::Table => Form::Table,
            Format::Csv => Form::csv(),
            Format::Json => Form::Json,
            Format::Hive => Form::hive(),
        }
    }
}

/// The form for a file: by `format`, else by its extension. A history that is written to a file
/// like its `own`, or to one whose extension says nothing, keeps its own form.
pub fn output_form(path: &Path, format: Option<Format>, own: Option<&Dataset>) -> Result<Form> {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let (bare, codec) = Codec::split_name(&name);
    let extension = bare.rsplit_once('.').map(|(_, extension)| extension);
    let model = own.and_then(Dataset::model_file);
    let is_like_own =
        model.is_some_and(|model| layout::split_extension(model.file.file_name()).1 == extension);
    let form = match (format, extension, own.and_then(Dataset::own_form)) {
        (None, Some("parquet"), _) => {
            Form::Parquet(own.map_or(Ok(ParquetSink::untyped()), Dataset::parquet_sink)?)
        }
        (None, Some(extension @ ("orc" | "xlsx" | "xls" | "jsonl" | "ndjson")), _) => {
            return Err(say::cannot_write_extension(extension).in_file(path.display()));
        }
        (Some(format), ..) => format.into(),
        (_, Some("json"), _) => Form::Json,
        (_, _, Some(own)) if is_like_own || !matches!(extension, Some("csv" | "tsv" | "hive")) => {
            Form::Text(own)
        }
        (_, Some("tsv"), _) => {
            Form::Text(TextSink::with_header(Dialect { delimiter: b'\t', ..Dialect::CSV }))
        }
        (_, Some("hive"), _) => Form::hive(),
        _ => Form::csv(),
    };
    match form {
        Form::Text(text) => {
            Ok(Form::Text(TextSink { dialect: Dialect { codec, ..text.dialect }, ..text }))
        }
        _ if codec.is_some() => Err(say::cannot_write_extension(&name).in_file(path.display())),
        form => Ok(form),
    }
}

impl Dataset {
    /// The history's file with the most columns.
    fn model_file(&self) -> Option<&Input> {
        self.files().history.iter().max_by_key(|input| input.header().map(<[String]>::len))
    }

    /// That file, or where there is no history the first partition.
    fn model_input(&self) -> Option<&Input> {
        let first_partition = self.files().partitions.first().map(|partition| &partition.input);
        self.model_file().or(first_partition)
    }

    /// One of the table's files. New files with its rows are no more public than that.
    pub(crate) fn model_path(&self) -> &Path {
        self.model_input().map_or(Path::new(""), |input| &input.file.path)
    }

    /// Whether all the history's files can be written back.
    pub(crate) fn is_writable(&self) -> bool {
        self.files().history.iter().all(Input::is_writable)
    }

    /// Writes the types that the history was read with, or else the partitions.
    pub(crate) fn parquet_sink(&self) -> Result<ParquetSink> {
        let model = self.model_input().and_then(|input| input.source.as_parquet());
        model.map_or(Ok(ParquetSink::untyped()), |file| ParquetSink::like(file, self.zone()))
    }

    fn own_form(&self) -> Option<TextSink> {
        let model = self.model_file().filter(|_| self.is_writable())?;
        let (text, columns) = (model.source.as_text()?, self.files().history_columns.as_ref()?);
        // With columns from folders or from other files, the file's old header will not do.
        let has_every_column = model
            .column_names()
            .map_or(columns.width == columns.names.len(), |names| names == columns.names);
        let preamble = Some(text.preamble.clone()).filter(|_| has_every_column);
        Some(TextSink {
            dialect: text.dialect().clone(),
            has_header: model.header().is_some(),
            preamble,
        })
    }

    /// Whether the history is one file, of just this form.
    pub(super) fn is_own_form(&self, form: &Form) -> bool {
        if let (Form::Parquet(_), [only]) = (form, &self.files().history[..]) {
            let columns = self.files().history_columns.as_ref();
            return only.source.as_parquet().is_some()
                && columns.is_some_and(|columns| columns.width == columns.names.len());
        }
        let Form::Text(text) = form else { return false };
        let own = self.own_form().filter(|_| self.files().history.len() == 1);
        text.preamble.is_some() && own.is_some_and(|own| own.dialect == text.dialect)
    }
}
