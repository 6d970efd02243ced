//! A job in words.

use super::{Feed, GeneratedKind, Job, Runs, Starts, Unchanged};
use crate::table::{Column, Ends, OnChange, Role, Zone};
use crate::words::{Text, job as say};

impl Job {
    pub fn ends_in_words(&self) -> Text {
        if self.convention.ends == Ends::Inclusive {
            say::ends_inclusive()
        } else {
            say::ends_exclusive()
        }
    }

    pub fn open_end_in_words(&self) -> Text {
        say::open_is(
            self.convention.open_end.as_deref().filter(|end| !end.is_empty()).unwrap_or("NULL"),
        )
    }

    pub fn feed_in_words(&self) -> Text {
        match self.rules.feed {
            Feed::Changes => say::feed_changes(),
            Feed::Snapshots => say::feed_snapshots(),
            Feed::Journal => say::feed_journal(),
        }
    }

    /// The rules that the articles' job does not have, a phrase each.
    pub fn rules_in_words(&self) -> Vec<Text> {
        let rules = &self.rules;
        let name = |index: usize| &self.partition_columns[index];
        let starts = match &rules.starts {
            Starts::Partition if rules.day_offset == 0 => None,
            Starts::Partition => Some(say::starts_offset(format!("{:+}", rules.day_offset))),
            Starts::RunTime => Some(say::starts_at_run_time()),
            Starts::Row(expression) => Some(say::starts_at(expression)),
        };
        let phrases = [
            (rules.runs == Runs::Hourly).then(say::hourly),
            rules.filter.as_ref().map(say::only_where),
            self.deleted_when().map(say::deleted_when),
            rules.order_by.map(|index| say::last_wins(name(index))),
            (self.known_unchanged() == Some(Unchanged::Version)).then(say::every_row_opens),
            rules.created.map(|index| say::created_guard(name(index))),
            starts,
            rules
                .first_load_start
                .as_ref()
                .map(|start| say::first_load_starts(self.first_start_text(start))),
            rules
                .first_start
                .as_ref()
                .map(|start| say::first_versions_start(self.first_start_text(start))),
            rules.last_event_only.then(say::last_event_only),
            rules.returns_without_gap.then(say::returns_without_gap),
            (self.convention.zone != Zone::UTC).then(|| say::zone_is(self.convention.zone)),
        ];
        phrases.into_iter().flatten().collect()
    }

    /// Where a column's values come from, as in `md5(data.phone)`.
    pub fn source_in_words(&self, column: Column) -> Option<String> {
        match self.schema.role(column) {
            Role::Opaque { follows } => Some(format!("{follows} ?")),
            _ => self.expression(column).map(ToString::to_string),
        }
    }

    pub fn role_in_words(&self, column: Column) -> Text {
        match self.schema.role(column) {
            _ if self.schema.key.contains(&column) => say::role_key(),
            Role::Supplied(OnChange::Tracked) => say::role_tracked(),
            Role::Supplied(OnChange::Carried) => say::role_carried(),
            Role::Supplied(OnChange::Overwritten) => say::role_overwritten(),
            Role::Supplied(OnChange::OverwrittenWhileOpen) => say::role_overwritten_while_open(),
            Role::Opaque { .. } => say::role_opaque(),
            Role::Unknown => say::role_unknown(),
            Role::Generated(generated) => match GeneratedKind::of(generated) {
                GeneratedKind::SurrogateKey => say::role_surrogate_key(),
                GeneratedKind::RowId | GeneratedKind::DbtScdId | GeneratedKind::DltId => {
                    say::role_row_id()
                }
                GeneratedKind::VersionNumber => say::role_version_number(),
                GeneratedKind::CurrentFlag => say::role_current_flag(),
                GeneratedKind::DeleteMarker => say::role_delete_marker(),
                GeneratedKind::LoadTime | GeneratedKind::DltLoadId => say::role_load_time(),
                GeneratedKind::CopyOfStart => say::role_copy_of_start(),
                GeneratedKind::CopyOfEnd => say::role_copy_of_end(),
            },
        }
    }
}
