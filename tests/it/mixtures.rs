//! Jobs with several rules at once, run as SQL in SQLite. With no options, lalian must verify the
//! table that they build, and merge the next nights just as they do.

use std::collections::BTreeMap;

use fastrand::Rng;
use md5::Digest;
use rusqlite::Connection;

use crate::reference::{date, eve};
use crate::sandbox::{Sandbox, sorted, trials};

const DAYS: usize = 10;
const PENDING: usize = 2;
const OPEN: &str = "9999-12-31";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Rule {
    RenamedKey,
    RenamedColumns,
    Hashed,
    UpperCased,
    RespelledAmount,
    Carried,
    Overwritten,
    Filtered,
    SoftDeletes,
    Binlog,
    Snapshots,
    NextDay,
    DatedByColumn,
    Backdated,
    SurrogateKey,
    VersionNumber,
    CurrentFlag,
    LoadTime,
    ExclusiveEnds,
}

#[rustfmt::skip]
const RULES: [Rule; 19] = {
    use Rule::*;
    [
        RenamedKey, RenamedColumns, Hashed, UpperCased, RespelledAmount, Carried, Overwritten,
        Filtered, SoftDeletes, Binlog, Snapshots, NextDay, DatedByColumn, Backdated, SurrogateKey,
        VersionNumber, CurrentFlag, LoadTime, ExclusiveEnds,
    ]
};

/// Rules of which a job can have only one.
const EITHER: [&[Rule]; 3] = [
    &[Rule::SoftDeletes, Rule::Binlog, Rule::Snapshots],
    &[Rule::NextDay, Rule::DatedByColumn],
    &[Rule::Snapshots, Rule::DatedByColumn],
];

/// The names that a trade has in its source and in its history: a key, a secret, a code, an
/// amount and a remark. Then those of a test flag, a time, a start and an end.
#[rustfmt::skip]
const TRADES: [([&str; 5], [&str; 5], [&str; 4]); 3] = [
    (
        ["plate", "driver_phone", "depot", "load", "colour"],
        ["vehicle", "contact", "home_depot", "tonnes", "paint"],
        ["demo", "modified", "valid_from", "valid_to"],
    ),
    (
        ["bdh", "sfzh", "xzdm", "bf", "qd"],
        ["bd_bh", "zjhm", "cp_dm", "bfje", "qdmc"],
        ["csbz", "gxsj", "ksrq", "jsrq"],
    ),
    (
        ["学号", "电话", "班级", "学费", "宿舍"],
        ["学生编号", "联系方式", "所在班级", "金额", "住址"],
        ["测试", "更新时间", "生效日期", "失效日期"],
    ),
];

#[derive(Clone, Debug)]
struct Row {
    key: String,
    /// The secret, the code, the amount and the remark.
    values: [String; 4],
    is_test: bool,
    is_deleted: bool,
    time: String,
}

#[derive(Debug)]
struct Mixture {
    rules: Vec<Rule>,
    trade: usize,
    /// The partitions before this one have expired.
    first_kept: usize,
}

impl Mixture {
    fn random(random: &mut Rng) -> Mixture {
        loop {
            let count = random.usize(2..=4);
            let rules = random.choose_multiple(RULES, count);
            if EITHER
                .iter()
                .all(|either| rules.iter().filter(|rule| either.contains(rule)).count() < 2)
            {
                return Mixture {
                    rules,
                    trade: random.usize(..TRADES.len()),
                    first_kept: [0, 3][random.usize(..2)],
                };
            }
        }
    }

    fn has(&self, rule: Rule) -> bool {
        self.rules.contains(&rule)
    }

    fn pick<'a>(&self, rule: Rule, with: &'a str, without: &'a str) -> &'a str {
        if self.has(rule) { with } else { without }
    }

    /// Each day's rows.
    fn partitions(&self, random: &mut Rng) -> Vec<Vec<Row>> {
        let value = |column: usize, random: &mut Rng| match column {
            0 => format!("139{:08}", random.u32(..100_000_000)),
            1 => ["ab", "cd", "ef", "gh", "ij"][random.usize(..5)].to_owned(),
            2 => (f64::from(random.u32(100..9000)) / 4.0).to_string(),
            _ => format!("r{}", random.u8(..12)),
        };
        let deletes =
            [Rule::SoftDeletes, Rule::Binlog, Rule::Snapshots].iter().any(|rule| self.has(*rule));
        let (mut live, mut next_key, mut days) = (BTreeMap::<String, Row>::new(), 0, Vec::new());
        for day in 0..DAYS {
            let mut events: Vec<Row> = Vec::new();
            let time = |hour: usize, random: &mut Rng| {
                // Where rows are dated by their own time, some arrive a day late.
                let is_late = self.has(Rule::DatedByColumn) && day > 0 && hour == 23;
                format!(
                    "{} {hour:02}:{:02}:{:02}",
                    if is_late { eve(day) } else { date(day) },
                    random.u8(..60),
                    random.u8(..60)
                )
            };
            for row in live.values_mut().filter(|_| day > 0) {
                let may_be_late = self.has(Rule::DatedByColumn) && row.time < eve(day);
                let times = usize::from(random.u8(..5) == 0)
                    * if self.has(Rule::Binlog) { random.usize(1..=3) } else { 1 };
                for turn in 0..times {
                    let column = random.usize(..4);
                    row.values[column] = value(column, random);
                    let hour = if may_be_late && times == 1 && random.bool() {
                        23
                    } else {
                        6 * turn + random.usize(..6)
                    };
                    row.time = time(hour, random);
                    row.is_deleted = deletes && turn + 1 == times && random.u8(..8) == 0;
                    events.push(row.clone());
                }
            }
            live.retain(|_, row| !row.is_deleted);
            for _ in 0..if day == 0 { 90 } else { 6 } {
                next_key += 1;
                let values = [0, 1, 2, 3].map(|column| value(column, random));
                let is_test = self.has(Rule::Filtered) && random.u8(..6) == 0;
                let row = Row {
                    key: format!("K{}", 7000 + next_key),
                    values,
                    is_test,
                    is_deleted: false,
                    time: time(9, random),
                };
                events.push(row.clone());
                live.insert(row.key.clone(), row);
            }
            random.shuffle(&mut events);
            days.push(if self.has(Rule::Snapshots) {
                live.values().cloned().collect()
            } else {
                events
            });
        }
        days
    }

    fn write_partition(&self, sandbox: &Sandbox, day: usize, rows: &[Row]) {
        let (names, _, [test, time, ..]) = TRADES[self.trade];
        let fields = |row: &Row| {
            let mut fields: Vec<(&str, String)> = names
                .into_iter()
                .zip([row.key.clone()].into_iter().chain(row.values.clone()))
                .collect();
            let flag = |is_set: bool| u8::from(is_set).to_string();
            fields.extend(self.has(Rule::Filtered).then(|| (test, flag(row.is_test))));
            fields.extend(self.has(Rule::SoftDeletes).then(|| ("zx", flag(row.is_deleted))));
            fields.push((time, row.time.clone()));
            fields
        };
        let mut lines = Vec::new();
        for row in rows {
            let (names, values): (Vec<&str>, Vec<String>) = fields(row).into_iter().unzip();
            if self.has(Rule::Binlog) {
                let data: serde_json::Map<_, _> = names
                    .iter()
                    .map(|name| name.to_string())
                    .zip(values.into_iter().map(Into::into))
                    .collect();
                lines.push(serde_json::json!({"type": if row.is_deleted { "delete" } else { "update" }, "data": data}).to_string());
            } else {
                lines.extend(lines.is_empty().then(|| names.join(",")));
                lines.push(values.join(","));
            }
        }
        let name =
            format!("partitions/dt={}/part.{}", date(day), self.pick(Rule::Binlog, "json", "csv"));
        sandbox.write(&name, lines.join("\n") + "\n");
    }

    fn nightly_sql(&self, day: usize) -> String {
        let pick = |rule, with, without| self.pick(rule, with, without);
        let (today, own_day) =
            (date(day), format!("'{}'", date(day + usize::from(self.has(Rule::NextDay)))));
        let start = pick(Rule::DatedByColumn, "date(time)", &own_day);
        let (secret, code) = (
            pick(Rule::Hashed, "secret_md5", "secret"),
            pick(Rule::UpperCased, "upper(code)", "code"),
        );
        let amount = pick(Rule::RespelledAmount, "printf('%.2f', amount)", "amount");
        let same_amount = pick(Rule::Carried, "true", "dim.amount = day.amount");
        let same_remark = pick(Rule::Overwritten, "true", "dim.remark = day.remark");
        let first_start = pick(Rule::Backdated, "'1900-01-01'", "start");
        let (back, absent) =
            (pick(Rule::ExclusiveEnds, "0 day", "-1 day"), pick(Rule::Snapshots, "true", "false"));
        let overwrites = pick(Rule::Overwritten, "true", "false");
        format!(
            "drop table if exists day;
             create table day as
               select key, {secret} secret, {code} code, {amount} amount, remark, gone, {start} start
               from ods where dt = {day} and not test
                 and time = (select max(time) from ods own where own.dt = {day} and own.key = ods.key);
             update dim set finish = date({own_day}, '{back}')
               where {absent} and finish = '{OPEN}' and key not in (select key from day);
             update dim set finish = date(day.start, '{back}') from day
               where dim.key = day.key and finish = '{OPEN}' and (gone or not
                 (dim.secret = day.secret and dim.code = day.code and {same_amount} and {same_remark}));
             update dim set remark = day.remark from day
               where {overwrites} and dim.key = day.key and not gone;
             insert into dim (key, secret, code, amount, remark, number, loaded, start, finish)
               select key, secret, code, amount, remark,
                 1 + (select count(*) from dim where dim.key = day.key),
                 datetime('{today}', '1 day', '150 minutes'),
                 iif(key in (select key from dim), start, {first_start}), '{OPEN}'
               from day where not gone and key not in (select key from dim where finish = '{OPEN}')
               order by key;"
        )
    }

    fn history(&self, database: &Connection) -> String {
        let (source, own, [.., start, end]) = TRADES[self.trade];
        let name = |index: usize| {
            let is_renamed =
                self.has(if index == 0 { Rule::RenamedKey } else { Rule::RenamedColumns });
            if is_renamed { own[index] } else { source[index] }
        };
        let flag = format!("iif(finish = '{OPEN}', 'Y', 'N')");
        let columns = [
            (self.has(Rule::SurrogateKey), "xh", "surrogate"),
            (true, name(0), "key"),
            (true, name(1), "secret"),
            (true, name(2), "code"),
            (true, name(3), "amount"),
            (true, name(4), "remark"),
            (self.has(Rule::VersionNumber), "bbh", "number"),
            (true, start, "start"),
            (true, end, "finish"),
            (self.has(Rule::CurrentFlag), "dq", &flag),
            (self.has(Rule::LoadTime), "rksj", "loaded"),
        ];
        let (names, values): (Vec<&str>, Vec<&str>) = columns
            .into_iter()
            .filter(|(is_stored, ..)| *is_stored)
            .map(|(_, name, value)| (name, value))
            .unzip();
        let sql =
            format!("select group_concat({} || char(10), '') from dim", values.join(" || ',' || "));
        format!(
            "{}\n{}",
            names.join(","),
            database.query_row(&sql, [], |row| row.get::<_, String>(0)).unwrap()
        )
    }

    /// Runs the job. Returns the history as it is two nights before the end, and at the end.
    fn build(&self, sandbox: &Sandbox, random: &mut Rng) -> [String; 2] {
        let database = Connection::open_in_memory().unwrap();
        let tables = "create table ods (dt, key, secret, secret_md5, code, amount, remark, test, gone, time);
            create table dim (surrogate integer primary key, key, secret, code, amount, remark,
              number, loaded, start, finish);
            create index ods_key on ods (key); create index dim_key on dim (key);";
        database.execute_batch(tables).unwrap();
        let mut behind = String::new();
        for (day, rows) in self.partitions(random).iter().enumerate() {
            for Row { key, values: [secret, code, amount, remark], is_test, is_deleted, time } in
                rows
            {
                let hash = hex::encode(md5::Md5::digest(secret));
                let row = (
                    day as i64, key, secret, hash, code, amount, remark, is_test, is_deleted, time,
                );
                database
                    .execute("insert into ods values (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
                    .unwrap();
            }
            if day >= self.first_kept {
                self.write_partition(sandbox, day, rows);
            }
            database.execute_batch(&self.nightly_sql(day)).unwrap();
            if day + 1 + PENDING == DAYS {
                behind = self.history(&database);
            }
        }
        [behind, self.history(&database)]
    }

    /// The history less the values that no one could predict, which must still be as they should.
    fn comparable(&self, history: &str) -> Vec<String> {
        let mut rows: Vec<Vec<&str>> =
            history.lines().map(|line| line.split(',').collect()).collect();
        if self.has(Rule::SurrogateKey) {
            let mut keys: Vec<&str> = rows.iter_mut().map(|row| row.remove(0)).collect();
            keys.sort_unstable();
            assert!(keys.windows(2).all(|pair| pair[0] != pair[1] && !pair[0].is_empty()));
        }
        if self.has(Rule::LoadTime) {
            assert!(rows.iter_mut().all(|row| row.pop().is_some_and(|time| !time.is_empty())));
        }
        sorted(&rows.iter().map(|row| row.join(",") + "\n").collect::<String>())
            .into_iter()
            .map(String::from)
            .collect()
    }
}

#[test]
fn mixed_jobs_are_verified_and_merged_with_no_options() {
    let (all, mut right) = (trials(40), 0);
    for seed in 0..all {
        let (mut random, sandbox) = (Rng::with_seed(seed), Sandbox::new());
        let mixture = Mixture::random(&mut random);
        let [behind, sound] = mixture.build(&sandbox, &mut random);
        sandbox.write("history.csv", &sound);
        let checked = sandbox.run("check");
        sandbox.run("repair --in-place");
        assert_eq!(sandbox.read("history.csv"), sound, "seed {seed}: {mixture:?}");

        sandbox.write("history.csv", &behind);
        let merged = sandbox.run(&format!("merge --in-place --date {}", date(DAYS - 1)));
        let after = sandbox.read("history.csv");
        if merged.code == 0 {
            let (got, wanted) = (mixture.comparable(&after), mixture.comparable(&sound));
            let wrong: Vec<&String> =
                got.iter().filter(|row| !wanted.contains(row)).take(4).collect();
            assert!(got == wanted, "seed {seed}: {mixture:?}\n{}{wrong:#?}", merged.err);
        } else {
            assert_eq!(after, behind, "seed {seed}: {mixture:?}");
        }
        if (checked.code, merged.code) == (0, 0) {
            right += 1;
        } else {
            println!("seed {seed}: {mixture:?}\n{}{}{}", checked.out, checked.err, merged.err);
        }
    }
    println!("{right} of {all} were verified and merged");
    assert!(right * 100 >= all * 95);
}
