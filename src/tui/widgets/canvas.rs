//! Drawing that is clipped to its area, so that no size of terminal can make it panic.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::widgets::{Block, Clear, Widget};
use unicode_width::UnicodeWidthStr;

use crate::tui::draw::{Layout, Target};
use crate::tui::theme::Theme;
use crate::words::{Text, number, tui, visible};

/// Text that is safe to draw, with its style.
pub type Piece = (String, Style);

pub struct Canvas<'a> {
    pub buffer: &'a mut Buffer,
    pub theme: Theme,
    pub layout: Layout,
}

/// One line of an area; empty if the area has no such line.
pub fn row(area: Rect, line: usize) -> Rect {
    if line < area.height.into() {
        Rect { y: area.y + line as u16, height: 1, ..area }
    } else {
        Rect { height: 0, ..area }
    }
}

/// The first of `room` lines to show so that `cursor` is among them.
pub fn first_shown(cursor: usize, count: usize, room: usize) -> usize {
    cursor.saturating_sub(room / 2).min(count.saturating_sub(room))
}

pub fn wrap(text: &str, width: u16) -> Vec<String> {
    textwrap::wrap(text, usize::from(width.max(1))).into_iter().map(String::from).collect()
}

impl Canvas<'_> {
    /// Writes at the start of a line, and returns the rest of it.
    pub fn write(&mut self, line: Rect, text: &str, style: Style) -> Rect {
        let line = line.intersection(self.buffer.area);
        if line.is_empty() {
            return line;
        }
        let (x, _) = self.buffer.set_stringn(
            line.x,
            line.y,
            self.theme.clip(text, line.width.into()),
            line.width.into(),
            style,
        );
        Rect { x, width: line.right() - x, ..line }
    }

    pub fn write_all<'p>(
        &mut self,
        line: Rect,
        pieces: impl IntoIterator<Item = &'p Piece>,
    ) -> Rect {
        pieces.into_iter().fold(line, |rest, (text, style)| self.write(rest, text, *style))
    }

    /// Writes at the end of a line if it fits, and returns what is left before it.
    pub fn write_right(&mut self, line: Rect, pieces: &[Piece]) -> Rect {
        let width: usize = pieces.iter().map(|(text, _)| text.width()).sum();
        let Some(left) = usize::from(line.width).checked_sub(width) else { return line };
        self.write_all(Rect { x: line.x + left as u16, width: width as u16, ..line }, pieces);
        Rect { width: left as u16, ..line }
    }

    /// Writes a piece that can be clicked.
    pub fn button(&mut self, line: Rect, pieces: &[Piece], target: Target) -> Rect {
        let rest = self.write_all(line, pieces);
        self.target(Rect { width: line.width.saturating_sub(rest.width), ..line }, target);
        rest
    }

    pub fn target(&mut self, area: Rect, target: Target) {
        self.layout.targets.push((area, target));
    }

    pub fn centred(&mut self, area: Rect, text: Text) {
        let lines = wrap(&self.theme.say(text), area.width.saturating_sub(2));
        for (index, line) in lines.iter().enumerate() {
            let place = row(area, usize::from(area.height).saturating_sub(lines.len()) / 2 + index);
            let margin = area.width.saturating_sub(line.width() as u16) / 2;
            self.write(
                Rect { x: place.x + margin, width: place.width - margin, ..place },
                line,
                self.theme.faint(),
            );
        }
    }

    /// Draws a box with a title and, after it, a fainter remark. Returns its inside.
    pub fn panel(&mut self, area: Rect, title: &str, remark: &[Piece]) -> Rect {
        self.framed(area, title, remark, self.theme.faint())
    }

    pub fn framed(&mut self, area: Rect, title: &str, remark: &[Piece], border: Style) -> Rect {
        let area = area.intersection(self.buffer.area);
        let block = Block::bordered().border_set(self.theme.glyphs.border).border_style(border);
        let inner = block.inner(area);
        Clear.render(area, self.buffer);
        block.render(area, self.buffer);
        let (plain, line) =
            (Style::reset(), Rect { y: area.y, height: area.height.min(1), ..inner });
        let mut rest = self.write(line, &format!(" {title} "), plain.patch(self.theme.strong()));
        for (text, style) in remark.iter().filter(|(text, _)| !text.is_empty()) {
            rest = self.write(rest, &format!("{} ", self.theme.glyphs.dot), plain.dim());
            rest = self.write(rest, text, plain.patch(*style));
            rest = self.write(rest, " ", plain);
        }
        inner
    }

    /// Counts, on a panel's lower border, the lines that are hidden above and below. Returns the
    /// rest of that border.
    pub fn more(&mut self, panel: Rect, above: usize, below: usize) -> Rect {
        let theme = self.theme;
        let count = |(arrow, count): (&str, usize)| {
            (
                format!(" {arrow} {} ", theme.say(tui::more(number(count)))),
                Style::reset().patch(theme.accent()),
            )
        };
        let counts =
            theme.glyphs.hidden.into_iter().zip([above, below]).filter(|(_, count)| *count > 0);
        let border = row(panel, usize::from(panel.height).saturating_sub(1));
        self.write_right(
            Rect { x: border.x + 1, width: border.width.saturating_sub(3), ..border },
            &counts.map(count).collect::<Vec<_>>(),
        )
    }

    /// Writes a place on a border. Its end says the most.
    pub fn on_border(&mut self, border: Rect, text: &str) {
        let text = visible::clip_middle(
            text,
            usize::from(border.width).saturating_sub(2),
            self.theme.glyphs.ellipsis,
        );
        self.write(border, &format!(" {text} "), Style::reset().dim());
    }

    /// A message as a piece in the terminal's own colour.
    pub fn plain(&self, text: Text) -> Piece {
        (self.theme.say(text), Style::new())
    }

    pub fn faint(&self, text: Text) -> Piece {
        (self.theme.say(text), self.theme.faint())
    }
}
