//! A file per view.

pub mod check;
mod evidence;
pub mod job;
pub mod key;
pub mod merge;
mod narration;
pub mod snapshot;
pub mod tables;
pub mod timeline;
mod versions;
pub mod walk;

use ratatui::layout::Rect;

use super::explorer::Explorer;
use super::widgets::Canvas;
use crate::table::KeyId;
use crate::words::{Text, tui as say};

/// The keys that fill `height` lines, each with what `make` gives for it and how many lines that
/// takes.
fn page<T>(
    canvas: &mut Canvas,
    explorer: &Explorer,
    current: Option<KeyId>,
    height: usize,
    make: impl FnMut(KeyId) -> (T, usize),
) -> Vec<(KeyId, T)> {
    let page = current
        .map(|current| explorer.listing.page(explorer.state.top, current, height, make))
        .unwrap_or_default();
    (canvas.layout.page, canvas.layout.top) = (page.len(), page.first().map(|(key, _)| *key));
    page
}

/// Says why a list has nothing in it.
fn explain_emptiness(canvas: &mut Canvas, area: Rect, explorer: &Explorer, usual: Text) {
    let why = match (explorer.listing.count(), &explorer.state.filter) {
        (None, _) => say::searching(),
        (_, Some(_)) => say::nothing_matches(),
        _ => usual,
    };
    canvas.centred(area, why);
}
