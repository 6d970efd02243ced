//! What `lalian.toml` may say about one column of the history, under `[column]`.

use serde::{Deserialize, Serialize};

use crate::table::{Generated, OnChange};

/// `name = "expression"` is short for `name = { from = "expression" }`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[non_exhaustive]
pub struct ColumnSetting {
    /// An expression of the partitions' columns.
    pub from: Option<String>,
    /// Whether a change opens a version.
    pub tracked: Option<bool>,
    /// Whether a new value replaces the old in every version.
    pub overwritten: Option<bool>,
    /// Whether a new value replaces the old in the open version.
    pub overwritten_while_open: Option<bool>,
    /// The column that it follows in a way that cannot be computed.
    pub follows: Option<String>,
    /// What the job makes up in it.
    pub generated: Option<GeneratedKind>,
}

/// The kinds of [`Generated`]. Their details, such as a flag's words, are read from the column.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum GeneratedKind {
    SurrogateKey,
    RowId,
    VersionNumber,
    CurrentFlag,
    DeleteMarker,
    LoadTime,
    CopyOfStart,
    CopyOfEnd,
    DbtScdId,
    DltId,
    DltLoadId,
}

impl GeneratedKind {
    pub(crate) fn of(generated: &Generated) -> GeneratedKind {
        match generated {
            Generated::SurrogateKey => GeneratedKind::SurrogateKey,
            Generated::RowId { .. } => GeneratedKind::RowId,
            Generated::VersionNumber { .. } => GeneratedKind::VersionNumber,
            Generated::CurrentFlag(_) => GeneratedKind::CurrentFlag,
            Generated::DeleteMarker(_) => GeneratedKind::DeleteMarker,
            Generated::LoadTime { .. } => GeneratedKind::LoadTime,
            Generated::CopyOfStart(_) => GeneratedKind::CopyOfStart,
            Generated::CopyOfEnd { .. } => GeneratedKind::CopyOfEnd,
            Generated::DbtScdId => GeneratedKind::DbtScdId,
            Generated::DltId => GeneratedKind::DltId,
            Generated::DltLoadId => GeneratedKind::DltLoadId,
        }
    }
}

impl ColumnSetting {
    pub(crate) fn on_change(&self) -> Option<OnChange> {
        match (self.overwritten, self.overwritten_while_open, self.tracked) {
            (Some(true), ..) => Some(OnChange::Overwritten),
            (_, Some(true), _) => Some(OnChange::OverwrittenWhileOpen),
            (.., Some(false)) => Some(OnChange::Carried),
            (None, None, None) => None,
            _ => Some(OnChange::Tracked),
        }
    }

    pub(crate) fn set_on_change(&mut self, on_change: OnChange) {
        self.tracked = matches!(on_change, OnChange::Tracked | OnChange::Carried)
            .then_some(on_change == OnChange::Tracked);
        self.overwritten = (on_change != OnChange::OverwrittenWhileOpen)
            .then_some(on_change == OnChange::Overwritten);
        self.overwritten_while_open = (on_change == OnChange::OverwrittenWhileOpen).then_some(true);
    }

    /// As it is written in the file, on one line.
    pub(crate) fn to_toml(&self) -> toml::Value {
        match &self.from {
            Some(from)
                if *self == ColumnSetting { from: Some(from.clone()), ..Default::default() } =>
            {
                from.as_str().into()
            }
            _ => toml::Value::try_from(self).unwrap_or("".into()),
        }
    }
}
