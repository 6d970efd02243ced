//! A job is trusted with a write only if it gives the rows that are stored, apart from keys whose
//! fault has a cause.

use super::Dataset;
use crate::check::{self, Audit, Cause, Kind, differences_from_replay};
use crate::infer::Trial;
use crate::merge::{Cursor, Lens, RunId, SEVERAL, Zipper};
use crate::sink::Printer;
use crate::table::{KeyId, Version};
use crate::words::{Error, Result, commands as say, common};

/// Whether not one change that the partitions make is stored, and no mistake says why.
pub(super) fn is_unaligned(trial: &Trial) -> bool {
    let zipper = &trial.zipper;
    trial.matched == 0
        && trial.misfit as usize >= SEVERAL
        && zipper.calendar.verified().next().is_some()
        && {
            let audit = Audit::of(zipper, Lens::Stored);
            audit.keys_with(Kind::Differs).next().is_some()
                && !check::diagnose(zipper, &audit).iter().any(|cause| cause.confirmed)
        }
}

/// The keys whose cause is a fault for certain, in order.
pub(super) fn keys_with_a_cause(causes: &[Cause]) -> Vec<KeyId> {
    let faults = causes.iter().filter(|cause| cause.is_fault);
    let mut keys: Vec<KeyId> = faults.flat_map(|cause| cause.keys.iter().copied()).collect();
    keys.sort_unstable();
    keys.dedup();
    keys
}

/// The keys that the job does not give, and no fault explains.
fn misfits(zipper: &Zipper, audit: &Audit) -> Vec<KeyId> {
    let mut keys: Vec<KeyId> = audit.keys_with(Kind::Differs).collect();
    if !keys.is_empty() {
        let explained = keys_with_a_cause(&check::diagnose(zipper, audit));
        keys.retain(|key| explained.binary_search(key).is_err());
    }
    keys
}

impl Dataset {
    pub(super) fn confirm_aligned(&self) -> Result<()> {
        let Some(trial) = self.opened.learned.trial.as_ref().filter(|_| self.opened.is_unaligned)
        else {
            return Ok(());
        };
        let example = Audit::of(&trial.zipper, Lens::Stored).keys_with(Kind::Differs).next();
        Err(example
            .into_iter()
            .fold(say::unaligned_clocks(), |error, key| with_example(error, &trial.zipper, key)))
    }

    /// Where the partitions give no version at all, the columns that are to blame in the first key.
    pub(super) fn unaligned_columns(&self) -> Vec<String> {
        let Some(trial) = self.opened.learned.trial.as_ref().filter(|_| self.opened.is_unaligned)
        else {
            return Vec::new();
        };
        let (zipper, table) = (&trial.zipper, &trial.zipper.table);
        let differing = |key: KeyId| {
            let found = differences_from_replay(
                zipper,
                key,
                &zipper.sound,
                RunId::LAST,
                &mut Cursor::default(),
            );
            let stored = found.surplus.first()?;
            let replayed = found.missing.iter().find(|own| own.start == stored.start)?;
            Some(table.differing(stored, replayed).map(|(column, ..)| column).collect::<Vec<_>>())
        };
        table.schema.names(&table.sample(16).find_map(differing).unwrap_or_default())
    }

    /// Tries the job on the sample, and on the runs that are loaded and merged.
    pub(super) fn confirm_job_fits(&self, audit: &Audit) -> Result<()> {
        let calendar = &self.zipper.calendar;
        // Merging on would bury a run that the history has gone past without a trace of it.
        let mut passed = audit.keys_with(Kind::Differs).filter_map(|key| audit.get(key).1);
        if let Some(run) =
            passed.find(|run| *run >= RunId::at(calendar.shown) && calendar.has_partition(*run))
        {
            return Err(say::merged_wrongly(
                calendar.name(run),
                common::keys(audit.by_run.cloned(run)),
            ));
        }
        confirm_no_misfit(&self.zipper, audit)?;
        match &self.opened.learned.trial {
            Some(trial) if !self.opened.is_sampled_whole && self.has_history() => {
                confirm_no_misfit(&trial.zipper, &Audit::of(&trial.zipper, Lens::Stored))
            }
            _ => Ok(()),
        }
    }
}

fn confirm_no_misfit(zipper: &Zipper, audit: &Audit) -> Result<()> {
    let keys = misfits(zipper, audit);
    let Some(&first) = keys.first() else { return Ok(()) };
    Err(with_example(
        say::job_misfits(common::keys(keys.len()), zipper.table.key(first).label()),
        zipper,
        first,
    ))
}

/// Adds a stored row that the replay lacks, and one of the replay's that is not stored.
pub(super) fn with_example(mut error: Error, zipper: &Zipper, key: KeyId) -> Error {
    let (table, mut cursor) = (&zipper.table, Cursor::default());
    let through = zipper.calendar.last_merged().unwrap_or(RunId(-1));
    let found = differences_from_replay(zipper, key, &zipper.sound, through, &mut cursor);
    let shown = |version: &Version| {
        let mut text = Vec::new();
        Printer::new(table).push(version, &mut text);
        let place = Some(table.rows.place(version.row)).filter(|place| !place.file.is_empty());
        let row: String = String::from_utf8_lossy(&text).trim_end().chars().take(200).collect();
        (place.map(|place| place.to_string()).unwrap_or_default(), row)
    };
    if let Some((place, row)) = found.surplus.last().map(shown) {
        error = error.detail(say::history_has(place, row));
    }
    if let Some((place, row)) = found.missing.last().map(shown) {
        error = error.detail(say::replay_gives(place, row));
    }
    error
}
