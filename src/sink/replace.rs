//! Replaces a table in place: under a lock, in one step, and keeping the old one as a backup.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use super::atomic::{self, failure, folder_of, resolve, sync_folder};
use crate::words::{Result, sink as say};

/// Held from before the table is read until it is replaced. The system frees it if we are killed.
pub struct Lock {
    _file: File,
}

fn beside(path: &Path, prefix: &str, suffix: &str) -> PathBuf {
    path.with_file_name(format!(
        "{prefix}{}{suffix}",
        path.file_name().unwrap_or_default().to_string_lossy()
    ))
}

/// Starting with an underscore, a backup is never read as data, here or by Hive. Spark would take
/// `_dt=1` for a partition, so there it starts with a dot.
pub fn backup_of(path: &Path) -> PathBuf {
    let is_partition = path.file_name().is_some_and(|name| name.to_string_lossy().contains('='));
    beside(path, if is_partition { "." } else { "_" }, ".bak")
}

/// Another user's lock file cannot be written to, and need not be: reading it is enough to lock it.
fn open_lock(path: &Path) -> io::Result<File> {
    let Ok(file) = File::options().append(true).create(true).open(path) else {
        return File::open(path).or_else(|_| File::create(path));
    };
    #[cfg(unix)]
    let _ = file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644));
    Ok(file)
}

/// The backup's path, in the terms in which the user gave the table's, unless that was a link.
fn named_like(given: &Path, backup: PathBuf) -> PathBuf {
    Some(backup_of(given))
        .filter(|near| resolve(near).is_ok_and(|near| near == backup))
        .unwrap_or(backup)
}

fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

impl Lock {
    /// Waits for any other writer, calling `on_wait` first, and clears what a killed one left.
    pub fn take(table: &Path, on_wait: impl FnOnce()) -> Result<Lock> {
        let take =
            || {
                let table = resolve(table)?;
                let file = open_lock(&beside(&table, ".", ".lock")).map_err(failure)?;
                if let Err(TryLockError::WouldBlock) = file.try_lock() {
                    on_wait();
                }
                file.lock().map_err(failure)?;
                for (folder, prefix) in [
                    (folder_of(&table), atomic::draft_prefix(&table)),
                    (&table, atomic::DRAFT_PREFIX.into()),
                ] {
                    let mut drafts =
                        folder.read_dir().into_iter().flatten().flatten().filter(|entry| {
                            entry.file_name().to_string_lossy().starts_with(&prefix)
                        });
                    drafts.try_for_each(|draft| remove(&draft.path())).map_err(failure)?;
                }
                Ok(Lock { _file: file })
            };
        take().map_err(|error: crate::words::Error| error.in_file(table.display()))
    }

    /// Replaces a file, and returns its backup. `last_check` can still stop that once the new one
    /// is whole.
    pub fn replace_file(
        &self,
        given: &Path,
        fill: impl FnOnce(&mut File) -> Result<()>,
        last_check: impl FnOnce() -> Result<()>,
    ) -> Result<PathBuf> {
        let path = resolve(given)?;
        let (draft, backup) = (atomic::draft_file(&path, &path, fill)?, backup_of(&path));
        last_check()?;
        let keep =
            |copy: &Path| fs::hard_link(&path, copy).or_else(|_| fs::copy(&path, copy).map(drop));
        let old = tempfile::Builder::new()
            .prefix(&atomic::draft_prefix(&path))
            .make_in(folder_of(&path), keep)
            .map_err(failure)?;
        old.persist(&backup).map_err(|error| failure(error.error))?;
        draft.persist(&path).map_err(|error| failure(error.error))?;
        // Hadoop would refuse the new file for not matching the old one's checksum.
        remove(&beside(&path, ".", ".crc")).map_err(failure)?;
        sync_folder(folder_of(&path));
        Ok(named_like(given, backup))
    }

    /// Replaces a folder, and returns its backup. The files that `stays` names are carried over.
    pub fn replace_folder(
        &self,
        given: &Path,
        stays: impl Fn(&str) -> bool,
        fill: impl FnOnce(&Path) -> Result<()>,
        last_check: impl FnOnce() -> Result<()>,
    ) -> Result<PathBuf> {
        let path = resolve(given)?;
        let (draft, backup) = (atomic::draft_folder(&path, &path)?, backup_of(&path));
        fill(draft.path())?;
        let is_carried = |entry: &walkdir::DirEntry| {
            entry.depth() != 1 || stays(&entry.file_name().to_string_lossy())
        };
        for entry in walkdir::WalkDir::new(&path).min_depth(1).into_iter().filter_entry(is_carried)
        {
            let entry = entry.map_err(say::cannot_write)?;
            let copy =
                draft.path().join(entry.path().strip_prefix(&path).map_err(say::cannot_write)?);
            if entry.file_type().is_dir() {
                fs::create_dir(copy)
            } else {
                fs::copy(entry.path(), copy).map(drop)
            }
            .map_err(failure)?;
        }
        sync_folder(draft.path());
        last_check()?;
        exchange(draft.path(), &path).map_err(say::cannot_swap)?;
        let old = draft.keep();
        remove(&backup).and_then(|()| fs::rename(old, &backup)).map_err(failure)?;
        sync_folder(folder_of(&path));
        Ok(named_like(given, backup))
    }

    /// Takes a folder out of the table in one step, and keeps it as a backup.
    pub fn retire(&self, path: &Path) -> Result<PathBuf> {
        let backup = backup_of(path);
        remove(&backup).and_then(|()| fs::rename(path, &backup)).map_err(failure)?;
        Ok(backup)
    }

    /// Deletes a folder, so that no reader ever sees part of it.
    pub fn discard(&self, path: &Path) -> Result<()> {
        let hidden = beside(path, atomic::DRAFT_PREFIX, "");
        fs::rename(path, &hidden).and_then(|()| remove(&hidden)).map_err(failure)
    }
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
fn exchange(a: &Path, b: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, a, CWD, b, RenameFlags::EXCHANGE)?)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn exchange(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
