//! `lalian rollback` and `lalian repair`.

use super::Status;
use super::args::TablePath;
use super::context::Context;
use super::merge::Target;
use super::output::Output;
use crate::check::Obstacle;
use crate::commands::{Dataset, Goal, Revision};
use crate::job::Settings;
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

/// `goal` reads any date by the table's own settings.
pub fn run(
    goal: impl FnOnce(&Settings) -> Result<Goal>,
    args: &Args,
    context: &Context,
) -> Result<Status> {
    let (mut location, target) = (context.locate(&args.table)?, &args.target);
    let goal = goal(&location.settings)?;
    if target.in_place && location.settings.history.is_none() {
        return Err(crate::words::commands::no_history());
    }
    let in_place = target.lock(&mut location, context)?;
    let dataset = context.load(location, Need::Everything)?;
    context.introduce_write(&dataset);
    let revision = dataset.revise(goal, target.allow)?;
    let history = revision.history(&dataset);
    let saved = match in_place {
        Some(in_place) => in_place.save_revision(&dataset, &revision)?,
        None if target.dry_run => {
            if target.in_place {
                revision.confirm_replaceable(&dataset)?;
            }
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
    // What every key lacks is said once.
    let (lacking, others): (Vec<_>, Vec<_>) =
        revision.obstacles.iter().copied().partition(|(_, why)| *why == Obstacle::UnknownValue);
    for &(key, obstacle) in lacking.iter().take(1).chain(others.iter().take(OBSTACLES_SHOWN)) {
        context.report(&dataset.obstacle(key, obstacle));
    }
    if let Some(more @ 1..) = others.len().checked_sub(OBSTACLES_SHOWN) {
        context.say(common::and_more(number(more)));
    }
    Status::ErrorsFound
}
