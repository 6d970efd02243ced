//! The parts that views are made of.

pub mod axis;
mod canvas;
pub mod cells;
pub mod footer;
pub mod grid;
pub mod header;
pub mod lane;
pub mod lesson;
pub mod overlays;
pub mod slider;

pub use axis::moment;
pub use canvas::{Canvas, Piece, first_shown, row, wrap};
