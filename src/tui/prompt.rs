//! A line to type on, which completes words and recalls earlier lines.

use crossterm::event::{Event, KeyCode, KeyEvent};
use tui_input::Input;
use tui_input::backend::crossterm::EventHandler;

use super::overlay::Purpose;
use crate::words::Text;

pub struct Prompt {
    pub label: Text,
    pub input: Input,
    pub purpose: Purpose,
    /// Shown until something is typed.
    pub examples: String,
    /// What Tab can complete.
    pub words: Vec<String>,
    /// Earlier lines, the latest last.
    pub earlier: Vec<String>,
    recalled: usize,
    /// While Tab is pressed again and again: the line as it was typed, and how often.
    completing: Option<(String, usize)>,
}

impl Prompt {
    pub fn new(label: Text, purpose: Purpose, text: impl Into<String>) -> Prompt {
        Prompt {
            label,
            input: Input::new(text.into()),
            purpose,
            examples: String::new(),
            words: Vec::new(),
            earlier: Vec::new(),
            recalled: 0,
            completing: None,
        }
    }

    /// The line up to the word that is being typed, and the words that it may become.
    pub fn completions(&self) -> (&str, Vec<&str>) {
        let typed = self.completing.as_ref().map_or(self.input.value(), |(typed, _)| typed);
        let (before, word) = typed.split_at(typed.rfind(' ').map_or(0, |space| space + 1));
        // A column's values are offered once its name has been typed.
        let is_next = |own: &&str| {
            let rest = own
                .get(..word.len())
                .filter(|start| start.eq_ignore_ascii_case(word))
                .map(|_| &own[word.len()..]);
            rest.is_some_and(|rest| {
                !rest.is_empty() && rest.find(['=', ':']).is_none_or(|sign| sign + 1 == rest.len())
            })
        };
        (before, self.words.iter().map(String::as_str).filter(is_next).collect())
    }

    pub fn press(&mut self, key: KeyEvent) {
        match key.code {
            KeyCode::Tab => return self.complete(),
            KeyCode::Up | KeyCode::Down if !self.earlier.is_empty() => {
                let back = if key.code == KeyCode::Up {
                    self.recalled + 1
                } else {
                    self.recalled.saturating_sub(1)
                };
                self.recalled = back.min(self.earlier.len());
                self.input = Input::new(
                    self.earlier
                        .get(self.earlier.len() - self.recalled)
                        .cloned()
                        .unwrap_or_default(),
                );
            }
            _ => drop(self.input.handle_event(&Event::Key(key))),
        }
        self.completing = None;
    }

    fn complete(&mut self) {
        let (before, words) = self.completions();
        let (typed, turn) = self.completing.clone().unwrap_or((self.input.value().into(), 0));
        let Some(word) = words.get(turn % words.len().max(1)) else { return };
        let (line, is_only) = (format!("{before}{word}"), words.len() == 1);
        (self.input, self.completing) = (Input::new(line), (!is_only).then_some((typed, turn + 1)));
    }
}
