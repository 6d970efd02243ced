//! Diagnosis and repair, on random tables that SQLite has broken by really running flawed SQL.

use fastrand::Rng;
use rusqlite::Connection;

use crate::reference::{Table, date, eve, field};
use crate::sandbox::{Sandbox, sorted};

const DAYS: usize = 12;
const OPEN: &str = "'9999-12-31'";

#[derive(Clone, Copy, Debug, PartialEq)]
struct Mistake {
    kind: &'static str,
    day: usize,
    /// The last day of a flaw in the SQL, or the day after which a late one ran.
    until: usize,
}

#[derive(Clone, Debug)]
struct Case {
    table: Table,
    /// Whether the job rewrites the history through a join, and not with UPDATE and INSERT.
    joins: bool,
    mistakes: Vec<Mistake>,
    /// The partitions before this day have expired.
    kept_from: usize,
}

const LASTING: [&str; 5] =
    ["closed-all-rows", "never-closed", "end-off-by-one", "null-blind-compare", "missed-delete"];
const ACCIDENTS: [&str; 9] = [
    "run-twice",
    "rerun-old-day",
    "out-of-order",
    "skipped-day",
    "duplicate-key",
    "loaded-twice",
    "null-key",
    "died-midway",
    "history-lost",
];

impl Case {
    fn random(seed: u64, mistakes: usize) -> Case {
        let mut random = Rng::with_seed(seed ^ 0xd1a6);
        let mut table = (0..)
            .map(|again| Table::random(seed + 100_000 * again, 50, DAYS))
            .find(|table| !table.is_composite)
            .unwrap();
        (table.ignores_note, table.versions_unchanged) =
            (false, !table.is_snapshots && random.bool());
        for rows in &mut table.days {
            rows.sort_by(|a, b| a.key.cmp(&b.key));
            rows.dedup();
        }
        let mut days: Vec<usize> = (2..DAYS - 1).collect();
        random.shuffle(&mut days);
        let mut kinds = [&ACCIDENTS[..], &LASTING].concat();
        random.shuffle(&mut kinds);
        let mistake = |(kind, day): (&'static str, usize)| {
            let until = match kind {
                "rerun-old-day" | "out-of-order" => random.usize(day + 1..DAYS.min(day + 4)),
                _ if LASTING.contains(&kind) => [day, DAYS][random.usize(..2)],
                _ => day,
            };
            Mistake { kind, day, until }
        };
        let mistakes: Vec<Mistake> =
            kinds.into_iter().zip(days).take(mistakes).map(mistake).collect();
        let first = mistakes.iter().map(|mistake| mistake.day).min().unwrap_or(DAYS - 2);
        Case {
            table,
            joins: random.bool(),
            kept_from: if random.u8(..3) == 0 { random.usize(1..=first) } else { 0 },
            mistakes,
        }
    }

    fn has(&self, kind: &str, day: usize) -> bool {
        let last =
            |mistake: &Mistake| if LASTING.contains(&kind) { mistake.until } else { mistake.day };
        self.mistakes
            .iter()
            .any(|mistake| mistake.kind == kind && (mistake.day..=last(mistake)).contains(&day))
    }

    /// The partitions as the job finds them. A key of `\0` stands for NULL.
    fn partitions(&self) -> Table {
        let mut table = self.table.clone();
        for (day, rows) in table.days.iter_mut().enumerate() {
            let Some(row) = rows.iter().rfind(|row| !row.is_delete).cloned() else { continue };
            let other = |key: &str, value: &str| crate::reference::Row {
                key: vec![key.into()],
                values: [Some(value.into()), None],
                is_delete: false,
            };
            if self.has("duplicate-key", day) {
                rows.retain(|old| old.key != row.key);
                rows.extend(["once", "again"].map(|value| other(&row.key[0], value)));
            }
            rows.extend(self.has("null-key", day).then(|| other("\0", "nobody")));
            rows.extend(if self.has("loaded-twice", day) { rows.clone() } else { Vec::new() });
        }
        table
    }

    fn runs(&self) -> Vec<usize> {
        let late = |day| {
            self.mistakes.iter().filter(move |late| {
                ["rerun-old-day", "out-of-order"].contains(&late.kind) && late.until == day
            })
        };
        let times = |day| {
            usize::from(!self.has("skipped-day", day) && !self.has("out-of-order", day))
                + usize::from(self.has("run-twice", day))
        };
        (0..DAYS)
            .flat_map(|day| {
                std::iter::repeat_n(day, times(day)).chain(late(day).map(|late| late.day))
            })
            .collect()
    }

    fn sql(&self, day: usize) -> String {
        let (table, has) = (&self.table, |kind| self.has(kind, day));
        let end = match (table.is_exclusive, has("end-off-by-one")) {
            (true, false) | (false, true) => date(day),
            _ => eve(day),
        };
        let differs = if has("null-blind-compare") {
            "coalesce(o.city <> p.city OR o.note <> p.note, 0)"
        } else {
            "(o.city IS NOT p.city OR o.note IS NOT p.note)"
        };
        let is_news = format!(
            "p.gone OR NOT EXISTS (SELECT 1 FROM history o WHERE o.id = p.id AND o.ends = {OPEN} AND NOT {differs})"
        );
        let is_open = if has("never-closed") {
            "ends = '2999-12-31'".into()
        } else if has("closed-all-rows") {
            "1".into()
        } else {
            format!("ends = {OPEN}")
        };
        let close = match self.joins {
            true => format!(
                "CREATE TABLE next AS SELECT h.id, h.city, h.note, starts, iif(n.id IS NOT NULL AND {is_open}, '{end}', ends) AS ends
                 FROM history h LEFT JOIN news n ON n.id = h.id; DROP TABLE history; ALTER TABLE next RENAME TO history;"
            ),
            false => format!("UPDATE history SET ends = '{end}' WHERE {is_open} AND id IN (SELECT id FROM news);"),
        };
        let steps = [
            (has("history-lost"), "DELETE FROM history;".to_owned()),
            (true, format!("CREATE TABLE news AS SELECT * FROM feed p WHERE day = {day} AND ({});", if table.versions_unchanged { "1" } else { &is_news })),
            (table.is_snapshots && !has("missed-delete"), format!(
                "INSERT INTO news SELECT DISTINCT id, NULL, NULL, 1, {day} FROM history h WHERE ends = {OPEN} AND id IS NOT NULL
                 AND NOT EXISTS (SELECT 1 FROM feed p WHERE day = {day} AND p.id = h.id);"
            )),
            (true, close),
            (!has("died-midway"), format!("INSERT INTO history SELECT id, city, note, '{}', {OPEN} FROM news WHERE NOT gone;", date(day))),
            (true, "DROP TABLE news;".into()),
        ];
        steps.into_iter().filter(|(applies, _)| *applies).map(|(_, sql)| sql).collect()
    }

    /// The history after each run.
    fn histories(&self) -> Vec<String> {
        let database = Connection::open_in_memory().unwrap();
        database
            .execute_batch(
                "CREATE TABLE history (id, city, note, starts, ends); CREATE TABLE feed (id, city, note, gone, day)",
            )
            .unwrap();
        for (day, rows) in (0_i64..).zip(&self.partitions().days) {
            for row in rows {
                let values = (
                    Some(&row.key[0]).filter(|key| *key != "\0"),
                    &row.values[0],
                    &row.values[1],
                    row.is_delete,
                    day,
                );
                database
                    .prepare_cached("INSERT INTO feed VALUES (?, ?, ?, ?, ?)")
                    .unwrap()
                    .execute(values)
                    .unwrap();
            }
        }
        let run = |day| {
            database.execute_batch(&self.sql(day)).unwrap();
            let mut select = database
                .prepare("SELECT * FROM history ORDER BY id, starts, ends, city, note")
                .unwrap();
            let lines = select.query_map([], |row| {
                Ok((0..5)
                    .map(|column| field(&row.get_unwrap(column)))
                    .collect::<Vec<_>>()
                    .join(",")
                    + "\n")
            });
            "id,city,note,start_date,end_date\n".to_owned()
                + &lines.unwrap().map(Result::unwrap).collect::<String>()
        };
        self.runs().into_iter().map(run).collect()
    }

    /// The causes to find; none if a mistake leaves no trace of its own, so that nothing could find
    /// it.
    fn causes(&self) -> Option<Vec<String>> {
        let histories = self.histories();
        let mut causes = Vec::new();
        for (index, mistake) in self.mistakes.iter().enumerate() {
            let mut without = self.clone();
            without.mistakes.remove(index);
            let is_wiped = self
                .mistakes
                .iter()
                .any(|lost| lost.kind == "history-lost" && lost.day > mistake.day);
            let others = without.histories();
            // With no partition from before it, the table is that of a sound first load on that
            // day.
            let is_first_load = mistake.kind == "history-lost" && mistake.day <= self.kept_from;
            if others.last() == histories.last() || is_wiped || is_first_load {
                return None;
            }
            // A flaw whose early work it would itself have overwritten cannot be dated.
            let mut earlier = self.clone();
            earlier.mistakes[index].day -= 1;
            if LASTING.contains(&mistake.kind)
                && Some(earlier.histories())
                    .is_some_and(|all| all != histories && all.last() == histories.last())
            {
                return None;
            }
            let first_altered =
                || self.runs()[histories.iter().zip(&others).position(|(a, b)| a != b).unwrap()];
            causes.push(format!(
                "{} {}",
                mistake.kind,
                date(if LASTING.contains(&mistake.kind) { first_altered() } else { mistake.day })
            ));
        }
        causes.sort();
        Some(causes)
    }

    fn sandbox(&self) -> Sandbox {
        let sandbox = Sandbox::new();
        self.partitions().write_partitions(&sandbox);
        for day in 0..DAYS {
            let name = format!("partitions/dt={}/part.csv", date(day));
            sandbox.write(&name, sandbox.read(&name).replace('\0', ""));
        }
        (0..self.kept_from).for_each(|day| sandbox.remove(&format!("partitions/dt={}", date(day))));
        sandbox.write("history.csv", self.histories().last().unwrap());
        sandbox
    }

    /// Only what the files cannot show. How the job treats unchanged rows is left to be found.
    fn flags(&self) -> String {
        self.table.flags().replace("--unchanged version", "").replace("--key id", "")
    }
}

/// The seeds, among those of the first 300 tables, that do not get exactly their causes.
const KNOWN_MISSES: [u64; 8] = [116, 158, 183, 224, 254, 284, 305, 463];

#[test]
fn nearly_every_broken_table_gets_exactly_its_causes() {
    let wanted = std::env::var("LALIAN_TRIALS").map_or(40, |count| count.parse().unwrap());
    let cases = (0..).map(|seed| (seed, Case::random(seed, 1 + seed as usize % 3)));
    let mut missed = Vec::new();
    for (seed, expected, case) in
        cases.filter_map(|(seed, case)| Some((seed, case.causes()?, case))).take(wanted)
    {
        let ran = case.sandbox().run(&format!("check --format json {}", case.flags()));
        let mut found = ran.causes();
        found.sort();
        assert_eq!(ran.code, i32::from(!found.is_empty()), "seed {seed}: {expected:?}");
        if found != expected {
            missed.push(seed);
            println!(
                "seed {seed}: {:?} from {} joins {} {}\n  expected {expected:?}\n  found    {found:?}",
                case.mistakes,
                case.kept_from,
                case.joins,
                case.table.flags()
            );
        }
    }
    println!("{} of {wanted} exactly right", wanted - missed.len());
    assert!(missed.iter().all(|seed| KNOWN_MISSES.contains(seed)), "{missed:?}");
}

#[test]
fn no_sound_table_raises_an_error() {
    for case in (0..40).map(|seed| Case::random(seed, 0)) {
        let deletes =
            if case.flags().contains("--deleted-when") { "--deleted-when op=D" } else { "" };
        case.sandbox().ok(&format!("check {deletes}"));
    }
}

#[test]
fn a_row_edited_by_hand_is_unexplained() {
    for seed in 0..6 {
        let case = Case { kept_from: 0, ..Case::random(seed, seed as usize % 2) };
        let Some(expected) = case
            .causes()
            .filter(|_| !case.mistakes.iter().any(|mistake| mistake.kind == "history-lost"))
        else {
            continue;
        };
        let sandbox = case.sandbox();
        sandbox.write("history.csv", sandbox.read("history.csv").replacen(",北京,", ",edited,", 1));
        let mut found = sandbox.run(&format!("check --format json {}", case.flags())).causes();
        let edit = found.iter().position(|cause| cause.starts_with("unexplained 2024-"));
        found.remove(edit.unwrap_or_else(|| panic!("seed {seed}: {found:?}")));
        assert_eq!(found, expected, "seed {seed}");
    }
}

#[test]
fn repair_mends_each_kind_of_mistake_and_leaves_sound_keys_alone() {
    for kind in ACCIDENTS.into_iter().chain(LASTING) {
        let of_kind = |seed| {
            let case = Case::random(seed, 1);
            let until = case.mistakes[0].day + 1;
            Case { mistakes: vec![Mistake { kind, until, ..case.mistakes[0] }], ..case }
        };
        for case in (0..).map(of_kind).filter(|case| case.causes().is_some()).take(2) {
            let (sandbox, flags) = (case.sandbox(), case.flags());
            let (before, report) = (
                sandbox.read("history.csv"),
                sandbox.run(&format!("check --format json --limit 9999 {flags}")).json(),
            );
            let repair = sandbox.run(&format!("repair --in-place --allow-deletes {flags}"));
            // Which of two different rows is right, or whose a row without a key is, only the user
            // knows.
            let expected = i32::from(["duplicate-key", "null-key"].contains(&kind));
            assert_eq!(
                (repair.code, sandbox.run(&format!("check {flags}")).code),
                (expected, expected),
                "{:?}: {repair:?}",
                case.mistakes
            );
            let errors = report["findings"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|finding| finding["severity"] == "error");
            let faulty: Vec<&str> =
                errors.map(|finding| finding["key"][0].as_str().unwrap_or("")).collect();
            let sound_rows = |text: &str| {
                let records =
                    csv::Reader::from_reader(text.as_bytes()).into_records().map(Result::unwrap);
                records.filter(|record| !faulty.contains(&&record[0])).collect::<Vec<_>>()
            };
            assert_eq!(
                sound_rows(&sandbox.read("history.csv")),
                sound_rows(&before),
                "{:?}",
                case.mistakes
            );
        }
    }
}

#[test]
fn repair_keeps_the_versions_of_a_day_whose_partition_is_missing() {
    let is_mendable = |case: &Case| {
        ["run-twice", "skipped-day", "closed-all-rows", "out-of-order"]
            .contains(&case.mistakes[0].kind)
            && case.causes().is_some()
    };
    for case in (0..)
        .map(|seed| Case { kept_from: 0, ..Case::random(seed, 1) })
        .filter(is_mendable)
        .take(12)
    {
        let (sandbox, missing) =
            (case.sandbox(), date(if case.mistakes[0].day == 5 { 7 } else { 5 }));
        sandbox.remove(&format!("partitions/dt={missing}"));
        let that_days = |text: String| {
            let records =
                csv::Reader::from_reader(text.as_bytes()).into_records().map(Result::unwrap);
            records
                .filter(|record| record[3] == missing)
                .map(|record| format!("{:?}\n", [&record[0], &record[1], &record[2]]))
                .collect::<String>()
        };
        let repaired = sandbox.run(&format!("repair --allow-deletes {}", case.flags())).out;
        assert_eq!(
            sorted(&that_days(repaired)),
            sorted(&that_days(sandbox.read("history.csv"))),
            "{:?}",
            case.mistakes
        );
    }
}

/// Six keys with the value `a` since 03-01, whose stored rows `chain` gives, and these partitions.
fn six_keys(chain: &[&str], days: &[&str]) -> Sandbox {
    let for_each_key = |rows: &[&str]| -> String {
        (1..=6).flat_map(|id| rows.iter().map(move |row| format!("{id},{row}\n"))).collect()
    };
    let history = format!("id,v,start_date,end_date\n{}", for_each_key(chain));
    let sandbox = Sandbox::with(&[("history.csv", &history)]);
    for (day, value) in (1..).zip(days) {
        let rows = format!("id,v\n{}", for_each_key(&[value]));
        sandbox.write(&format!("partitions/2024-03-0{day}.csv"), rows);
    }
    sandbox
}

#[test]
fn snapshots_that_open_versions_with_no_change_are_a_fault() {
    let chain = ["a,2024-03-01,2024-03-02", "a,2024-03-03,2024-03-03", "b,2024-03-04,9999-12-31"];
    let sandbox = six_keys(&chain, &["a", "a", "a", "b"]);
    assert_eq!(sandbox.run("check --format json").causes(), ["needless-versions 2024-03-03"]);
    assert!(sandbox.ok("repair").contains("\n1,a,2024-03-01,2024-03-03\n1,b,2024-03-04,"));
}

#[test]
fn a_day_that_left_rows_is_not_said_to_have_been_skipped() {
    let chain = [
        "a,2024-03-01,2024-03-01",
        "b,2024-03-02,2024-03-02",
        "b,2024-03-03,2024-03-03",
        "d,2024-03-04,2024-03-04",
        "e,2024-03-05,9999-12-31",
    ];
    let checked =
        six_keys(&chain, &["a", "b", "c", "d", "e"]).run("check --feed changes --format json");
    assert_eq!(checked.causes(), ["wrong-partition 2024-03-03"], "{checked:?}");
}

/// A dbt snapshot of eight keys, whose rows `chain` gives as value, start, end and marker.
fn snapshot(chain: &[[&str; 4]]) -> Sandbox {
    let row = |id: usize, number: usize, [value, start, end, marker]: [&str; 4]| {
        let time =
            |time: &str| if time.is_empty() { String::new() } else { format!("2024-03-{time}") };
        format!("{id},{value},{:032x},{},{},{marker}\n", id * 100 + number, time(start), time(end))
    };
    let rows = (1..=8)
        .flat_map(|id| (0..).zip(chain).map(move |(number, version)| row(id, number, *version)));
    let header = "id,plan,dbt_scd_id,dbt_valid_from,dbt_valid_to,dbt_is_deleted\n";
    Sandbox::with(&[("history.csv", &(header.to_owned() + &rows.collect::<String>()))])
}

#[test]
fn a_history_alone_shows_clocks_piles_and_runs_that_overlap() {
    let [first, second, third] = ["01 02:00:00", "02 02:00:00", "03 02:00:00"];
    let cases: [(&[[&str; 4]], &str); 5] = [
        (
            &[["a", first, "02 02:00:03", "False"], ["b", second, "", "False"]],
            "two-clocks 2024-03-02?",
        ),
        (
            &[["a", first, "02 01:59:58", "False"], ["b", second, "", "False"]],
            "two-clocks 2024-03-02?",
        ),
        (
            &[
                ["a", first, second, "False"],
                ["a", second, third, "True"],
                ["a", third, "", "True"],
            ],
            "needless-versions 2024-03-03?",
        ),
        (
            &[
                ["a", first, second, "False"],
                ["a", second, third, "False"],
                ["a", third, "", "False"],
            ],
            "needless-versions 2024-03-02?",
        ),
        (
            &[
                ["a", first, second, "False"],
                ["b", second, "", "False"],
                ["b", "02 02:00:30", "", "False"],
            ],
            "run-twice 2024-03-02?",
        ),
    ];
    for (chain, cause) in cases {
        assert_eq!(snapshot(chain).run("check --format json").causes(), [cause]);
    }
    assert!(snapshot(cases[0].0).run("check").out.contains("(3 s apart)"));

    let sandbox = snapshot(&[["a", first, second, "False"], ["b", second, "", "False"]]);
    sandbox.ok("check");
    sandbox.write("history.csv", sandbox.read("history.csv").replace("00c9,", "00c8,"));
    assert_eq!(sandbox.run("check --format json").json()["counts"]["repeated-id"], 1);
}

#[test]
fn the_open_versions_are_compared_with_an_extract_of_the_source() {
    let sandbox = snapshot(&[
        ["a", "01 02:00:00", "02 02:00:00", "False"],
        ["b", "02 02:00:00", "", "False"],
    ]);
    let extract = |plans: &str| {
        (1..)
            .zip(plans.split(','))
            .fold("id,plan\n".to_owned(), |text, (id, plan)| format!("{text}{id},{plan}\n"))
    };
    sandbox.write("_now.csv", extract("b,b,b,b,b,b,b,b"));
    assert!(sandbox.ok("check history.csv --source _now.csv").contains("agree with _now.csv"));
    sandbox.write("_now.csv", extract("b,b,b,b,b,,b"));
    let checked = sandbox.run("check history.csv --source _now.csv --format json");
    assert_eq!(
        (checked.code, checked.causes()),
        (1, vec!["missed-delete -?".into(), "null-blind-compare -?".into()])
    );
}

#[test]
fn a_day_with_no_change_among_busy_ones_is_a_note() {
    let days = [1, 2, 3, 5, 6];
    let version = |id: usize, at: usize| {
        let end =
            days.get(at + 1).map_or("9999-12-31".into(), |next| format!("2024-03-0{}", next - 1));
        format!("{id},v{at},2024-03-0{},{end}\n", days[at])
    };
    let rows: String =
        (0..12).flat_map(|id| (0..days.len()).map(move |at| version(id, at))).collect();
    let sandbox = Sandbox::with(&[("history.csv", &format!("id,v,start_date,end_date\n{rows}"))]);
    let report = sandbox.run("check --format json").json();
    assert_eq!(
        (&report["findings"][0]["kind"], &report["findings"][0]["date"]),
        (&"quiet-run".into(), &"2024-03-04".into())
    );
}
