//! The page of the job: every rule and role, and how well they reproduce the table.

use ratatui::layout::Rect;
use ratatui::style::Style;
use unicode_width::UnicodeWidthStr;

use crate::commands::job_form::{FormLine, Standing, Subject};
use crate::tui::draw::Target;
use crate::tui::explorer::Explorer;
use crate::tui::widgets::{Canvas, Piece, first_shown, row};
use crate::words::{commands, common, job_form as say, number, tui, visible};

pub fn draw(canvas: &mut Canvas, area: Rect, explorer: &Explorer, cursor: usize) {
    let (theme, form) = (canvas.theme, &explorer.form);
    let proof = proof(canvas, explorer);
    let inner = canvas.panel(area, &theme.say(say::title()), &[proof]);
    let rules = form.iter().take_while(|line| matches!(line.subject, Subject::Rule(_))).count();
    let width = |text: fn(&FormLine, &Canvas) -> String, share: usize| {
        form.iter()
            .map(|line| text(line, canvas).width())
            .max()
            .unwrap_or(0)
            .min(usize::from(inner.width) / share)
    };
    let name_width = width(|line, canvas| canvas.theme.say(line.name.clone()), 4);
    let value_width = width(|line, _| line.value.clone(), 3) + 2;
    // A heading stands between the rules and the columns.
    let line_of = |index: usize| index + usize::from(index >= rules);
    let (room, count) = (usize::from(inner.height), form.len() + 1);
    let first = first_shown(line_of(cursor), count, room);
    if let Some(line) = rules.checked_sub(first) {
        canvas.write(row(inner, line), &format!("  {}", theme.say(say::columns())), theme.strong());
    }
    for (index, line) in
        form.iter().enumerate().filter(|(index, _)| line_of(*index) >= first).take(room)
    {
        let is_chosen = index == cursor;
        let value = match (&line.subject, line.value.as_str()) {
            (Subject::Rule(_), "") => "-".into(),
            (Subject::Column(_), from) if !from.is_empty() => {
                format!("{} {from}", theme.glyphs.comes_from)
            }
            _ => line.value.clone(),
        };
        let cell = |text: &str, width: usize| {
            visible::pad(&theme.clip(&visible::text(text), width), width)
        };
        let place = row(inner, line_of(index) - first);
        let standing = match line.standing {
            Standing::Given => (format!(" {} ", theme.say(say::given())), theme.accent()),
            Standing::Assumed => (format!(" {} ", theme.say(say::assumed())), theme.changed()),
            Standing::Learned => Piece::default(),
        };
        canvas.target(place, Target::JobLine(index));
        let place = canvas.write_right(place, &[standing]);
        let pieces = [
            (format!("{} ", if is_chosen { theme.glyphs.cursor } else { " " }), theme.accent()),
            (
                cell(&theme.say(line.name.clone()), name_width),
                if is_chosen { theme.selected() } else { Style::new() },
            ),
            (
                format!("  {}  ", cell(&value, value_width)),
                if line.value.is_empty() { theme.faint() } else { theme.strong() },
            ),
            canvas.faint(line.meaning.clone()),
        ];
        canvas.write_all(place, &pieces);
    }
    canvas.more(area, first, count.saturating_sub(first + room));
    canvas.layout.page = room;
}

fn proof(canvas: &Canvas, explorer: &Explorer) -> Piece {
    let theme = canvas.theme;
    match explorer.analysis.reproduced {
        _ if explorer.calendar().verified().next().is_none() => {
            (theme.say(commands::nothing_reproduced()), theme.changed())
        }
        None => canvas.faint(tui::checking()),
        Some((right, all)) => (
            theme.say(commands::reproduces(number(right), common::keys(all))),
            if right == all { theme.open() } else { theme.fault() },
        ),
    }
}
