//! The explorer: key -> action -> state -> draw. It holds no zipper logic.

mod analysis;
mod app;
mod asking;
mod clocks;
mod commands;
mod draw;
mod explorer;
mod key_page;
mod keys;
mod learn;
mod listing;
mod mouse;
mod navigate;
mod overlay;
mod prompt;
mod scene;
mod tasks;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;
mod views;
mod what_if;
mod widgets;

pub use app::Start;
pub use keys::reference;
pub use terminal::{restore, run};
pub use theme::Theme;
pub use widgets::lane::as_text as timeline_text;
