//! A file's bytes: left on disk where they can be read in place, else unpacked into memory.

use std::cell::Cell;
use std::fs::{File, Metadata};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::SystemTime;

use bytes::{Bytes, BytesMut};
use positioned_io::ReadAt;

use super::text::Budget;
use crate::words::{Result, source as say};

/// Standard input can be read only once, and a table may be loaded again.
static STDIN: Mutex<Option<Bytes>> = Mutex::new(None);

thread_local! {
    /// The last block that this thread read. Once nothing else holds it, it is read into again.
    static SPARE: Cell<Bytes> = const { Cell::new(Bytes::new()) };
}
const LARGEST_SPARE: usize = 256 << 10;

/// What changes when a file is written to or replaced.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FileVersion {
    len: u64,
    modified: Option<SystemTime>,
    inode: u64,
}

impl FileVersion {
    fn of(metadata: &Metadata) -> FileVersion {
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(metadata);
        #[cfg(not(unix))]
        let inode = 0;
        FileVersion { len: metadata.len(), modified: metadata.modified().ok(), inode }
    }
}

#[derive(Clone, Debug)]
pub enum Content {
    /// Not held open, as a table may have more files than a process may open.
    Disk {
        path: PathBuf,
        len: u64,
        version: FileVersion,
    },
    Memory(Bytes),
}

impl Content {
    pub fn open(path: &Path, budget: &Budget) -> Result<Content> {
        if path == Path::new("-") {
            let mut held = STDIN.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
            let bytes = held.take().map_or_else(|| budget.drain(io::stdin().lock(), None), Ok)?;
            return Ok(Content::Memory(held.insert(bytes).clone()));
        }
        let metadata = path.metadata().map_err(say::unreadable)?;
        if !metadata.is_file() {
            return budget
                .drain(File::open(path).map_err(say::unreadable)?, None)
                .map(Content::Memory);
        }
        budget.spend(metadata.len())?;
        Ok(Content::Disk {
            path: path.to_owned(),
            len: metadata.len(),
            version: FileVersion::of(&metadata),
        })
    }

    pub fn len(&self) -> u64 {
        match self {
            Content::Disk { len, .. } => *len,
            Content::Memory(bytes) => bytes.len() as u64,
        }
    }

    /// Whether its path still leads to the file that was opened.
    pub fn is_unchanged(&self) -> bool {
        let Content::Disk { path, version, .. } = self else { return true };
        path.metadata().is_ok_and(|now| FileVersion::of(&now) == *version)
    }

    pub fn reader(&self) -> Result<Reader<'_>> {
        let file = match self {
            Content::Disk { path, .. } => Some(File::open(path).map_err(say::unreadable)?),
            Content::Memory(_) => None,
        };
        Ok(Reader { content: self, file })
    }

    /// Reads one range, or as much of it as there is.
    pub fn read(&self, range: Range<u64>) -> Result<Bytes> {
        let reader = self.reader()?;
        let bytes = reader.read(range)?;
        reader.refuse_if_changed().map(|()| bytes)
    }

    pub fn whole(&self) -> Result<Bytes> {
        self.read(0..self.len())
    }
}

/// Reads ranges from many threads at once. Files are not mapped: one that is cut short
/// meanwhile, as partitions are, would kill the process.
pub struct Reader<'a> {
    content: &'a Content,
    file: Option<File>,
}

impl Reader<'_> {
    pub fn len(&self) -> u64 {
        self.content.len()
    }

    pub fn read(&self, range: Range<u64>) -> Result<Bytes> {
        let (start, end) = (range.start.min(self.content.len()), range.end.min(self.content.len()));
        match (self.content, &self.file) {
            (Content::Memory(bytes), _) => Ok(bytes.slice(start as usize..end as usize)),
            (_, file) => {
                let mut bytes = buffer((end - start) as usize);
                let read = file.as_ref().map(|file| file.read_exact_at(start, &mut bytes));
                match read {
                    Some(Err(error)) if error.kind() != io::ErrorKind::UnexpectedEof => {
                        Err(say::unreadable(error))
                    }
                    Some(Ok(())) => {
                        let bytes = bytes.freeze();
                        if bytes.len() <= LARGEST_SPARE {
                            SPARE.set(bytes.clone());
                        }
                        Ok(bytes)
                    }
                    _ => Err(say::changed_while_read()),
                }
            }
        }
    }

    /// Fails if the file is no longer the one that was first opened.
    pub fn refuse_if_changed(&self) -> Result<()> {
        let (Content::Disk { version, .. }, Some(file)) = (self.content, &self.file) else {
            return Ok(());
        };
        let now = file.metadata().map_err(say::unreadable)?;
        if FileVersion::of(&now) == *version { Ok(()) } else { Err(say::changed_while_read()) }
    }
}

/// Room for `len` bytes. The last buffer is used again if it can be, which spares clearing one.
fn buffer(len: usize) -> BytesMut {
    match SPARE.take().try_into_mut() {
        Ok(mut spare) if len <= spare.capacity() => {
            spare.resize(len, 0);
            spare
        }
        _ => BytesMut::zeroed(len),
    }
}
