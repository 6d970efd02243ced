//! The bottom line: what is being typed, what has just happened, or the view's own keys.

use ratatui::layout::Rect;
use ratatui::style::Style;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::{Canvas, Piece};
use crate::tui::app::App;
use crate::tui::draw::Target;
use crate::tui::explorer::{self, Explorer, View};
use crate::tui::keys::{self, Action, Way};
use crate::tui::overlay::Overlay;
use crate::tui::prompt::Prompt;
use crate::words::{Text, keys as words, tui as say, visible};

/// Returns where the cursor belongs, if a line is being typed.
pub fn draw(canvas: &mut Canvas, line: Rect, app: &App) -> Option<(u16, u16)> {
    let theme = canvas.theme;
    if let Some(Overlay::Prompt(prompt)) = &app.overlay {
        let Prompt { label, input, .. } = &**prompt;
        let rest =
            canvas.write(line, &format!(" {} ", theme.say(label.clone())), theme.accent().bold());
        let scroll = input.visual_scroll(usize::from(rest.width).saturating_sub(2));
        let mut passed = 0;
        let is_off_screen = |c: &char| {
            passed += c.width().unwrap_or(0);
            passed <= scroll
        };
        let after = canvas.write(
            rest,
            &visible::text(&input.value().chars().skip_while(is_off_screen).collect::<String>()),
            Style::new(),
        );
        canvas.write(after, &visible::text(&suggestion(prompt)), theme.faint());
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
    let piece = |(action, word): Hint| {
        let binding =
            keys::bindings().find(|binding| binding.keys.iter().any(|(_, own)| *own == action))?;
        let pieces = [
            (format!(" {}", binding.label(&theme, false)), theme.accent()),
            (format!(" {} ", theme.say(word())), theme.faint()),
        ];
        Some((pieces, action))
    };
    let last: [Hint; 2] = [(Action::Help, words::help_word), (Action::Quit, words::quit_word)];
    let mut hints: Vec<_> =
        explorer.into_iter().flat_map(useful_now).chain(last).filter_map(piece).collect();
    let width = |hints: &[([Piece; 2], Action)]| {
        hints.iter().flat_map(|(pieces, _)| pieces).map(|(text, _)| text.width()).sum::<usize>()
    };
    while width(&hints) > line.width.into() && hints.len() > 3 {
        hints.remove(hints.len() - 3);
    }
    hints
        .iter()
        .fold(line, |rest, (pieces, action)| canvas.button(rest, pieces, Target::Action(*action)));
    None
}

type Hint = (Action, fn() -> Text);

/// The keys that are of use as things stand, the most useful first.
fn useful_now(explorer: &Explorer) -> Vec<Hint> {
    use Action::*;
    let (state, on) = (&explorer.state, Way::On);
    let is_broken = explorer.analysis.audit.as_ref().is_some_and(|audit| !audit.faulty.is_empty());
    let is_narrowed = state.filter.is_some() || state.chosen.is_some() || state.pin.is_some();
    let is_imagined = explorer.scene.is_repair() || !explorer.scene.mistakes().is_empty();
    let first: [(bool, Hint); 4] = [
        (state.page.is_some(), (Cancel, words::back_word)),
        (state.page.is_none() && is_narrowed, (Cancel, words::clear_word)),
        (explorer.scene.is_repair(), (Save, words::save_word)),
        (is_imagined, (Undo, words::undo_word)),
    ];
    let (step, slide): (Hint, Hint) =
        ((Step(on), words::step_word), (Slide(on), words::slide_word));
    let (filter, column): (Hint, Hint) =
        ((Filter, words::filter_word), (ChooseColumn, words::column_word));
    let (line, what_if): (Hint, Hint) =
        ((Line(on), words::line_word), (WhatIf, words::what_if_word));
    let mut own: Vec<Hint> = match (state.page, state.view) {
        (Some(explorer::Page::Job(_)), _) => {
            vec![line, (Enter, words::change_word), (Save, words::save_word)]
        }
        (Some(explorer::Page::Key), _) => vec![
            line,
            (Columns(on), words::column_word),
            (KeysChange(on), words::changes_word),
            (ScrollRecord(on), words::scroll_word),
            (Find, words::find_word),
        ],
        (None, View::Timeline) => vec![
            (Enter, words::open_word),
            (Fault(on), words::fault_word),
            step,
            (Find, words::find_word),
            filter,
            (Sort, words::sort_word),
            column,
            slide,
            (Job, words::job_word),
            (Pin, words::pin_word),
            (Play, words::play_word),
            what_if,
        ],
        (None, View::Merge) => vec![
            step,
            (Walk, words::walk_word),
            what_if,
            (Play, words::play_word),
            (Job, words::job_word),
        ],
        (None, View::Snapshot) => vec![
            (TypeDate, words::type_date_word),
            (Pin, words::pin_word),
            column,
            filter,
            slide,
            step,
            (Sort, words::sort_word),
        ],
        (None, View::Check) => vec![
            line,
            (PreviewRepair, words::repair_word),
            (Columns(on), words::columns_word),
            (Enter, words::enter_word),
            (Job, words::job_word),
            what_if,
        ],
        (None, View::Tables) => vec![line, slide, (TypeDate, words::type_date_word)],
    };
    own.retain(|(action, _)| is_broken || !matches!(action, Fault(_) | PreviewRepair));
    first.into_iter().filter(|(is_useful, _)| *is_useful).map(|(_, hint)| hint).chain(own).collect()
}

/// After what has been typed: some examples, or what Tab would complete it to.
fn suggestion(prompt: &Prompt) -> String {
    let (_, words) = prompt.completions();
    match prompt.input.value() {
        "" => format!(" {}", prompt.examples),
        _ if words.is_empty() => String::new(),
        _ => format!("   Tab: {}", words[..words.len().min(12)].join("  ")),
    }
}
