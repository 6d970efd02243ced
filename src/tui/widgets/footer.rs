//! The bottom line: what is being typed, what has just happened, or the view's own keys.

use ratatui::layout::Rect;
use ratatui::style::Style;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::Canvas;
use crate::tui::app::App;
use crate::tui::draw::Target;
use crate::tui::keys::{self, Action, Binding};
use crate::tui::overlay::Overlay;
use crate::words::{tui as say, visible};

/// Returns where the cursor belongs, if a line is being typed.
pub fn draw(canvas: &mut Canvas, line: Rect, app: &App) -> Option<(u16, u16)> {
    let theme = canvas.theme;
    if let Some(Overlay::Prompt { label, input, .. }) = &app.overlay {
        let rest =
            canvas.write(line, &format!(" {} ", theme.say(label.clone())), theme.accent().bold());
        let scroll = input.visual_scroll(usize::from(rest.width).saturating_sub(2));
        let mut passed = 0;
        let is_off_screen = |c: &char| {
            passed += c.width().unwrap_or(0);
            passed <= scroll
        };
        canvas.write(
            rest,
            &visible::text(&input.value().chars().skip_while(is_off_screen).collect::<String>()),
            Style::new(),
        );
        return Some((
            rest.x
                .saturating_add(input.visual_cursor().saturating_sub(scroll) as u16)
                .min(line.right() - 1),
            line.y,
        ));
    }
    let explorer = app.explorer.as_ref();
    let search = explorer
        .and_then(|explorer| explorer.search.as_ref()?.task.as_ref())
        .map(|task| (say::searching(), &task.progress));
    let work = app
        .task
        .as_ref()
        .filter(|_| explorer.is_some())
        .map(|(label, task)| (label.clone(), &task.progress))
        .or(search);
    let working =
        work.map(|(label, progress)| say::working_on(label, (progress.fraction() * 100.0) as u32));
    if let Some(notice) = working.or(app.notice.clone()) {
        canvas.write(line, &format!(" {}", theme.say(notice)), theme.accent());
        return None;
    }
    let view = explorer.map(|explorer| explorer.state.view).unwrap_or_default();
    let is_imagined = explorer.is_some_and(|explorer| !explorer.scene.mistakes().is_empty());
    let hint = |binding: &Binding| {
        let action = binding.keys.last()?.1;
        let word = match (action, binding.footer) {
            (Action::Undo, _) if is_imagined => crate::words::keys::undo_word(),
            (_, Some((word, views)))
                if views.contains(&view) && (explorer.is_some() || action == Action::Quit) =>
            {
                word()
            }
            _ => return None,
        };
        Some((
            [
                (format!(" {}", binding.label(&theme, false)), theme.accent()),
                (format!(" {} ", theme.say(word)), theme.faint()),
            ],
            action,
        ))
    };
    let mut hints: Vec<_> = keys::bindings().filter_map(hint).collect();
    // The last two, help and quit, and the way back from a what-if, are the last to go.
    while hints.iter().flat_map(|(pieces, _)| pieces).map(|(text, _)| text.width()).sum::<usize>()
        > line.width.into()
        && hints.len() > 3
    {
        hints.remove(hints.len() - 3 - usize::from(is_imagined));
    }
    hints
        .iter()
        .fold(line, |rest, (pieces, action)| canvas.button(rest, pieces, Target::Action(*action)));
    None
}
