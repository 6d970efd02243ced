//! The job as `lalian.toml` states it.

use std::path::{Path, PathBuf};

use super::Dataset;
use crate::job::{Decision, FILE_NAME, Settings};
use crate::sink::atomic;
use crate::words::{Result, commands as say};

impl Dataset {
    /// The job that built the table, as `lalian init` would save it: without what is only assumed.
    pub fn learned_job(&self) -> Settings {
        // These two name a day, and would be wrong tomorrow.
        let mut settings = Settings { through: None, copy: None, ..self.resolved() };
        // Once stated, an assumption would pass for something that the user knows.
        for assumption in &self.opened.learned.assumptions {
            match assumption.about {
                Decision::Key => settings.key.clear(),
                Decision::Ends => settings.ends = None,
                Decision::Zone => settings.timezone = None,
                Decision::Feed => settings.feed = None,
                Decision::Deletes => settings.deleted_when = None,
                Decision::FirstStart => settings.first_start = None,
                Decision::Column(column) => {
                    drop(settings.column.remove(self.table().schema.name(column)))
                }
            }
        }
        settings
    }

    /// Writes `lalian.toml`, and returns its path and text.
    pub(crate) fn write_settings(&self, force: bool) -> Result<(PathBuf, String)> {
        let home = Some(self.location().home.as_path())
            .filter(|home| !home.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        let (path, full_home) = (home.join(FILE_NAME), atomic::resolve(home)?);
        if path.exists() && !force {
            return Err(say::settings_exist(path.display()));
        }
        self.opened.confirm_not_emptied()?;
        let mut settings = self.learned_job();
        for input in settings.history.iter_mut().chain(&mut settings.partitions) {
            let full = atomic::resolve(input)?;
            let inside =
                input.strip_prefix(home).or(full.strip_prefix(&full_home)).unwrap_or(&full);
            *input = if inside.as_os_str().is_empty() { ".".into() } else { inside.to_owned() };
        }
        let text = settings.to_toml()?;
        atomic::file(&path, &path, |file| {
            std::io::Write::write_all(file, text.as_bytes()).map_err(atomic::failure)
        })?;
        Ok((path, text))
    }
}
