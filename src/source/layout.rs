//! Finds the data files under a path, and the columns that their folders stand for.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use walkdir::WalkDir;

use crate::table::Codec;
use crate::words::{Result, source as say};

/// Ends the name of the empty file that EMR leaves beside each folder on S3.
const FOLDER_MARKER: &str = "_$folder$";
const NOT_DATA: [&str; 10] =
    [FOLDER_MARKER, ".crc", ".md", ".toml", ".sql", ".sh", ".bak", ".tmp", ".lock", "~"];
const NOT_DATA_STEMS: [&str; 6] = ["readme", "about", "license", "source", "thumbs", "desktop"];
const TEXT_EXTENSIONS: [&str; 5] = ["csv", "tsv", "txt", "dat", "psv"];
const COLUMNAR_EXTENSIONS: [&str; 2] = ["parquet", "orc"];

#[derive(Clone, Debug)]
pub struct DataFile {
    pub path: PathBuf,
    /// The path as messages give it.
    pub name: String,
    /// The names from the given path's own down to the file's, unescaped.
    pub trail: Vec<String>,
    /// Whether Hadoop is still writing it.
    pub copying: bool,
    /// The bytes of a file that is built in, and on no disk.
    pub held: Option<bytes::Bytes>,
}

impl DataFile {
    pub fn held(name: &str, bytes: bytes::Bytes) -> DataFile {
        DataFile {
            path: name.into(),
            name: name.into(),
            trail: name.split('/').map(String::from).collect(),
            copying: false,
            held: Some(bytes),
        }
    }

    /// The `name=value` folders above the file; `None` is NULL.
    pub fn path_columns(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        let folders = self.trail.iter().take(self.trail.len().saturating_sub(1));
        let pairs = folders.filter_map(|folder| folder.split_once('='));
        pairs.map(|(name, value)| {
            (name, Some(value).filter(|value| *value != "__HIVE_DEFAULT_PARTITION__"))
        })
    }

    pub fn file_name(&self) -> &str {
        self.trail.last().map_or("", String::as_str)
    }
}

/// A file's name without compression or format, and the format's extension if it has a known one.
pub fn split_extension(name: &str) -> (&str, Option<&'static str>) {
    let name = Codec::split_name(name).0;
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let known = TEXT_EXTENSIONS
        .iter()
        .chain(&COLUMNAR_EXTENSIONS)
        .find(|known| extension.eq_ignore_ascii_case(known));
    known.map_or((name, None), |&known| (stem, Some(known)))
}

/// Whether a name is one that readers of a table pass over, as Hive does.
pub fn is_ignored(name: &str) -> bool {
    let lower = name.to_lowercase();
    // Spark takes `_x=1` for a partition, and the value of one may end in anything.
    let is_partition = name.contains('=')
        && !name.starts_with('.')
        && !(name.starts_with('_') && name.ends_with(".bak"));
    if is_partition {
        return lower.ends_with(FOLDER_MARKER);
    }
    name.starts_with(['_', '.', '~'])
        || NOT_DATA.iter().any(|end| lower.ends_with(end))
        || NOT_DATA_STEMS.contains(
            &lower.trim_end_matches(".txt").trim_end_matches(".db").trim_end_matches(".ini"),
        )
}

/// The data files at or under `root`, in order. Their names are relative to `home`.
pub fn list(root: &Path, home: &Path) -> Result<Vec<DataFile>> {
    let describe = |path: &Path| {
        let relative = path.strip_prefix(home).ok().filter(|rest| !rest.as_os_str().is_empty());
        let above_root = root.components().count().saturating_sub(if path == root { 2 } else { 1 });
        let unescape = |part: &std::ffi::OsStr| {
            percent_decode_str(&part.to_string_lossy()).decode_utf8_lossy().into_owned()
        };
        DataFile {
            path: path.to_owned(),
            name: relative.unwrap_or(path).display().to_string(),
            trail: path.iter().skip(above_root).map(unescape).collect(),
            copying: path.to_string_lossy().ends_with("._COPYING_"),
            held: None,
        }
    };
    if root == Path::new("-") {
        return Ok(vec![DataFile { name: "<stdin>".into(), ..describe(root) }]);
    }
    // The data of an Iceberg table are no more its rows for being named without their metadata.
    if let Some(data) = std::path::absolute(root).ok().filter(|root| root.ends_with("data")) {
        refuse_table_formats(&data.with_file_name("metadata"), "metadata")?;
    }
    let mut files = Vec::new();
    let mut walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
    while let Some(entry) = walk.next() {
        let entry = entry.map_err(|error| {
            let path = error.path().unwrap_or(root).display().to_string();
            match error.io_error() {
                Some(io) if io.kind() == std::io::ErrorKind::NotFound => say::missing_path(path),
                Some(io) => say::unreadable(io).in_file(path),
                None => say::unreadable(&error).in_file(path),
            }
        })?;
        let (name, is_folder) = (entry.file_name().to_string_lossy(), entry.file_type().is_dir());
        if is_folder && is_delta(entry.path()) && (entry.depth() == 0 || !is_ignored(&name)) {
            files.push(describe(entry.path()));
            walk.skip_current_dir();
            continue;
        }
        if is_folder && entry.depth() > 0 {
            refuse_table_formats(entry.path(), &name)?;
        }
        match (entry.depth() > 0 && is_ignored(&name), is_folder) {
            (true, true) => walk.skip_current_dir(),
            (false, false) => files.push(describe(entry.path())),
            _ => {}
        }
    }
    Ok(files)
}

/// A Delta table's folder is read whole, by its log.
pub fn is_delta(folder: &Path) -> bool {
    folder.join("_delta_log").is_dir()
}

/// These formats keep old and deleted rows in their folders, so their files are not the table.
fn refuse_table_formats(folder: &Path, name: &str) -> Result<()> {
    let numbered = |prefix: &&str| {
        // Transaction ids have seven digits or more, but `delta_20200621` is somebody's daily
        // folder.
        let id = name.strip_prefix(*prefix).and_then(|rest| rest.split('_').next()).unwrap_or("");
        id.len() >= 7
            && id.bytes().all(|byte| byte.is_ascii_digit())
            && super::path_dates::folder_date(id).is_none()
    };
    let has_manifest = || {
        let mut entries = folder.read_dir().into_iter().flatten().flatten();
        entries.any(|entry| entry.file_name().to_string_lossy().ends_with(".metadata.json"))
    };
    let table = || folder.parent().unwrap_or(folder).display();
    let format = match name {
        ".hoodie" => "Hudi",
        "metadata" if has_manifest() => return Err(say::iceberg().in_file(table())),
        _ if ["base_", "delta_", "delete_delta_"].iter().any(numbered) => {
            "transactional (ACID) Hive"
        }
        _ => return Ok(()),
    };
    Err(say::table_format(format).in_file(table()))
}

/// Drops files that are another file's twin in a second format, and returns one that it dropped.
pub fn drop_twins(files: &mut Vec<DataFile>) -> Option<DataFile> {
    let is_columnar = |file: &DataFile| {
        split_extension(file.file_name()).1.map(|known| COLUMNAR_EXTENSIONS.contains(&known))
    };
    let stem = |file: &DataFile| file.path.with_file_name(split_extension(file.file_name()).0);
    let texts: std::collections::HashSet<PathBuf> =
        files.iter().filter(|file| is_columnar(file) == Some(false)).map(stem).collect();
    files
        .extract_if(.., |file| is_columnar(file) == Some(true) && texts.contains(&stem(file)))
        .last()
}
