//! `lalian merge`.

use std::mem::ManuallyDrop;
use std::num::NonZeroUsize;

use super::args::TablePath;
use super::context::Context;
use super::output::Output;
use crate::commands::{Allow, InPlace, Night};
use crate::source::Location;
use crate::words::{Result, cli as say};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    table: TablePath,
    /// The day or hour of the last partition to merge [default: yesterday]
    ///
    /// 合并到哪一天（或哪个小时）的分区 [默认：昨天]
    #[arg(long, value_name = "DATE")]
    date: Option<String>,
    #[command(flatten)]
    target: Target,
    /// With --in-place on whole copies, drop all but the newest N
    ///
    /// 对整表副本使用 --in-place 时，只保留最新的 N 份
    #[arg(long, value_name = "N", requires = "in_place")]
    keep: Option<NonZeroUsize>,
}

/// Where a new history goes.
#[derive(Debug, clap::Args)]
pub struct Target {
    #[command(flatten)]
    pub output: Output,
    /// Replace the history: locked, in one step, and with a backup
    ///
    /// 原地替换拉链表：加锁、一步完成并保留备份
    #[arg(long, conflicts_with = "file")]
    pub in_place: bool,
    /// Show what would change, and write nothing
    ///
    /// 只显示将要改动的内容，不写入
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub allow: Allow,
}

impl Target {
    /// Takes the right to replace the history, if it is to be replaced. A dry run only makes sure
    /// that it could be.
    pub fn lock(&self, location: &mut Location, context: &Context) -> Result<Option<InPlace>> {
        match (self.in_place, self.dry_run) {
            (true, false) => context.lock(location).map(Some),
            (true, true) => InPlace::history_path(location).map(|_| None),
            (false, _) => Ok(None),
        }
    }
}

pub fn run(args: &Args, context: &Context) -> Result<()> {
    let (mut location, target) = (context.locate(&args.table)?, &args.target);
    let (in_place, keep) = (target.lock(&mut location, context)?, args.keep.map(NonZeroUsize::get));
    let night = ManuallyDrop::new(Night::run(
        location,
        args.date.as_deref(),
        target.allow,
        &context.meter.progress,
    )?);
    context.introduce_write(&night.dataset);
    let saved = match in_place {
        Some(in_place) => in_place.save_night(&night, keep)?,
        None if target.in_place => {
            night.confirm_replaceable(keep).map(|()| vec![say::dry_run()])?
        }
        None if target.dry_run => vec![say::dry_run()],
        None => target
            .output
            .write_history(night.history(), &night.dataset, context)
            .map(|()| Vec::new())?,
    };
    night.account().into_iter().chain(saved).for_each(|line| context.say(line));
    Ok(())
}
