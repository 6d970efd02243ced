//! The engine against the naive reference, on seeded random tables.

use fastrand::Rng;

use crate::reference::{Table, date};
use crate::sandbox::{Sandbox, sorted};

const DAYS: usize = 8;

fn tables(count: u64) -> impl Iterator<Item = (Rng, Table, String)> {
    (0..count).map(|seed| {
        let table = Table::random(seed, if seed % 8 == 0 { 300 } else { 12 }, DAYS);
        println!("seed {seed}: {}", table.flags());
        (Rng::with_seed(seed), table.clone(), table.flags())
    })
}

#[test]
fn replay_and_each_step_equal_the_reference() {
    for (mut random, table, flags) in tables(40) {
        // An empty history gives the columns, so that `op` is not among them.
        let sandbox = table.sandbox(0);
        assert_eq!(sandbox.ok(&format!("replay {flags}")), table.csv(&table.history(DAYS)));
        let day = random.usize(..DAYS);
        assert_eq!(
            sandbox.ok(&format!("replay --until {} {flags}", date(day))),
            table.csv(&table.history(day + 1))
        );
    }
}

#[test]
fn replay_from_a_base_equals_the_reference() {
    for (mut random, table, flags) in tables(20) {
        let merged = random.usize(2..=DAYS);
        let sandbox = table.sandbox(merged);
        (0..random.usize(1..merged))
            .for_each(|day| sandbox.remove(&format!("partitions/dt={}", date(day))));
        assert_eq!(sandbox.ok(&format!("replay {flags}")), table.csv(&table.history(DAYS)));
        sandbox.ok(&format!("check {flags}"));
    }
}

#[test]
fn as_of_and_diff_equal_the_reference() {
    for (mut random, table, flags) in tables(30) {
        let (sandbox, from, to) = (table.sandbox(DAYS), random.usize(..DAYS), random.usize(..DAYS));
        assert_eq!(sandbox.ok(&format!("asof {} {flags}", date(to))), table.csv(&table.as_of(to)));
        assert_eq!(changes(&sandbox, &table, from, to, &flags), expected_changes(&table, from, to));
    }
}

fn changes(
    sandbox: &Sandbox,
    table: &Table,
    from: usize,
    to: usize,
    flags: &str,
) -> Vec<Vec<String>> {
    let diff = sandbox.ok(&format!("diff {} {} {flags}", date(from), date(to)));
    let leading = |record: csv::StringRecord| {
        record.iter().take(2 + usize::from(table.is_composite)).map(String::from).collect()
    };
    csv::Reader::from_reader(diff.as_bytes())
        .into_records()
        .map(Result::unwrap)
        .map(leading)
        .collect()
}

fn expected_changes(table: &Table, from: usize, to: usize) -> Vec<Vec<String>> {
    let rows = |day| {
        table
            .as_of(day)
            .into_iter()
            .map(|version| (version.row.key.clone(), version.row))
            .collect::<std::collections::BTreeMap<_, _>>()
    };
    let (before, after) = (rows(from), rows(to));
    let keys: std::collections::BTreeSet<_> = before.keys().chain(after.keys()).collect();
    let change = |key: &Vec<String>| match (before.get(key), after.get(key)) {
        (Some(old), Some(new)) => (!table.same(old, new)).then_some("changed"),
        (old, _) => Some(if old.is_some() { "removed" } else { "added" }),
    };
    keys.into_iter()
        .filter_map(|key| Some([&key[..], &[change(key)?.to_owned()]].concat()))
        .collect()
}

/// Large files are read in blocks, and only the rows that a job needs are kept.
#[test]
fn a_table_too_large_to_load_whole_gives_the_same_answers() {
    for seed in [1, 2, 5] {
        let small = Table::random(seed, 60, DAYS);
        let copies = |rows: &[crate::reference::Row]| -> Vec<_> {
            let renamed = |copy| {
                rows.iter().cloned().map(move |mut row| {
                    row.key[0].insert_str(0, &format!("{copy:03}-"));
                    row
                })
            };
            (0..150).flat_map(renamed).collect()
        };
        // The reference is quadratic, so its answer for the small table is repeated for each copy.
        let repeat = |versions: Vec<crate::reference::Version>| {
            let rows =
                copies(&versions.iter().map(|version| version.row.clone()).collect::<Vec<_>>());
            small.csv(
                &rows
                    .into_iter()
                    .zip(versions.iter().cycle())
                    .map(|(row, version)| crate::reference::Version { row, ..version.clone() })
                    .collect::<Vec<_>>(),
            )
        };
        let (sandbox, flags) = (Sandbox::new(), small.flags());
        Table { days: small.days.iter().map(|rows| copies(rows)).collect(), ..small.clone() }
            .write_partitions(&sandbox);
        sandbox.write("history.csv", repeat(small.history(DAYS - 1)));
        assert!(sandbox.read("history.csv").len() > 512 << 10);
        sandbox.ok(&format!("merge --date {} --in-place --allow-deletes {flags}", date(DAYS - 1)));
        assert!(
            sorted(&sandbox.read("history.csv")) == sorted(&repeat(small.history(DAYS))),
            "seed {seed}"
        );
        let inferred = flags.replace("--ends exclusive", "").replace("--ends inclusive", "");
        assert!(
            sandbox.ok(&format!("asof {} {inferred}", date(3))) == repeat(small.as_of(3)),
            "seed {seed}"
        );
        assert_eq!(
            changes(&sandbox, &small, 1, 5, &inferred).len(),
            150 * expected_changes(&small, 1, 5).len()
        );
        sandbox.ok(&format!("check {inferred}"));
    }
}

#[test]
fn merging_in_any_batches_with_any_repeats_equals_replay() {
    for (mut random, table, flags) in tables(20) {
        let (sandbox, mut merged) = (table.sandbox(0), 0);
        while merged < DAYS {
            let day = random.usize(merged.saturating_sub(2)..DAYS.min(merged + 3));
            sandbox.ok(&format!("merge --in-place --allow-deletes --date {} {flags}", date(day)));
            merged = merged.max(day + 1);
            assert_eq!(
                sorted(&sandbox.read("history.csv")),
                sorted(&table.csv(&table.history(merged))),
                "day {day}"
            );
        }
    }
}

#[test]
fn rollback_equals_replay_until_that_day() {
    for (mut random, table, flags) in tables(20) {
        let (sandbox, day) = (table.sandbox(DAYS), random.usize(..DAYS));
        let (command, expected) =
            (format!("rollback {} {flags}", date(day)), table.csv(&table.history(day + 1)));
        assert_eq!(sandbox.ok(&command), expected);
        sandbox.remove("partitions");
        assert_eq!(sandbox.ok(&command), expected);
    }
}

#[test]
fn replaying_a_converted_table_gives_the_history_back() {
    for (_, table, _) in tables(20) {
        // Snapshots cannot show a version that repeats the one before.
        let table = Table { versions_unchanged: false, ..table };
        let (sandbox, flags, history) =
            (table.sandbox(DAYS), table.flags(), table.csv(&table.history(DAYS)));
        for kind in ["incremental", "snapshot"] {
            sandbox.ok(&format!("convert {kind} -o {kind} {flags}"));
            assert_eq!(sandbox.ok(&format!("replay {kind}")), history, "{kind}");
        }
        sandbox.ok(&format!("convert journal -o journal.csv {flags}"));
        let (key, ends) = (
            if table.is_composite { "id,part" } else { "id" },
            if table.is_exclusive { "exclusive" } else { "inclusive" },
        );
        assert_eq!(sandbox.ok(&format!("replay journal.csv --key {key} --ends {ends}")), history);
    }
}
