//! With no options at all, a write gives the right rows or changes nothing.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::reference::{date, eve};
use crate::sandbox::{Sandbox, sorted, trials};

const DAYS: usize = 5;
const OPEN: &str = "9999-12-31";

type Values = [&'static str; 2];

/// A source table day by day, and how it is sent.
#[derive(Debug)]
struct Source {
    keys: usize,
    days: Vec<BTreeMap<usize, Values>>,
    /// For each day, the keys that are sent although they have not changed.
    resent: Vec<Vec<usize>>,
    is_snapshots: bool,
    has_deletes: bool,
    key_name: &'static str,
    key_place: usize,
}

impl Source {
    fn random(seed: u64) -> Source {
        let mut random = Rng::with_seed(seed);
        let keys: usize = [3, 8, 25, 40, 120, 300][random.usize(..6)];
        let changed = [0.02, 0.1, random.f64(), random.f64(), 1.0][random.usize(..5)];
        let resent = [0.0, 0.0, 0.1, 0.5][random.usize(..4)];
        let (is_snapshots, has_deletes) = (random.u8(..3) == 0, random.bool());
        let words = [["3.1", "3.10", "3.100", "4"], ["北京", "上海", "", "深圳"]];
        let mut days: Vec<BTreeMap<usize, Values>> = Vec::new();
        for day in 0..DAYS {
            let mut rows = days.last().cloned().unwrap_or_default();
            for key in 0..keys + day * keys.div_ceil(20) {
                let mut values = words.map(|words| words[random.usize(..words.len())]);
                if rows.get(&key) == Some(&values) {
                    values[0] = if values[0] == "3.1" { "3.10" } else { "3.1" };
                }
                let is_new = days.iter().all(|earlier| !earlier.contains_key(&key));
                if has_deletes && day > 0 && random.f64() < 0.03 {
                    rows.remove(&key);
                } else if is_new || (rows.contains_key(&key) && random.f64() < changed) {
                    rows.insert(key, values);
                }
            }
            days.push(rows);
        }
        let mut some_keys = || (0..keys).filter(|_| random.f64() < resent).collect();
        let resent = (0..DAYS).map(|_| some_keys()).collect();
        let key_name = ["id", "user_id", "kh", "编号", "member"][random.usize(..5)];
        Source {
            keys,
            days,
            resent,
            is_snapshots,
            has_deletes,
            key_name,
            key_place: random.usize(..3),
        }
    }

    fn line(&self, key: &str, values: Values) -> String {
        let mut fields = values.to_vec();
        fields.insert(self.key_place, key);
        fields.join(",")
    }

    fn row(&self, key: usize, values: Values) -> String {
        self.line(&(1000 + key).to_string(), values)
    }

    fn header(&self) -> String {
        self.line(self.key_name, ["release", "city"])
    }

    fn partition(&self, day: usize) -> String {
        let (today, none) = (&self.days[day], BTreeMap::new());
        let before = day.checked_sub(1).map_or(&none, |before| &self.days[before]);
        let has_op = self.has_deletes && !self.is_snapshots;
        let ended = |op: &str| if has_op { format!(",{op}\n") } else { "\n".into() };
        let mut text = self.header() + &ended("op");
        for (key, values) in today {
            if self.is_snapshots
                || before.get(key) != Some(values)
                || self.resent[day].contains(key)
            {
                text += &(self.row(*key, *values) + &ended("U"));
            }
        }
        for (key, values) in before.iter().filter(|(key, _)| has_op && !today.contains_key(key)) {
            text += &(self.row(*key, *values) + &ended("D"));
        }
        text
    }

    /// The history after so many days, read straight off the source: no merge is involved.
    fn history(&self, days: usize) -> String {
        let mut text = format!("{},start_date,end_date\n", self.header());
        for (start, rows) in self.days[..days].iter().enumerate() {
            for (key, values) in rows {
                let is_same = |day: &usize| self.days[*day].get(key) == Some(values);
                if start == 0 || !is_same(&(start - 1)) {
                    let end = (start..days).find(|day| !is_same(day)).map_or(OPEN.into(), eve);
                    text += &format!("{},{},{end}\n", self.row(*key, *values), date(start));
                }
            }
        }
        text
    }
}

/// Merges night by night, as partitions arrive. Returns whether it was stopped.
fn is_stopped(source: &Source, seed: u64) -> bool {
    let sandbox = Sandbox::new();
    let partition = |day: usize| format!("partitions/dt={}/part.csv", date(day));
    sandbox.write(&partition(0), source.partition(0));
    sandbox.write("history.csv", source.history(1));
    let mut is_stopped = false;
    for day in 1..DAYS {
        sandbox.write(&partition(day), source.partition(day));
        let before = sandbox.read("history.csv");
        let ran = sandbox.run(&format!("merge --in-place --date {}", date(day)));
        let (after, right) = (sandbox.read("history.csv"), source.history(day + 1));
        if ran.code == 0 {
            assert_eq!(sorted(&after), sorted(&right), "seed {seed}, day {day}: {}", ran.err);
        } else {
            assert_eq!((ran.code, after), (2, before), "seed {seed}, day {day}: {}", ran.err);
            if source.keys >= 25 {
                println!("seed {seed}, day {day}: {}", ran.err);
            }
            is_stopped = true;
            sandbox.write("history.csv", right);
        }
        let sound = sandbox.read("history.csv");
        sandbox.run("repair --in-place");
        assert_eq!(sandbox.read("history.csv"), sound, "seed {seed}, day {day}");
    }
    is_stopped
}

#[test]
fn merge_is_right_or_stops_and_repair_leaves_a_sound_table_alone() {
    let (mut large, mut stopped) = (0, 0);
    for seed in 0..trials(40) {
        let source = Source::random(seed);
        let is_stopped = is_stopped(&source, seed);
        large += usize::from(source.keys >= 25);
        stopped += usize::from(source.keys >= 25 && is_stopped);
    }
    println!("{stopped} of {large} tables of 25 keys or more were stopped");
    assert!(stopped * 10 <= large);
}
