//! `lalian rollback` and `lalian repair`.

use super::Status;
use super::args::TablePath;
use super::context::Context;
use super::merge::Target;
use super::output::Output;
use crate::check::Audit;
use crate::dataset::{Goal, Need};
use crate::merge::Lens;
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
        return Err(crate::words::dataset::no_history());
    }
    let in_place = may_replace.then(|| context.lock(&mut location)).transpose()?;
    let dataset = context.load(location, Need::Everything)?;
    let revision = dataset.revise(goal, Audit::of(&dataset.zipper, Lens::Stored), target.allow)?;
    let sheet = dataset.revised_sheet(&revision);
    let saved = match (in_place, goal) {
        (Some(in_place), Goal::Rollback(day)) if !revision.keys.is_empty() || dataset.home.copy_day > Some(day) => {
            in_place.save_rollback(&dataset, day, sheet)?
        }
        (Some(_), _) if revision.keys.is_empty() => Vec::new(),
        (Some(in_place), _) => in_place.save(&dataset, sheet)?,
        (None, _) if target.dry_run => {
            Output { file: None, ..target.output.clone() }.write(
                &dataset.revision_sheet(&revision),
                &dataset,
                context,
            )?;
            vec![say::dry_run()]
        }
        (None, _) => target.output.write_history(&sheet, &dataset, context).map(|()| Vec::new())?,
    };
    [revision.account()].into_iter().chain(saved).for_each(|line| context.say(line));
    if revision.obstacles.is_empty() {
        return Ok(Status::Done);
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
    Ok(Status::ErrorsFound)
}
