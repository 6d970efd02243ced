//! The table options: flags, and the same as the keys of `lalian.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{ColumnSetting, Feed, Runs, Unchanged};
use crate::table::stamp::DateOrder;
use crate::table::{Ends, Quoting, names};
use crate::words::{Error, Result, job as say};

pub const FILE_NAME: &str = "lalian.toml";
const LISTS: [&str; 5] = ["partitions", "columns", "key", "track", "ignore"];
const NUMBERS: [&str; 3] = ["year", "day-offset", "max-size"];

/// What the user says about a table. Whatever is left out is inferred.
// Each help text is in English, then in Chinese.
#[derive(Clone, Debug, Default, PartialEq, clap::Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(next_help_heading = "Table options", about = None, long_about = None)]
#[non_exhaustive]
pub struct Settings {
    /// The history: a file, a folder of parts, or - for standard input
    ///
    /// 拉链表：文件、分片目录，或用 - 表示标准输入
    #[arg(long, global = true, value_name = "PATH")]
    pub history: Option<PathBuf>,
    /// The daily partitions; may be given more than once
    ///
    /// 每日分区，可多次指定
    #[arg(long, global = true, value_name = "PATH")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub partitions: Vec<PathBuf>,
    /// The history's column names, for files without a header
    ///
    /// 拉链表的列名，用于没有表头的文件
    #[arg(long, global = true, value_name = "A,B,..", value_delimiter = ',')]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
    /// The key's columns
    ///
    /// 主键列
    #[arg(long, global = true, value_name = "A[,B]", value_delimiter = ',')]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub key: Vec<String>,
    /// The column in which a version starts
    ///
    /// 开始日期列
    #[arg(long, global = true, value_name = "COL")]
    pub start: Option<String>,
    /// The column in which a version ends
    ///
    /// 结束日期列
    #[arg(long, global = true, value_name = "COL")]
    pub end: Option<String>,
    /// Whether a version is still valid on its end date
    ///
    /// 结束日期当天是否仍然有效（闭区间或左闭右开）
    #[arg(long, global = true, ignore_case = true)]
    pub ends: Option<Ends>,
    /// The end of an open version, such as 9999-12-31 or NULL
    ///
    /// 开链记录的结束日期，如 9999-12-31 或 NULL
    #[arg(long, global = true, value_name = "TEXT")]
    pub open_end: Option<String>,
    /// The separator: one character, or tab, \t, \001, ^A
    ///
    /// 分隔符：单个字符，或 tab、\t、\001、^A
    #[arg(long, global = true, value_name = "CHAR")]
    pub delimiter: Option<String>,
    /// The text that stands for NULL
    ///
    /// 表示 NULL 的文本
    #[arg(long, global = true, value_name = "TEXT", allow_hyphen_values = true)]
    pub null: Option<String>,
    /// How text files protect a separator within a value
    ///
    /// 文本文件如何保护值里的分隔符
    #[arg(long, global = true, ignore_case = true)]
    pub quoting: Option<Quoting>,
    /// The text that stands for NULL in the partitions, if it is not that of --null
    ///
    /// 分区中表示 NULL 的文本（与 --null 不同时）
    #[arg(long, global = true, value_name = "TEXT", allow_hyphen_values = true)]
    pub partition_null: Option<String>,
    /// The partitions' quoting, if it is not that of --quoting
    ///
    /// 分区的引号方式（与 --quoting 不同时）
    #[arg(long, global = true, value_name = "QUOTING", ignore_case = true)]
    pub partition_quoting: Option<Quoting>,

    /// The encoding of text files, such as gbk [default: utf-8]
    ///
    /// 文本文件的编码，如 gbk [默认：utf-8]
    #[arg(long, global = true, value_name = "NAME")]
    pub encoding: Option<String>,
    /// The zone in which days begin, such as Asia/Shanghai or +08:00
    ///
    /// 划分日期所用的时区，如 Asia/Shanghai 或 +08:00
    #[arg(long, global = true, value_name = "ZONE", allow_hyphen_values = true)]
    pub timezone: Option<String>,
    /// How to read 01/02/2024, where the column does not show it
    ///
    /// 整列都看不出时，01/02/2024 是日在前还是月在前
    #[arg(long, global = true, value_name = "ORDER", ignore_case = true)]
    pub date_order: Option<DateOrder>,
    /// The year of partitions named like userinfo0621.dat
    ///
    /// 形如 userinfo0621.dat 的分区所在的年份
    #[arg(long, global = true, value_parser = clap::value_parser!(i32).range(1900..2099))]
    pub year: Option<i32>,
    /// The column that holds a partition row's day
    ///
    /// 分区数据中表示所属日期的列
    #[arg(long, global = true, value_name = "COL")]
    pub day_column: Option<String>,
    /// What a partition holds
    ///
    /// 分区的类型：增量、全量快照或流水
    #[arg(long, global = true, ignore_case = true)]
    pub feed: Option<Feed>,
    /// What a row equal to the open version does [default: skip]
    ///
    /// 与开链记录相同的行是跳过还是开新版本 [默认：skip]
    #[arg(long, global = true, ignore_case = true)]
    pub unchanged: Option<Unchanged>,
    /// The only columns that count as a change
    ///
    /// 只有这些列的变化才算变更
    #[arg(long, global = true, value_name = "A,B,..", value_delimiter = ',')]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub track: Vec<String>,
    /// Columns that do not count as a change
    ///
    /// 这些列的变化不算变更
    #[arg(long, global = true, value_name = "A,B,..", value_delimiter = ',')]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ignore: Vec<String>,
    /// Partition rows that close their key: COL=VALUE, or COL alone for any value but NULL
    ///
    /// 表示删除的分区行：COL=值，或只写 COL 表示该列非 NULL
    #[arg(long, global = true, value_name = "COL=VALUE")]
    pub deleted_when: Option<String>,
    /// The column by which a key's latest row of a day wins, or a journal is dated
    ///
    /// 同一天多行时按此列取最新；流水表按此列定时间
    #[arg(long, global = true, value_name = "COL")]
    pub order_by: Option<String>,
    /// Leave a row out of a day if this column is later, or NULL
    ///
    /// 此列晚于分区日期或为 NULL 的行不参与当天合并
    #[arg(long, global = true, value_name = "COL")]
    pub created: Option<String>,
    /// Versions start N days after their partition's day (1 for T+1)
    ///
    /// 版本的开始日期比分区日期晚 N 天（T+1 填 1）
    #[arg(long, global = true, value_name = "N", allow_negative_numbers = true)]
    pub day_offset: Option<i16>,
    /// When a version starts: `partition`, `run-time`, or an expression such as
    /// to_date(update_time)
    ///
    /// 版本何时生效：`partition`、`run-time`，或 to_date(update_time) 这样的表达式
    #[arg(long, global = true, value_name = "WHEN")]
    pub starts_at: Option<String>,
    /// When a key's first version starts: `same`, a date, or an expression
    ///
    /// 键的首个版本何时生效：`same`、日期或表达式
    #[arg(long, global = true, value_name = "WHEN", allow_hyphen_values = true)]
    pub first_start: Option<String>,
    /// The same, for the keys of the first load alone
    ///
    /// 同上，但只用于首次装载的键
    #[arg(long, global = true, value_name = "WHEN", allow_hyphen_values = true)]
    pub first_load_start: Option<String>,
    /// Whether a day's partitions are one run, or each is its own
    ///
    /// 一天的多个分区算一次任务，还是各算一次
    #[arg(long, global = true, ignore_case = true)]
    pub runs: Option<Runs>,
    /// Merge only the partition rows for which this SQL holds
    ///
    /// 只合并满足该 SQL 条件的分区行
    #[arg(long = "filter", id = "filter", global = true, value_name = "SQL")]
    #[serde(rename = "where", alias = "filter")]
    pub filter: Option<String>,
    /// Learn and check the job from this day on, if it was changed on purpose
    ///
    /// 任务有意改动过时，从这一天起学习和核实
    #[arg(long, global = true, value_name = "DATE")]
    pub since: Option<String>,

    /// The last day that the job should have merged
    ///
    /// 任务应当已经合并到哪一天
    #[arg(long, global = true, value_name = "DATE")]
    pub through: Option<String>,
    /// Which whole copy of the history to use [default: the latest]
    ///
    /// 使用哪一天的整表副本 [默认：最新]
    #[arg(long, global = true, value_name = "DATE")]
    pub copy: Option<String>,
    /// The most text to load, after decompression [default: 16]
    ///
    /// 最多加载多少数据（解压后）[默认：16]
    #[arg(long, global = true, value_name = "GIB")]
    pub max_size: Option<f64>,
    /// Whether a deleted key that returns with an old time is valid again from its delete.
    #[arg(skip)]
    pub returns_without_gap: Option<bool>,
    /// Whether only the last of a key's rows in a run counts, although each has its own time.
    #[arg(skip)]
    pub last_event_only: Option<bool>,
    /// How the history's columns are made, by their names.
    #[arg(skip)]
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub column: BTreeMap<String, ColumnSetting>,
    /// The file and line of each setting that came from a file.
    #[arg(skip)]
    #[serde(skip)]
    pub(crate) places: BTreeMap<String, (PathBuf, u64)>,
}

fn setting_name(typed: &str) -> String {
    let name = typed.to_lowercase().replace('_', "-");
    if name == "filter" { "where".into() } else { name }
}

impl Settings {
    /// Reads the text of a settings file. Its paths are relative to its own folder.
    pub(crate) fn parse(text: &str, file: &Path) -> Result<Settings> {
        let text = text.trim_start_matches('\u{feff}');
        let line = |at: usize| text[..at].split('\n').count() as u64;
        let at = |error: Error, offset: usize| error.in_file(file.display()).on_line(line(offset));
        let bad = |error: toml::de::Error| {
            let offset = error.span().map_or(0, |span| span.start);
            // TOML takes only ASCII without quotes.
            let needs_quotes =
                text.get(offset..).is_some_and(|rest| rest.starts_with(|c: char| !c.is_ascii()));
            at(
                if needs_quotes { say::needs_quotes() } else { say::bad_settings(error.message()) },
                offset,
            )
        };
        type Entries = BTreeMap<toml::Spanned<String>, toml::Value>;
        #[derive(Deserialize)]
        struct Columns {
            #[serde(default)]
            column: Entries,
        }
        let entries: Entries = toml::from_str(text).map_err(bad)?;
        let columns: Columns = toml::from_str(text).map_err(bad)?;

        let (mut settings, mut places) = (Settings::default(), BTreeMap::new());
        for (name, value) in entries.into_iter().filter(|(name, _)| name.get_ref() != "column") {
            let offset = name.span().start;
            settings =
                settings.with(name.get_ref(), Some(value)).map_err(|error| at(error, offset))?;
            places.insert(setting_name(name.get_ref()), (file.to_owned(), line(offset)));
        }
        for (name, value) in columns.column {
            let offset = name.span().start;
            let setting = match value {
                toml::Value::String(from) => {
                    ColumnSetting { from: Some(from), ..Default::default() }
                }
                table => (table.try_into()).map_err(|error: toml::de::Error| {
                    at(say::bad_settings(error.message()), offset)
                })?,
            };
            places.insert(format!("column.{}", name.get_ref()), (file.to_owned(), line(offset)));
            settings.column.insert(name.into_inner(), setting);
        }
        let home = file.parent().unwrap_or(Path::new(""));
        for path in settings.history.iter_mut().chain(&mut settings.partitions) {
            *path = home.join(&path).components().collect();
        }
        Ok(Settings { places, ..settings })
    }

    /// Gives an error about a setting its file and line, if it has them.
    pub(crate) fn locate(&self, name: &str, error: Error) -> Error {
        match self.places.get(name) {
            Some((file, line)) => error.in_file(file.display()).on_line(*line),
            None => error,
        }
    }

    /// The names that a history not yet written will have for its start and end, where its
    /// partitions have so many fields.
    pub(crate) fn given_interval(&self, fields: usize) -> [Option<String>; 2] {
        let columns = &self.columns;
        let named = |is_role: fn(&str) -> bool| columns.iter().rfind(|name| is_role(name)).cloned();
        let trailing = |back: usize| {
            columns.get(fields + back).filter(|_| columns.len() == fields + 2).cloned()
        };
        let (start, end) = named(names::is_start).zip(named(names::is_end)).unzip();
        [self.start.clone().or(start).or(trailing(0)), self.end.clone().or(end).or(trailing(1))]
    }

    /// The place among `names` of the column that a setting names.
    pub(crate) fn column_in(&self, setting: &str, name: &str, names: &[String]) -> Result<usize> {
        super::typed::column(names, name, &format!("--{setting}"))
            .map_err(|error| self.locate(setting, error))
    }

    /// These settings with one changed or removed. The value may be typed as it is for the flag.
    pub(crate) fn with(&self, name: &str, value: Option<toml::Value>) -> Result<Settings> {
        use toml::Value;
        let name = setting_name(name);
        let value = value.map(|value| match (value, name.as_str()) {
            (Value::String(path), "partitions") => Value::Array(vec![path.into()]),
            (Value::String(list), name) if LISTS.contains(&name) => {
                list.split(',').map(str::trim).collect::<Vec<_>>().into()
            }
            (Value::String(text), name) if NUMBERS.contains(&name) => {
                text.parse().unwrap_or(Value::String(text))
            }
            (
                Value::String(word),
                "ends" | "feed" | "unchanged" | "date-order" | "runs" | "quoting",
            ) => word.to_lowercase().into(),
            (Value::Integer(number), name) if !NUMBERS.contains(&name) => number.to_string().into(),
            (Value::Datetime(date), _) => date.to_string().into(),
            (value, _) => value,
        });
        let mut entries = self.entries();
        entries.remove(&name);
        entries.extend(value.map(|value| (name, value)));
        entries.try_into().map_err(|error: toml::de::Error| say::bad_settings(error.message()))
    }

    /// A setting's values as they would be typed; none if it is not set.
    pub(crate) fn typed(&self, name: &str) -> Vec<String> {
        let text =
            |value: &toml::Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        self.entries().get(name).map_or(Vec::new(), |value| {
            value
                .as_array()
                .map_or_else(|| vec![text(value)], |items| items.iter().map(text).collect())
        })
    }

    pub(crate) fn to_toml(&self) -> Result<String> {
        let rules = Settings { column: BTreeMap::new(), ..self.clone() };
        let mut text = toml::to_string(&rules).map_err(say::bad_settings)?;
        if !self.column.is_empty() {
            text += "\n[column]\n";
        }
        for (name, setting) in &self.column {
            let is_bare = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            let name =
                if is_bare { name.clone() } else { toml::Value::from(name.as_str()).to_string() };
            text += &format!("{name} = {}\n", setting.to_toml());
        }
        Ok(text)
    }

    pub(crate) fn entries(&self) -> toml::Table {
        toml::Table::try_from(self).unwrap_or_default()
    }

    /// These settings, with `fallback` for what they leave out.
    pub(crate) fn or(&self, fallback: &Settings) -> Settings {
        // Paths need not be UTF-8, so they stay out of the round trip.
        let pathless = |settings: &Settings| {
            Settings { history: None, partitions: Vec::new(), ..settings.clone() }.entries()
        };
        let (mut entries, own) = (pathless(fallback), pathless(self));
        let mut places = fallback.places.clone();
        places.retain(|name, _| !own.contains_key(name));
        places.extend(self.places.clone());
        entries.extend(own);
        Settings {
            places,
            column: fallback.column.clone().into_iter().chain(self.column.clone()).collect(),
            history: self.history.clone().or_else(|| fallback.history.clone()),
            partitions: if self.partitions.is_empty() {
                &fallback.partitions
            } else {
                &self.partitions
            }
            .clone(),
            ..entries.try_into().unwrap_or_default()
        }
    }
}
