//! The commands and the options that they share. Each help text is in English, then in Chinese.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use super::{asof, check, convert, diff, job, merge, replay, revise, show, sql};
use crate::job::Settings;

/// Explore, check and mend zipper tables (type 2 slowly changing dimensions)
///
/// 浏览、检查和修复拉链表（第二类缓慢变化维）
#[derive(Debug, Parser)]
#[command(name = "lalian", version, max_term_width = 110)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub table: TablePath,
    /// The language [default: from the locale]
    ///
    /// 界面语言 [默认：跟随系统]
    #[arg(long, global = true, ignore_case = true)]
    pub lang: Option<Language>,
    /// Draw with ASCII alone, for terminals where lines are two cells wide
    ///
    /// 只用 ASCII 字符绘制，适合把制表符显示成双宽的终端
    #[arg(long, global = true)]
    pub ascii: bool,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum Language {
    En,
    Zh,
}

#[derive(Debug, Args)]
pub struct TablePath {
    /// A history file, or a table's folder [default: .]
    ///
    /// 拉链表文件或表目录 [默认：.]
    pub path: Option<PathBuf>,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Build the history from the partitions, ordered by key, then start
    ///
    /// 用分区回放出拉链表，按主键和开始日期排序
    Replay(replay::Args),
    /// Bring the history up to a day, safely
    ///
    /// 把拉链表安全地合并到某一天
    Merge(merge::Args),
    /// Print the rows that are valid on a date
    ///
    /// 输出某天有效的记录
    Asof(asof::Args),
    /// Print one key's timeline, versions and source lines
    ///
    /// 输出一个键的时间线、各版本及来源行
    Show(show::Args),
    /// List the keys added, removed and changed between two dates
    ///
    /// 列出两个日期之间新增、删除和变更的键
    Diff(diff::Args),
    /// Find the faults, and name the days and mistakes that caused them
    ///
    /// 查找问题，并指出是哪天、哪种错误造成的
    Check(check::Args),
    /// Give the history as it stood after a day's merge
    ///
    /// 把拉链表回滚到某天合并之后的状态
    Rollback {
        /// The last partition to keep
        ///
        /// 保留到哪一天的分区
        date: String,
        #[command(flatten)]
        args: revise::Args,
    },
    /// Give the history as it should be
    ///
    /// 把拉链表修复成应有的样子
    Repair {
        #[command(flatten)]
        args: revise::Args,
        /// Also replace the rows of keys whose damage has no proved cause
        ///
        /// 原因未经证实的键也用回放的结果替换
        #[arg(long)]
        rebuild: bool,
    },
    /// Print the job that built the table, as it was learned from the rows
    ///
    /// 输出从数据中学到的、生成这张表的任务
    Job(job::Args),
    /// Write the history as another kind of table
    ///
    /// 把拉链表转换成其他类型的表
    Convert(convert::Args),
    /// Take the lessons
    ///
    /// 进入教程
    Learn {
        /// The lesson to start at
        ///
        /// 从第几课开始
        lesson: Option<std::num::NonZeroUsize>,
    },
    /// Print the SQL that runs a job in the warehouse, or patches a table there
    ///
    /// 输出在数仓中运行任务或修复表的 SQL
    Sql(sql::Args),
    /// Write the job to lalian.toml
    ///
    /// 把学到的任务写入 lalian.toml
    Init {
        #[command(flatten)]
        table: TablePath,
        /// Replace an existing lalian.toml
        ///
        /// 覆盖已有的 lalian.toml
        #[arg(long)]
        force: bool,
    },
    /// Print a shell's completion script
    ///
    /// 输出 shell 补全脚本
    Completions { shell: clap_complete::Shell },
}
