//! A table to write SQL for, from a sample or from settings alone.

use std::path::{Path, PathBuf};

use super::Dataset;
use crate::check::Audit;
use crate::infer;
use crate::job::{FILE_NAME, Runs, Settings, typed};
use crate::merge::Lens;
use crate::query::When;

use crate::source::{Location, Need, Progress, locate};
use crate::sql::{DateFormat, Script, Warehouse};
use crate::table::{Column, Convention, Generated, OnChange, Role, Spelling, names, value};
use crate::words::{Result, commands, sql as say};

use super::warehouse::describe;

/// A table to write SQL for.
pub struct Described {
    pub table: Warehouse,
    pub settings: Settings,
    /// The files that it was learned from, if there are any.
    pub sample: Option<Dataset>,
    is_sure_of_ends: bool,
    /// A setting that the scripts would leave out, where there is no sample to show the job.
    unfollowed: Option<String>,
}

impl Described {
    pub fn find(path: Option<&Path>, flags: &Settings, progress: &Progress) -> Result<Described> {
        let Some(location) = Location::find(path, flags)? else {
            let file = Some(Path::new(FILE_NAME))
                .filter(|file| file.is_file())
                .map(locate::read_settings)
                .transpose()?;
            return Described::from_settings("", flags.or(file.as_ref().unwrap_or(flags)));
        };
        // A settings file may name data that is only in the warehouse. A flag's path must be there.
        let has_files = |root: &PathBuf| {
            root == Path::new("-") || (root.exists() && !is_without_data(&location, root))
        };
        let Settings { history, partitions, .. } = &location.settings;
        if flags.history.is_none()
            && flags.partitions.is_empty()
            && !history.iter().chain(partitions).any(has_files)
        {
            return Described::from_settings(&location.title, location.settings);
        }
        let settings = location.settings.clone();
        let sample = Dataset::load(location, Need::Everything, progress)?;
        let mut table = sample.warehouse();
        table.day_column = settings.day_column.clone().unwrap_or(table.day_column);
        Ok(Described {
            table,
            settings,
            is_sure_of_ends: !sample.opened.learned.has_unknown_ends(),
            sample: Some(sample),
            unfollowed: None,
        })
    }

    fn from_settings(title: &str, settings: Settings) -> Result<Described> {
        let columns = &settings.columns;
        if columns.is_empty() {
            return Err(say::no_description());
        }
        if settings.key.is_empty() {
            return Err(say::no_key());
        }
        let is_repeat = |index: &usize| {
            columns[..*index].iter().any(|name| name.eq_ignore_ascii_case(&columns[*index]))
        };
        if let Some(index) = (0..columns.len()).find(is_repeat) {
            return Err(say::repeated_column(&columns[index]));
        }
        let timing = [
            ("starts-at", &settings.starts_at, "partition"),
            ("first-start", &settings.first_start, "same"),
            ("first-load-start", &settings.first_load_start, "same"),
        ];
        let own_timing = timing.into_iter().find_map(|(key, value, usual)| {
            Some(format!("{key} = {}", value.as_ref().filter(|value| *value != usual)?))
        });
        let unfollowed =
            own_timing.or((settings.runs == Some(Runs::Hourly)).then(|| "runs = hourly".into()));
        let mut job = infer::described_job(&settings)?;
        let like_open_end = job
            .convention
            .open_end
            .as_deref()
            .and_then(|end| Spelling::learn(&[end], Default::default()));
        if let Some(spelling) = like_open_end.filter(|spelling| DateFormat::of(spelling).is_some())
        {
            (job.convention.start_spelling, job.convention.end_spelling) = (spelling, spelling);
        }

        let ends = settings.ends.or(infer::family_ends(&job));
        let convention = Convention { ends: ends.unwrap_or(job.convention.ends), ..job.convention };
        let mut table = describe(title, job.schema, convention, &settings);
        // With no rows, the partitions are taken to have whatever columns the settings read.
        let parse = |key: &str, text: &str| {
            crate::job::parse::on_any_columns(text, key)
                .map_err(|error| settings.locate(key, error))
        };
        table.filter = settings.filter.as_deref().map(|text| parse("where", text)).transpose()?;
        for (name, text) in
            settings.column.iter().filter_map(|(name, column)| Some((name, column.from.as_ref()?)))
        {
            let column = Column(settings.column_in("column", name, &table.schema.values)?);
            table.computed.push((table.schema.name(column).to_owned(), parse(name, text)?));
        }
        Ok(Described { table, settings, sample: None, unfollowed, is_sure_of_ends: ends.is_some() })
    }

    /// Takes `COL=VALUE` for the column that says whether a version is open, and its word for yes.
    pub fn set_current_flag(&mut self, text: &str) -> Result<()> {
        let (schema, (name, yes)) =
            (&mut self.table.schema, typed::condition(text, "--current-flag")?);
        let column = Column(typed::column(&schema.values, name, "--current-flag")?);
        let words = value::truth_words(yes).filter(|_| value::truth(yes.as_bytes()) == Some(true));
        let [_, no] = words.ok_or_else(|| say::not_a_flag_word(yes))?;
        schema.set_role(column, Role::Generated(Generated::CurrentFlag([yes.to_owned(), no])));
        Ok(())
    }

    /// Whether nothing but the default says what the partitions hold.
    pub fn assumes_feed(&self) -> bool {
        self.settings.feed.is_none()
            && self.sample.as_ref().is_none_or(|sample| !sample.has_partitions())
    }

    /// Stops a job whose SQL would rest on a guess.
    pub fn confirm(&self, job: &Script, allow_nulls: bool) -> Result<()> {
        let schema = &self.table.schema;
        if let Script::Repair(_) = job {
            return Ok(());
        }
        if !self.is_sure_of_ends
            && !matches!(job, Script::Init { .. } | Script::AsOf { when: When::Current, .. })
        {
            return Err(commands::unsure_ends());
        }
        let is_flagless = self.sample.is_none()
            && schema.current_flags().is_empty()
            && !matches!(job, Script::AsOf { .. });
        if let Some(name) =
            schema.values.iter().find(|name| is_flagless && names::is_current_flag(name))
        {
            return Err(say::unknown_flag_words(name));
        }
        let is_overwritten = |column: &Column| {
            matches!(
                schema.role(*column),
                Role::Supplied(OnChange::Overwritten | OnChange::OverwrittenWhileOpen)
            )
        };
        match (job, schema.columns().find(is_overwritten)) {
            // The values that were overwritten are gone, and only a replay brings them back.
            (Script::Rollback { .. }, Some(column)) => {
                return Err(say::learned_rule(crate::words::job::overwriting(schema.name(column))));
            }
            (Script::AsOf { .. } | Script::Rollback { .. }, _) => {}
            (Script::Suspects(export), _) if !export.compares => {}
            _ => {
                self.unfollowed.as_ref().map_or(Ok(()), |rule| Err(say::learned_rule(rule)))?;
                self.sample.as_ref().map_or(Ok(()), Dataset::confirm_sql_follows_job)?
            }
        }
        if !matches!(job, Script::Init { .. } | Script::Merge { .. }) {
            return Ok(());
        }
        let flag = schema.current_flags().first().map(|flag| flag.column);
        let is_counted = |column: Column| {
            matches!(
                schema.role(column),
                Role::Generated(Generated::SurrogateKey | Generated::VersionNumber { .. })
            )
        };
        let unfed: Vec<Column> = schema
            .columns()
            .filter(|column| {
                !schema.is_supplied(*column) && Some(*column) != flag && !is_counted(*column)
            })
            .collect();
        if !allow_nulls && !unfed.is_empty() {
            return Err(commands::unfillable(schema.names(&unfed).join(", ")));
        }
        let Some(sample) = &self.sample else { return Ok(()) };
        sample.confirm_aligned()?;
        sample.confirm_rules_proved()?;
        if sample.has_history() && matches!(job, Script::Merge { .. }) {
            sample.confirm_job_fits(&Audit::of(&sample.zipper, Lens::Stored))?;
        }
        Ok(())
    }
}

fn is_without_data(location: &Location, root: &Path) -> bool {
    location.list(root, &mut Vec::new()).is_ok_and(|files| files.is_empty())
}
