//! The Snapshot: the table as of the slider, or what differs from a pinned date.

use ratatui::layout::Rect;
use ratatui::style::Style;

use crate::merge::Cursor;
use crate::query::{self, Change, When};
use crate::table::{KeyId, Version};
use crate::tui::explorer::Explorer;
use crate::tui::widgets::cells::Cells;
use crate::tui::widgets::grid::GridRow;
use crate::tui::widgets::{Canvas, header, moment, row, slider};
use crate::words::{Text, common, tui as say, visible};

pub fn draw(canvas: &mut Canvas, area: Rect, explorer: &Explorer) {
    let (theme, at, current) = (canvas.theme, explorer.slider(), explorer.current());
    let moment = |instant| moment(instant, explorer.zone());
    let counted = explorer.listing.found.as_ref().map(|found| found.size.rows);
    let (title, count) = match explorer.state.pin {
        Some(pin) => (
            say::from_to(moment(pin), moment(at)),
            counted.map(|keys| say::differing(common::keys(keys))),
        ),
        None => (
            say::as_of_title(moment(at)),
            counted
                .or(slider::valid_rows(explorer).filter(|_| explorer.state.filter.is_none()))
                .map(common::rows),
        ),
    };
    let unmerged = if explorer.is_unmerged(at.max(explorer.state.pin.unwrap_or(at))) {
        say::merged_only_through(explorer.run_name())
    } else {
        Text::default()
    };
    let inner = canvas.panel(
        area,
        &theme.say(title),
        &[
            canvas.plain(count.unwrap_or_default()),
            (theme.say(unmerged), theme.changed()),
            header::filter(explorer, theme),
        ],
    );
    let above = explorer.state.pin.map_or_else(
        || visible::text(&explorer.scene.data.as_of_where(at)).into_owned(),
        |_| theme.say(say::pin_advice()),
    );
    canvas.write(
        row(inner, 0),
        &format!("  {above}"),
        if explorer.state.pin.is_some() { theme.faint() } else { theme.accent() },
    );

    let below = Rect { y: inner.y + 1, height: inner.height.saturating_sub(1), ..inner };
    let cells = Cells::new(explorer, theme, current)
        .brief(explorer, area.width < 100 && explorer.table().schema.values.len() > 4);
    let mut grid = cells.history_grid();
    let page = super::page(
        canvas,
        explorer,
        current,
        usize::from(below.height).saturating_sub(1),
        |key| {
            let rows = rows(explorer, &cells, key, theme);
            let lines = rows.len();
            (rows, lines)
        },
    );
    if explorer.state.pin.is_some() {
        grid.header.right = vec![cells.head(say::change())];
    }
    grid.rows = page.into_iter().flat_map(|(_, rows)| rows).collect();
    let empty =
        if explorer.state.pin.is_some() { say::nothing_differs() } else { say::nothing_valid() };
    if grid.rows.is_empty() {
        super::explain_emptiness(canvas, below, explorer, empty)
    } else {
        grid.draw(canvas, below)
    }
}

fn rows(
    explorer: &Explorer,
    cells: &Cells,
    key: KeyId,
    theme: crate::tui::theme::Theme,
) -> Vec<GridRow> {
    let (table, when, mut cursor) =
        (explorer.table(), When::at(explorer.slider()), Cursor::default());
    let chain = explorer.scene.chain(key, explorer.run(), &mut cursor);
    let Some(pin) = explorer.state.pin else {
        let valid: Vec<&Version> =
            chain.iter().filter(|version| when.selects(table, version)).take(100).collect();
        let style = if valid.len() > 1 { theme.fault() } else { Style::new() };
        return valid.iter().map(|version| cells.version(key, version, None, style)).collect();
    };
    let Some(found) = query::difference(table, chain, When::at(pin), when) else {
        return Vec::new();
    };
    let (word, style) = match found.change {
        Change::Added => (say::added(), theme.open()),
        Change::Removed => (say::removed(), theme.closed()),
        Change::Changed => (say::fate_changed(), theme.changed().not_bold()),
    };
    let Some(shown) = found.after.or(found.before) else { return Vec::new() };
    let mut row = GridRow {
        right: vec![(theme.say(word), style)],
        ..cells.row(
            key,
            shown.row,
            None,
            if found.after.is_some() { Style::new() } else { theme.faint() },
        )
    };
    if let Some(before) = found.before.filter(|_| found.change == Change::Changed) {
        let old = cells.values(before.row, Some(shown.row), Style::new());
        for (cell, (old, style)) in
            row.middle.iter_mut().zip(old).filter(|(_, (_, style))| *style == theme.changed())
        {
            *cell =
                (format!("{} {} {}", theme.clip(&old, 18), theme.glyphs.becomes, cell.0), style);
        }
    }
    vec![row]
}
