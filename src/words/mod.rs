//! Everything that users read, in English and Chinese side by side, so that a missing
//! translation does not compile.

#[macro_use]
mod text;

pub mod check;
pub mod cli;
pub mod common;
pub mod dataset;
mod error;
pub mod keys;
pub mod kinds;
pub mod read;
pub mod sql;
pub mod tui;
pub mod visible;
pub mod write;

pub use error::{Error, Result};
pub use text::{Lang, Say, Text, number};
