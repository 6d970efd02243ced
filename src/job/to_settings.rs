//! A job as the settings that state it.

use super::{ColumnSetting, FirstStart, GeneratedKind, Job, Runs, Settings, Starts};
use crate::table::{Column, OnChange, Role, Spelling, Zone};

impl Job {
    /// The delete rule as `--deleted-when` takes it.
    pub fn deleted_when(&self) -> Option<String> {
        let deletes = self.rules.deletes.as_ref()?;
        let name = &self.partition_columns[deletes.column];
        Some(if deletes.values.is_empty() {
            name.clone()
        } else {
            format!("{name}={}", deletes.values.join("|"))
        })
    }

    pub fn first_start_text(&self, start: &FirstStart) -> String {
        match start {
            FirstStart::At(instant) => Spelling::DATE.write(*instant, self.convention.zone),
            FirstStart::Row(expression) => expression.to_string(),
        }
    }

    /// Every rule and role. What is usual, such as a column copied under its own name, is left out.
    pub fn to_settings(&self) -> Settings {
        let (schema, convention, rules) = (&self.schema, &self.convention, &self.rules);
        let name = |index: usize| self.partition_columns[index].clone();
        let first_start = |start: &FirstStart| self.first_start_text(start);
        let open_end = convention.open_end.clone().filter(|end| !end.is_empty());
        let is_journal = rules.feed == super::Feed::Journal;
        let described = schema
            .columns()
            .map(|column| (schema.name(column).to_owned(), self.column_setting(column)));
        Settings {
            key: schema.names(&schema.key),
            start: Some(schema.start.clone()),
            end: Some(schema.end.clone()),
            ends: Some(convention.ends),
            open_end: Some(open_end.unwrap_or("NULL".into())),
            timezone: (convention.zone != Zone::UTC).then(|| convention.zone.to_string()),
            date_order: self.date_order,
            feed: Some(rules.feed),
            unchanged: self.known_unchanged(),
            runs: (rules.runs != Runs::Daily).then_some(rules.runs),
            filter: rules.filter.as_ref().map(ToString::to_string),
            deleted_when: self.deleted_when(),
            order_by: rules.order_by.or(rules.day_column.filter(|_| is_journal)).map(name),
            created: rules.created.map(name),
            day_column: rules.day_column.filter(|_| !is_journal).map(name),
            day_offset: (rules.day_offset != 0).then_some(rules.day_offset as i16),
            starts_at: match &rules.starts {
                Starts::Partition => None,
                Starts::RunTime => Some("run-time".into()),
                Starts::Row(expression) => Some(expression.to_string()),
            },
            first_start: rules.first_start.as_ref().map(first_start),
            first_load_start: rules.first_load_start.as_ref().map(first_start),
            last_event_only: rules.last_event_only.then_some(true),
            returns_without_gap: rules.returns_without_gap.then_some(true),
            column: described.filter(|(_, setting)| *setting != ColumnSetting::default()).collect(),
            ..Settings::default()
        }
    }

    /// Whether a column is copied from the partitions' column of its own name.
    pub fn is_plain_copy(&self, column: Column) -> bool {
        let source = self.expression(column).and_then(super::Expression::as_column);
        let fold = crate::table::Schema::fold;
        source.is_some_and(|index| {
            fold(&self.partition_columns[index]) == fold(self.schema.name(column))
        })
    }

    fn column_setting(&self, column: Column) -> ColumnSetting {
        let mut setting = ColumnSetting::default();
        match self.schema.role(column) {
            Role::Supplied(on_change) => {
                if !self.is_plain_copy(column) {
                    setting.from = self.expression(column).map(ToString::to_string);
                }
                match on_change {
                    OnChange::Tracked => {}
                    OnChange::Carried => setting.tracked = Some(false),
                    OnChange::Overwritten => setting.overwritten = Some(true),
                    OnChange::OverwrittenWhileOpen => setting.overwritten_while_open = Some(true),
                }
            }
            Role::Opaque { follows } => setting.follows = Some(follows.clone()),
            Role::Generated(generated) => setting.generated = Some(GeneratedKind::of(generated)),
            Role::Unknown => {}
        }
        setting
    }
}
