//! Rows in aligned columns. Those at either side hold still, and the rest take the room between.

use ratatui::layout::Rect;
use ratatui::style::Style;
use unicode_width::UnicodeWidthStr;

use super::{Canvas, Piece, row};
use crate::tui::draw::Target;
use crate::words::visible;

const WIDEST: usize = 40;
/// A part of a key is cut no shorter than this.
pub const SHORT_KEY: usize = 12;
/// Nor is the name of a column, which is then still known by its two ends.
pub const SHORT_NAME: usize = 13;
const GAP: usize = 2;
/// The least room that is kept for the columns between.
const MIDDLE: usize = 14;

#[derive(Clone, Default)]
pub struct GridRow {
    /// One character before the row.
    pub mark: Piece,
    pub left: Vec<Piece>,
    pub middle: Vec<Piece>,
    pub right: Vec<Piece>,
    /// Shown in whatever room is over, with its end kept.
    pub tail: Piece,
    pub target: Option<Target>,
}

#[derive(Default)]
pub struct Grid {
    pub header: GridRow,
    pub rows: Vec<GridRow>,
    /// Whether columns have been scrolled off to the left.
    pub is_scrolled: bool,
    /// Whether the columns at the left are a key's. Those may be shortened, and dates may not.
    pub is_keyed: bool,
}

impl Grid {
    fn widths(&self, part: fn(&GridRow) -> &[Piece]) -> Vec<usize> {
        let width = |column: usize| {
            self.rows
                .iter()
                .chain([&self.header])
                .filter_map(|row| part(row).get(column))
                .map(|(text, _)| text.width())
                .max()
        };
        (0..part(&self.header).len()).map(|column| width(column).unwrap_or(0).min(WIDEST)).collect()
    }

    pub fn draw(&self, canvas: &mut Canvas, area: Rect) {
        let total = |widths: &[usize]| widths.iter().map(|width| width + GAP).sum::<usize>();
        let (mut left, mut middle, right) = (
            self.widths(|row| &row.left),
            self.widths(|row| &row.middle),
            self.widths(|row| &row.right),
        );
        let room = usize::from(area.width).saturating_sub(total(&right) + 1);
        // Long names and long keys give way before the values do.
        if total(&left) + total(&middle) > room {
            for (column, width) in middle.iter_mut().enumerate() {
                let values = self.rows.iter().filter_map(|row| row.middle.get(column));
                *width =
                    (*width).min(values.map(|(text, _)| text.width()).fold(SHORT_NAME, usize::max));
            }
        }
        let for_values = total(&middle).min(MIDDLE.max(room * 3 / 5));
        while self.is_keyed && total(&left) + for_values > room {
            match left.iter_mut().max() {
                Some(widest) if *widest > SHORT_KEY => *widest -= 1,
                _ => break,
            }
        }
        let room = room.saturating_sub(total(&left));
        let tail = self.rows.iter().map(|row| row.tail.0.width()).max().unwrap_or(0);
        let first = middle.first().map_or(0, |width| width + GAP);
        let mut left_over = room.saturating_sub(tail.min(room / 3)).max(first.min(room));
        let all = middle.len();
        middle.retain_mut(|width| {
            let fits = *width + GAP <= left_over || left_over >= 8;
            *width = (*width).min(left_over.saturating_sub(GAP));
            left_over = if fits { left_over - *width - GAP } else { 0 };
            fits
        });
        let theme = canvas.theme;
        for (index, cells) in
            [&self.header].into_iter().chain(&self.rows).enumerate().take(area.height.into())
        {
            let line = row(area, index);
            let style = |style: Style| if index == 0 { theme.faint() } else { style };
            let place = |x: usize, width: usize| {
                Rect { x: line.x.saturating_add(x as u16), width: width as u16, ..line }
                    .intersection(line)
            };
            canvas.write(place(0, 1), &cells.mark.0, cells.mark.1);
            let mut x = 2;
            for (pieces, widths) in
                [(&cells.left, &left), (&cells.middle, &middle), (&cells.right, &right)]
            {
                let is_middle = std::ptr::eq(widths, &middle);
                if index == 0 && is_middle && self.is_scrolled {
                    canvas.write(place(x - 1, 1), theme.glyphs.more[0], theme.accent());
                }
                for (column, width) in widths.iter().enumerate() {
                    if let Some((text, own)) = pieces.get(column) {
                        // Keys and the names of columns often share their starts.
                        let text = if std::ptr::eq(widths, &left) || index == 0 {
                            &visible::clip_middle(text, *width, theme.glyphs.ellipsis)
                        } else {
                            text
                        };
                        canvas.write(place(x, *width), text, style(*own));
                    }
                    x += width + GAP;
                }
                if index == 0 && is_middle && middle.len() < all {
                    canvas.write(place(x - GAP, 1), theme.glyphs.more[1], theme.accent());
                }
            }
            let rest = place(x, line.width.into());
            canvas.write(
                rest,
                &keep_end(&cells.tail.0, rest.width.into(), theme.glyphs.ellipsis),
                style(cells.tail.1),
            );
            cells.target.into_iter().for_each(|target| canvas.target(line, target));
        }
    }
}

/// The end of a path says the most: its file and its line. Other text is cut as usual.
fn keep_end(text: &str, width: usize, ellipsis: &str) -> String {
    if text.width() <= width || !text.contains(':') {
        return text.into();
    }
    let starts =
        text.match_indices('/').map(|(at, _)| at).chain(text.char_indices().map(|(at, _)| at));
    let mut ends = starts.map(|at| &text[at..]).filter(|_| width > 4);
    ends.find(|end| end.width() < width).map(|end| format!("{ellipsis}{end}")).unwrap_or_default()
}
