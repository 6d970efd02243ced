//! The Merge view: one day's partition, and the history before and after it.

use ratatui::layout::{Constraint, Direction, Layout, Rect};
use ratatui::style::Style;

use crate::merge::{Cursor, RunId};
use crate::query::{Fate, KeyMerge};
use crate::table::{Column, KeyId, Origin, Version};
use crate::tui::explorer::Explorer;
use crate::tui::theme::Theme;
use crate::tui::widgets::cells::Cells;
use crate::tui::widgets::grid::{GridRow, SHORT_KEY};
use crate::tui::widgets::{Canvas, Piece, header};
use crate::words::{Text, common, tui as say};

/// A table with no more keys than this is shown whole, untouched keys too.
const FEW_KEYS: u32 = 12;
/// Up to this many keys, rows are counted and not taken from the totals.
const COUNTABLE: u32 = 2000;
/// The room for one value, with a pane's borders and marks.
const LEAST_FOR_VALUES: usize = 14;

pub fn key_merge(explorer: &Explorer, key: KeyId) -> KeyMerge {
    let scene = &explorer.scene;
    let mut merged =
        KeyMerge::of(scene.zipper(), key, scene.lens_for(key), scene.plan(), explorer.run());
    if explorer.never_ran(explorer.run()) {
        merged.rows.iter_mut().for_each(|(_, fate)| *fate = Fate::NotRun);
    }
    merged
}

pub fn fate(fate: Fate, theme: Theme) -> Piece {
    let (text, style) = match fate {
        Fate::New => (say::fate_new(), theme.open()),
        Fate::Changed => (say::fate_changed(), theme.changed().not_bold()),
        Fate::Unchanged => (say::fate_unchanged(), theme.faint()),
        Fate::Deleted => (say::fate_deleted(), theme.closed()),
        Fate::Absent => (say::fate_absent(), theme.closed()),
        Fate::Duplicate => (say::fate_duplicate(), theme.fault()),
        Fate::Superseded => (say::fate_superseded(), theme.faint()),
        Fate::LeftOut => (say::fate_left_out(), theme.fault()),
        Fate::NotRun => (say::fate_not_run(), theme.fault()),
    };
    (theme.say(text), style)
}

pub fn draw(canvas: &mut Canvas, area: Rect, explorer: &Explorer) {
    let (theme, run, current) = (canvas.theme, explorer.run(), explorer.current());
    // Long keys and times leave no room for values in panes that stand side by side.
    let dates = if explorer.table().convention.timed { 34 } else { 14 };
    let parts = if explorer.table().key_count() > 0 {
        explorer.table().key(KeyId(0)).parts()
    } else {
        Vec::new()
    };
    let key: usize =
        parts.iter().map(|part| part.as_ref().map_or(4, String::len).min(SHORT_KEY) + 2).sum();
    let has_room = |panes: u16| usize::from(area.width / panes) >= key + dates + LEAST_FOR_VALUES;
    let is_wide = area.width >= 160 && has_room(3);
    let most = if is_wide { area.height } else { (area.height / 3).max(5) };
    let page = super::page(canvas, explorer, current, usize::from(most).saturating_sub(3), |key| {
        let key_merge = key_merge(explorer, key);
        let lines = key_merge.rows.len();
        (key_merge, lines)
    });
    let [before, partition, after] = if is_wide {
        Layout::horizontal([Constraint::Fill(1); 3]).areas(area)
    } else {
        let [partition, below] =
            Layout::vertical([Constraint::Length(most), Constraint::Fill(1)]).areas(area);
        let direction = if has_room(2) { Direction::Horizontal } else { Direction::Vertical };
        let [before, after] = Layout::new(direction, [Constraint::Fill(1); 2]).areas(below);
        [before, partition, after]
    };

    let has_partition = explorer.scene.zipper().calendar.has_partition(run);
    let rows = explorer
        .analysis
        .expected
        .as_ref()
        .filter(|_| has_partition)
        .map(|totals| common::rows(totals.runs.cloned(run).rows));
    let remarks = [
        canvas.plain(rows.unwrap_or_default()),
        canvas.faint(if has_partition { Text::default() } else { say::from_history() }),
    ];
    let remarks = [&remarks[..], &header::narrowing(explorer, theme)].concat();
    let inner =
        canvas.panel(partition, &theme.say(say::partition_of(explorer.run_name())), &remarks);
    // A narrow panel has room for a column or two, which had better be ones that change.
    let (table, of_current) =
        (explorer.table(), page.iter().filter(|(key, _)| Some(*key) == current));
    let changed = of_current.chain(&page).flat_map(|(_, own)| own.was_open().zip(own.rows.last()));
    let changed = changed
        .flat_map(|(open, (row, _))| table.changes(open.row, *row))
        .map(|(column, ..)| column);
    let telling: Vec<Column> = explorer.state.chosen.into_iter().chain(changed).take(48).collect();
    let cells_for = |area: Rect| {
        let cells = Cells::new(explorer, theme, current);
        if cells.is_crowded(area.width) { cells.leading(telling.iter().copied()) } else { cells }
    };
    let (cells, deciding) = (cells_for(partition), explorer.scene.zipper().deciding_columns());
    let deciding: Vec<_> = deciding.into_iter().filter(|_| has_partition).collect();
    let name = |(index, _): &(usize, Column)| {
        cells.head(Text::plain(&explorer.scene.data.job().partition_columns[*index]))
    };
    let mut grid = cells.grid();
    grid.header.right = deciding.iter().map(name).chain([cells.head(say::verdict())]).collect();
    grid.header.tail = cells.head(common::source());
    for (key, key_merge) in &page {
        grid.rows.extend(key_merge.rows.iter().take(inner.height.into()).map(|&(row, own)| {
            let style = if matches!(
                own,
                Fate::Absent | Fate::Unchanged | Fate::NotRun | Fate::Superseded
            ) {
                theme.faint()
            } else {
                Style::new()
            };
            let tail = if own == Fate::Absent { Piece::default() } else { cells.source(row) };
            let is_arrival = table.rows.origin(row) == Origin::Partition;
            let value = |(_, column): &(usize, Column)| {
                let value = is_arrival
                    .then(|| theme.value(table.rows.field(row, *column).value().as_deref()));
                (value.unwrap_or_default(), style.patch(theme.accent()))
            };
            GridRow {
                right: deciding.iter().map(value).chain([fate(own, theme)]).collect(),
                tail,
                ..cells.row(*key, row, key_merge.was_open().map(|open| open.row), style)
            }
        }));
    }
    if page.is_empty() {
        super::explain_emptiness(canvas, inner, explorer, say::no_rows_that_day())
    } else {
        grid.draw(canvas, inner)
    }

    let is_small = explorer.table().key_count() <= FEW_KEYS && explorer.state.filter.is_none();
    let all: Vec<_> = (0..explorer.table().key_count())
        .take_while(|_| is_small)
        .map(|key| (KeyId(key), key_merge(explorer, KeyId(key))))
        .collect();
    let shown = if is_small { &all } else { &page };
    let cells = cells_for(before).brief(explorer, usize::from(before.width) < key + 2 * dates + 24);
    history(canvas, before, explorer, &cells, shown, false);
    history(canvas, after, explorer, &cells, shown, true);
}

fn row_count(explorer: &Explorer, through: RunId) -> Option<u64> {
    let (keys, mut cursor) = (explorer.table().key_count(), Cursor::default());
    if keys <= COUNTABLE && explorer.table().index.row_count() <= 20 * COUNTABLE as usize {
        return Some(
            (0..keys)
                .map(|key| explorer.scene.chain(KeyId(key), through, &mut cursor).len() as u64)
                .sum(),
        );
    }
    explorer
        .analysis
        .storage
        .as_ref()
        .map(|storage| storage.rows_through(explorer.day_of(through)))
        .filter(|_| through >= RunId(0) && !explorer.calendar().is_hourly())
}

fn history(
    canvas: &mut Canvas,
    area: Rect,
    explorer: &Explorer,
    cells: &Cells,
    keys: &[(KeyId, KeyMerge)],
    is_after: bool,
) {
    let (theme, run) = (canvas.theme, explorer.run());
    let count = row_count(explorer, if is_after { run } else { run - 1 });
    let title = theme.say(if is_after { say::after() } else { say::before() });
    let inner =
        canvas.panel(area, &title, &[canvas.plain(count.map(common::rows).unwrap_or_default())]);
    let room = usize::from(inner.height).saturating_sub(1);
    // Where not every version has room, each key shows its latest few, and any that the day
    // touched.
    let total: usize = keys.iter().map(|(_, key_merge)| key_merge.after.len()).sum();
    let each = if total <= room { room } else { (room / keys.len().max(1)).max(2) };
    let mut grid = cells.history_grid();
    let (mut focus, mut passed_over) = (0, 0);
    for (key, key_merge) in keys {
        let (own, other) = if is_after {
            (&key_merge.after, &key_merge.before)
        } else {
            (&key_merge.before, &key_merge.after)
        };
        let untouched = key_merge
            .before
            .iter()
            .zip(&key_merge.after)
            .take_while(|(old, new)| old == new)
            .count();
        let each = each.max(key_merge.after.len() - untouched).min(room.max(2));
        // Both panes begin at one version, unless the run added more than there is room for.
        let last = if key_merge.after.len() - untouched > each {
            own.len()
        } else {
            key_merge.after.len()
        };
        let skipped = last.saturating_sub(each).min(own.len().saturating_sub(1));
        passed_over += skipped;
        let twin = |version: &Version| {
            other
                .iter()
                .rev()
                .take(2 * each + 8)
                .find(|twin| (twin.row, twin.start) == (version.row, version.start))
        };
        for (index, version) in own.iter().enumerate().skip(skipped) {
            let is_touched = other.binary_search(version).is_err()
                || (is_after && own.get(index + 1) == Some(version));
            let is_new = is_after
                && is_touched
                && (twin(version).is_none() || explorer.calendar().run_at(version.start) == run);
            let compared = key_merge.was_open().filter(|_| is_new).map(|open| open.row);
            let mut row = cells.version(
                *key,
                version,
                compared,
                if is_touched { Style::new() } else { theme.faint() },
            );
            if is_new {
                row.mark = ("+".into(), theme.open().bold());
            } else if is_touched {
                (row.mark, row.right[1].1) = (("~".into(), theme.changed()), theme.changed());
            } else {
                row.mark = Piece::default();
            }
            if is_after && version.is_empty() {
                row.mark = (theme.glyphs.bad.into(), theme.fault());
                row.right.iter_mut().for_each(|date| date.1 = theme.fault());
            }
            grid.rows.push(row);
        }
        focus = if Some(*key) <= cells.current() { grid.rows.len() } else { focus };
    }
    let above = grid.rows.drain(..focus.saturating_sub(room).min(grid.rows.len())).len();
    canvas.more(area, above + passed_over, grid.rows.len().saturating_sub(room));
    if grid.rows.is_empty() {
        canvas.centred(inner, if count == Some(0) { say::empty_history() } else { Text::default() })
    } else {
        grid.draw(canvas, inner)
    }
}
