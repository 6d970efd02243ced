//! Everything that users read, in English and Chinese side by side, so that a missing
//! translation does not compile.

#[macro_use]
mod text;

pub mod causes;
pub mod check;
pub mod cli;
pub mod commands;
pub mod common;
mod error;
pub mod filter;
pub mod job;
pub mod job_form;
pub mod keys;
pub mod kinds;
pub mod questions;
pub mod sink;
pub mod source;
pub mod sql;
pub mod tui;
pub mod visible;
pub mod what_if;

pub use error::{Ask, Error, ErrorKind, Result};
pub use text::{Lang, Say, Text, number};
