//! The merge, slowly: one key goes through the day's phases, with the SQL of each lit.

use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::Style;

use super::merge::{fate, key_merge};
use crate::query::{Fate, KeyMerge};
use crate::sql::Phase;
use crate::table::{KeyId, Version};
use crate::tui::commands::MOVE_FRAMES;
use crate::tui::explorer::{Explorer, Walk};
use crate::tui::widgets::cells::Cells;
use crate::tui::widgets::grid::GridRow;
use crate::tui::widgets::{Canvas, Piece, row};
use crate::words::{Text, tui as say, visible};

pub fn draw(canvas: &mut Canvas, area: Rect, explorer: &Explorer) {
    let (theme, walk) =
        (canvas.theme, explorer.state.walk.unwrap_or(Walk { phase: None, moving: 0 }));
    let [rows, sql] = if area.width >= 160 {
        Layout::horizontal([Constraint::Fill(1); 2]).areas(area)
    } else {
        Layout::vertical([Constraint::Length((area.height / 2).clamp(7, 10)), Constraint::Fill(1)])
            .areas(area)
    };
    let phases = [
        (Phase::Join, say::phase_join()),
        (Phase::Close, say::phase_close()),
        (Phase::Append, say::phase_append()),
    ];
    let remarks = phases.map(|(phase, name)| {
        (theme.say(name), if walk.phase == Some(phase) { theme.selected() } else { theme.faint() })
    });
    let key = explorer.current();
    let title = key
        .map(|key| Cells::new(explorer, theme, None).key_label(key, 40))
        .unwrap_or(explorer.run_name());
    let inner = canvas.panel(rows, &title, &remarks);
    match key {
        Some(key) => stage(canvas, inner, explorer, key, walk),
        None => super::explain_emptiness(canvas, inner, explorer, say::no_rows_that_day()),
    }

    let inner =
        canvas.panel(sql, "SQL", &[canvas.faint(say::next_phase())]).inner(Margin::new(1, 0));
    match explorer.scene.data.merge_sql(explorer.run()) {
        Ok(lines) => {
            let is_lit = |line: &crate::sql::Line| line.phase.is_some() && line.phase == walk.phase;
            let first = lines
                .iter()
                .position(
                    |line| if walk.phase.is_some() { is_lit(line) } else { line.phase.is_some() },
                )
                .unwrap_or(0);
            let lit = lines[first..].iter().take_while(|line| is_lit(line)).count();
            let from = first
                .saturating_sub(usize::from(inner.height).saturating_sub(lit) / 2)
                .min(lines.len().saturating_sub(inner.height.into()));
            for (index, line) in lines[from..].iter().enumerate() {
                canvas.write(
                    row(inner, index),
                    &visible::text(&line.text),
                    if is_lit(line) { theme.accent().bold() } else { theme.faint() },
                );
            }
        }
        Err(error) => canvas.centred(inner, error.in_brief()),
    }
}

/// The key's versions, with the arriving row on its way from the bottom line to its place among
/// them.
fn stage(canvas: &mut Canvas, area: Rect, explorer: &Explorer, key: KeyId, walk: Walk) {
    let theme = canvas.theme;
    let (key_merge, cells) = (key_merge(explorer, key), Cells::new(explorer, theme, None));
    // Where room is short, the title names the key and what the row changes comes first.
    let is_crowded = cells.is_crowded(area.width);
    let changed = key_merge.was_open().zip(key_merge.rows.last()).filter(|_| is_crowded);
    let changed =
        changed.into_iter().flat_map(|(open, (row, _))| explorer.table().changes(open.row, *row));
    let cells = cells.leading(changed.map(|(column, ..)| column)).brief(explorer, is_crowded);
    let lines = usize::from(area.height).saturating_sub(2);
    let has_closed = matches!(walk.phase, Some(Phase::Close | Phase::Append));
    let mut grid = cells.history_grid();
    grid.header.tail = Piece::default();
    for version in
        &key_merge.before[key_merge.before.len().saturating_sub(lines.saturating_sub(2).max(1))..]
    {
        let closed = key_merge
            .after
            .iter()
            .rfind(|after| (after.row, after.start) == (version.row, version.start))
            .filter(|after| after.end != version.end);
        let is_matched = walk.phase.is_some() && version.is_open();
        let mut row = cells.version(
            key,
            closed.filter(|_| has_closed).unwrap_or(version),
            None,
            if version.is_open() { Style::new() } else { theme.faint() },
        );
        if has_closed && closed.is_some() {
            (row.mark, row.right[1].1, row.tail) = (
                ("~".into(), theme.changed()),
                theme.changed(),
                (theme.say(say::row_closed()), theme.changed()),
            );
        } else if is_matched {
            row.tail = (theme.say(say::row_matched()), theme.accent());
        }
        grid.rows.push(row);
    }
    let (history, bottom) = (grid.rows.len(), lines.saturating_sub(1).max(grid.rows.len()));
    let beside = (history + 1).min(bottom);
    let (from, to) = match walk.phase {
        None => (bottom, bottom),
        Some(Phase::Join) => (bottom, beside),
        Some(Phase::Close) => (beside, beside),
        Some(Phase::Append) => (beside, history),
    };
    if let Some(&(arriving, own)) = key_merge.rows.iter().rfind(|(_, fate)| *fate != Fate::Absent) {
        let compared = key_merge.was_open().filter(|_| walk.phase.is_some()).map(|open| open.row);
        let opened: Option<&Version> = key_merge
            .after
            .iter()
            .rfind(|version| explorer.calendar().run_at(version.start) == explorer.run());
        let row = match opened
            .filter(|_| walk.phase == Some(Phase::Append) && walk.moving < MOVE_FRAMES / 2)
        {
            Some(opened) => GridRow {
                mark: ("+".into(), theme.open().bold()),
                tail: (theme.say(say::row_appended()), theme.open()),
                ..cells.version(key, opened, compared, Style::new())
            },
            None => {
                let tail = if walk.phase.is_some() {
                    fate(own, theme)
                } else {
                    (theme.say(say::row_arriving()), theme.accent())
                };
                GridRow {
                    mark: (theme.glyphs.cursor.into(), theme.accent()),
                    tail,
                    ..cells.row(key, arriving, compared, theme.accent())
                }
            }
        };
        grid.rows.resize(
            to + (from - to) * usize::from(walk.moving) / usize::from(MOVE_FRAMES),
            GridRow::default(),
        );
        grid.rows.push(row);
    }
    if is_crowded {
        grid.rows.iter_mut().chain([&mut grid.header]).for_each(|row| row.left.clear());
    }
    grid.draw(canvas, area);
    canvas.write(
        row(area, usize::from(area.height.max(1)) - 1),
        &format!(" {}", theme.say(caption(&key_merge, walk))),
        theme.strong(),
    );
}

fn caption(key_merge: &KeyMerge, walk: Walk) -> Text {
    let fate = key_merge.rows.last().map_or(Fate::NotRun, |(_, fate)| *fate);
    let closes = key_merge.was_open().is_some_and(|open| !key_merge.after.contains(open));
    match (walk.phase, fate) {
        (None, Fate::Absent) => say::walk_absent(),
        (None, _) => say::walk_start(),
        (Some(Phase::Join), Fate::New) => say::walk_no_match(),
        (Some(Phase::Join), Fate::Absent) => say::walk_absent(),
        (Some(Phase::Join), Fate::Unchanged) => say::walk_same(),
        (Some(Phase::Join), _) => say::walk_match(),
        (Some(Phase::Close), _) if closes => say::walk_close(),
        (Some(Phase::Close), _) => say::walk_no_close(),
        (Some(Phase::Append), _) if key_merge.after.len() > key_merge.before.len() => {
            say::walk_append()
        }
        (Some(Phase::Append), _) => say::walk_no_append(),
    }
}
