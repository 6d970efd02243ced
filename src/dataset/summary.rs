//! What was inferred: as a line for people, and as settings that say the same.

use std::path::{Path, PathBuf};

use super::{Dataset, FILE_NAME, Settings};
use crate::merge::Feed;
use crate::table::{Ends, Zone};
use crate::words::{Result, Text, dataset as say};
use crate::write::atomic;

impl Dataset {
    /// The assumptions that results rest on.
    pub(crate) fn assumptions(&self) -> Vec<Text> {
        let (schema, convention, rules) = (&self.table().schema, &self.table().convention, self.zipper.rules);
        let ends = if convention.ends == Ends::Inclusive { say::ends_inclusive() } else { say::ends_exclusive() };
        let mut parts = vec![
            say::key_is(schema.names(&schema.key).join(",")),
            if self.is_sure_of_ends { ends } else { say::assumed(ends) },
            say::open_is(convention.open_end.as_deref().filter(|end| !end.is_empty()).unwrap_or("NULL")),
        ];
        parts.extend((!self.partition_days.is_empty()).then(|| match rules.feed {
            Feed::Changes => say::feed_changes(),
            Feed::Snapshots => say::feed_snapshots(),
            Feed::Journal => say::feed_journal(),
        }));
        parts.extend(self.roles.deleted_when.as_ref().map(say::deleted_when));
        parts.extend(rules.first_start.map(|_| say::backdated()));
        parts.extend((!self.alignment.is_aligned()).then(say::unaligned));
        parts.extend((convention.zone != Zone::UTC).then(|| say::zone_is(convention.zone)));
        parts.extend(self.home.copy_day.map(say::copy_is));
        parts.extend(
            Some(self.ignored()).filter(|ignored| !ignored.is_empty()).map(|ignored| say::ignoring(ignored.join(","))),
        );
        parts
    }

    fn ignored(&self) -> Vec<String> {
        let schema = &self.table().schema;
        let is_flag = |column| schema.current_flag.as_ref().is_some_and(|flag| flag.column == column);
        schema.names(
            &schema
                .attributes()
                .filter(|&column| !schema.tracked.contains(&column) && !is_flag(column))
                .collect::<Vec<_>>(),
        )
    }

    /// The settings that were given, with what was inferred filled in.
    pub(crate) fn resolved(&self) -> Settings {
        let (given, schema, convention) = (self.settings(), &self.table().schema, &self.table().convention);
        let is_decided = self.partition_days.len() > 1 || self.zipper.rules.feed != Feed::Changes;
        let inferred = Settings {
            columns: if self.home.is_named { Vec::new() } else { schema.names(&schema.file_order) },
            key: schema.names(&schema.key),
            start: Some(schema.start.clone()),
            end: Some(schema.end.clone()),
            ends: self.is_sure_of_ends.then_some(convention.ends),
            open_end: Some(convention.open_end.clone().filter(|end| !end.is_empty()).unwrap_or("NULL".into())),
            timezone: (convention.zone != Zone::UTC).then(|| convention.zone.to_string()),
            date_order: self.date_order,
            feed: is_decided.then_some(self.zipper.rules.feed),
            deleted_when: self.roles.deleted_when.clone(),
            unchanged: Some(self.zipper.rules.unchanged),
            ignore: if given.track.is_empty() { self.ignored() } else { Vec::new() },
            ..Settings::default()
        };
        given.or(&inferred)
    }

    /// Writes `lalian.toml`, and returns its path and text.
    pub(crate) fn write_settings(&self, force: bool) -> Result<(PathBuf, String)> {
        let home = Some(self.home.location.home.as_path())
            .filter(|home| !home.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        let (path, full_home) = (home.join(FILE_NAME), atomic::resolve(home)?);
        if path.exists() && !force {
            return Err(say::settings_exist(path.display()));
        }
        // These two name a day, and would be wrong tomorrow.
        let mut settings = Settings { through: None, copy: None, ..self.resolved() };
        for input in settings.history.iter_mut().chain(&mut settings.partitions) {
            let full = atomic::resolve(input)?;
            let inside = input.strip_prefix(home).or(full.strip_prefix(&full_home)).unwrap_or(&full);
            *input = if inside.as_os_str().is_empty() { ".".into() } else { inside.to_owned() };
        }
        let text = settings.to_toml()?;
        atomic::file(&path, &path, |file| std::io::Write::write_all(file, text.as_bytes()).map_err(atomic::failure))?;
        Ok((path, text))
    }
}
