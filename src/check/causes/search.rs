//! Builds the scenario that gives the stored rows of a small set of keys.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use super::CauseKind;
use super::clues::Clues;
use super::keys::Replay;
use super::scenario::Scenario;
use crate::check::compare::differences;
use crate::job::{Feed, Unchanged};
use crate::merge::{Flaws, KeyRows, Mistake, Plan, RunId, SEVERAL, Slip, SqlStyle, Work, Zipper};
use crate::table::{Garble, Version};

const MOST_MISTAKES: usize = 32;
/// How many of the best first moves are followed up when none helps on its own.
const LOOKAHEAD: usize = 4;
/// A move that unmatches more sound keys than this is given up at once.
const MOST_SPOILED: usize = 2;
/// The rows and runs that one diagnosis may replay, which takes about a fifth of a second. It is
/// counted and not timed, so that every machine gives the same answer.
const BUDGET: usize = 15_000_000;

/// Lower is better: first the misfit, then fewer mistakes, exacter rows and likelier kinds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    misfit: usize,
    mistakes: usize,
    /// The keys that tell the stored story, but in another number of versions.
    inexact: usize,
    rank: usize,
}

/// How near one key comes: the versions in which it differs, and whether it has as many.
#[derive(Clone, Copy)]
struct KeyFit {
    distance: usize,
    is_exact: bool,
}

type Scored = (Score, Scenario);

pub struct Search<'a> {
    pub zipper: &'a Zipper,
    pub through: RunId,
    /// The keys on trial, each with whether it is sound and must stay matched. Sound ones come
    /// first.
    pub keys: Vec<(KeyRows, bool)>,
    spent: AtomicUsize,
}

impl<'a> Search<'a> {
    pub fn new(zipper: &'a Zipper, through: RunId) -> Self {
        Search { zipper, through, keys: Vec::new(), spent: AtomicUsize::new(0) }
    }

    pub fn is_spent(&self) -> bool {
        self.spent.load(Relaxed) > BUDGET
    }

    pub fn replay<'p>(&'p self, plan: &'p Plan) -> Replay<'p> {
        Replay { zipper: self.zipper, plan, through: self.through }
    }

    /// Tries each way of writing the job until one explains every key.
    pub fn best(&self, start: &Scenario) -> Scenario {
        let mut best = self.descend(self.scored(start.clone()));
        for style in self.styles().filter(|style| *style != start.style) {
            for mistakes in [best.1.mistakes.clone(), Vec::new()] {
                let is_open = best.0.misfit > 0 || (best.0.inexact > 0 && !mistakes.is_empty());
                if is_open && !self.is_spent() {
                    let other = self.descend(self.scored(Scenario { style, mistakes }));
                    best = std::cmp::min_by_key(best, other, |found| found.0);
                }
            }
        }
        self.widen(self.prune(self.improve(best).1))
    }

    fn styles(&self) -> impl Iterator<Item = SqlStyle> {
        let styles =
            [(Unchanged::Version, false), (Unchanged::Skip, false), (Unchanged::Skip, true)];
        let all = [true, false].into_iter().flat_map(move |fan_out| {
            styles.map(|(unchanged, row_wise)| SqlStyle { unchanged, fan_out, row_wise })
        });
        let has_repeats =
            |rows: &KeyRows| rows.stored.windows(2).any(|pair| pair[0].start == pair[1].start);
        let shows_join = self.zipper.rules.has_own_clock()
            || self.keys.iter().any(|(rows, _)| has_repeats(rows));
        all.filter(move |style| shows_join || style.fan_out)
    }

    /// Other single mistakes that would do as well as the scenario's mistake at `index`.
    pub fn alternatives(&self, scenario: &Scenario, index: usize) -> Vec<Mistake> {
        let (rest, own) = (scenario.without(index), self.score(scenario));
        let kind = CauseKind::of(scenario.mistakes[index].slip);
        let fits = self.fits(&rest);
        let mut proposed = self.proposals(&rest, &self.clues(&rest, &fits));
        proposed.retain(|other| CauseKind::of(other.slip) != kind && !hides(other));
        let scored = self.score_added(&rest, &fits, proposed, own.misfit);
        scored
            .into_iter()
            .filter(|(score, _)| score.inexact <= own.inexact)
            .filter_map(|(_, with)| with.mistakes.last().copied())
            .collect()
    }

    fn fit(&self, plan: &Plan, rows: &KeyRows, work: &mut Work) -> KeyFit {
        let (table, chain) = (&self.zipper.table, self.replay(plan).compare(rows, work).replayed);
        let count = |chain: &[Version]| {
            chain.iter().filter(|version| !table.is_delete_marker(version)).count()
        };
        KeyFit {
            distance: differences(table, &rows.stored, chain).len(),
            is_exact: count(chain) == count(&rows.stored),
        }
    }

    fn fits(&self, scenario: &Scenario) -> Vec<KeyFit> {
        let (plan, mut work) = (scenario.plan(self.zipper), Work::default());
        self.spent.fetch_add(
            plan.runs.len() + self.keys.iter().map(|(rows, _)| size(rows)).sum::<usize>(),
            Relaxed,
        );
        self.keys.iter().map(|(rows, _)| self.fit(&plan, rows, &mut work)).collect()
    }

    fn score(&self, scenario: &Scenario) -> Score {
        self.score_within(scenario, usize::MAX, |_, _| None).unwrap_or_default()
    }

    /// `None` once it cannot be as good as `bound`. `known` gives the keys that need no replay.
    fn score_within(
        &self,
        scenario: &Scenario,
        bound: usize,
        known: impl Fn(usize, &KeyRows) -> Option<KeyFit>,
    ) -> Option<Score> {
        let (plan, mut work) = (scenario.plan(self.zipper), Work::default());
        // Rows that the partition is seen to repeat explain a doubling before anything else does.
        let rank = |mistake: &Mistake| match mistake.slip {
            Slip::Flawed(Flaws::KEEPS_REPEATS) => 0,
            slip => 1 + CauseKind::of(slip) as usize + usize::from(hides(mistake)),
        };
        let mut score = Score {
            mistakes: scenario.mistakes.len(),
            rank: scenario.mistakes.iter().map(rank).sum(),
            ..Score::default()
        };
        let (mut spoiled, mut spent) = (0, plan.runs.len() * (1 + scenario.mistakes.len() / 8));
        let is_within = self.keys.iter().enumerate().all(|(index, (rows, is_sound))| {
            let fit = known(index, rows).unwrap_or_else(|| {
                spent += size(rows);
                self.fit(&plan, rows, &mut work)
            });
            if fit.distance > 0 {
                // Coming closer counts for something, as a key with two mistakes matches only with
                // both.
                score.misfit +=
                    if *is_sound { 200 } else { 50 } + 100 * fit.distance / (fit.distance + 4);
                spoiled += usize::from(*is_sound);
            }
            score.inexact += usize::from(!fit.is_exact);
            bound == usize::MAX || (score.misfit <= bound && spoiled <= MOST_SPOILED)
        });
        self.spent.fetch_add(spent, Relaxed);
        is_within.then_some(score)
    }

    /// The scenario with each mistake added, of those that score within `bound`.
    fn score_added(
        &self,
        scenario: &Scenario,
        fits: &[KeyFit],
        added: Vec<Mistake>,
        bound: usize,
    ) -> Vec<Scored> {
        let is_orderly = !scenario.mistakes.iter().any(|mistake| mistake.slip.touches_every_key());
        let is_by_rows = self.zipper.rules.feed != Feed::Snapshots && is_orderly;
        let scored = added.into_par_iter().filter_map(|mistake| {
            // A run of changes does nothing to a key of which it has no row.
            let known = |index: usize, rows: &KeyRows| {
                let first = rows
                    .arrivals
                    .get(rows.arrivals.partition_point(|arrival| arrival.run < mistake.run));
                let has_row = first.is_some_and(|first| first.run <= mistake.last);
                (is_by_rows && !has_row && !mistake.slip.touches_every_key()).then(|| fits[index])
            };
            let with = scenario.with(mistake);
            Some((self.score_within(&with, bound, known)?, with))
        });
        scored.collect()
    }

    fn clues(&self, scenario: &Scenario, fits: &[KeyFit]) -> Clues<'_> {
        let unmatched = self.keys.iter().zip(fits).filter(|(_, fit)| fit.distance > 0);
        let cost: usize = unmatched.clone().map(|((rows, _), _)| size(rows)).sum();
        self.spent.fetch_add(cost * (20 + self.zipper.table.schema.values.len()), Relaxed);
        Clues::of(
            self.replay(&scenario.plan(self.zipper)),
            self.zipper,
            unmatched.map(|((rows, _), _)| rows),
        )
    }

    fn proposals(&self, scenario: &Scenario, clues: &Clues) -> Vec<Mistake> {
        if clues.keys().next().is_none() || scenario.mistakes.len() >= MOST_MISTAKES {
            return Vec::new();
        }
        let mut seen: foldhash::HashSet<Mistake> = scenario.mistakes.iter().copied().collect();
        let all = CauseKind::ALL.iter().copied().flat_map(|kind| (kind.entry().propose)(clues));
        all.filter(|mistake| seen.insert(*mistake)).collect()
    }

    /// The scenario without each of its mistakes, and with each in other runs.
    fn revisions(&self, scenario: &Scenario, clues: &Clues) -> Vec<Scenario> {
        let mut revised = Vec::new();
        for (index, &mistake) in scenario.mistakes.iter().enumerate() {
            let (rest, mut forms) = (scenario.without(index), Vec::new());
            if mistake.slip.may_last() && !hides(&mistake) {
                let edges = clues.runs.iter().flat_map(|&run| [run - 1, run, run + 1]);
                let edges = edges.chain([self.zipper.calendar.first_replayed(), RunId::LAST]);
                forms.extend(edges.flat_map(|run| {
                    [Mistake { run, ..mistake }, Mistake { last: run, ..mistake }]
                }));
            } else if matches!(
                mistake.slip,
                Slip::RerunAfter(_) | Slip::RanAfter(_) | Slip::RunTwice | Slip::Skipped
            ) {
                let later =
                    clues.later_runs(mistake.run).into_iter().chain(clues.runs.iter().copied());
                let slips = later
                    .filter(|later| *later > mistake.run)
                    .flat_map(|later| [Slip::RerunAfter(later), Slip::RanAfter(later)]);
                forms.extend(slips.map(|slip| Mistake { slip, ..mistake }));
            } else if let Slip::CutShort(_) = mistake.slip {
                let firsts = clues.keys().filter_map(|rows| rows.arrivals_on(mistake.run).first());
                forms.extend(
                    firsts
                        .map(|first| first.row)
                        .min()
                        .map(|row| Mistake { slip: Slip::CutShort(row), ..mistake }),
                );
            }
            forms.sort_unstable();
            forms.dedup();
            forms.retain(|form| form.run <= form.last && *form != mistake);
            revised.extend(forms.into_iter().map(|form| rest.with(form)));
            revised.push(rest);
        }
        revised
    }

    /// The scenarios one move away, best first, of those that score within `bound`.
    fn neighbours(&self, scenario: &Scenario, bound: usize) -> Vec<Scored> {
        if self.is_spent() {
            return Vec::new();
        }
        let fits = self.fits(scenario);
        let clues = self.clues(scenario, &fits);
        let revised = self.revisions(scenario, &clues).into_par_iter();
        let mut scored: Vec<Scored> = revised
            .filter_map(|next| Some((self.score_within(&next, bound, |_, _| None)?, next)))
            .collect();
        scored.extend(self.score_added(scenario, &fits, self.proposals(scenario, &clues), bound));
        scored.sort_by_key(|(score, _)| *score);
        scored
    }

    /// Takes the best move until none helps.
    fn descend(&self, mut best: Scored) -> Scored {
        loop {
            let (before, moves) = (best.0, self.neighbours(&best.1, best.0.misfit));
            let mut better = moves.into_iter().filter(|(score, _)| *score < before);
            let Some(first) = better.next() else { return best };
            best = first;
            // A table with several mistakes may have dozens, so from then on a look takes all that
            // help.
            let added = better.filter(|(score, _)| {
                before.mistakes >= SEVERAL && score.mistakes > before.mistakes
            });
            for mistake in
                added.filter_map(|(_, with)| with.mistakes.last().copied()).take(4 * MOST_MISTAKES)
            {
                if best.1.mistakes.iter().all(|taken| taken.run != mistake.run)
                    && best.0.mistakes < MOST_MISTAKES
                {
                    best = std::cmp::min_by_key(self.scored(best.1.with(mistake)), best, |found| {
                        found.0
                    });
                }
            }
        }
    }

    fn scored(&self, scenario: Scenario) -> Scored {
        (self.score(&scenario), scenario)
    }

    /// Tries starting over without each mistake, and from the best moves that did not help on their
    /// own.
    fn improve(&self, mut best: Scored) -> Scored {
        while best.0.misfit > 0 || best.0.mistakes > 1 {
            let rests = (0..best.1.mistakes.len()).map(|index| best.1.without(index));
            let is_new = |next: &Scored| {
                next.1.mistakes.iter().any(|mistake| !best.1.mistakes.contains(mistake))
            };
            let swaps = rests.filter_map(|rest| {
                self.neighbours(&rest, self.score(&rest).misfit).into_iter().find(is_new)
            });
            let sideways =
                (best.0.misfit > 0).then(|| self.neighbours(&best.1, best.0.misfit + 100));
            let sideways =
                sideways.into_iter().flatten().filter(|next| next.0.misfit != best.0.misfit);
            let starts = swaps.chain(sideways.take(LOOKAHEAD));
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
            let fits = self.fits(scenario);
            let keys = || self.keys.iter().zip(&fits).filter(|(_, fit)| fit.distance > 0);
            (keys().filter(|((_, is_sound), _)| *is_sound).count(), keys().count())
        };
        loop {
            let with_all = unmatched(&scenario);
            let mut rests = (0..scenario.mistakes.len()).rev().map(|index| scenario.without(index));
            let Some(rest) = rests.find(|rest| unmatched(rest) <= with_all) else {
                return scenario;
            };
            scenario = rest;
        }
    }

    /// A flaw in the SQL is taken to have always been there, unless the rows say otherwise.
    fn widen(&self, mut scenario: Scenario) -> Scenario {
        let misfit = self.score(&scenario).misfit;
        for index in 0..scenario.mistakes.len() {
            let mut wider = scenario.clone();
            wider.mistakes[index].run = self.zipper.calendar.first_replayed();
            if wider.mistakes[index].slip.may_last() && self.score(&wider).misfit <= misfit {
                scenario = wider;
            }
        }
        scenario
    }
}

/// Whether a mistake only keeps some columns from being compared, and so explains nothing.
pub fn hides(mistake: &Mistake) -> bool {
    matches!(mistake.slip, Slip::Garbles { garble: Garble::Anything(_), .. })
}

fn size(rows: &KeyRows) -> usize {
    rows.stored.len() + rows.arrivals.len() + 1
}
