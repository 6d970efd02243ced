//! The mistakes that the user can try on the current day.

use super::explorer::Explorer;
use super::scene::{Account, Scene};
use crate::job::{Feed, Unchanged};
use crate::merge::{Flaws, Mistake, RunId, Slip, SqlStyle};
use crate::words::{Text, tui as say};

impl Explorer {
    pub fn what_ifs(&self) -> Vec<(Text, Mistake)> {
        let (zipper, run) = (self.scene.zipper(), self.run());
        let name = |run: RunId| zipper.calendar.name(run);
        if self.state.step < zipper.calendar.base || self.steps().is_empty() {
            return Vec::new();
        }
        let once = |slip| Mistake::on(run, slip);
        let onwards = |flaws| Mistake { run, last: RunId::LAST, slip: Slip::Flawed(flaws) };
        let later = |step: Option<&crate::merge::Step>| {
            step.map(|step| step.run).filter(|later| *later > run)
        };
        let earlier = self
            .state
            .step
            .checked_sub(1)
            .filter(|step| *step >= zipper.calendar.base)
            .map(|step| self.steps()[step].run);
        let swap = match (later(self.steps().get(self.state.step + 1)), earlier) {
            (Some(next), _) => Some((say::try_swap(name(next)), once(Slip::RanAfter(next)))),
            (_, earlier) => earlier.map(|earlier| {
                (say::try_swap(name(earlier)), Mistake::on(earlier, Slip::RanAfter(run)))
            }),
        };
        // Of the keys in the day's partition, the one at or after the cursor.
        let has_row = |key: &_| {
            let mut rows = Default::default();
            zipper.gather(*key, &mut rows);
            !rows.arrivals_on(run).is_empty()
        };
        let from = self.current().unwrap_or_default().0;
        let doubled = (from..self.table().key_count())
            .chain(0..from)
            .take(5000)
            .map(crate::table::KeyId)
            .find(has_row);
        let all = [
            Some((say::try_twice(), once(Slip::RunTwice))),
            Some((say::try_skip(), once(Slip::Skipped))),
            swap,
            doubled.map(|key| {
                (say::try_double(self.table().key(key).label()), once(Slip::DoubledKey(key)))
            }),
            Some((say::try_close_all(), onwards(Flaws::CLOSES_ALL))),
            later(self.steps().last())
                .map(|last| (say::try_rerun(name(last)), once(Slip::RerunAfter(last)))),
            Some((say::try_load_twice(), once(Slip::Flawed(Flaws::LOADED_TWICE)))),
            Some((say::try_never_close(), onwards(Flaws::NEVER_CLOSES))),
            Some((say::try_off_by_one(), onwards(Flaws::END_OFF_BY_ONE))),
            Some((say::try_null_blind(), onwards(Flaws::NULL_BLIND))),
            Some((say::try_die(), once(Slip::Flawed(Flaws::NO_INSERT)))),
            Some((say::try_lose_history(), once(Slip::Flawed(Flaws::LOSES_HISTORY)))),
            (zipper.rules.feed == Feed::Snapshots)
                .then(|| (say::try_miss_deletes(), onwards(Flaws::MISSES_DELETES))),
        ];
        all.into_iter().flatten().collect()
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
        // The usual job compares nothing. One that is fed snapshots must, and so must one that
        // compares wrongly.
        let compares = zipper.rules.feed == Feed::Snapshots
            || mistakes.iter().any(|mistake| mistake.slip == Slip::Flawed(Flaws::NULL_BLIND));
        let plan = zipper.plan(
            SqlStyle {
                unchanged: if compares { Unchanged::Skip } else { Unchanged::Version },
                ..SqlStyle::JOIN
            },
            &mistakes,
        );
        self.show(Account::WhatIf(mistakes, plan));
    }
}
