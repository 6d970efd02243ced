//! Draws what lies over the views.

use ratatui::layout::{Constraint, Margin, Rect};
use ratatui::style::Style;
use unicode_width::UnicodeWidthStr;

use super::{Canvas, Piece, row, wrap};
use crate::tui::draw::Target;
use crate::tui::keys::GROUPS;
use crate::tui::overlay::Overlay;
use crate::words::{Text, tui as say, visible};

const HELP_COLUMN: u16 = 54;
const KEY_WIDTH: usize = 15;

/// A box in the middle of the screen with room for so many lines. Returns its inside.
fn dialog(
    canvas: &mut Canvas,
    area: Rect,
    (width, lines): (usize, usize),
    title: Text,
    remark: Text,
    border: Style,
) -> Rect {
    let (title, remark) = (canvas.theme.say(title), canvas.faint(remark));
    let width = width.max(title.width() + remark.0.width() + 4) + 4;
    let area = area.centered(
        Constraint::Length(width.min(500) as u16),
        Constraint::Length(lines.min(500) as u16 + 2),
    );
    // A wide character that straddles the left edge would be drawn over it.
    for y in area.top()..area.bottom() {
        if let Some(cell) = canvas
            .buffer
            .cell_mut((area.x.wrapping_sub(1), y))
            .filter(|cell| cell.symbol().width() > 1)
        {
            cell.set_symbol(" ");
        }
    }
    canvas.framed(area, &title, &[remark], border).inner(Margin::new(1, 0))
}

pub fn draw(canvas: &mut Canvas, area: Rect, overlay: &Overlay) {
    let theme = canvas.theme;
    match overlay {
        Overlay::Prompt(_) => {}
        Overlay::Help { scroll } => help(canvas, area, *scroll),
        Overlay::Error(error) => {
            let lines: Vec<String> = error
                .lines(theme.lang)
                .iter()
                .flat_map(|line| wrap(line, area.width.min(100) - 8))
                .collect();
            let size = (lines.iter().map(|line| line.width()).max().unwrap_or(0), lines.len());
            let inner = dialog(canvas, area, size, say::not_done(), say::any_key(), theme.fault());
            for (index, line) in lines.iter().enumerate() {
                canvas.write(row(inner, index), line, Style::new());
            }
        }
        Overlay::Menu { title, above, items, cursor } => {
            let labels: Vec<String> =
                items.iter().map(|(label, _)| theme.say(label.clone())).collect();
            let above: Vec<String> =
                above.iter().map(|line| theme.clip(&visible::text(line), 100)).collect();
            let width =
                labels.iter().chain(&above).map(|label| label.width() + 4).max().unwrap_or(0);
            let skipped = above.len() + usize::from(!above.is_empty());
            let inner = dialog(
                canvas,
                area,
                (width, skipped + labels.len()),
                title.clone(),
                say::menu_keys(),
                theme.accent(),
            );
            above
                .iter()
                .enumerate()
                .for_each(|(index, line)| _ = canvas.write(row(inner, index), line, theme.faint()));
            let inner = Rect {
                y: inner.y + skipped as u16,
                height: inner.height.saturating_sub(skipped as u16),
                ..inner
            };
            let first = (cursor + 1).saturating_sub(inner.height.into());
            for (index, label) in labels.iter().enumerate().skip(first) {
                let number = if index < 9 { format!("{} ", index + 1) } else { "  ".into() };
                let label =
                    visible::pad(&format!(" {label}"), usize::from(inner.width).saturating_sub(2));
                canvas.button(
                    row(inner, index - first),
                    &[
                        (number, theme.faint()),
                        (label, if index == *cursor { theme.selected() } else { Style::new() }),
                    ],
                    Target::Item(index),
                );
            }
        }
    }
}

fn help(canvas: &mut Canvas, area: Rect, scroll: usize) {
    let (theme, glyphs) = (canvas.theme, canvas.theme.glyphs);
    let mut lines: Vec<Vec<Piece>> = Vec::new();
    for (title, bindings) in GROUPS {
        lines.push(vec![(theme.say(title()), theme.strong())]);
        lines.extend(bindings.iter().map(|binding| {
            vec![
                (visible::pad(&binding.label(&theme, true), KEY_WIDTH), theme.accent()),
                canvas.plain((binding.help)()),
            ]
        }));
        lines.push(Vec::new());
    }
    let legend = [
        (
            [glyphs.start, glyphs.open_bar, glyphs.open_bar, glyphs.open].concat(),
            theme.open(),
            say::legend_open(),
        ),
        (
            [glyphs.start, glyphs.closed_bar, glyphs.closed_bar, glyphs.close].concat(),
            theme.closed(),
            say::legend_closed(),
        ),
        (glyphs.gap.repeat(4), theme.faint(), say::legend_gap()),
        (glyphs.unmerged_bar.repeat(4), theme.faint(), say::not_merged_yet()),
        (
            [glyphs.inverted_bar, glyphs.inverted_bar, glyphs.bad].concat(),
            theme.fault(),
            say::legend_inverted(),
        ),
        (glyphs.dense.concat(), theme.closed(), say::legend_crowd()),
    ];
    lines.push(vec![(theme.say(say::timeline()), theme.strong())]);
    lines.extend(legend.map(|(glyphs, style, meaning)| {
        vec![(visible::pad(&glyphs, KEY_WIDTH), style), canvas.plain(meaning)]
    }));

    let columns = usize::from((area.width - 4) / HELP_COLUMN).clamp(1, 3);
    let height = lines.len().div_ceil(columns);
    let remark = if height + 2 > area.height.into() { say::help_scrolls() } else { say::any_key() };
    let inner = dialog(
        canvas,
        area,
        (columns * usize::from(HELP_COLUMN), height),
        say::keys_title(),
        remark,
        theme.accent(),
    );
    canvas.layout.most_scroll = height.saturating_sub(inner.height.into());
    for (column, lines) in (0..).zip(lines.chunks(height)) {
        let place = Rect { x: inner.x + column * HELP_COLUMN, width: HELP_COLUMN, ..inner }
            .intersection(inner);
        for (index, line) in lines.iter().skip(scroll.min(canvas.layout.most_scroll)).enumerate() {
            canvas.write_all(row(place, index), line);
        }
    }
}

/// The screen while the first load runs.
pub fn progress(canvas: &mut Canvas, area: Rect, label: &Text, fraction: f64) {
    let theme = canvas.theme;
    let place = area.centered(Constraint::Length(32), Constraint::Length(2));
    canvas.write(
        row(place, 0),
        &format!("{} {:.0}%", theme.say(label.clone()), fraction * 100.0),
        Style::new(),
    );
    let filled = (fraction * f64::from(place.width)) as usize;
    let bar = [
        (theme.glyphs.open_bar.repeat(filled), theme.accent()),
        (theme.glyphs.closed_bar.repeat(usize::from(place.width) - filled), theme.faint()),
    ];
    canvas.write_all(row(place, 1), &bar);
}
