//! Learns the rules by which rows become versions. Each file proposes; a replay of the sample
//! decides.

mod clock;
mod deletes;
mod feed;
mod first_start;
mod tracking;
mod winner;

pub use deletes::is_kind_of_change;

use super::ends::{self, EndsVerdict};
use super::trial::{KeyStory, Trial};
use super::{Evidence, columns};
use crate::job::{Assumption, ColumnSetting, Job, Rules, Runs, Settings, Unchanged};
use crate::merge::SEVERAL;
use crate::words::Result;

/// One rule can hide the evidence for another, so all are looked at again once any has changed.
const MOST_ROUNDS: usize = 4;

pub struct Outcome {
    pub trial: Trial,
    pub assumptions: Vec<Assumption>,
    /// Whether the other kind of end fits the partitions worse.
    pub proves_ends: bool,
}

/// The best job so far.
struct Learner<'a> {
    evidence: &'a Evidence,
    settings: &'a Settings,
    given_columns: Vec<ColumnSetting>,
    best: Trial,
    /// What its replay did with each key.
    stories: Vec<KeyStory>,
}

pub fn learn(
    mut job: Job,
    evidence: &Evidence,
    settings: &Settings,
    ends: &EndsVerdict,
) -> Result<Outcome> {
    if evidence.dating.is_converted && settings.unchanged.is_none() {
        job.rules.unchanged = Unchanged::Version;
    }
    if settings.runs.is_none()
        && job.convention.timed
        && evidence.known.dates.iter().any(|date| !date.is_midnight())
    {
        job.rules.runs = Runs::Hourly;
    }
    deletes::by_usual_words(&mut job, evidence, settings);
    let given_columns = columns::settings_by_column(&job, settings)?;
    let best = Trial::of(job, evidence)?;
    let mut learner = Learner { evidence, settings, given_columns, stories: best.stories(), best };
    let is_feed_shown = learner.guess_feed();

    let (mut proves_feed, mut proves_ends) = (false, false);
    for _ in 0..if evidence.known.has_history { MOST_ROUNDS } else { 0 } {
        let before = learner.best.job.clone();
        learner.learn_first_starts();
        learner.learn_clock();
        // With so few links, a delete may be all that shows the kind of end, and it hides the feed.
        let is_as_family = ends.links > 0 && ends::family(learner.job()) == Some(ends.ends);
        let is_end_open = !ends.is_settled && ends.links < SEVERAL && !is_as_family;
        if is_end_open {
            learner.choose_between(ends::other_kind(&learner.best.job));
        }
        if learner.best.misfit > 0 || !is_feed_shown {
            proves_feed = learner.learn_feed();
        }
        if is_end_open {
            proves_ends = learner.choose_between(ends::other_kind(&learner.best.job));
        }
        learner.learn_winner();
        learner.learn_deletes_and_filter();
        learner.learn_tracking();
        if learner.best.job == before {
            break;
        }
    }
    let mut assumptions = learner.doubts_about_deletes();
    assumptions.extend(learner.doubt_about_first_starts());
    assumptions.extend(learner.doubt_about_feed().filter(|_| !is_feed_shown && !proves_feed));
    Ok(Outcome { trial: learner.best, assumptions, proves_ends })
}

impl Learner<'_> {
    fn job(&self) -> &Job {
        &self.best.job
    }

    /// The best job with other rules.
    fn with(&self, change: impl FnOnce(&mut Rules)) -> Job {
        let mut job = self.job().clone();
        change(&mut job.rules);
        job
    }

    /// `None` for the job that is the best already, or one under which the rows cannot be read.
    fn try_job(&self, job: Job) -> Option<Trial> {
        Some(job).filter(|job| job != self.job()).and_then(|job| Trial::of(job, self.evidence).ok())
    }

    fn adopt(&mut self, trial: Trial) {
        (self.stories, self.best) = (trial.stories(), trial);
    }

    /// Takes a job that the rows have been seen to bear out in some other way.
    fn change_to(&mut self, job: Job) {
        if let Some(trial) = self.try_job(job) {
            self.adopt(trial);
        }
    }

    /// Takes a job if it explains `keys` more changes than the best so far. Returns whether it did.
    fn consider(&mut self, job: Job, keys: usize) -> bool {
        let better = self.try_job(job).filter(|trial| trial.lead_over(&self.best) >= keys as i64);
        better.map(|trial| self.adopt(trial)).is_some()
    }

    /// The same, for a rule that nothing but the replay speaks for. In one run alone, a mistake
    /// that hit a few keys may happen to fit it.
    fn consider_as_habit(&mut self, job: Job) -> bool {
        let is_habit = |trial: &Trial| {
            let runs = trial.margins(&self.best).into_iter().filter(|margin| *margin > 0).count();
            trial.lead_over(&self.best) >= if runs > 1 { SEVERAL } else { 2 * SEVERAL } as i64
        };
        self.try_job(job).filter(is_habit).map(|trial| self.adopt(trial)).is_some()
    }

    /// Takes whichever of two equally simple jobs fits better. Returns whether either does.
    fn choose_between(&mut self, rival: Job) -> bool {
        let Some(trial) = self.try_job(rival) else { return false };
        let lead = trial.lead_over(&self.best);
        if lead > 0 {
            self.adopt(trial);
        }
        lead != 0
    }
}
