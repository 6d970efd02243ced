//! The Check view's pane about the chosen cause: what was seen, what it costs, and its cure.

use ratatui::layout::Rect;
use ratatui::style::Style;
use unicode_width::UnicodeWidthStr;

use crate::check::{Cause, CauseKind};
use crate::commands::causes;
use crate::tui::explorer::Explorer;
use crate::tui::theme::Theme;
use crate::tui::widgets::{Canvas, Piece, row, wrap};
use crate::words::{Text, check as say, tui};

/// The lines, wrapped under their labels. The most telling come first, as a small pane shows few.
pub fn lines(explorer: &Explorer, cause: &Cause, theme: Theme, width: u16) -> Vec<Piece> {
    let (data, words) = (&explorer.scene.data, cause.kind.entry().words);
    let others = cause
        .alternatives
        .iter()
        .map(|&(kind, run)| data.headline(&Cause::unconfirmed(kind, Some(run), Vec::new())));
    let mend = if cause.is_fault { tui::press_to_repair() } else { tui::not_repaired() };
    let parts = [
        (data.seen(cause).map(say::seen_line), Style::new()),
        (data.in_common(cause).map(say::keys_line), Style::new()),
        (cause.cost.map(|cost| say::cost_line(causes::cost(cost))), Style::new()),
        (Some(say::job_line((words.cure)())), theme.accent()),
        (
            (!cause.alternatives.is_empty())
                .then(|| say::or_line(Text::join(others, say::semicolon()))),
            Style::new(),
        ),
        (explorer.scene.is_stored().then(|| say::mend_line(mend)), Style::new()),
        (
            (cause.kind != CauseKind::Unexplained).then(|| say::what_line((words.symptom)())),
            theme.faint(),
        ),
    ];
    let mut lines = Vec::new();
    for (text, style) in
        parts.into_iter().filter_map(|(text, style)| Some((theme.say(text?), style)))
    {
        let (label, text) = text.split_at(text.find("  ").unwrap_or(0));
        let label = crate::words::visible::pad(label, 6);
        for (index, line) in
            wrap(text.trim_start(), width.saturating_sub(10)).into_iter().enumerate()
        {
            let label = if index == 0 { label.clone() } else { " ".repeat(label.width()) };
            lines.push((format!(" {label}{line}"), style));
        }
    }
    lines
}

pub fn draw(canvas: &mut Canvas, area: Rect, cause: &Cause, lines: &[Piece]) {
    let inner = canvas.panel(area, &canvas.theme.say(causes::short_name(cause.kind)), &[]);
    for (index, line) in lines.iter().enumerate() {
        canvas.write_all(row(inner, index), [line]);
    }
    canvas.more(area, 0, lines.len().saturating_sub(inner.height.into()));
}
