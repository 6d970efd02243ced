//! Tables that are on no disk: the built-in sample, and those that the lessons make.

use bytes::Bytes;

use crate::job::Settings;
use crate::source::Location;
use crate::source::layout::DataFile;

macro_rules! built_in {
    ($($name:literal),*) => {
        [$(($name.to_owned(), Bytes::from_static(include_bytes!(concat!("../../sample-data/userhis/", $name))))),*]
    };
}

/// Three days of four to six users.
pub fn userhis() -> Location {
    let files = built_in![
        "history.dat",
        "partitions/dt=2020-06-20/userinfo0620.dat",
        "partitions/dt=2020-06-21/userinfo0621.dat",
        "partitions/dt=2020-06-22/userinfo0622.dat"
    ];
    let columns =
        ["userid", "mobile", "regdate", "start_date", "end_date"].map(String::from).into();
    in_memory("userhis", files, Settings { columns, ..Settings::default() })
}

/// A table of a `history.dat` and `partitions/`, either of which may be absent.
pub fn in_memory(
    title: &str,
    files: impl IntoIterator<Item = (String, Bytes)>,
    settings: Settings,
) -> Location {
    let held: Vec<DataFile> =
        files.into_iter().map(|(name, bytes)| DataFile::held(&name, bytes)).collect();
    let present =
        |root: &str| held.iter().any(|file| file.path.starts_with(root)).then(|| root.into());
    let settings = Settings {
        history: present("history.dat"),
        partitions: present("partitions").into_iter().collect(),
        ..settings
    };
    Location { title: title.into(), settings, held, ..Location::default() }
}
