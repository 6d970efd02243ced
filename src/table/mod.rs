//! What a zipper table is: time, conventions, columns, rows and chains. No I/O.

mod convention;
mod dialect;
mod garble;
mod index;
pub mod key;
pub mod names;
pub mod record;
mod rows;
mod schema;
mod series;
mod sort;
mod spelling;
pub mod stamp;
mod store;
mod time;
pub mod value;
mod version;
mod zone;

pub use convention::{Convention, Ends, Tick};
pub use dialect::{Codec, Dialect, Quoting};
pub use garble::{ColumnPair, Garble};
pub use index::{Index, KeyId};
pub use key::Key;
pub use rows::{Block, Chunk, Keys, Marks, Origin, Place, Row, RowId, Rows};
pub use schema::{Column, Generated, NameIndex, OnChange, Role, Schema};
pub use series::{ByDay, Ordinal, Series};
pub use spelling::Spelling;
pub use store::Table;
pub use time::{Day, Instant};
pub use version::Version;
pub use zone::Zone;
