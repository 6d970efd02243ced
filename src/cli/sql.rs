//! `lalian sql`.

use std::num::{NonZeroU16, NonZeroU32};
use std::path::{Path, PathBuf};

use super::Status;
use super::args::TablePath;
use super::context::Context;
use crate::commands::{Allow, Described, Goal};
use crate::job::typed;
use crate::query::When;
use crate::sink::atomic;
use crate::sql::{DateFormat, DateType, Dialect, Export, Script, TableName};
use crate::table::Day;
use crate::words::{Result, common, sql as say};

const DEFAULT_LIMIT: u32 = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Kind {
    Init,
    Merge,
    Asof,
    Rollback,
    Suspects,
    Repair,
}

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The job
    ///
    /// 任务
    #[arg(ignore_case = true)]
    job: Kind,
    #[command(flatten)]
    table: TablePath,
    /// The engine [default: spark]
    ///
    /// 计算引擎 [默认：spark]
    #[arg(long, ignore_case = true)]
    dialect: Option<Dialect>,
    /// The history's table, as TABLE or DB.TABLE [default: the name of PATH]
    ///
    /// 拉链表的表名，可写成 库名.表名 [默认：PATH 的名称]
    #[arg(long, value_name = "NAME")]
    history_table: Option<String>,
    /// The partitions' table, or for suspects `none` [default: the history's name and _daily]
    ///
    /// 分区表的表名；suspects 可用 `none` [默认：拉链表名加 _daily]
    #[arg(long, value_name = "NAME")]
    partition_table: Option<String>,
    /// The job's day; for asof also a time, FROM..TO or `current`; for suspects as --through
    /// [default: yesterday]
    ///
    /// 任务的日期；asof 还可用时刻、FROM..TO 或 `current`；对 suspects 等同于 --through [默认：昨天]
    #[arg(long, value_name = "DATE")]
    date: Option<String>,
    /// The column that dates each copy, where the history is a whole copy per day
    ///
    /// 拉链表每天一份整表副本时，表示副本日期的列
    #[arg(long, value_name = "COL")]
    copy_column: Option<String>,
    /// The columns by which the history is partitioned, which Hive must be told [default: as PATH]
    ///
    /// 拉链表的分区列，Hive 必须知道 [默认：与 PATH 相同]
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    partitioned_by: Vec<String>,
    /// The history is an external table, which Spark cannot truncate
    ///
    /// 拉链表是外部表，Spark 无法对它执行 TRUNCATE
    #[arg(long)]
    external: bool,
    /// For merge on whole copies: keep those of the last N days
    ///
    /// 用于整表副本的 merge：只保留最近 N 天
    #[arg(long, value_name = "N")]
    keep: Option<NonZeroU16>,
    /// How the warehouse spells starts and ends
    ///
    /// 数仓中开始和结束日期的写法
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    date_format: Option<DateFormat>,
    /// How it spells the days of partitions and of copies
    ///
    /// 数仓中分区日期和副本日期的写法
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    day_format: Option<DateFormat>,
    /// The type in which starts and ends are written [default: string, which the engine casts]
    ///
    /// 写入开始和结束日期时使用的类型 [默认：string，由引擎转换]
    #[arg(long, value_name = "TYPE", ignore_case = true)]
    date_type: Option<DateType>,
    /// The column that marks open versions, and its value on them
    ///
    /// 标记开链记录的列及其取值
    #[arg(long, value_name = "COL=VALUE")]
    current_flag: Option<String>,
    /// For suspects: the folder to export to, where lalian.toml is written now [default:
    /// TABLE_suspects]
    ///
    /// 用于 suspects：导出目录，lalian.toml 会立即写入其中 [默认：表名_suspects]
    #[arg(long, value_name = "DIR")]
    export: Option<PathBuf>,
    /// For suspects: where a cluster writes the rows, for you to copy into that folder
    ///
    /// 用于 suspects：集群写出数据的位置，之后由你复制到导出目录
    #[arg(long, value_name = "URI")]
    export_uri: Option<String>,
    /// For suspects: the most suspect keys to export [default: 1000]
    ///
    /// 用于 suspects：最多导出多少个可疑的键 [默认：1000]
    #[arg(long, value_name = "N")]
    limit: Option<NonZeroU32>,
    /// For suspects: the first partition to compare [default: the oldest]
    ///
    /// 用于 suspects：从哪一天的分区开始比对 [默认：最早]
    #[arg(long, value_name = "DATE")]
    from: Option<String>,
    #[command(flatten)]
    allow: Allow,
}

pub fn run(args: &Args, context: &Context) -> Result<Status> {
    let mut described =
        Described::find(args.table.path.as_deref(), context.flags, &context.meter.progress)?;
    described.sample.iter().for_each(|sample| context.introduce(sample));
    args.apply(&mut described)?;
    args.confirm_flags(&described, context)?;
    let repaired = described.sample.as_ref().filter(|_| args.job == Kind::Repair);
    let revision = repaired.map(|table| table.revise(Goal::Repair, args.allow)).transpose()?;
    let job = match repaired.zip(revision.as_ref()) {
        Some((table, revision)) => Script::Repair(table.patch(revision)),
        None => args.job(&described)?,
    };
    let script = described.table.script_text(&job, context.lang)?;
    described.confirm(&job, args.allow.nulls)?;
    if args.job == Kind::Suspects && !args.compares(&described) {
        context.say(common::note(say::structure_only()));
    } else if described.assumes_feed() && matches!(args.job, Kind::Merge | Kind::Suspects) {
        context.say(common::note(say::feed_assumed()));
    }
    if let Script::Suspects(export) = &job {
        let folder = args.folder(&described);
        let settings = described.prepare_export(&folder, export)?;
        context.say(say::settings_written(settings.display(), folder.display()));
    }
    context.print(&script)?;
    let Some((table, revision)) = repaired.zip(revision) else { return Ok(Status::Done) };
    context.say(revision.account());
    Ok(super::revise::report_obstacles(table, &revision, context))
}

impl Args {
    /// Whether there are partitions. A sample without any has none, unless an option speaks of
    /// them.
    fn compares(&self, described: &Described) -> bool {
        match self.partition_table.as_deref() {
            Some(name) => !name.eq_ignore_ascii_case("none"),
            None => self.from.is_some() || !described.assumes_feed() || described.sample.is_none(),
        }
    }

    /// Adds what only the warehouse's owner can know.
    fn apply(&self, described: &mut Described) -> Result<()> {
        let (table, has_sample) = (&mut described.table, described.sample.is_some());
        (table.dialect, table.date_type) = (self.dialect.unwrap_or_default(), self.date_type);
        if let Some(name) = &self.history_table {
            table.history = TableName::parse(name)?;
        }
        table.partitions = self
            .partition_table
            .as_deref()
            .map_or(Ok(table.history.with_suffix("_daily")), TableName::parse)?;
        if !self.partitioned_by.is_empty() {
            table.folders = self.partitioned_by.clone();
        }
        table.is_external = self.external;
        if let Some(format) = self.date_format {
            format.impose(&mut table.convention);
        }
        table.day_format = self
            .day_format
            .or(self.date_format.filter(|_| !has_sample))
            .unwrap_or(table.day_format);
        let (column, format) = table.copies.take().unzip();
        let format = self.day_format.or(format).unwrap_or(table.day_format);
        table.copies = self.copy_column.clone().or(column).map(|column| (column, format));
        self.current_flag.as_deref().map_or(Ok(()), |text| described.set_current_flag(text))
    }

    fn confirm_flags(&self, described: &Described, context: &Context) -> Result<()> {
        use Kind::{Asof, Init, Merge, Repair, Suspects};
        let flags: [(&str, bool, &[Kind], bool); 10] = [
            ("--keep", self.keep.is_some(), &[Merge], true),
            ("--allow-gaps", self.allow.gaps, &[Merge], false),
            ("--copy", context.flags.copy.is_some(), &[Asof, Suspects, Repair], true),
            ("--allow-deletes", self.allow.deletes, &[Merge, Repair], false),
            ("--allow-nulls", self.allow.nulls, &[Init, Merge, Repair], false),
            ("--through", context.flags.through.is_some(), &[Suspects, Repair], false),
            ("--export", self.export.is_some(), &[Suspects], false),
            ("--export-uri", self.export_uri.is_some(), &[Suspects], false),
            ("--limit", self.limit.is_some(), &[Suspects], false),
            ("--from", self.from.is_some(), &[Suspects], false),
        ];
        for (flag, _, jobs, needs_copies) in flags.into_iter().filter(|(_, is_given, ..)| *is_given)
        {
            if !jobs.contains(&self.job) {
                return Err(say::not_for_job(flag));
            }
            if needs_copies && described.table.copies.is_none() {
                return Err(say::needs_copies(flag));
            }
        }
        Ok(())
    }

    fn job(&self, described: &Described) -> Result<Script> {
        let settings = &described.settings;
        let zone = described.table.convention.zone;
        let typed_day = |text: &Option<String>| {
            text.as_deref().map(|text| typed::day(text, settings)).transpose()
        };
        let day =
            || -> Result<Day> { Ok(typed_day(&self.date)?.unwrap_or(typed::today(settings)? - 1)) };
        Ok(match self.job {
            Kind::Init => Script::Init { day: day()? },
            Kind::Merge => Script::Merge {
                day: day()?,
                keep: self.keep.map(NonZeroU16::get),
                allow_gaps: self.allow.gaps,
                allow_deletes: self.allow.deletes,
            },
            Kind::Asof => Script::AsOf {
                when: self.date.as_deref().map_or_else(
                    || Ok(When::at(zone.end_of(day()?))),
                    |text| super::asof::parse(text, settings.date_order, zone),
                )?,
                copy: typed_day(&settings.copy)?,
            },
            Kind::Rollback => Script::Rollback { day: day()? },
            Kind::Repair => return Err(say::no_rows_to_patch()),
            Kind::Suspects => {
                let root = self.export_root(described)?;
                Script::Suspects(Export {
                    paths: described
                        .export_names()
                        .map(|name| format!("{}/{name}", root.trim_end_matches('/'))),
                    limit: self.limit.map_or(DEFAULT_LIMIT, NonZeroU32::get),
                    compares: self.compares(described),
                    from: typed_day(&self.from)?,
                    through: typed_day(&self.date)?.or(typed_day(&settings.through)?),
                    copy: typed_day(&settings.copy)?,
                })
            }
        })
    }

    fn folder(&self, described: &Described) -> PathBuf {
        let named_for_table =
            || TableName::from_title(described.table.history.last()).with_suffix("_suspects");
        self.export.clone().unwrap_or_else(|| named_for_table().last().into())
    }

    /// The export's folder as the engine must name it.
    fn export_root(&self, described: &Described) -> Result<String> {
        let folder = self.folder(described);
        if folder.to_string_lossy().contains("://") {
            return Err(say::export_is_remote(folder.display()));
        }
        let local = |folder: &Path| {
            // Without a scheme, Hadoop would take the path for one on its default file system.
            let scheme = if described.table.dialect.is_lake() { "file:" } else { "" };
            Ok(format!(
                "{scheme}{}",
                std::path::absolute(folder).map_err(atomic::failure)?.display()
            ))
        };
        self.export_uri.clone().map_or_else(|| local(&folder), Ok)
    }
}
