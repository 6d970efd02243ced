//! The folder into which `lalian sql suspects` has the warehouse export its rows.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::Described;
use crate::job::{FILE_NAME, Settings};
use crate::sink::atomic;
use crate::sql::{Dialect, Export};
use crate::words::{Result, sql as say};

/// Opens the settings of an export, and so tells its folder from anyone else's.
const EXPORT_MARK: &str = "# The settings of a table exported by `lalian sql suspects`.\n";

impl Described {
    /// The names of the history and the partitions within an export.
    pub fn export_names(&self) -> [&'static str; 2] {
        match self.table.dialect {
            Dialect::Spark | Dialect::Hive => ["history", "partitions"],
            Dialect::Duckdb | Dialect::Postgres => ["history.parquet", "partitions.parquet"],
        }
    }

    /// Makes the folder of an export and writes its settings, which Spark cannot: it writes only
    /// folders of parts. Mostly broken keys would mislead inference, so nothing is left to it.
    pub fn prepare_export(&self, folder: &Path, export: &Export) -> Result<PathBuf> {
        let (table, schema, path) = (&self.table, &self.table.schema, folder.join(FILE_NAME));
        let is_export =
            std::fs::read_to_string(&path).is_ok_and(|text| text.starts_with(EXPORT_MARK));
        if !is_export && folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(say::export_in_use(folder.display()));
        }
        let [history, partitions] = self.export_names();
        let deleted_when = |(name, values): &(String, Vec<String>)| {
            if values.is_empty() { name.clone() } else { format!("{name}={}", values.join("|")) }
        };
        // The export has the history's names and values already, so only the roles remain.
        let mut column = self
            .sample
            .as_ref()
            .map_or(self.settings.column.clone(), |sample| sample.resolved().column);
        column.values_mut().for_each(|setting| (setting.from, setting.tracked) = (None, None));
        column.retain(|_, setting| *setting != Default::default());
        let settings = Settings {
            history: Some(history.into()),
            partitions: vec![partitions.into()],
            key: schema.names(&schema.key),
            start: Some(schema.start.clone()),
            end: Some(schema.end.clone()),
            ends: Some(table.convention.ends),
            open_end: Some(table.convention.open_end.clone().unwrap_or("NULL".into())),
            timezone: self.settings.timezone.clone(),
            day_column: Some(table.day_column.clone()),
            feed: Some(table.feed),
            unchanged: Some(table.unchanged),
            track: schema.names(schema.tracked()),
            deleted_when: table.deleted_when.as_ref().map(deleted_when),
            order_by: table.order_by.clone(),
            created: table.created.clone(),
            day_offset: Some(table.day_offset as i16).filter(|days| *days != 0),
            through: export.through.map(|day| day.to_string()),
            column,
            ..Settings::default()
        };
        let settings = match export.compares {
            true => settings,
            false => {
                let Settings { history, key, start, end, ends, open_end, timezone, .. } = settings;
                Settings {
                    history,
                    key,
                    start,
                    end,
                    ends,
                    open_end,
                    timezone,
                    ..Settings::default()
                }
            }
        };
        let text = format!("{EXPORT_MARK}{}", settings.to_toml()?);
        std::fs::create_dir_all(folder)
            .map_err(|error| atomic::failure(error).in_file(folder.display()))?;
        atomic::file(&path, &path, |file| {
            file.write_all(text.as_bytes()).map_err(atomic::failure)
        })?;
        Ok(path)
    }
}
