//! The page of one key: what is worked out for it, and moving on it.

use std::sync::Arc;

use super::explorer::Explorer;
use super::keys::Way;
use super::scene::Scene;
use super::views::timeline::Pair;
use super::widgets::lane::Lane;
use crate::merge::RunId;
use crate::query::{self, Story};
use crate::table::{Column, Instant, KeyId, Version};

/// More than any screen has lines for.
const MOST_LANES: usize = 64;

/// It takes a look at every value of the chain, so it is kept from frame to frame.
pub struct KeyPage {
    of: (Arc<Scene>, KeyId, RunId, bool),
    pub story: Story,
    pub pair: Pair,
    /// A lane for each column that ever changed.
    pub lanes: Vec<(Column, Lane)>,
}

impl KeyPage {
    pub fn key(&self) -> KeyId {
        self.of.1
    }

    /// The version that the other account has where this one has `version`.
    pub fn counterpart(&self, version: &Version, at: Instant) -> Option<Version> {
        let foil = &self.pair.foil.as_ref()?.chain;
        let at = if version.is_valid_at(at) { at } else { version.start };
        foil.iter().rfind(|other| other.is_valid_at(at)).copied()
    }
}

impl Explorer {
    /// Keeps the page in step with the key and the run.
    pub fn follow_key(&mut self) {
        let Some(key) = self.current().filter(|_| self.state.is_on_key()) else {
            return self.key_page = None;
        };
        let (run, is_checked) = (self.run(), self.analysis.audit.is_some());
        let is_current = |page: &KeyPage| {
            Arc::ptr_eq(&page.of.0, &self.scene)
                && (page.of.1, page.of.2, page.of.3) == (key, run, is_checked)
        };
        if self.key_page.as_ref().is_some_and(is_current) {
            return;
        }
        let (table, pair) = (self.table(), Pair::of(self, key));
        let story = Story::of(table, pair.own.chain.clone());
        let mut columns = query::changing_columns(table, &story.chain);
        columns.extend(table.schema.label_column(0).filter(|_| columns.is_empty()));
        let lane =
            |column: Column| (column, Lane::plain(query::of_column(table, &story.chain, column)));
        let lanes = columns.into_iter().take(MOST_LANES).map(lane).collect();
        self.key_page =
            Some(KeyPage { of: (self.scene.clone(), key, run, is_checked), story, pair, lanes });
    }

    /// The change under the cursor: the one that was chosen, or once the slider moves, the last by
    /// then.
    pub fn entry(&self, page: &KeyPage) -> usize {
        let (slider, entries) = (self.slider(), &page.story.entries);
        match self.state.entry {
            Some((chosen_at, entry)) if chosen_at == slider => {
                entry.min(entries.len().saturating_sub(1))
            }
            _ => entries.iter().rposition(|entry| entry.at <= slider).unwrap_or(0),
        }
    }

    pub fn choose_entry(&mut self, entry: usize) {
        let Some(at) =
            self.key_page.as_ref().and_then(|page| Some(page.story.entries.get(entry)?.at))
        else {
            return;
        };
        self.slide_to(at);
        self.state.entry = Some((self.slider(), entry));
    }

    pub fn move_among_changes(&mut self, way: Way, lines: usize) {
        if let Some(page) = &self.key_page {
            self.choose_entry(way.apply(self.entry(page), lines, page.story.entries.len()));
        }
    }

    /// Chooses the next lane's column. Before the first, none is chosen.
    pub fn move_among_lanes(&mut self, way: Way) {
        let lanes = self.key_page.iter().flat_map(|page| &page.lanes);
        let columns: Vec<Option<Column>> =
            [None].into_iter().chain(lanes.map(|(column, _)| Some(*column))).collect();
        let place = columns.iter().position(|column| *column == self.state.chosen).unwrap_or(0);
        self.state.chosen = columns[way.apply(place, 1, columns.len())];
    }
}
