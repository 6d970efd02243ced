//! A table to write SQL for, from a sample or from settings alone, and the folder of its export.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::Dataset;
use crate::infer::{self, Dating, Layout};
use crate::job::{FILE_NAME, GeneratedKind, Job, Runs, Settings, typed};
use crate::query::When;
use crate::sink::atomic;
use crate::source::{Location, Need, Progress, Sample, locate};
use crate::sql::{DateFormat, Dialect, Export, Script, Warehouse};
use crate::table::{Column, Convention, Generated, OnChange, Role, Schema, Spelling, names, value};
use crate::words::{Result, commands, sql as say};

use super::warehouse::describe;

/// Opens the settings of an export, and so tells its folder from anyone else's.
const EXPORT_MARK: &str = "# The settings of a table exported by `lalian sql suspects`.\n";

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
        let job = described_job(&settings)?;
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
        let pair = value::TRUTHS.iter().find(|pair| pair[0].eq_ignore_ascii_case(yes));
        let no = pair.ok_or_else(|| say::not_a_flag_word(yes))?[1];
        let no = match yes.chars().filter(char::is_ascii_uppercase).count() {
            0 => no.to_owned(),
            1 => no[..1].to_uppercase() + &no[1..],
            _ => no.to_uppercase(),
        };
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
        self.sample.as_ref().map_or(Ok(()), Dataset::confirm_aligned)
    }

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

/// The columns and conventions of a table of which there is not one row.
fn described_job(settings: &Settings) -> Result<Job> {
    let interval = settings.given_interval(settings.columns.len());
    let is_value = |name: &&String| {
        !interval.iter().flatten().any(|role| Schema::fold(role) == Schema::fold(name))
    };
    let values = Sample::empty(settings.columns.iter().filter(is_value).cloned().collect());
    let settings =
        &Settings { start: interval[0].clone(), end: interval[1].clone(), ..settings.clone() };
    let mut job = Layout::of_partitions(&values, &Dating::default(), settings)?.job(&[]);
    let schema = &mut job.schema;
    let key =
        settings.key.iter().map(|name| settings.column_in("key", name, &values.names).map(Column));
    schema.key = key.collect::<Result<_>>()?;
    let deletes = settings.deleted_when.as_deref().and_then(|rule| rule.split('=').next());
    let given = infer::settings_by_column(&job, settings)?;
    for column in job.schema.attributes().collect::<Vec<_>>() {
        let name = job.schema.name(column);
        let is_carried = names::is_bookkeeping(name)
            || deletes.and_then(|name| job.schema.find(name)) == Some(column);
        let generated = given[column.0].generated;
        let role = match given[column.0].on_change() {
            _ if names::is_delete_marker(name) => {
                Role::Generated(Generated::DeleteMarker(["true".into(), "false".into()]))
            }
            _ if generated == Some(GeneratedKind::SurrogateKey) => {
                Role::Generated(Generated::SurrogateKey)
            }
            _ if generated == Some(GeneratedKind::VersionNumber) => {
                Role::Generated(Generated::VersionNumber { first: 1 })
            }
            _ if generated.is_some() || given[column.0].follows.is_some() => Role::Unknown,
            Some(on_change) => Role::Supplied(on_change),
            None => Role::Supplied(if is_carried { OnChange::Carried } else { OnChange::Tracked }),
        };
        job.schema.set_role(column, role);
    }
    if names::is_tool_pair(&job.schema.start, &job.schema.end) {
        job.convention.timed = true;
    }
    let like_open_end = job
        .convention
        .open_end
        .as_deref()
        .and_then(|end| Spelling::learn(&[end], Default::default()));
    if let Some(spelling) = like_open_end.filter(|spelling| DateFormat::of(spelling).is_some()) {
        (job.convention.start_spelling, job.convention.end_spelling) = (spelling, spelling);
    }
    Ok(job)
}

fn is_without_data(location: &Location, root: &Path) -> bool {
    location.list(root, &mut Vec::new()).is_ok_and(|files| files.is_empty())
}
