//! Decides when a key's first version starts, where that is before the run that brought it.

use super::Learner;
use super::clock::Pair;
use crate::infer::trial::KeyStory;
use crate::infer::{Trial, commonest};
use crate::job::{Assumption, Decision, FirstStart};
use crate::merge::SEVERAL;
use crate::table::Instant;

impl Learner<'_> {
    pub(super) fn learn_first_starts(&mut self) {
        if self.settings.first_load_start.is_none()
            && self.settings.first_start.is_none()
            && self.job().rules.first_start.is_none()
        {
            for (rule, keys) in self.first_start_proposals(true) {
                self.consider(self.with(|rules| rules.first_load_start = Some(rule)), keys);
            }
        }
        if self.settings.first_start.is_none() {
            for (rule, keys) in self.first_start_proposals(false) {
                let job = self.with(|rules| {
                    rules.first_load_start.take_if(|own| *own == rule);
                    rules.first_start = Some(rule);
                });
                if let Some(trial) =
                    self.try_job(job).filter(|trial| self.bears_out_first_start(trial, keys))
                {
                    self.adopt(trial);
                }
            }
        }
    }

    /// Without the first load, an old key that is sent again looks like a new one. So then it takes
    /// several keys, hardly any against, and a date on which the job cannot simply have begun.
    fn bears_out_first_start(&self, trial: &Trial, keys: usize) -> bool {
        let lead = trial.lead_over(&self.best);
        if trial.zipper.calendar.reaches_first_load {
            return lead >= keys as i64;
        }
        let mut starts =
            self.stories.iter().flat_map(|story| &story.rows.stored).map(|version| version.start);
        let may_be_first_load = match trial.job.rules.first_start {
            Some(FirstStart::At(at)) if !at.is_backdated() => {
                starts.any(|start| start != at && start < at + 366 * Instant::DAY)
                    || self.best.zipper.calendar.base_end() < at + 366 * Instant::DAY
            }
            _ => false,
        };
        let is_unopposed = i64::from(trial.misfit) <= i64::from(self.best.misfit) + lead / 4;
        lead >= SEVERAL as i64 && is_unopposed && !may_be_first_load
    }

    /// The rules that give the first starts of the keys of the first partition, or of later ones,
    /// each with the keys that it needs behind it.
    fn first_start_proposals(&self, of_first_load: bool) -> Vec<(FirstStart, usize)> {
        let (table, first_run) =
            (&self.best.zipper.table, self.best.zipper.calendar.first_replayed());
        let early = |story: &KeyStory| {
            let (version, arrival) = (story.rows.stored.first()?, story.rows.arrivals.first()?);
            let is_wanted =
                (arrival.run == first_run) == of_first_load && version.start < arrival.at;
            (is_wanted && table.same_values(version.row, arrival.row))
                .then(|| self.pair(version.start, arrival))
        };
        let pairs: Vec<Pair> = self.stories.iter().filter_map(early).take(300).collect();
        // No fault starts a version in 1900, so one key is enough to show that.
        let constant = commonest(pairs.iter().map(|pair| pair.start)).filter(|(start, count)| {
            start.is_backdated() || (*count == pairs.len() && !of_first_load)
        });
        match constant {
            Some((start, _)) => {
                vec![(FirstStart::At(start), if start.is_backdated() { 1 } else { SEVERAL })]
            }
            None if pairs.len() < SEVERAL => Vec::new(),
            None => self
                .times_that_give(&pairs)
                .into_iter()
                .take(2)
                .map(|time| (FirstStart::Row(time), SEVERAL))
                .collect(),
        }
    }

    /// Where every key so far is backdated, nothing shows whether the next new one will be.
    pub(super) fn doubt_about_first_starts(&self) -> Option<Assumption> {
        let rules = &self.job().rules;
        if rules.first_start.is_some() || self.settings.first_start.is_some() {
            return None;
        }
        let starts =
            || self.stories.iter().filter_map(|story| Some(story.rows.stored.first()?.start));
        let base_end = self.best.zipper.calendar.base_end();
        let rule = match (&rules.first_load_start, starts().next()?) {
            (_, first) if first.is_backdated() && starts().all(|start| start == first) => {
                FirstStart::At(first)
            }
            (Some(rule @ FirstStart::Row(_)), _) if starts().all(|start| start <= base_end) => {
                rule.clone()
            }
            _ => return None,
        };
        Some(Assumption {
            about: Decision::FirstStart,
            rival: Some(self.with(|rules| rules.first_start = Some(rule))),
        })
    }
}
