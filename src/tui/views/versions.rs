//! One key's versions with their source lines; where two accounts differ, one above the other.

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::narration;
use super::timeline::Pair;
use crate::check::differences;
use crate::commands::causes;
use crate::query::changing_columns;
use crate::table::{Column, KeyId, Marks, RowId, Version};
use crate::tui::explorer::{Explorer, View};
use crate::tui::widgets::cells::Cells;
use crate::tui::widgets::grid::GridRow;
use crate::tui::widgets::lane::Lane;
use crate::tui::widgets::{Canvas, Piece, first_shown};
use crate::words::{Text, common, tui as say};

/// The key's stored rows whose dates cannot be read, which have no place on a timeline.
pub fn unreadable(explorer: &Explorer, key: KeyId) -> impl Iterator<Item = RowId> {
    let table = explorer.table();
    let rows = table
        .index
        .rows(key)
        .iter()
        .copied()
        .filter(|_| explorer.scene.is_stored() && explorer.scene.data.confirm_dates().is_err());
    rows.filter(|&row| table.rows.get(row).marks.contains(Marks::BAD_DATE))
}

/// For a key's title: how many versions it has, and what is wrong with it.
pub fn remarks(canvas: &Canvas, explorer: &Explorer, key: KeyId, versions: usize) -> Vec<Piece> {
    let theme = canvas.theme;
    let kinds = explorer.analysis.audit.as_ref().map(|audit| audit.get(key).0).unwrap_or_default();
    let finding = |kind: crate::check::Kind| {
        (
            theme.say(causes::meaning(kind)),
            if kind.is_error() { theme.fault() } else { theme.faint() },
        )
    };
    let cause =
        explorer.analysis.causes().iter().find(|cause| cause.keys.binary_search(&key).is_ok());
    let cause = cause.map(|cause| (theme.say(explorer.scene.data.headline(cause)), theme.fault()));
    [canvas.plain(common::versions(versions))]
        .into_iter()
        .chain(cause)
        .chain(kinds.iter().map(finding))
        .collect()
}

/// The columns that tell the versions near the slider apart: first where the two accounts differ.
fn telling_columns(explorer: &Explorer, pair: &Pair, room: usize) -> Vec<Column> {
    let (table, chain) = (explorer.table(), &pair.own.chain);
    let focus =
        chain.partition_point(|version| version.start <= explorer.slider()).saturating_sub(1);
    let first = first_shown(focus, chain.len(), room);
    let near = &chain[first.saturating_sub(1)..chain.len().min(first + room)];
    let differing = near.iter().flat_map(|own| {
        let other = pair
            .foil
            .iter()
            .flat_map(|foil| foil.chain.iter().rfind(|other| other.is_valid_at(own.start)));
        other.flat_map(|other| table.differing(own, other)).map(|(column, ..)| column)
    });
    let at_focus =
        changing_columns(table, &chain[focus.saturating_sub(1)..chain.len().min(focus + 1)]);
    explorer
        .state
        .chosen
        .into_iter()
        .chain(differing)
        .chain(at_focus)
        .chain(changing_columns(table, near))
        .collect()
}

pub fn draw(canvas: &mut Canvas, area: Rect, explorer: &Explorer, key: KeyId, pair: &Pair) {
    let (theme, table, scene) = (canvas.theme, explorer.table(), &explorer.scene);
    let is_narrow = area.width < 100 && (pair.foil.is_some() || table.schema.values.len() > 3);
    let mut cells = Cells::new(explorer, theme, None).brief(explorer, is_narrow);
    if cells.is_crowded(area.width) {
        cells = cells.leading(telling_columns(
            explorer,
            pair,
            usize::from(area.height).saturating_sub(3),
        ));
    }
    let remarks = remarks(canvas, explorer, key, pair.own.chain.len());
    let inner = canvas.panel(area, &cells.key_label(key, usize::from(area.width) / 2), &remarks);

    let mut grid = cells.grid();
    let account = |name: Text, style: Style| pair.foil.is_some().then(|| (theme.say(name), style));
    grid.is_keyed = false;
    grid.header.left = account(Text::default(), Style::new())
        .into_iter()
        .chain([common::start(), common::end()].map(|name| cells.head(name)))
        .collect();
    grid.header.tail = cells.head(common::source());
    for row in unreadable(explorer, key).take(3) {
        let dates = [table.schema.start_column(), table.schema.end_column()].map(|column| {
            (theme.value(table.rows.field(row, column).value().as_deref()), theme.fault())
        });
        let left = account(scene.name(), Style::new()).into_iter().chain(dates).collect();
        grid.rows.push(GridRow {
            mark: (theme.glyphs.bad.into(), theme.fault()),
            left,
            middle: cells.values(row, None, Style::new()),
            tail: cells.source(row),
            ..GridRow::default()
        });
    }
    let mut found = pair
        .foil
        .as_ref()
        .map(|foil| differences(table, &pair.own.chain, &foil.chain))
        .unwrap_or_default();
    found.missing.sort_unstable();
    let room = usize::from(inner.height).saturating_sub(1 + grid.rows.len());
    let foil_room = pair.foil.as_ref().map_or(0, |foil| {
        foil.chain.len().min((room / 2).max(room.saturating_sub(pair.own.chain.len())))
    });
    let (mut above, mut below) = (0, 0);
    let mut list = |lane: &Lane, odd: &[Version], room: usize, name: Text, tint: Option<Style>| {
        let (chain, slider) = (&lane.chain, explorer.slider());
        let focus = chain.partition_point(|version| version.start <= slider).saturating_sub(1);
        let first = first_shown(focus, chain.len(), room);
        (above, below) = (above + first, below + chain.len().saturating_sub(first + room));
        for (index, version) in chain.iter().enumerate().skip(first).take(room) {
            let is_odd = odd.binary_search(version).is_ok()
                || lane.faulty.binary_search(version).is_ok()
                || table.rows.get(version.row).marks.contains(Marks::FLAG_MISMATCH);
            let (glyph, style) = match (is_odd, tint) {
                (true, Some(tint)) => ("+", tint),
                (true, None) if scene.is_repair() => ("+", theme.open()),
                (true, None) => (theme.glyphs.bad, theme.fault()),
                _ if version.is_valid_at(slider) => (theme.glyphs.cursor, theme.strong()),
                _ => ("", Style::new()),
            };
            let earlier = index.checked_sub(1).map(|before| &chain[before]);
            let label = account(
                if index == first { name.clone() } else { Text::default() },
                tint.unwrap_or(theme.strong()),
            );
            grid.rows.push(GridRow {
                mark: (
                    if tint.is_some() && scene.is_repair() && is_odd { "-" } else { glyph }.into(),
                    if is_odd { style } else { theme.accent() },
                ),
                left: label.into_iter().chain(cells.dates(version, style)).collect(),
                middle: cells.values_of(version, earlier, Style::new()),
                tail: cells.source(version.row),
                ..GridRow::default()
            });
        }
    };
    list(&pair.own, &found.surplus, room - foil_room, scene.name(), None);
    if let Some((foil, (_, name))) = pair.foil.as_ref().zip(scene.foil()) {
        list(foil, &found.missing, foil_room, name, Some(theme.imagined()));
    }
    canvas.more(area, above, below);
    if grid.rows.is_empty() {
        return canvas.centred(inner, say::not_yet_in_table(explorer.run_name()));
    }
    grid.draw(canvas, inner);
    let used = grid.rows.len() as u16 + 1;
    if explorer.is_sample && explorer.state.view == View::Timeline {
        narration::draw(
            canvas,
            Rect { y: inner.y + used, height: inner.height.saturating_sub(used), ..inner },
            explorer,
        );
    }
}
