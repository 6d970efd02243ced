//! No assumption decides a row: a write is worked out under each rival reading too, and stops if
//! that gives other rows.

use std::hash::BuildHasher;

use rayon::prelude::*;

use super::Dataset;
use crate::check::{Audit, Kind};
use crate::job::{Assumption, Decision, Job};
use crate::merge::{Lens, Rewrite, SEVERAL};
use crate::query::When;
use crate::source::{Need, Progress, Stored};
use crate::table::{Instant, Origin, Table, Version};
use crate::words::{Error, Result, Text, commands as say, job};

/// The same for two rewrites of one table if they come to the same rows, whatever their jobs.
pub(super) fn fingerprint(table: &Table, rewrite: &Rewrite) -> u64 {
    let hash = |version: &Version| {
        let values: Vec<&[u8]> = table.values(version).map(|field| field.0).collect();
        foldhash::quality::FixedState::default().hash_one((
            version.start,
            table.convention.written(version.end),
            values,
        ))
    };
    let gone =
        rewrite.replaced.par_iter().map(|(row, _)| hash(&table.version(*row)).wrapping_neg());
    let new = rewrite.replaced.par_iter().filter_map(|(_, new)| new.as_ref()).chain(&rewrite.added);
    gone.chain(new.map(|row| hash(&row.version))).reduce(|| 0, u64::wrapping_add)
}

impl Dataset {
    /// `rewrite_of` works out, for the table as `need` loads it, the write that `rewrite` is.
    pub(super) fn confirm_no_rival(
        &self,
        rewrite: &Rewrite,
        need: &Need,
        matters: impl Fn(Decision) -> bool,
        rewrite_of: impl Fn(&Dataset) -> Rewrite,
    ) -> Result<()> {
        let learned = &self.opened.learned;
        // Until something has closed, nothing can show the kind of end, and the table takes its
        // family's.
        let takes_family_ends =
            learned.has_family_ends && self.tally.open_rows() == self.tally.rows;
        let is_at_stake =
            |about: Decision| matters(about) && !(about == Decision::Ends && takes_family_ends);
        let own = std::cell::LazyCell::new(|| fingerprint(self.table(), rewrite));
        for assumption in
            learned.assumptions.iter().filter(|assumption| is_at_stake(assumption.about))
        {
            let gives_other_rows = match &assumption.rival {
                None => !rewrite.is_empty(),
                // A job under which the files cannot even be read is no rival.
                Some(rival) => self.load_as_rival(rival, need.clone()).is_ok_and(|other| {
                    fingerprint(other.table(), &rewrite_of(&other)) != *own
                        && other.misfit(assumption.about) <= self.misfit(assumption.about)
                }),
            };
            if gives_other_rows {
                return Err(self.ambiguity(assumption));
            }
        }
        Ok(())
    }

    /// Fails if a script for the runs to come would follow a rule that is only assumed.
    pub(super) fn confirm_rules_proved(&self) -> Result<()> {
        let is_a_rule = |assumption: &&Assumption| {
            matches!(assumption.about, Decision::Key | Decision::Deletes | Decision::Column(_))
        };
        let Some(assumed) = self.opened.learned.assumptions.iter().find(is_a_rule) else {
            return Ok(());
        };
        let (own, option) = (in_words(assumed.about, self.job()), option(assumed.about));
        let error = say::only_assumed_in_sql(own, option);
        let rivals = assumed.rival.iter().map(|rival| in_words(assumed.about, rival));
        Err(rivals.map(say::fits_too).fold(error, Error::detail))
    }

    /// A rival that differs only in what it makes of the partitions has the same stored rows.
    fn load_as_rival(&self, rival: &Job, need: Need) -> Result<Dataset> {
        let job = self.job();
        let has_same_key =
            job.schema.key.iter().all(|&column| job.expression(column) == rival.expression(column));
        let reads_alike = has_same_key
            && (&job.schema, &job.convention, job.dates())
                == (&rival.schema, &rival.convention, rival.dates())
            && (job.rules.feed, job.rules.day_column) == (rival.rules.feed, rival.rules.day_column);
        let need = match need {
            Need::Partitions(dates) if reads_alike => Need::Beside(
                dates,
                Stored { rows: &self.table().rows, tally: &self.tally, spans: &self.spans },
            ),
            other => other,
        };
        self.opened.load_as(rival, need, &Progress::default())
    }

    /// How badly the loaded rows fit the job. They may rule out a rival that the sample did not.
    fn misfit(&self, about: Decision) -> usize {
        let audit = Audit::of(&self.zipper, Lens::Stored);
        // Inclusive ends that are read as exclusive show only as gaps.
        let gaps = audit.keys_with(Kind::Gap).count();
        audit.faulty.len() + if about == Decision::Ends && gaps >= SEVERAL { gaps } else { 0 }
    }

    fn ambiguity(&self, assumption: &Assumption) -> Error {
        let (about, job) = (assumption.about, self.job());
        match (about, &assumption.rival) {
            (Decision::Ends, _) => say::unsure_ends(),
            (Decision::Column(column), None) => say::lost_digits(job.schema.name(column)),
            (_, Some(rival)) => {
                say::two_readings(in_words(about, job), in_words(about, rival), option(about))
            }
            (_, None) => say::unsure_zone(job.convention.zone),
        }
    }

    /// Fails if the table's days or its kind of end are only assumed.
    pub(super) fn confirm_days(&self) -> Result<()> {
        self.confirm_zone()?;
        let has_closed = self.tally.open_rows() < self.tally.rows;
        if has_closed && self.opened.learned.has_unknown_ends() {
            Err(say::unsure_ends())
        } else {
            Ok(())
        }
    }

    fn confirm_zone(&self) -> Result<()> {
        if self.opened.learned.assumes(Decision::Zone) {
            Err(say::unsure_zone(self.zone()))
        } else {
            Ok(())
        }
    }

    /// Fails if which rows are valid at a time depends on an assumption.
    pub(super) fn confirm_no_doubt_at(&self, when: When) -> Result<()> {
        let When::During(first, _) = when else { return Ok(()) };
        self.confirm_zone()?;
        let mut rows = self.table().rows.all(Origin::History);
        let is_at_stake =
            |end: Instant| end <= first && first < self.table().convention.tick_after(end);
        if self.opened.learned.has_unknown_ends() && rows.any(|row| is_at_stake(row.end)) {
            return Err(say::unsure_ends());
        }
        Ok(())
    }
}

/// What a job has decided about one thing.
pub(super) fn in_words(about: Decision, job: &Job) -> Text {
    match about {
        Decision::Key => job::key_is(job.schema.names(&job.schema.key).join(",")),
        Decision::Ends => job.ends_in_words(),
        Decision::Zone => job::zone_is(job.convention.zone),
        Decision::Feed => job.feed_in_words(),
        Decision::Deletes => job.deleted_when().map_or_else(say::no_deletes, job::deleted_when),
        Decision::FirstStart => match &job.rules.first_start {
            Some(start) => job::first_versions_start(job.first_start_text(start)),
            None => say::first_like_others(),
        },
        Decision::Column(column) => {
            say::column_is(job.schema.name(column), job.source_in_words(column).unwrap_or_default())
        }
    }
}

/// The setting that states a decision.
pub(super) fn option(about: Decision) -> &'static str {
    match about {
        Decision::Key => "--key",
        Decision::Ends => "--ends",
        Decision::Zone => "--timezone",
        Decision::Feed => "--feed",
        Decision::Deletes => "--deleted-when",
        Decision::FirstStart => "--first-start",
        Decision::Column(_) => "[column] (lalian.toml)",
    }
}
