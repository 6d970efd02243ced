//! What to do about each cause. A command is offered only after it has been tried without writing.

use std::cell::LazyCell;

use super::{Dataset, Goal, Revision};
use crate::check::{Audit, Cause, CauseKind, Obstacle};
use crate::job::Feed;
use crate::merge::Slip;
use crate::table::Column;
use crate::words::{Result, Text, check as say};

type Foreseen<'a> = LazyCell<Result<Revision>, Box<dyn FnOnce() -> Result<Revision> + 'a>>;

pub struct Outlook<'a> {
    dataset: &'a Dataset,
    /// The table's path and flags, each after a space.
    table: &'a str,
    repair: Foreseen<'a>,
    rebuild: Foreseen<'a>,
}

/// A word as a shell must have it.
pub fn quoted(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.to_owned(), String::from)
}

impl<'a> Outlook<'a> {
    pub fn of(dataset: &'a Dataset, audit: &'a Audit, causes: &'a [Cause], table: &'a str) -> Self {
        let foresee = |goal: Goal| -> Foreseen<'a> {
            LazyCell::new(Box::new(move || dataset.foresee(goal, audit, causes)))
        };
        Outlook { dataset, table, repair: foresee(Goal::Repair), rebuild: foresee(Goal::Rebuild) }
    }

    /// What to change in the job, or else the option that says that it was meant.
    pub fn cure(&self, cause: &Cause) -> Text {
        let (schema, rules) = (&self.dataset.table().schema, &self.dataset.zipper.rules);
        let is_from_first_run =
            cause.date <= Some(self.dataset.zipper.calendar.first_replayed() + 1);
        let option = match (cause.kind, cause.slip) {
            (_, Some(Slip::Guard(column))) if cause.confirmed => {
                Some(format!("--created {}", quoted(schema.name(column))))
            }
            (_, Some(Slip::Ignores(column))) if is_from_first_run => {
                Some(format!("--ignore {}", quoted(schema.name(column))))
            }
            (CauseKind::NeedlessVersions, _) if schema.delete_marker().is_none() => {
                Some("--unchanged version".into())
            }
            (CauseKind::MissedDelete, _) if is_from_first_run && rules.feed == Feed::Snapshots => {
                Some("--feed changes".into())
            }
            _ => None,
        };
        let is_stated = |column: &Column| {
            let stated = &self.dataset.settings().column;
            stated
                .iter()
                .any(|(name, own)| own.from.is_some() && schema.find(name) == Some(*column))
        };
        let may_be_misstated = !cause.is_fault && cause.columns.iter().any(is_stated);
        let doubt = may_be_misstated.then(say::or_misstated);
        Text::join(
            [(cause.kind.entry().words.cure)()]
                .into_iter()
                .chain(option.map(say::if_meant))
                .chain(doubt),
            " ",
        )
    }

    /// The command that mends a cause, or what stands in its way.
    pub fn mending(&self, cause: &Cause) -> Text {
        let (dataset, table) = (self.dataset, self.table);
        let target = if dataset.is_writable() { "--in-place" } else { "-o repaired.csv" };
        let command = format!("lalian repair{table} {target}");
        let revision = match &*self.repair {
            Ok(revision) => revision,
            Err(error) => return say::cannot_mend(error.in_brief()),
        };
        let mut left =
            revision.obstacles.iter().filter(|(key, _)| cause.keys.binary_search(key).is_ok());
        let Some(&(key, obstacle)) = left.next() else { return Text::plain(command) };
        let show = || format!("lalian show {}{table}", quoted(&dataset.table().key(key).label()));
        let why = || dataset.obstacle(key, obstacle).in_brief();
        match obstacle {
            Obstacle::NullKey => say::mend_null_keys(),
            Obstacle::Objection(objection) if objection.rival.is_some() => {
                say::mend_conflict(command)
            }
            _ if 1 + left.count() < cause.keys.len() => say::mends_some(command, why()),
            Obstacle::Unexplained
                if (*self.rebuild).as_ref().is_ok_and(|all| all.rewrite.of_key(key).is_some()) =>
            {
                say::look_first(show(), format!("{command} --rebuild"))
            }
            Obstacle::Unexplained => say::look(show()),
            _ => say::cannot_mend(why()),
        }
    }
}
