//! Rows to files: the output formats, and replacing files and folders whole or not at all.

pub mod atomic;
mod compress;
mod encode;
mod grid;
pub mod replace;
mod sheet;
mod versions;

pub use encode::{Form, Format};
pub use sheet::Sheet;
pub use versions::Printer;
