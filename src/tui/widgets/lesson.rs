//! A lesson's caption, above the live explorer.

use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;

use unicode_width::UnicodeWidthStr;

use super::{Canvas, Piece, row, wrap};
use crate::tui::learn::Course;
use crate::tui::theme::Theme;
use crate::words::{tui as say, visible};

pub struct Caption {
    title: String,
    progress: String,
    next: String,
    lines: Vec<Piece>,
    /// What has been typed so far, and whether the keys go there.
    answer: Option<(String, bool)>,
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
        let lines = |text: &str, style: Style| {
            wrap(text, width.min(110) - 4).into_iter().map(move |line| (line, style))
        };
        // While there is another try, the question stays.
        let question = course
            .verdict
            .as_ref()
            .filter(|_| course.awaits_answer())
            .map(|_| theme.say(course.step().say.clone()));
        Caption {
            title: theme.say(say::lesson_title(course.lesson + 1, &course.lesson().title)),
            progress: format!("{}/{}", course.position + 1, course.lesson().steps.len()),
            next: theme.say(course.next_move()),
            lines: question
                .iter()
                .flat_map(|question| lines(question, Style::new()))
                .chain(lines(&text, style))
                .collect(),
            answer: course.awaits_answer().then(|| (course.answer.clone(), course.is_answering)),
        }
    }

    /// At least three lines, so that the view below mostly holds still.
    pub fn height(&self) -> u16 {
        self.lines.len().clamp(3, 8) as u16 + 2
    }

    /// Returns where the cursor belongs, if an answer is being typed.
    pub fn draw(&self, canvas: &mut Canvas, area: Rect) -> Option<(u16, u16)> {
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
        let (answer, has_focus) = self.answer.as_ref()?;
        let label = format!(" {} ", theme.say(say::ask_answer()));
        let field = canvas.write(bottom, &label, Style::reset().patch(theme.strong()));
        let style = if *has_focus { theme.selected() } else { theme.faint() };
        canvas.write(field, &visible::pad(answer, 13), Style::reset().patch(style));
        has_focus.then_some((field.x + answer.width() as u16, field.y))
    }
}
