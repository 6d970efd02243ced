//! Describes a table to the `sql` module: from its files, or from its settings alone.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::feed_columns::Fed;
use super::roles::{self, Hindsight};
use super::{Dataset, FILE_NAME, Location, Need, Settings, convention, names, typed};
use crate::query::When;
use crate::read::{Clock, Progress, Tally};
use crate::sql::{DateFormat, Dialect, Job, Line, TableName, Warehouse};
use crate::table::record::Field;
use crate::table::{Column, Convention, CurrentFlag, Day, Ends, Instant, Origin, Schema, Spelling, value};
use crate::words::{Lang, Result, dataset, sql as say};
use crate::write::atomic;

/// Opens the settings of an export, and so tells its folder from anyone else's.
const EXPORT_MARK: &str = "# The settings of a table exported by `lalian sql suspects`.\n";

impl Dataset {
    /// The Spark script that merges the partition whose versions start on `day`.
    pub(crate) fn merge_sql(&self, day: Day) -> Result<Vec<Line>> {
        let table = self.warehouse();
        let job = Job::Merge { day: day - table.day_offset, keep: None, allow_gaps: false, allow_deletes: false };
        table.script(&job, Lang::En)
    }

    /// The `WHERE` of the `asof` job.
    pub(crate) fn as_of_where(&self, instant: Instant) -> String {
        self.warehouse().where_valid(When::at(instant))
    }

    pub(crate) fn warehouse(&self) -> Warehouse {
        let (table, rules) = (self.table(), self.zipper.rules);
        let mut described =
            describe(&self.home.location.title, table.schema.clone(), table.convention.clone(), self.settings());
        let name = |column: Column| table.schema.values.iter().chain(&table.schema.controls).nth(column.0).cloned();
        let deletes = self.roles.deletes.as_ref();
        let copy = self.home.copies.values().next().and_then(|folder| folder.file_name()?.to_str()?.split_once('='));
        let open_ends = self.tally.open_ends.iter().map(|(end, _)| Field(end).value().map(String::from));
        Warehouse {
            other_open_ends: open_ends.collect(),
            day_format: self.day_format().unwrap_or(described.day_format),
            copies: copy.map(|(column, day)| (column.to_owned(), DateFormat::like(day).unwrap_or_default())),
            feed: rules.feed,
            unchanged: rules.unchanged,
            // Without partitions the roles know nothing of columns that only partitions have.
            deleted_when: (deletes.and_then(|deletes| Some((name(deletes.column)?, deletes.value.clone()))))
                .or(described.deleted_when.take()),
            order_by: self.roles.order_by.and_then(name).or(described.order_by.take()),
            created: self.roles.created.and_then(name).or(described.created.take()),
            ..described
        }
    }

    /// How the partitions spell their day, in its column or in their folders' names.
    fn day_format(&self) -> Option<DateFormat> {
        let table = self.table();
        let mut rows = table.sample(64).flat_map(|key| table.index.rows(key).last());
        let row = *rows.find(|&&row| table.rows.origin(row) == Origin::Partition)?;
        match self.roles.day_column {
            Some(column) => DateFormat::like(&table.rows.field(row, column).value()?),
            None => {
                table.rows.place(row).file.split(['/', '\\']).find_map(|part| DateFormat::like(part.split_once('=')?.1))
            }
        }
    }
}

/// What the settings say, whether or not there are files.
fn describe(title: &str, schema: Schema, convention: Convention, settings: &Settings) -> Warehouse {
    let history = TableName::from_title(title);
    let deleted_when = |text: &str| {
        text.split_once('=').map_or((text.into(), None), |(name, value)| (name.into(), Some(value.into())))
    };
    Warehouse {
        dialect: Dialect::Spark,
        partitions: history.with_suffix("_daily"),
        history,
        other_open_ends: Vec::new(),
        date_type: None,
        day_column: settings.day_column.clone().unwrap_or("dt".into()),
        day_format: DateFormat::of(&convention.start_spelling).unwrap_or_default(),
        day_offset: settings.day_offset.unwrap_or(0).into(),
        copies: None,
        feed: settings.feed.unwrap_or_default(),
        unchanged: settings.unchanged.unwrap_or_default(),
        deleted_when: settings.deleted_when.as_deref().map(deleted_when),
        order_by: settings.order_by.clone(),
        created: settings.created.clone(),
        schema,
        convention,
    }
}

/// A table to write SQL for.
pub struct Described {
    pub table: Warehouse,
    pub settings: Settings,
    /// The files that it was learned from, if there are any.
    pub sample: Option<Dataset>,
    is_sure_of_ends: bool,
}

impl Described {
    pub fn find(path: Option<&Path>, flags: &Settings, progress: &Progress) -> Result<Described> {
        let Some(location) = Location::find(path, flags)? else {
            let file = Some(Path::new(FILE_NAME)).filter(|file| file.is_file()).map(Settings::read).transpose()?;
            return Described::from_settings("", flags.or(file.as_ref().unwrap_or(flags)));
        };
        // A settings file may name data that is only in the warehouse. A flag's path must be there.
        let has_files = |root: &PathBuf| root == Path::new("-") || (root.exists() && !is_without_data(&location, root));
        let Settings { history, partitions, .. } = &location.settings;
        if flags.history.is_none() && flags.partitions.is_empty() && !history.iter().chain(partitions).any(has_files) {
            return Described::from_settings(&location.title, location.settings);
        }
        let settings = location.settings.clone();
        let load = |settings| Dataset::load(Location { settings, ..location.clone() }, Need::Everything, progress);
        // The warehouse may have a day column that the sample, dated by its paths, does not.
        let sample = load(settings.clone()).or_else(|error| {
            let by_paths =
                settings.day_column.as_ref().map(|_| load(Settings { day_column: None, ..settings.clone() }));
            by_paths.and_then(Result::ok).ok_or(error)
        })?;
        let mut table = sample.warehouse();
        table.day_column = settings.day_column.clone().unwrap_or(table.day_column);
        Ok(Described { table, settings, is_sure_of_ends: sample.is_sure_of_ends, sample: Some(sample) })
    }

    fn from_settings(title: &str, settings: Settings) -> Result<Described> {
        let columns = &settings.columns;
        if columns.is_empty() {
            return Err(say::no_description());
        }
        if settings.key.is_empty() {
            return Err(say::no_key());
        }
        let is_repeat =
            |index: &usize| columns[..*index].iter().any(|name| name.eq_ignore_ascii_case(&columns[*index]));
        if let Some(index) = (0..columns.len()).find(is_repeat) {
            return Err(say::repeated_column(&columns[index]));
        }
        let interval = super::feed_columns::given_interval(&settings, columns.len());
        let mut fed = Fed::default();
        let is_interval =
            |name: &String| interval.iter().flatten().any(|role| Schema::fold(role) == Schema::fold(name));
        fed.names = columns.iter().filter(|name| !is_interval(name)).cloned().collect();
        let deletes = settings.deleted_when.iter().filter_map(|text| text.split('=').next().map(String::from));
        let controls = deletes.chain(settings.order_by.clone()).chain(settings.created.clone());
        fed.steering = controls.filter(|name| !fed.has(name)).collect();
        fed.names.extend(fed.steering.clone());
        let schema = roles::assign(None, &fed, &settings, &Hindsight::default())?.schema;

        let clock = Clock { zone: typed::zone(&settings)?, ..Clock::default() };
        let mut convention = convention::spelled(&[], &[], &Tally::default(), &clock, &settings);
        // An open end such as 99991231 shows how the table's dates are spelled.
        let like_open_end = convention.open_end.as_deref().and_then(|end| Spelling::learn(&[end], clock.order));
        if let Some(spelling) = like_open_end.filter(|spelling| DateFormat::of(spelling).is_some()) {
            (convention.start_spelling, convention.end_spelling) = (spelling, spelling);
        }
        let is_articles = ["enddate", "endtime"].contains(&Schema::fold(&schema.end).as_str())
            && convention.open_end.as_ref().is_some_and(|end| end.contains("9999"));
        let is_tools = names::is_tool_pair(&schema.start, &schema.end);
        let ends = settings.ends.or(is_tools.then_some(Ends::Exclusive)).or(is_articles.then_some(Ends::Inclusive));
        (convention.ends, convention.timed) = (ends.unwrap_or(Ends::Inclusive), is_tools);
        let table = describe(title, schema, convention, &settings);
        Ok(Described { table, settings, sample: None, is_sure_of_ends: ends.is_some() })
    }

    /// Takes `COL=VALUE` for the column that says whether a version is open, and its word for yes.
    pub fn set_current_flag(&mut self, text: &str) -> Result<()> {
        let (schema, (name, yes)) = (&mut self.table.schema, typed::condition(text, "--current-flag")?);
        let column = Column(typed::column(&schema.values, name, "--current-flag")?);
        let pair = value::TRUTHS.iter().find(|pair| pair[0].eq_ignore_ascii_case(yes));
        let no = pair.ok_or_else(|| say::not_a_flag_word(yes))?[1];
        let no = match yes.chars().filter(char::is_ascii_uppercase).count() {
            0 => no.to_owned(),
            1 => no[..1].to_uppercase() + &no[1..],
            _ => no.to_uppercase(),
        };
        schema.unfed.retain(|unfed| *unfed != column);
        schema.tracked.retain(|tracked| *tracked != column);
        schema.current_flag = Some(CurrentFlag { column, words: [yes.to_owned(), no] });
        Ok(())
    }

    /// Whether nothing but the default says what the partitions hold.
    pub fn assumes_feed(&self) -> bool {
        self.settings.feed.is_none() && self.sample.as_ref().is_none_or(|sample| sample.partition_days.is_empty())
    }

    /// Stops a job whose SQL would rest on a guess.
    pub fn confirm(&self, job: &Job, allow_nulls: bool) -> Result<()> {
        let schema = &self.table.schema;
        if !self.is_sure_of_ends && !matches!(job, Job::Init { .. } | Job::AsOf { when: When::Current, .. }) {
            return Err(dataset::unsure_ends());
        }
        let is_flagless = self.sample.is_none() && schema.current_flag.is_none() && !matches!(job, Job::AsOf { .. });
        if let Some(name) = schema.values.iter().find(|name| is_flagless && names::is_current_flag(name)) {
            return Err(say::unknown_flag_words(name));
        }
        if !matches!(job, Job::Init { .. } | Job::Merge { .. }) {
            return Ok(());
        }
        if !allow_nulls && !schema.unfed.is_empty() {
            return Err(dataset::unfillable(schema.names(&schema.unfed).join(", ")));
        }
        self.sample.as_ref().map_or(Ok(()), Dataset::confirm_aligned)
    }

    /// The names of the history and the partitions within an export.
    pub fn export_names(&self) -> [&'static str; 2] {
        match self.table.dialect {
            Dialect::Spark => ["history", "partitions"],
            Dialect::Duckdb => ["history.parquet", "partitions.parquet"],
        }
    }

    /// Makes the folder of an export and writes its settings, which Spark cannot: it writes only
    /// folders of parts. Mostly broken keys would mislead inference, so nothing is left to it.
    pub fn prepare_export(&self, folder: &Path, through: Option<Day>) -> Result<PathBuf> {
        let (table, schema, path) = (&self.table, &self.table.schema, folder.join(FILE_NAME));
        let is_export = std::fs::read_to_string(&path).is_ok_and(|text| text.starts_with(EXPORT_MARK));
        if !is_export && folder.read_dir().is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(say::export_in_use(folder.display()));
        }
        let [history, partitions] = self.export_names();
        let deleted_when = |(name, value): &(String, Option<String>)| {
            value.as_ref().map_or(name.clone(), |value| format!("{name}={value}"))
        };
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
            track: schema.names(&schema.tracked),
            deleted_when: table.deleted_when.as_ref().map(deleted_when),
            order_by: table.order_by.clone(),
            created: table.created.clone(),
            day_offset: self.settings.day_offset,
            through: through.map(|day| day.to_string()),
            ..Settings::default()
        };
        let text = format!("{EXPORT_MARK}{}", settings.to_toml()?);
        std::fs::create_dir_all(folder).map_err(|error| atomic::failure(error).in_file(folder.display()))?;
        atomic::file(&path, &path, |file| file.write_all(text.as_bytes()).map_err(atomic::failure))?;
        Ok(path)
    }
}

fn is_without_data(location: &Location, root: &Path) -> bool {
    location.list(root, &mut Vec::new()).is_ok_and(|files| files.is_empty())
}
