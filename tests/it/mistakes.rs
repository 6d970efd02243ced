//! Mixed jobs, each with one mistake run for real in SQLite. `check` must name the mistake, its day
//! and its columns, and `repair` must mend it exactly or leave it.

use fastrand::Rng;

use crate::mixtures::{DAYS, Mistake, Mixture, Rule};
use crate::reference::date;
use crate::sandbox::{Sandbox, trials};

/// Each kind, and whether it may last.
#[rustfmt::skip]
const KINDS: [(&str, bool); 23] = [
    ("run-twice", false), ("rerun-old-day", false), ("out-of-order", false), ("skipped-day", false),
    ("died-midway", false), ("history-lost", false), ("rows-dropped", false),
    ("wrong-partition", false), ("wrong-date", false), ("join-fan-out", false),
    ("closed-all-rows", true), ("never-closed", true), ("end-off-by-one", true),
    ("missed-delete", true), ("wrong-values", true), ("column-not-compared", true),
    ("wrong-event", true), ("never-reopened", true), ("needless-versions", true),
    ("past-rewritten", true), ("partial-key", false), ("null-blind-compare", true),
    ("two-clocks", true),
];

/// A job, with the rules that a mistake needs.
fn mixture_with(kind: &'static str, may_last: bool, random: &mut Rng) -> Mixture {
    let mut mixture = loop {
        let mixture = Mixture::random(random);
        let has_any = |rules: &[Rule]| rules.iter().any(|rule| mixture.has(*rule));
        let fits = match kind {
            "missed-delete" | "never-reopened" => {
                has_any(&[Rule::SoftDeletes, Rule::Binlog, Rule::Snapshots])
            }
            "wrong-event" => mixture.has(Rule::Binlog),
            "wrong-partition" => {
                !has_any(&[Rule::Snapshots, Rule::Carried, Rule::Overwritten, Rule::DatedByColumn])
            }
            "needless-versions" => mixture.has(Rule::Snapshots),
            "two-clocks" => mixture.has(Rule::ExclusiveEnds) && !mixture.has(Rule::DatedByColumn),
            _ => true,
        };
        if fits {
            break mixture;
        }
    };
    mixture.rules.extend(match kind {
        "partial-key" => Some(Rule::CompositeKey),
        "never-reopened" => Some(Rule::Returns),
        "null-blind-compare" => Some(Rule::Nulls),
        "wrong-partition" => Some(Rule::ComparesNothing),
        "two-clocks" => Some(Rule::Timed),
        _ => None,
    });
    let day = random.usize(mixture.first_kept + 3..DAYS - 1);
    let until = if may_last && random.bool() { DAYS } else { day };
    Mixture { mistake: Some(Mistake { kind, day, until, form: random.usize(..3) }), ..mixture }
}

#[test]
fn one_mistake_in_a_mixed_job_is_named_with_its_day_and_columns() {
    let first = std::env::var("LALIAN_FIRST_SEED").map_or(0, |seed| seed.parse().unwrap());
    let (right, tried) = (try_mistakes(first, trials(46)), trials(46));
    println!("{right} of {tried} were named exactly");
    assert!(right * 10 >= tried * 9);
}

/// With so few runs left, deletes look like a filter, and a carried column like an overwritten one.
#[test]
fn a_lost_history_is_not_rebuilt_by_a_job_that_its_loss_made_up() {
    assert_eq!([try_mistakes(120, 1), try_mistakes(235, 1)], [1, 1]);
}

/// How many of `wanted` mistakes are named exactly. None may be falsely confirmed, or badly mended.
fn try_mistakes(first_seed: u64, wanted: u64) -> u64 {
    let (mut tried, mut right) = (0, 0);
    for seed in first_seed.. {
        let (kind, may_last) = KINDS[seed as usize % KINDS.len()];
        let (mut mixture, sandbox) =
            (mixture_with(kind, may_last, &mut Rng::with_seed(seed)), Sandbox::new());
        let broken = mixture.build(&sandbox, &mut Rng::with_seed(seed));
        let mistake = mixture.mistake.take().unwrap();
        let sound = mixture.build(&sandbox, &mut Rng::with_seed(seed));
        let (broken_rows, sound_rows) =
            (mixture.comparable(&broken[DAYS - 1]), mixture.comparable(&sound[DAYS - 1]));
        // A run that leaves no trace cannot be told from one that never happened.
        mixture.mistake = Some(Mistake { kind: "skipped-day", ..mistake });
        let skipped = mixture.build(&sandbox, &mut Rng::with_seed(seed));
        if broken_rows == sound_rows || (kind != "skipped-day" && broken == skipped) {
            continue;
        }
        mixture.mistake = None;
        let first_altered = (0..DAYS).find(|day| broken[*day] != sound[*day]).unwrap();
        let day = date(if may_last { first_altered } else { mistake.day });
        sandbox.write("history.csv", &broken[DAYS - 1]);
        let (case, report) = (
            format!("seed {seed}: {mistake:?} in {mixture:?}"),
            sandbox.run("check --format json").json(),
        );
        let causes = report["causes"].as_array().unwrap();
        let is_among = |causes: &serde_json::Value| {
            causes.as_array().unwrap().iter().any(|other| other["kind"] == kind)
        };
        // Later runs of a lasting mistake may erase what shows on which day it began.
        let gives_same_rows = |cause: &serde_json::Value| {
            let Some(day) = (0..DAYS).find(|day| cause["date"] == date(*day)) else { return false };
            let rival = Mixture {
                mistake: Some(Mistake { day, ..mistake }),
                ..mixture_with(kind, may_last, &mut Rng::with_seed(seed))
            };
            rival.build(&Sandbox::new(), &mut Rng::with_seed(seed))[DAYS - 1] == broken[DAYS - 1]
        };
        let is_false = |cause: &serde_json::Value| {
            cause["confirmed"] == true
                && (cause["kind"] != kind || (cause["date"] != day && !gives_same_rows(cause)))
                && !is_among(&cause["alternatives"])
        };
        let columns = mixture.columns_of(&mistake);
        let names = |cause: &serde_json::Value| {
            columns
                .iter()
                .all(|column| cause["columns"].as_array().unwrap().contains(&(*column).into()))
        };
        if matches!(&causes[..], [only] if only["kind"] == kind && only["date"] == day && names(only))
        {
            right += 1;
        } else {
            println!("{case}, on {day}");
            causes
                .iter()
                .for_each(|cause| println!("    {} {}", cause["summary"], cause["alternatives"]));
        }
        assert!(!causes.iter().any(is_false), "{case}");

        let repaired = sandbox.run("repair --in-place");
        let after = mixture.comparable(&sandbox.read("history.csv"));
        let is_harmed = |row: &String| {
            broken_rows.contains(row) == sound_rows.contains(row)
                && after.contains(row) != sound_rows.contains(row)
        };
        let harmed: Vec<&String> =
            after.iter().chain(&sound_rows).filter(|row| is_harmed(row)).take(4).collect();
        // What a lost history had from before the oldest partition is in no file.
        let is_past_mending = kind == "history-lost" && mixture.first_kept > 0;
        assert!(harmed.is_empty() || is_past_mending, "{case}\n{}{harmed:#?}", repaired.err);
        tried += 1;
        if tried == wanted {
            break;
        }
    }
    right
}
