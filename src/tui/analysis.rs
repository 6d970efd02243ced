//! What is worked out about a whole scene in the background, a stage at a time.

use std::sync::Arc;

use super::scene::{Account, Scene};
use super::tasks::{Task, Worker};
use crate::check::{self, Audit, Cause, Kind};
use crate::merge::{Lens, RunId, Totals};
use crate::query::Storage;

enum Stage {
    Storage(Storage),
    Totals([Totals; 2]),
    Audit(Arc<Audit>),
    Causes(Vec<Cause>),
    Reproduced(usize, usize),
}

pub struct Analysis {
    task: Task<Stage>,
    pub storage: Option<Storage>,
    /// What the scene's runs do.
    pub totals: Option<Totals>,
    /// What the sound runs do.
    pub expected: Option<Totals>,
    pub audit: Option<Arc<Audit>>,
    pub causes: Option<Vec<Cause>>,
    /// How many keys the job gives as they are in the scene, of how many.
    pub reproduced: Option<(usize, usize)>,
}

impl Analysis {
    pub fn start(scene: Arc<Scene>, worker: &Worker) -> Analysis {
        let task = worker.start(move |progress, deliver| {
            let (zipper, lens) = (scene.zipper(), scene.lens());
            let totals = || {
                let expected = zipper.totals(Lens::Replay(&zipper.sound), RunId::LAST);
                Stage::Totals([
                    if scene.mistakes().is_empty() {
                        expected.clone()
                    } else {
                        zipper.totals(lens, RunId::LAST)
                    },
                    expected,
                ])
            };
            let stages: [&dyn Fn() -> Stage; 2] =
                [&|| Stage::Storage(Storage::of(zipper, lens)), &totals];
            stages
                .iter()
                .take_while(|_| !progress.is_cancelled())
                .for_each(|stage| deliver(stage()));
            // Some keys say nothing of whether the table is sound.
            if progress.is_cancelled() || scene.data.is_partial {
                return;
            }
            let audit = Arc::new(Audit::of(zipper, lens));
            deliver(Stage::Audit(audit.clone()));
            let keys = scene.data.merged_keys();
            deliver(Stage::Reproduced(
                keys.saturating_sub(audit.keys_with(Kind::Differs).count()),
                keys,
            ));
            let causes = match &scene.account {
                _ if progress.is_cancelled() => return,
                Account::WhatIf(mistakes, plan) => {
                    check::attribute(zipper, &audit, plan.style, mistakes)
                }
                Account::Stored => check::diagnose(zipper, &audit),
                _ => Vec::new(),
            };
            if !causes.is_empty() {
                let mut audit = Audit::clone(&audit);
                audit.include(&causes);
                deliver(Stage::Audit(audit.into()));
            }
            deliver(Stage::Causes(causes));
        });
        Analysis {
            task,
            storage: None,
            totals: None,
            expected: None,
            audit: None,
            causes: None,
            reproduced: None,
        }
    }

    /// Takes the stages that are done; with `counts_only`, not those that name faults.
    pub fn collect(&mut self, counts_only: bool) {
        while let Some(stage) =
            (!counts_only || self.totals.is_none()).then(|| self.task.take()).flatten()
        {
            match stage {
                Stage::Storage(storage) => self.storage = Some(storage),
                Stage::Totals([totals, expected]) => {
                    (self.totals, self.expected) = (Some(totals), Some(expected))
                }
                Stage::Audit(audit) => self.audit = Some(audit),
                Stage::Reproduced(right, all) => self.reproduced = Some((right, all)),
                Stage::Causes(causes) => self.causes = Some(causes),
            }
        }
    }

    pub fn causes(&self) -> &[Cause] {
        self.causes.as_deref().unwrap_or_default()
    }

    /// Whether a mistake is dated on `run`, or with none known yet, whether keys go wrong on it.
    pub fn is_faulty(&self, run: RunId) -> bool {
        let is_undated =
            self.causes().is_empty() || self.causes().iter().any(|cause| cause.date.is_none());
        self.causes().iter().any(|cause| cause.date == Some(run))
            || (is_undated && self.audit.as_ref().is_some_and(|audit| audit.by_run.cloned(run) > 0))
    }
}
