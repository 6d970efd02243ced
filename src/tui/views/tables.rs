//! The Tables view: the same data as each kind of table, with what each stores and can answer.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;

use crate::merge::Cursor;
use crate::query::{Operation, Size, TableKind, When, events};
use crate::table::{KeyId, Version};
use crate::tui::draw::Target;
use crate::tui::explorer::Explorer;
use crate::tui::keys::Way;
use crate::tui::theme::Theme;
use crate::tui::widgets::cells::Cells;
use crate::tui::widgets::grid::GridRow;
use crate::tui::widgets::{Canvas, Piece, row};
use crate::words::{Text, common, kinds as say, tui, visible};

/// How a kind of table answers a question.
#[derive(Clone, Copy)]
enum Answer {
    Directly,
    ByReplay,
    Not,
}

/// Its name, what it holds, and how it answers: the rows now, on a past date, and what changed on a
/// day.
fn describe(kind: TableKind) -> (Text, Text, [Answer; 3]) {
    use Answer::{ByReplay, Directly, Not};
    match kind {
        TableKind::Incremental => {
            (say::incremental(), say::incremental_holds(), [ByReplay, ByReplay, Directly])
        }
        TableKind::Full => (say::full(), say::full_holds(), [Directly, Not, Not]),
        TableKind::Snapshot => {
            (say::snapshot(), say::snapshot_holds(), [Directly, Directly, ByReplay])
        }
        TableKind::Zipper => (say::zipper(), say::zipper_holds(), [Directly, Directly, Directly]),
        TableKind::Journal => {
            (say::journal(), say::journal_holds(), [ByReplay, ByReplay, Directly])
        }
        TableKind::Slice => (say::slice(), say::slice_holds(), [Directly, Not, Not]),
    }
}

pub fn size(explorer: &Explorer, kind: TableKind) -> Option<Size> {
    let slice = || explorer.slice.found.as_ref().map(|found| found.size);
    explorer.analysis.storage.as_ref()?.size(kind, explorer.tables_day()).or_else(slice)
}

/// A slice is taken to grow as the full table does.
fn size_in_a_year(explorer: &Explorer, kind: TableKind) -> Option<Size> {
    let (storage, day) = (explorer.analysis.storage.as_ref()?, explorer.tables_day());
    storage.size_in_a_year(kind, day).or_else(|| {
        let (slice, now, then) = (
            size(explorer, kind)?,
            size(explorer, TableKind::Full)?,
            storage.size_in_a_year(TableKind::Full, day)?,
        );
        Some(Size {
            rows: (slice.rows * then.rows).checked_div(now.rows)?,
            bytes: (slice.bytes * then.rows).checked_div(now.rows)?,
        })
    })
}

fn bytes(bytes: u64) -> String {
    indicatif::DecimalBytes(bytes).to_string()
}

pub fn draw(canvas: &mut Canvas, area: Rect, explorer: &Explorer) {
    let theme = canvas.theme;
    let [chart, below] = Layout::vertical([
        Constraint::Length(TableKind::ALL.len() as u16 + 2),
        Constraint::Fill(1),
    ])
    .areas(area);
    let only_appends =
        explorer.analysis.storage.as_ref().is_some_and(|storage| storage.only_appends());
    let sizes = TableKind::ALL.map(|kind| size(explorer, kind));
    let saving = size(explorer, TableKind::Zipper)
        .zip(size(explorer, TableKind::Snapshot))
        .filter(|(zipper, snapshots)| zipper.bytes < snapshots.bytes);
    let saving = saving.map(|(zipper, snapshots)| {
        say::saving(100 - (zipper.bytes * 100).div_ceil(snapshots.bytes))
    });
    let remark = if only_appends {
        (theme.say(say::only_appends()), theme.changed())
    } else {
        (theme.say(saving.unwrap_or_default()), theme.open())
    };
    let inner = canvas.panel(chart, &theme.say(say::stored_by(explorer.tables_day())), &[remark]);
    let later = TableKind::ALL.map(|kind| size_in_a_year(explorer, kind));
    let largest =
        sizes.iter().chain(&later).flatten().map(|size| size.bytes).max().unwrap_or(0).max(1);
    if later.iter().any(Option::is_some) {
        let heading =
            Rect { x: inner.x + 52, width: inner.width.saturating_sub(52), y: chart.y, height: 1 };
        canvas.write_right(
            heading,
            &[(format!(" {} ", theme.say(say::in_a_year())), Style::reset().patch(theme.strong()))],
        );
    }
    for (index, (kind, size)) in TableKind::ALL.into_iter().zip(sizes).enumerate() {
        let (line, is_chosen) = (row(inner, index), index == explorer.state.kind);
        let name = (
            visible::pad(&theme.say(describe(kind).0), 12),
            if is_chosen { theme.accent().bold() } else { Style::new() },
        );
        let rest = canvas.write_all(
            line,
            &[
                (format!("{} ", if is_chosen { theme.glyphs.cursor } else { " " }), theme.accent()),
                name,
            ],
        );
        let figures = size
            .map(|size| (theme.say(common::rows(size.rows)), bytes(size.bytes)))
            .unwrap_or_default();
        let padding = " ".repeat(
            18_usize.saturating_sub(unicode_width::UnicodeWidthStr::width(figures.0.as_str())),
        );
        let rest = canvas.write(
            rest,
            &format!("{padding}{} {:>10}  ", figures.0, figures.1),
            Style::new(),
        );
        let then =
            later[index].map(|size| format!(" {:>10} ", bytes(size.bytes))).unwrap_or_default();
        let rest = canvas.write_right(rest, &[(then, Style::new())]);
        let length = |size: Option<Size>| {
            size.map_or(0, |size| {
                (size.bytes * u64::from(rest.width.saturating_sub(1))).div_ceil(largest)
            }) as usize
        };
        let style = if kind == TableKind::Zipper { theme.open() } else { theme.closed() };
        let rest = canvas.write(rest, &theme.glyphs.done.repeat(length(size)), style);
        canvas.write(
            rest,
            &theme.glyphs.dense[0].repeat(length(later[index]).saturating_sub(length(size))),
            style,
        );
        canvas.target(line, Target::Kind(index));
    }
    detail(canvas, below, explorer);
}

fn detail(canvas: &mut Canvas, area: Rect, explorer: &Explorer) {
    let (theme, kind, day) = (canvas.theme, explorer.kind(), explorer.tables_day());
    let (name, holds, answers) = describe(kind);
    let slice = explorer.slice_condition().filter(|_| kind == TableKind::Slice);
    let slice = slice.map(|slice| {
        say::sliced_by(
            explorer.table().schema.name(slice.column),
            theme.value(slice.value.as_deref()),
        )
    });
    let inner = canvas.panel(area, &theme.say(name), &[canvas.plain(slice.unwrap_or(holds))]);
    let questions = [say::asks_now(), say::asks_past(), say::asks_changes()]
        .into_iter()
        .zip(answers)
        .map(|(question, answer)| match answer {
            Answer::Directly => {
                (format!("  {} {}", theme.glyphs.good, theme.say(question)), theme.open())
            }
            Answer::ByReplay => {
                (format!("  ~ {}", theme.say(say::with_work(question))), theme.changed().not_bold())
            }
            Answer::Not => {
                (format!("  {} {}", theme.glyphs.bad, theme.say(question)), theme.faint())
            }
        });
    canvas.write_all(row(inner, 0), &questions.collect::<Vec<Piece>>());

    let below = Rect { y: inner.y + 1, height: inner.height.saturating_sub(1), ..inner };
    let cells = Cells::new(explorer, theme, None);
    let cells = if kind == TableKind::Slice { cells.unscrolled() } else { cells };
    let mut grid = if kind == TableKind::Zipper { cells.history_grid() } else { cells.grid() };
    match kind {
        TableKind::Incremental | TableKind::Snapshot => {
            grid.header.right = vec![("dt".into(), Style::new())]
        }
        TableKind::Journal => {
            grid.header.right = vec![cells.head(tui::change()), cells.head(tui::day())]
        }
        _ => {}
    }
    let listing = if kind == TableKind::Slice { &explorer.slice } else { &explorer.listing };
    let room = usize::from(below.height).saturating_sub(1);
    let keys: Vec<KeyId> = listing.walk(listing.end(Way::Back), Way::On).take(room).collect();
    grid.rows = keys
        .into_iter()
        .flat_map(|key| rows(explorer, &cells, key, theme, room))
        .take(room)
        .collect();
    if grid.rows.is_empty() {
        canvas.centred(
            below,
            if listing.count().is_some() { say::no_rows_on(day) } else { tui::searching() },
        )
    } else {
        grid.draw(canvas, below)
    }
}

/// A key's rows in the chosen kind of table.
fn rows(explorer: &Explorer, cells: &Cells, key: KeyId, theme: Theme, most: usize) -> Vec<GridRow> {
    let (table, day, kind, mut cursor) =
        (explorer.table(), explorer.tables_day(), explorer.kind(), Cursor::default());
    let (zone, end_of_day) = (explorer.zone(), explorer.zone().end_of(day));
    let chain = explorer.scene.chain(
        key,
        explorer.calendar().run_at(end_of_day).min(explorer.run()),
        &mut cursor,
    );
    let plain = |row, right: Vec<Piece>| GridRow {
        right,
        target: None,
        ..cells.row(key, row, None, Style::new())
    };
    let partition = || vec![(day.to_string(), theme.accent())];
    let valid = chain.iter().filter(|version| When::at(end_of_day).selects(table, version));
    let changes = events(table, chain)
        .filter(|event| kind == TableKind::Journal || zone.day(event.at) == day)
        .take(most);
    let operation = |operation: Operation| {
        (
            operation.name().to_owned(),
            if operation == Operation::Delete { theme.closed() } else { theme.accent() },
        )
    };
    match kind {
        TableKind::Zipper => chain
            .iter()
            .take(most)
            .map(|version: &Version| plain(version.row, cells.dates(version, Style::new())))
            .collect(),
        TableKind::Snapshot => valid.map(|version| plain(version.row, partition())).collect(),
        TableKind::Full | TableKind::Slice => {
            valid.map(|version| plain(version.row, Vec::new())).collect()
        }
        TableKind::Journal => changes
            .map(|event| {
                plain(
                    event.row,
                    vec![operation(event.operation), (cells.date(event.at), Style::new())],
                )
            })
            .collect(),
        TableKind::Incremental => {
            let tail = |operation_done: Operation| {
                if operation_done == Operation::Delete {
                    operation(operation_done)
                } else {
                    Piece::default()
                }
            };
            changes
                .map(|event| GridRow {
                    tail: tail(event.operation),
                    ..plain(event.row, partition())
                })
                .collect()
        }
    }
}
