//! `lalian rollback` and `lalian repair`.

use super::Status;
use super::args::TablePath;
use super::context::Context;
use super::merge::Target;
use super::output::Output;
use crate::commands::{Dataset, Goal, Revision};
use crate::source::Need;
use crate::words::{Result, cli as say, common, number};

const OBSTACLES_SHOWN: usize = 10;

#[derive(Debug, clap::Args)]
pub struct Args {
    #[command(flatten)]
    table: TablePath,
    #[command(flatten)]
    target: Target,
}

pub fn run(goal: Goal, args: &Args, context: &Context) -> Result<Status> {
    let (mut location, target) = (context.locate(&args.table)?, &args.target);
    let may_replace = target.in_place && !target.dry_run;
    if may_replace && location.settings.history.is_none() {
        return Err(crate::words::commands::no_history());
    }
    let in_place = may_replace.then(|| context.lock(&mut location)).transpose()?;
    let dataset = context.load(location, Need::Everything)?;
    context.introduce_write(&dataset);
    let revision = dataset.revise(goal, target.allow)?;
    let history = revision.history(&dataset);
    let saved = match in_place {
        Some(in_place) => in_place.save_revision(&dataset, &revision)?,
        None if target.dry_run => {
            let output = Output { file: None, ..target.output.clone() };
            output.write(&history.changes(), &dataset, context)?;
            vec![say::dry_run()]
        }
        None => target.output.write_history(history, &dataset, context).map(|()| Vec::new())?,
    };
    [revision.account()].into_iter().chain(saved).for_each(|line| context.say(line));
    Ok(report_obstacles(&dataset, &revision, context))
}

/// Says which keys were left as they are.
pub fn report_obstacles(dataset: &Dataset, revision: &Revision, context: &Context) -> Status {
    if revision.obstacles.is_empty() {
        return Status::Done;
    }
    context.say(say::not_mended(common::keys(revision.obstacles.len())));
    revision
        .obstacles
        .iter()
        .take(OBSTACLES_SHOWN)
        .for_each(|&(key, obstacle)| context.report(&dataset.obstacle(key, obstacle)));
    if let Some(more @ 1..) = revision.obstacles.len().checked_sub(OBSTACLES_SHOWN) {
        context.say(common::and_more(number(more)));
    }
    Status::ErrorsFound
}
