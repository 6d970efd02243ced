//! A key's changes in words, for `show` and for the explorer's page of a key.

use super::Dataset;
use crate::query::{Entry, Story, Turn};
use crate::table::record::Field;
use crate::table::{Instant, Version};
use crate::words::{Lang, Text, common, tui as say, visible};

/// A version that changes more columns than this is told by the first of them.
const MOST_CHANGES: usize = 12;

impl Dataset {
    /// What happened, unless the changes themselves say so.
    pub(crate) fn turn_in_words(&self, story: &Story, entry: &Entry) -> Option<Text> {
        Some(match entry.turn {
            Turn::FirstSeen => say::first_seen(),
            Turn::Deleted => say::fate_deleted(),
            Turn::Returned => say::came_back(),
            Turn::Stray => say::valid_at_no_time(),
            Turn::Changed if story.changes(self.table(), entry).is_empty() => say::no_change(),
            Turn::Changed => return None,
        })
    }

    /// How long what an entry began has lasted.
    pub(crate) fn lasted(&self, entry: &Entry) -> Text {
        match entry.until {
            Instant::OPEN => say::until_now(),
            until if until <= entry.at || entry.at.is_backdated() => Text::default(),
            until => common::duration(until - entry.at),
        }
    }

    /// A line for each change to a key.
    pub(crate) fn change_lines(&self, chain: Vec<Version>, lang: Lang, arrow: &str) -> Vec<String> {
        let (table, story) = (self.table(), Story::of(self.table(), chain));
        let shown = |field: Field| visible::cell(field.value().as_deref(), "·");
        let what = |entry: &Entry| {
            let changes = story.changes(table, entry);
            let each = changes.iter().take(MOST_CHANGES).map(|(column, old, new)| {
                Text::plain(format!(
                    "{} {} {arrow} {}",
                    visible::text(table.schema.name(*column)),
                    shown(*old),
                    shown(*new)
                ))
            });
            let more = changes
                .len()
                .checked_sub(MOST_CHANGES)
                .filter(|more| *more > 0)
                .map(common::and_more);
            let parts = self.turn_in_words(&story, entry).into_iter().chain(each).chain(more);
            Text::join(parts, common::comma()).get(lang).to_owned()
        };
        let whats: Vec<String> = story.entries.iter().map(what).collect();
        let width = whats
            .iter()
            .map(|what| unicode_width::UnicodeWidthStr::width(what.as_str()))
            .max()
            .unwrap_or(0)
            .min(60);
        let line = |(entry, what): (&Entry, &String)| {
            let line = format!(
                "{}  {}  {}",
                table.convention.start_text(entry.at),
                visible::pad(what, width),
                self.lasted(entry).get(lang)
            );
            line.trim_end().to_owned()
        };
        story.entries.iter().zip(&whats).map(line).collect()
    }
}
