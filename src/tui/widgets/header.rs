//! The top two lines: the views and the table's health, then whose account is shown and on what
//! assumptions.

use ratatui::layout::Rect;
use ratatui::style::Style;
use unicode_width::UnicodeWidthStr;

use super::{Canvas, Piece, row};
use crate::query::SortBy;
use crate::tui::draw::Target;
use crate::tui::explorer::{Explorer, View};
use crate::tui::keys::Action;
use crate::tui::listing::Filter;
use crate::tui::scene::Account;
use crate::tui::theme::Theme;
use crate::words::{Text, common, tui as say, visible};

pub fn draw(canvas: &mut Canvas, area: Rect, explorer: Option<&Explorer>) {
    let theme = canvas.theme;
    let (line, brand) = (row(area, 0), (" lalian".to_owned(), theme.accent().bold()));
    let Some(explorer) = explorer else {
        canvas.write_all(line, [&brand]);
        return;
    };
    let tab = |view: View, is_short: bool| match is_short && view != explorer.state.view {
        true => format!(" {} ", view as usize + 1),
        false => format!(" {} {} ", view as usize + 1, theme.say(view.name())),
    };
    let health = health(explorer, theme);
    let room = |is_short| {
        usize::from(line.width).checked_sub(
            View::ALL.map(|view| tab(view, is_short).width()).iter().sum::<usize>()
                + health.0.width()
                + 2,
        )
    };
    let (is_short, spare) =
        room(false).map_or((true, room(true).unwrap_or(0)), |spare| (false, spare));
    let line = canvas.write_right(line, &[health]);
    let title = theme.clip(
        &visible::text(&explorer.scene.data.location().title),
        spare.saturating_sub(1).min(32),
    );
    // The table's name matters more than the program's.
    let brand = Some(brand).filter(|(brand, _)| brand.width() + title.width() < spare);
    let mut rest =
        canvas.write_all(line, brand.iter().chain([&(format!(" {title} "), theme.strong())]));
    for view in View::ALL {
        let style = if view == explorer.state.view { theme.selected() } else { theme.faint() };
        rest = canvas.button(
            rest,
            &[(tab(view, is_short), style)],
            Target::Action(Action::Show(view)),
        );
    }

    match banner(explorer) {
        Some(parts) => {
            let text = visible::pad(&format!(" {}", theme.dotted(parts)), area.width.into());
            canvas.button(
                row(area, 1),
                &[(text, theme.imagined().bold().reversed())],
                Target::Action(Action::Undo),
            );
        }
        None => {
            let account = (format!(" {}", theme.say(explorer.scene.name())), theme.strong());
            let rest =
                canvas.button(row(area, 1), &[account], Target::Action(Action::SwitchAccount));
            let job = format!(
                " {} {}",
                theme.glyphs.dot,
                theme.dotted(explorer.scene.data.job_in_brief())
            );
            canvas.button(rest, &[(job, theme.faint())], Target::Action(Action::Job));
        }
    }
}

/// What is on screen, for as long as that is not the table as it is.
fn banner(explorer: &Explorer) -> Option<Vec<Text>> {
    if let Some(file) = explorer.table().rows.lost_file() {
        return Some(vec![say::file_has_changed(file)]);
    }
    match (&explorer.scene.account, &explorer.saved_as) {
        _ if explorer.scene.data.is_partial => Some(vec![say::first_keys_banner()]),
        (Account::Repair(_), None) => Some(vec![say::preview_banner(), say::save_or_undo()]),
        (Account::Repair(_), Some(path)) => {
            Some(vec![say::saved_banner(path.display()), say::undo_it()])
        }
        (Account::WhatIf(..), _) => {
            let mistakes =
                explorer.analysis.causes().iter().map(|cause| explorer.scene.data.headline(cause));
            Some(
                [say::what_if_banner()]
                    .into_iter()
                    .chain(mistakes)
                    .chain([say::undo_it()])
                    .collect(),
            )
        }
        _ => None,
    }
}

fn health(explorer: &Explorer, theme: Theme) -> Piece {
    let (glyph, text, style) =
        match explorer.analysis.audit.as_ref().map(|audit| audit.faulty.len()) {
            _ if explorer.scene.is_repair() => {
                (theme.glyphs.pin, say::not_saved(), theme.imagined())
            }
            Some(0) if !explorer.scene.mistakes().is_empty() => {
                (theme.glyphs.pin, say::what_if(), theme.imagined())
            }
            None if explorer.is_blindfolded => ("?", say::find_the_fault(), theme.changed()),
            None => (theme.glyphs.ellipsis, say::checking(), theme.faint()),
            Some(0) if !explorer.scene.data.is_verified().unwrap_or(false) => {
                ("?", say::not_verified(), theme.changed())
            }
            Some(0) => (theme.glyphs.good, say::no_faults(), theme.open()),
            Some(faulty) => (theme.glyphs.bad, common::keys(faulty), theme.fault()),
        };
    (format!("{glyph} {} ", theme.say(text)), style)
}

/// The filter, the column and the order in force, for a panel's title.
pub fn narrowing(explorer: &Explorer, theme: Theme) -> [Piece; 3] {
    let column =
        explorer.state.chosen.map(|column| say::column_is(explorer.table().schema.name(column)));
    let order = match explorer.state.sort {
        SortBy::Key => None,
        _ if explorer.sorting.is_some() => Some(say::sorting()),
        by => Some(crate::tui::asking::sorted_by(by)),
    };
    let [column, order] =
        [column, order].map(|text| (theme.say(text.unwrap_or_default()), theme.accent()));
    [filter(explorer, theme), column, order]
}

fn filter(explorer: &Explorer, theme: Theme) -> Piece {
    let text = explorer.state.filter.as_ref().map(|filter| match filter {
        Filter::Key(text) => say::key_has(text),
        Filter::Text(text) => say::value_has(text),
        Filter::Terms(text, _) => Text::plain(text),
        Filter::Changed => say::changed_on(explorer.run_name()),
        Filter::Among(_, name) => name.clone(),
    });
    text.map_or((String::new(), Style::new()), |text| {
        (theme.say(say::filtered(text)), theme.changed())
    })
}
