//! A lesson's caption, above the live explorer.

use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;

use super::{Canvas, Piece, row, wrap};
use crate::tui::learn::Course;
use crate::tui::theme::Theme;
use crate::words::tui as say;

pub struct Caption {
    title: String,
    progress: String,
    next: String,
    lines: Vec<Piece>,
}

impl Caption {
    pub fn of(course: &Course, theme: Theme, width: u16) -> Caption {
        let (text, style) = match &course.verdict {
            Some((true, text)) => {
                (format!("{} {}", theme.glyphs.good, theme.say(text.clone())), theme.open())
            }
            Some((false, text)) => (
                format!("{} {}", theme.glyphs.bad, theme.say(text.clone())),
                theme.changed().not_bold(),
            ),
            None => (theme.say(course.step().say.clone()), Style::new()),
        };
        Caption {
            title: theme.say(say::lesson_title(course.lesson + 1, &course.lesson().title)),
            progress: format!("{}/{}", course.position + 1, course.lesson().steps.len()),
            next: theme.say(course.next_move()),
            lines: wrap(&text, width.min(110) - 4).into_iter().map(|line| (line, style)).collect(),
        }
    }

    /// At least three lines, so that the view below mostly holds still.
    pub fn height(&self) -> u16 {
        self.lines.len().clamp(3, 8) as u16 + 2
    }

    pub fn draw(&self, canvas: &mut Canvas, area: Rect) {
        let theme = canvas.theme;
        let inner = canvas
            .framed(area, &self.title, &[(self.progress.clone(), theme.faint())], theme.accent())
            .inner(Margin::new(1, 0));
        for (index, line) in self.lines.iter().enumerate() {
            canvas.write_all(row(inner, index), [line]);
        }
        let bottom = Rect {
            x: inner.x,
            width: inner.width,
            ..row(area, usize::from(area.height.max(1)) - 1)
        };
        canvas.write_right(bottom, &[(format!(" {} ", self.next), theme.accent().bold())]);
    }
}
