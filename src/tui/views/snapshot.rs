//! The Snapshot: the table as of the slider, or what differs from a pinned date.

use ratatui::layout::Rect;
use ratatui::style::Style;

use crate::merge::Cursor;
use crate::query::{self, Change, When};
use crate::table::{Column, Instant, KeyId, Version};
use crate::tui::explorer::Explorer;
use crate::tui::listing::ChangeCounts;
use crate::tui::widgets::cells::Cells;
use crate::tui::widgets::grid::GridRow;
use crate::tui::widgets::{Canvas, header, moment, row, slider};
use crate::words::{Text, common, number, tui as say, visible};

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
            &[canvas.plain(count.unwrap_or_default()), (theme.say(unmerged), theme.changed())],
            &header::narrowing(explorer, theme)[..],
        ]
        .concat(),
    );
    let counts = explorer
        .listing
        .found
        .as_ref()
        .filter(|found| !found.keys.is_empty())
        .map(|found| &found.counts);
    let above = explorer.state.pin.map_or_else(
        || visible::text(&explorer.scene.data.as_of_where(at)).into_owned(),
        |_| {
            counts.map_or(theme.say(say::pin_advice()), |counts| {
                theme.dotted(summary(explorer, counts))
            })
        },
    );
    canvas.write(
        row(inner, 0),
        &format!("  {above}"),
        if explorer.state.pin.is_some() && counts.is_none() {
            theme.faint()
        } else {
            theme.accent()
        },
    );

    let below = Rect { y: inner.y + 1, height: inner.height.saturating_sub(1), ..inner };
    let mut cells = Cells::new(explorer, theme, current);
    if let Some(pin) = explorer.state.pin.filter(|_| cells.is_crowded(area.width)) {
        cells = cells.leading(changed_columns(explorer, pin, counts));
    }
    let cells = cells.brief(explorer, area.width < 100 && explorer.table().schema.values.len() > 4);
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

/// How many keys changed in each column, the most first, and how many came and went.
fn summary(explorer: &Explorer, counts: &ChangeCounts) -> Vec<Text> {
    let changed = by_count(counts)
        .into_iter()
        .take(24)
        .map(|(column, count)| (Text::plain(explorer.table().schema.name(column)), count));
    let all = changed.chain([(say::added(), counts.added), (say::removed(), counts.removed)]);
    all.filter(|(_, count)| *count > 0)
        .map(|(what, count)| Text::join([what, Text::plain(number(count))], " "))
        .collect()
}

fn by_count(counts: &ChangeCounts) -> Vec<(Column, u64)> {
    let mut columns: Vec<(Column, u64)> =
        counts.by_column.iter().map(|(column, count)| (*column, *count)).collect();
    columns.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    columns
}

/// The chosen column, those of the selected key's change, and then the commonest.
fn changed_columns(
    explorer: &Explorer,
    pin: Instant,
    counts: Option<&ChangeCounts>,
) -> Vec<Column> {
    let (table, mut cursor) = (explorer.table(), Cursor::default());
    let chain =
        explorer.current().map(|key| explorer.scene.chain(key, explorer.run(), &mut cursor));
    let own = chain.and_then(|chain| {
        query::difference(table, chain, When::at(pin), When::at(explorer.slider()))
    });
    let own = own.into_iter().flat_map(|own| own.changes(table)).map(|(column, ..)| column);
    explorer
        .state
        .chosen
        .into_iter()
        .chain(own)
        .chain(counts.into_iter().flat_map(by_count).map(|(column, _)| column))
        .collect()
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
