//! What can lie over the views: the help, a menu, a line to type on, or an error.

use crossterm::event::{KeyCode, KeyEvent};

use super::keys::{self, Action, Way};
use super::prompt::Prompt;
use crate::commands::job_form::Subject;
use crate::commands::questions::Opening;
use crate::merge::Mistake;
use crate::query::SortBy;
use crate::table::Column;
use crate::words::{Error, Text};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Saving {
    Repair,
    /// The repair as SQL.
    Patch(crate::sql::Dialect),
    Snapshot,
    Step,
}

/// What a typed line is for.
#[derive(Clone, Debug, PartialEq)]
pub enum Purpose {
    Find,
    Filter,
    Date,
    Setting(Subject),
    Save(Saving),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Choice {
    Try(Mistake),
    Save(Saving),
    Edit(Subject, String),
    Open(Box<Opening>),
    SaveJob,
    Column(Option<Column>),
    Sort(SortBy),
    Lesson(usize),
    Answer(String),
}

pub enum Overlay {
    Help {
        scroll: usize,
    },
    /// `above` are lines of a file, for a question about them.
    Menu {
        title: Text,
        above: Vec<String>,
        items: Vec<(Text, Choice)>,
        cursor: usize,
    },
    Prompt(Box<Prompt>),
    Error(Error),
}

/// What a key did to an overlay.
pub enum Reply {
    Stays,
    Closes,
    Chose(Choice),
    Typed(Purpose, String),
}

impl Overlay {
    pub fn menu(title: Text, items: Vec<(Text, Choice)>) -> Overlay {
        Overlay::Menu { title, above: Vec::new(), items, cursor: 0 }
    }

    pub fn prompt(label: Text, purpose: Purpose, text: impl Into<String>) -> Overlay {
        Overlay::Prompt(Prompt::new(label, purpose, text).into())
    }

    pub fn press(&mut self, key: KeyEvent) -> Reply {
        let distance = |action| match action {
            Action::Line(way) => Some((way, 1)),
            Action::HalfPage(way) | Action::Page(way) => Some((way, 10)),
            Action::End(way) => Some((way, usize::MAX)),
            _ => None,
        };
        let moved: Option<(Way, usize)> = keys::action(key).and_then(distance);
        match (self, key.code, moved) {
            (_, KeyCode::Esc, _) => return Reply::Closes,
            (Overlay::Prompt(prompt), KeyCode::Enter, _) => {
                return Reply::Typed(prompt.purpose.clone(), prompt.input.value().into());
            }
            (Overlay::Prompt(prompt), ..) => prompt.press(key),
            (Overlay::Help { scroll }, _, Some((way, lines))) => {
                *scroll = way.apply(*scroll, lines, usize::MAX)
            }
            (Overlay::Menu { items, cursor, .. }, _, Some((way, lines))) => {
                *cursor = way.apply(*cursor, lines, items.len())
            }
            (Overlay::Menu { items, cursor, .. }, code, _) if code != KeyCode::Char('q') => {
                let index = if let KeyCode::Char(digit @ '1'..='9') = code {
                    Some(digit as usize - '1' as usize)
                } else {
                    (code == KeyCode::Enter).then_some(*cursor)
                };
                return index
                    .and_then(|index| items.get(index))
                    .map_or(Reply::Stays, |(_, choice)| Reply::Chose(choice.clone()));
            }
            _ => return Reply::Closes,
        }
        Reply::Stays
    }
}
