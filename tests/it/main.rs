//! The tests that run the real program, in one binary so that they link once.

mod bad_input;
mod commands;
mod diagnosis;
#[cfg(unix)]
mod docs;
mod exports;
mod forms;
mod incidents;
mod inference;
mod jobs;
mod library;
mod mistakes;
mod mixtures;
mod no_options;
mod properties;
#[cfg(unix)]
#[path = "../support/pty.rs"]
mod pty;
mod reference;
mod sandbox;
#[cfg(unix)]
mod terminal;
mod traps;
mod typed_files;
mod warehouse_files;
#[cfg(unix)]
mod writes;
