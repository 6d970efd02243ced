//! The mistakes that the user can try on the current day.

use super::explorer::Explorer;
use super::scene::{Account, Scene};
use crate::check::causes::what_if::Moment;
use crate::check::{Cause, CauseKind};

use crate::merge::{Mistake, RunId, Slip};
use crate::words::Text;

impl Explorer {
    pub fn what_ifs(&self) -> Vec<(Text, Mistake)> {
        let zipper = self.scene.zipper();
        if self.state.step < zipper.calendar.base || self.steps().is_empty() {
            return Vec::new();
        }
        let moment = Moment {
            zipper,
            run: self.run(),
            key: self.current().unwrap_or_default(),
            column: self.state.chosen,
        };
        CauseKind::ALL.iter().copied().filter_map(|kind| (kind.entry().what_if)(&moment)).collect()
    }

    pub fn try_mistake(&mut self, mistake: Mistake) {
        self.imagine([self.scene.mistakes(), &[mistake]].concat());
        match mistake.slip {
            Slip::RerunAfter(later) | Slip::RanAfter(later) => self.step_to_run(later),
            Slip::DoubledKey(key) => self.state.selected = key,
            _ => {}
        }
    }

    /// Takes back the last mistake, or else goes back to the table as it is.
    pub fn undo(&mut self) {
        self.imagine(
            self.scene.mistakes().split_last().map(|(_, rest)| rest.to_vec()).unwrap_or_default(),
        );
    }

    pub fn imagine(&mut self, mistakes: Vec<Mistake>) {
        let zipper = self.scene.zipper();
        if mistakes.is_empty() {
            return self.show(Scene::plain(self.scene.data.clone()).account);
        }
        let plan = zipper.plan_as_usual_job(&mistakes);
        self.show(Account::WhatIf(mistakes, plan));
    }

    /// Whether a run never happened, in the what-if or as the diagnosis has found.
    pub fn never_ran(&self, run: RunId) -> bool {
        let is_found =
            |cause: &Cause| cause.kind == CauseKind::SkippedDay && cause.date == Some(run);
        self.scene.mistakes().contains(&Mistake::on(run, Slip::Skipped))
            || self.analysis.causes().iter().any(is_found)
    }
}
