//! Writes a file or a folder under a hidden name, syncs it, and only then gives it its own.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{io, thread};

use tempfile::{Builder, NamedTempFile, TempDir};

use crate::words::{Error, Result, sink as say};

/// Starting with a dot, such names are never read as data, here or by Hive.
pub const DRAFT_PREFIX: &str = ".lalian-draft-";

/// A small file is finished before this, and synced once.
const SYNC_PAUSE: Duration = Duration::from_millis(20);

pub fn failure(error: io::Error) -> Error {
    if error.kind() == io::ErrorKind::BrokenPipe {
        Error::cancelled()
    } else {
        say::cannot_write(error)
    }
}

/// The path that a write must replace: through a link, its target.
pub fn resolve(path: &Path) -> Result<PathBuf> {
    path.canonicalize().or_else(|_| std::path::absolute(path)).map_err(failure)
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// The start of the names of `path`'s drafts.
pub fn draft_prefix(path: &Path) -> String {
    format!("{DRAFT_PREFIX}{}.", path.file_name().unwrap_or_default().to_string_lossy())
}

/// A finished, synced file beside `path`, with the owner and permissions of `like` if that exists.
pub fn draft_file(
    path: &Path,
    like: &Path,
    fill: impl FnOnce(&mut File) -> Result<()>,
) -> Result<NamedTempFile> {
    let create = |path: &Path| File::options().write(true).create_new(true).open(path);
    let mut draft = Builder::new()
        .prefix(&draft_prefix(path))
        .make_in(folder_of(path), create)
        .map_err(failure)?;
    imitate(draft.path(), like, path.exists())?;
    fill_and_sync(draft.as_file_mut(), fill)?;
    Ok(draft)
}

/// The disk takes what is written already while the rest is being made.
fn fill_and_sync(file: &mut File, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let (same_file, (filling, filled)) =
        (file.try_clone().map_err(failure)?, mpsc::channel::<()>());
    let keep_syncing = move || -> io::Result<()> {
        while filled.recv_timeout(SYNC_PAUSE) == Err(RecvTimeoutError::Timeout) {
            same_file.sync_data()?;
        }
        Ok(())
    };
    let syncer = thread::Builder::new().spawn(keep_syncing).map_err(failure)?;
    let result = fill(file);
    drop(filling);
    // The system reports a failed write to only one sync, so neither's answer may be dropped.
    let last = result.and_then(|()| file.sync_all().map_err(failure));
    let earlier = syncer.join().unwrap_or(Ok(())).map_err(failure);
    last.and(earlier)
}

pub fn draft_folder(path: &Path, like: &Path) -> Result<TempDir> {
    let draft =
        Builder::new().prefix(&draft_prefix(path)).tempdir_in(folder_of(path)).map_err(failure)?;
    imitate(draft.path(), like, like.is_dir())?;
    Ok(draft)
}

/// Makes `path` the same as `like`, or just no more public. Done before any row is written.
#[cfg(unix)]
fn imitate(path: &Path, like: &Path, exactly: bool) -> Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
    let (Ok(own), Ok(like)) = (path.metadata(), like.metadata()) else { return Ok(()) };
    let closed_to =
        [0o070, 0o007].into_iter().filter(|class| like.mode() & class == 0).sum::<u32>();
    if exactly {
        // Only root may give a file away; anyone else keeps at least its group, if they are in it.
        let _ = chown(path, Some(like.uid()), Some(like.gid()))
            .or_else(|_| chown(path, None, Some(like.gid())));
    }
    fs::set_permissions(
        path,
        fs::Permissions::from_mode(if exactly { like.mode() } else { own.mode() & !closed_to }),
    )
    .map_err(failure)
}

#[cfg(not(unix))]
fn imitate(_: &Path, _: &Path, _: bool) -> Result<()> {
    Ok(())
}

/// Makes a rename in `folder` survive a power cut, where the system can.
pub fn sync_folder(folder: &Path) {
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
}

/// Writes `path` whole or not at all. A new file is no more public than `like`.
pub fn file(path: &Path, like: &Path, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let write = || {
        let target = resolve(path)?;
        // A device, a pipe or a stream that is open already is written to, not replaced.
        let is_stream = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"]
            .iter()
            .any(|name| path.starts_with(name));
        if is_stream || path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return fill(&mut File::options().append(true).open(path).map_err(failure)?);
        }
        let draft = draft_file(&target, if target.exists() { &target } else { like }, fill)?;
        draft.persist(&target).map_err(|error| failure(error.error))?;
        sync_folder(folder_of(&target));
        Ok(())
    };
    write().map_err(|error| error.in_file(path.display()))
}

/// Makes the folder `path`, which must be absent or empty, whole or not at all.
pub fn folder(path: &Path, like: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let write = || {
        let target = resolve(path)?;
        if target.is_file() || target.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(say::folder_not_empty());
        }
        fs::create_dir_all(folder_of(&target)).map_err(failure)?;
        let draft = draft_folder(&target, if target.exists() { &target } else { like })?;
        fill(draft.path())?;
        sync_folder(draft.path());
        fs::rename(draft.path(), &target).map_err(failure)?;
        sync_folder(folder_of(&target));
        Ok(())
    };
    write().map_err(|error| error.in_file(path.display()))
}
