//! Makes up small tables for the lessons, and breaks one for the drill.

use bytes::Bytes;

use super::script::Subject;
use crate::check::{self, Audit, CauseKind};
use crate::commands::{Dataset, built_in};
use crate::job::Settings;
use crate::merge::{Flaws, Lens, Mistake, RunId, Slip, SqlStyle};
use crate::sink::Form;
use crate::source::Need;
use crate::table::Day;
use crate::words::Result;

const CITIES: [&str; 6] = ["北京", "上海", "广州", "深圳", "成都", "杭州"];
const TIERS: [&str; 3] = ["basic", "silver", "gold"];
const FIRST_DAY: Day = Day(19_783);

/// The mistakes that a drill may hide, all of which the lessons teach.
pub const HIDDEN: [CauseKind; 5] = [
    CauseKind::RunTwice,
    CauseKind::SkippedDay,
    CauseKind::OutOfOrder,
    CauseKind::DiedMidway,
    CauseKind::NeverClosed,
];

pub fn table(subject: Subject, seed: u64) -> Result<Dataset> {
    match subject {
        Subject::Users => Dataset::load(built_in::userhis(), Need::Everything, &Default::default()),
        Subject::Members => open("members", partitions(&mut fastrand::Rng::with_seed(1), 40, 30)),
        Subject::Drill => drill(&mut fastrand::Rng::with_seed(seed)),
    }
}

fn open(title: &str, files: Vec<(String, Bytes)>) -> Result<Dataset> {
    Dataset::load(
        built_in::in_memory(title, files, Settings::default()),
        Need::Everything,
        &Default::default(),
    )
}

/// A first load, then three members a day who move or change tier.
fn partitions(random: &mut fastrand::Rng, keys: usize, days: i32) -> Vec<(String, Bytes)> {
    let mut members: Vec<(usize, usize)> =
        (0..keys).map(|_| (random.usize(..CITIES.len()), random.usize(..TIERS.len()))).collect();
    let partition = |day: i32| {
        let mut changed =
            if day == 0 { (0..keys).collect() } else { random.choose_multiple(0..keys, 3) };
        changed.sort_unstable();
        let mut text = String::from("member_id,city,tier\n");
        for key in changed {
            let (city, tier) = &mut members[key];
            (*city, *tier) = if random.bool() {
                ((*city + random.usize(1..CITIES.len())) % CITIES.len(), *tier)
            } else {
                (*city, (*tier + 1) % TIERS.len())
            };
            text += &format!("M{:02},{},{}\n", key + 1, CITIES[*city], TIERS[*tier]);
        }
        (format!("partitions/dt={}/part-0.csv", FIRST_DAY + day), text.into())
    };
    (0..days).map(partition).collect()
}

/// Tries until the diagnosis finds just the mistake that was made, so that the drill has one
/// answer.
fn drill(random: &mut fastrand::Rng) -> Result<Dataset> {
    let kind = HIDDEN[random.usize(..HIDDEN.len())];
    loop {
        let (mut files, run) = (partitions(random, 6, 6), RunId(random.i32(1..5)));
        let slip = match kind {
            CauseKind::RunTwice => Slip::RunTwice,
            CauseKind::SkippedDay => Slip::Skipped,
            CauseKind::OutOfOrder => Slip::RanAfter(run + 1),

            CauseKind::DiedMidway => Slip::Flawed(Flaws::NO_INSERT),
            _ => Slip::Flawed(Flaws::NEVER_CLOSES),
        };
        let (sound, mut history) = (open("drill", files.clone())?, Vec::new());
        let plan = sound.zipper.plan(SqlStyle::JOIN, &[Mistake::on(run, slip)]);
        sound.history_rows(Lens::Replay(&plan), RunId::LAST).write(&Form::csv(), &mut history)?;
        files.push(("history.dat".into(), history.into()));
        let broken = open("drill", files)?;
        if let [cause] =
            &check::diagnose(&broken.zipper, &Audit::of(&broken.zipper, Lens::Stored))[..]
            && (cause.kind, cause.date) == (kind, Some(run))
            && cause.alternatives.is_empty()
        {
            return Ok(broken);
        }
    }
}
