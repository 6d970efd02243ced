//! What a write changes in each of the history's files. Every other byte stays as it is.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::Dataset;
use crate::merge::{NewRow, Rewrite};
use crate::sink::{Original, Printer, RowPatch, atomic, encode};
use crate::source::HistoryColumns;
use crate::table::record::{self, Field};
use crate::table::{Column, Origin, RowId};
use crate::words::{Result, commands as say};

const ROWS_PER_TASK: usize = 4096;

/// The values of a row in the columns that are the names of folders.
type Folders = Vec<Option<String>>;

struct PatchedFile<'a> {
    original: Original<'a>,
    path: &'a Path,
    folders: Folders,
    /// For each field of a record, its place in the file's rows.
    places: Vec<Option<usize>>,
    patches: Vec<RowPatch>,
    appended: Vec<u8>,
}

pub(super) struct Patches<'a> {
    dataset: &'a Dataset,
    columns: &'a HistoryColumns,
    files: Vec<PatchedFile<'a>>,
    /// The file whose form new files have: the last of those with the most columns.
    model: usize,
    /// The rows of folders that do not exist yet.
    new_folders: BTreeMap<Folders, Vec<u8>>,
}

/// What becomes of a stored row.
struct Change {
    file: usize,
    patch: RowPatch,
    /// Its new record, if that belongs in another file.
    moved: Option<Vec<u8>>,
}

impl<'a> Patches<'a> {
    pub fn of(dataset: &'a Dataset, rewrite: &Rewrite) -> Result<Patches<'a>> {
        let mut patches = Patches::unchanged(dataset)?;
        let table = dataset.table();
        let by_name: foldhash::HashMap<&str, usize> =
            dataset.files().history.iter().map(|input| input.file.name.as_str()).zip(0..).collect();
        let changes = rewrite.replaced.par_chunks(ROWS_PER_TASK).flat_map_iter(|rows| {
            let (mut printer, patches, by_name) = (Printer::new(table), &patches, &by_name);
            rows.iter().map(move |(old, new)| {
                patches.change(
                    by_name[&*table.rows.chunks[old.chunk()].file],
                    *old,
                    new,
                    &mut printer,
                )
            })
        });
        let mut moves = BTreeMap::<usize, (Vec<RowPatch>, Vec<Vec<u8>>)>::new();
        for Change { file, patch, moved } in changes.collect::<Vec<_>>() {
            let line = patch.line;
            let Some(record) = moved else {
                patches.files[file].patches.push(patch);
                continue;
            };
            patches.files[file].patches.push(RowPatch { line, fields: None });
            let (rows, records) = moves.entry(file).or_default();
            rows.push(patch);
            records.push(record);
        }
        for (file, (rows, records)) in moves {
            let texts = match &patches.files[file].original {
                Original::Text(text) => text.patched_rows(&rows)?,
                Original::Parquet(_) => Vec::new(),
            };
            for (index, record) in records.iter().enumerate() {
                patches.append(record, texts.get(index).map(|text| (file, &text[..])))?;
            }
        }
        let (mut printer, mut record) = (Printer::new(table), Vec::new());
        for row in &rewrite.added {
            record.clear();
            printer.push_row(row, &mut record);
            patches.append(&record[..record.len() - 1], None)?;
        }
        dataset.confirm_read_whole().map(|()| patches)
    }

    fn unchanged(dataset: &'a Dataset) -> Result<Patches<'a>> {
        let (inputs, order) = (&dataset.files().history, &dataset.table().schema.file_order);
        let columns = dataset.files().history_columns.as_ref().ok_or_else(say::no_history)?;
        let mut files = Vec::new();
        for (input, spans) in inputs.iter().zip(&dataset.spans) {
            let original = Original::of(input, spans, dataset.zone())?;
            let original =
                original.ok_or_else(|| say::cannot_write_form().in_file(&input.file.name))?;
            let mut places = vec![None; order.len()];
            order
                .iter()
                .zip(columns.fields(input))
                .for_each(|(column, field)| places[column.0] = field);
            let value = |name: &String| {
                input
                    .file
                    .path_columns()
                    .find(|(own, _)| own == name)
                    .and_then(|(_, value)| value)
                    .map(String::from)
            };
            let folders = columns.names[columns.width..].iter().map(value).collect();
            files.push(PatchedFile {
                original,
                path: &input.file.path,
                folders,
                places,
                patches: Vec::new(),
                appended: Vec::new(),
            });
        }
        let model = (0..files.len())
            .max_by_key(|&file| files[file].places.iter().flatten().count())
            .unwrap_or(0);
        Ok(Patches { dataset, columns, files, model, new_folders: BTreeMap::new() })
    }

    fn change(
        &self,
        file: usize,
        old: RowId,
        new: &Option<NewRow>,
        printer: &mut Printer,
    ) -> Change {
        let rows = &self.dataset.table().rows;
        let line = rows.line(old);
        let Some(new) = new else {
            return Change { file, patch: RowPatch { line, fields: None }, moved: None };
        };
        let mut record = Vec::new();
        printer.push_row(new, &mut record);
        record.pop();
        let (mut fields, mut must_move) = (Vec::new(), false);
        for ((before, after), place) in record::fields(rows.record(old))
            .zip(record::fields(&record))
            .zip(&self.files[file].places)
        {
            match place {
                _ if before == after => {}
                Some(place) => fields.push((*place, after.0.to_vec())),
                None => must_move = true,
            }
        }
        fields.sort_unstable();
        Change {
            file,
            patch: RowPatch { line, fields: Some(fields) },
            moved: must_move.then_some(record),
        }
    }

    /// Adds a row to the file of its folder. A row that comes from a file of the same form keeps
    /// its text.
    fn append(&mut self, record: &[u8], from: Option<(usize, &[u8])>) -> Result<()> {
        let fields: Vec<Field> = record::fields(record).collect();
        let folder_columns: &[Column] =
            &self.dataset.table().schema.file_order[self.columns.width..];
        let folders: Folders = folder_columns
            .iter()
            .map(|column| fields[column.0].value().map(String::from))
            .collect();
        let model = &self.files[self.model];
        let width = |file: &PatchedFile| file.places.iter().flatten().count();
        let target = self
            .files
            .iter()
            .rposition(|file| file.folders == folders && width(file) == width(model));
        let form = &self.files[target.unwrap_or(self.model)];
        let (dialect, mut text) = (form.original.dialect(), Vec::new());
        match from {
            Some((file, own))
                if self.files[file].places == form.places
                    && self.files[file].original.dialect() == dialect =>
            {
                text.extend_from_slice(own)
            }
            _ => {
                let mut row = vec![
                    Field::default();
                    form.places.iter().flatten().max().map_or(0, |last| last + 1)
                ];
                form.places
                    .iter()
                    .zip(fields)
                    .filter_map(|(place, field)| Some(((*place)?, field)))
                    .for_each(|(place, field)| row[place] = field);
                encode::text_row(&row, dialect, &mut text)?;
            }
        }
        match target {
            Some(target) => self.files[target].appended.append(&mut text),
            None => self.new_folders.entry(folders).or_default().append(&mut text),
        }
        Ok(())
    }

    /// Writes a history that is one file.
    pub fn write_only_file(&self, out: &mut (dyn Write + Send)) -> Result<()> {
        match &self.files[..] {
            [only] if self.new_folders.is_empty() => {
                only.original.write(&only.patches, &only.appended, out)
            }
            _ => Err(say::cannot_write_form()),
        }
    }

    /// Writes, under `draft`, the files that are now under `root`.
    pub fn fill_folder(&self, root: &Path, draft: &Path) -> Result<()> {
        let create =
            |relative: &Path, like: &Path, write: &dyn Fn(&mut std::fs::File) -> Result<()>| {
                let path = draft.join(relative);
                std::fs::create_dir_all(atomic::folder_of(&path)).map_err(atomic::failure)?;
                atomic::file(&path, like, write)
            };
        for (index, file) in
            self.files.iter().enumerate().filter(|(index, _)| !self.is_emptied(*index))
        {
            let relative = file.path.strip_prefix(root).map_err(|_| say::cannot_write_form())?;
            let is_untouched = file.patches.is_empty() && file.appended.is_empty();
            create(relative, file.path, &|out| match is_untouched {
                true => std::fs::File::open(file.path)
                    .and_then(|mut old| std::io::copy(&mut old, out))
                    .map(drop)
                    .map_err(atomic::failure),
                false => self.files[index].original.write(&file.patches, &file.appended, out),
            })?;
        }
        let model = &self.files[self.model];
        for (folders, rows) in &self.new_folders {
            let mut relative: PathBuf = self.columns.names[self.columns.width..]
                .iter()
                .zip(folders)
                .map(|(name, value)| folder_name(name, value.as_deref()))
                .collect();
            relative.push(model.path.file_name().unwrap_or_default());
            if draft.join(&relative).exists() {
                relative.set_file_name(format!(
                    "0-{}",
                    relative.file_name().unwrap_or_default().to_string_lossy()
                ));
            }
            create(&relative, model.path, &|out| model.original.write_new(rows, out))?;
        }
        Ok(())
    }

    /// Whether every row has left a file in a folder of its own, which then goes too.
    fn is_emptied(&self, index: usize) -> bool {
        let (file, rows) = (&self.files[index], &self.dataset.table().rows);
        let is_loaded_whole = rows.count(Origin::History) as u64 == self.dataset.tally.rows;
        let stored = || {
            let name = self.dataset.files().history[index].file.name.as_str();
            rows.of(Origin::History)
                .filter(|chunk| &*chunk.file == name)
                .map(|chunk| chunk.len())
                .sum::<usize>()
        };
        let gone = file.patches.iter().filter(|patch| patch.fields.is_none()).count();
        index != self.model
            && !file.folders.is_empty()
            && file.appended.is_empty()
            && gone > 0
            && is_loaded_whole
            && gone == stored()
    }
}

/// A folder as Hive names it.
fn folder_name(column: &str, value: Option<&str>) -> String {
    let escaped = |c: char| {
        if c.is_ascii_control() || "\"#%'*/:=?\\{[]^".contains(c) {
            format!("%{:02X}", c as u8)
        } else {
            c.into()
        }
    };
    format!(
        "{column}={}",
        value.map_or("__HIVE_DEFAULT_PARTITION__".into(), |value| value
            .chars()
            .map(escaped)
            .collect::<String>())
    )
}
