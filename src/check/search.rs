//! Builds the scenario that gives the stored rows of a small set of keys.

use rayon::prelude::*;

use super::CauseKind;
use super::compare::{Differences, differences};
use super::propose::{self, is_lasting};
use crate::job::Unchanged;
use crate::merge::{KeyRows, Lens, Mistake, Plan, RunId, Slip, SqlStyle, Work, Zipper};

const MOST_MISTAKES: usize = 12;
/// How many of the best first moves are followed up when none helps on its own.
const LOOKAHEAD: usize = 4;
/// A move that unmatches more sound keys than this is given up at once.
const MOST_SPOILED: usize = 2;

#[derive(Clone, Debug, PartialEq)]
pub struct Scenario {
    pub style: SqlStyle,
    pub mistakes: Vec<Mistake>,
}

impl Scenario {
    pub fn plan(&self, zipper: &Zipper) -> Plan {
        zipper.plan(self.style, &self.mistakes)
    }

    pub fn without(&self, index: usize) -> Scenario {
        let mut rest = self.clone();
        rest.mistakes.remove(index);
        rest
    }

    fn with(&self, mistake: Mistake) -> Scenario {
        Scenario {
            style: self.style,
            mistakes: self.mistakes.iter().copied().chain([mistake]).collect(),
        }
    }
}

/// Lower is better: first the misfit, then fewer and likelier mistakes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    misfit: usize,
    mistakes: usize,
    rank: usize,
}

pub struct Search<'a> {
    pub zipper: &'a Zipper,
    pub through: RunId,
    /// The keys on trial, each with whether it is sound and must stay matched. Sound ones come
    /// first.
    pub keys: Vec<(KeyRows, bool)>,
}

impl Search<'_> {
    /// Tries each way of writing the job until one explains every key.
    pub fn best(&self, start: &Scenario) -> Scenario {
        let styles =
            [(Unchanged::Version, false), (Unchanged::Skip, false), (Unchanged::Skip, true)];
        let jobs = [true, false].into_iter().flat_map(|fan_out| {
            styles.map(|(unchanged, row_wise)| SqlStyle { unchanged, fan_out, row_wise })
        });
        let has_repeats = self
            .keys
            .iter()
            .any(|(rows, _)| rows.stored.windows(2).any(|pair| pair[0].start == pair[1].start));
        let jobs = jobs.filter(|style| {
            *style != start.style
                && (has_repeats || self.zipper.rules.has_own_clock() || style.fan_out)
        });
        let mut best = self.descend(self.scored(start.clone()));
        for style in jobs {
            for mistakes in [best.1.mistakes.clone(), Vec::new()] {
                if best.0.misfit > 0 {
                    best = std::cmp::min_by_key(
                        best,
                        self.descend(self.scored(Scenario { style, mistakes })),
                        |found| found.0,
                    );
                }
            }
        }
        let best = self.improve(best);
        self.widen(self.prune(best.1))
    }

    /// Other single mistakes that would do as well as the scenario's mistake at `index`.
    pub fn alternatives(&self, scenario: &Scenario, index: usize) -> Vec<Mistake> {
        let (rest, misfit, own) = (
            scenario.without(index),
            self.score(scenario, usize::MAX).misfit,
            scenario.mistakes[index],
        );
        let (mut proposed, _) = self.propose(&rest);
        proposed.retain(|other| {
            CauseKind::of(other.slip) != CauseKind::of(own.slip)
                && self.score(&rest.with(*other), misfit).misfit <= misfit
        });
        proposed
    }

    /// Gives up, with some score above `bound`, once it cannot be as good as that.
    fn score(&self, scenario: &Scenario, bound: usize) -> Score {
        let (plan, mut work, mut misfit, mut spoiled) =
            (scenario.plan(self.zipper), Work::default(), 0, 0);
        for (rows, is_sound) in &self.keys {
            let chain = self.zipper.chain(rows, Lens::Replay(&plan), self.through, &mut work);
            let distance = differences(&self.zipper.table, &rows.stored, chain).len();
            if distance > 0 {
                // Coming closer counts for something, as a key with two mistakes matches only with
                // both.
                misfit += if *is_sound { 200 } else { 50 } + 100 * distance / (distance + 4);
                spoiled += usize::from(*is_sound);
            }
            if misfit > bound || (spoiled > MOST_SPOILED && bound < usize::MAX) {
                misfit = usize::MAX;
                break;
            }
        }
        let rank =
            scenario.mistakes.iter().map(|mistake| CauseKind::of(mistake.slip) as usize).sum();
        Score { misfit, mistakes: scenario.mistakes.len(), rank }
    }

    fn unmatched(&self, scenario: &Scenario) -> Vec<(&KeyRows, Differences)> {
        let (plan, mut work) = (scenario.plan(self.zipper), Work::default());
        let compared = self.keys.iter().map(|(rows, _)| {
            (
                rows,
                differences(
                    &self.zipper.table,
                    &rows.stored,
                    self.zipper.chain(rows, Lens::Replay(&plan), self.through, &mut work),
                ),
            )
        });
        compared.filter(|(_, found)| !found.is_empty()).collect()
    }

    /// New mistakes to add, and other forms of those that the scenario has.
    fn propose(&self, scenario: &Scenario) -> (Vec<Mistake>, Vec<Scenario>) {
        let unmatched = self.unmatched(scenario);
        let runs = propose::suspect_runs(self.zipper, &unmatched, self.through);
        let mut revised = Vec::new();
        for (index, &mistake) in scenario.mistakes.iter().enumerate() {
            let rest = scenario.without(index);
            let mut forms = Vec::new();
            if is_lasting(mistake.slip) {
                let edges = runs
                    .iter()
                    .flat_map(|&run| [run - 1, run, run + 1])
                    .chain([self.zipper.calendar.first_replayed(), RunId::LAST]);
                forms.extend(edges.flat_map(|run| {
                    [Mistake { run, ..mistake }, Mistake { last: run, ..mistake }]
                }));
            } else if matches!(
                mistake.slip,
                Slip::RerunAfter(_) | Slip::RanAfter(_) | Slip::RunTwice | Slip::Skipped
            ) {
                let later = propose::later_runs(self.zipper, &unmatched, mistake.run)
                    .into_iter()
                    .chain(runs.iter().copied());
                let slips = later
                    .filter(|later| *later > mistake.run)
                    .flat_map(|later| [Slip::RerunAfter(later), Slip::RanAfter(later)]);
                forms.extend(slips.map(|slip| Mistake { slip, ..mistake }));
            }
            forms.sort_unstable();
            forms.dedup();
            revised.extend(
                forms
                    .into_iter()
                    .filter(|form| form.run <= form.last && *form != mistake)
                    .map(|form| rest.with(form)),
            );
            revised.push(rest);
        }
        let mut added = if unmatched.is_empty() {
            Vec::new()
        } else {
            propose::mistakes(self.zipper, scenario.style, &unmatched, &runs)
        };
        added.retain(|mistake| {
            !scenario.mistakes.contains(mistake) && scenario.mistakes.len() < MOST_MISTAKES
        });
        (added, revised)
    }

    /// The scenarios one move away, best first, of those that score within `bound`.
    fn neighbours(&self, scenario: &Scenario, bound: usize) -> Vec<(Score, Scenario)> {
        let (added, revised) = self.propose(scenario);
        let all: Vec<Scenario> = revised
            .into_iter()
            .chain(added.into_iter().map(|mistake| scenario.with(mistake)))
            .collect();
        let mut scored: Vec<_> = all
            .into_par_iter()
            .map(|next| (self.score(&next, bound), next))
            .filter(|(score, _)| score.misfit <= bound)
            .collect();
        scored.sort_by_key(|(score, _)| *score);
        scored
    }

    /// Takes the best move until none helps.
    fn descend(&self, mut best: (Score, Scenario)) -> (Score, Scenario) {
        while let Some(next) = self
            .neighbours(&best.1, best.0.misfit)
            .into_iter()
            .next()
            .filter(|next| next.0 < best.0)
        {
            best = next;
        }
        best
    }

    fn scored(&self, scenario: Scenario) -> (Score, Scenario) {
        (self.score(&scenario, usize::MAX), scenario)
    }

    /// Tries starting over without each mistake, and from the best moves that did not help on their
    /// own.
    fn improve(&self, mut best: (Score, Scenario)) -> (Score, Scenario) {
        while best.0.misfit > 0 || best.0.mistakes > 1 {
            let rests = (0..best.1.mistakes.len()).map(|index| best.1.without(index));
            let is_new = |next: &(Score, Scenario)| {
                next.1.mistakes.iter().any(|mistake| !best.1.mistakes.contains(mistake))
            };
            let swaps = rests.filter_map(|rest| {
                self.neighbours(&rest, self.score(&rest, usize::MAX).misfit)
                    .into_iter()
                    .find(is_new)
            });
            let sideways = (best.0.misfit > 0)
                .then(|| self.neighbours(&best.1, best.0.misfit + 100))
                .into_iter()
                .flatten();
            let starts =
                swaps.chain(sideways.filter(|next| next.0.misfit != best.0.misfit).take(LOOKAHEAD));
            match starts.map(|start| self.descend(start)).find(|found| found.0 < best.0) {
                Some(better) => best = better,
                None => break,
            }
        }
        best
    }

    /// Drops the mistakes that make no key match exactly, or that unmatch a sound one.
    fn prune(&self, mut scenario: Scenario) -> Scenario {
        let unmatched = |scenario: &Scenario| {
            let keys: Vec<_> = self.unmatched(scenario).iter().map(|(rows, _)| rows.key).collect();
            (
                self.keys
                    .iter()
                    .filter(|(rows, is_sound)| *is_sound && keys.contains(&rows.key))
                    .count(),
                keys.len(),
            )
        };
        while let Some(rest) = (0..scenario.mistakes.len())
            .rev()
            .map(|index| scenario.without(index))
            .find(|rest| unmatched(rest) <= unmatched(&scenario))
        {
            scenario = rest;
        }
        scenario
    }

    /// A flaw in the SQL is taken to have always been there, unless the rows say otherwise.
    fn widen(&self, mut scenario: Scenario) -> Scenario {
        let misfit = self.score(&scenario, usize::MAX).misfit;
        for index in 0..scenario.mistakes.len() {
            let mut wider = scenario.clone();
            wider.mistakes[index].run = self.zipper.calendar.first_replayed();
            if is_lasting(wider.mistakes[index].slip) && self.score(&wider, misfit).misfit <= misfit
            {
                scenario = wider;
            }
        }
        scenario
    }
}
