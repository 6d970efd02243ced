//! Jobs with several rules at once, run as SQL in SQLite. With no options, lalian must verify the
//! table that they build, and merge the next nights just as they do.

use std::collections::BTreeMap;

use fastrand::Rng;
use md5::Digest;
use rusqlite::Connection;

use crate::reference::{date, eve};
use crate::sandbox::{Sandbox, sorted, trials};

pub const DAYS: usize = 10;
const PENDING: usize = 2;
const OPEN: &str = "9999-12-31";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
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
    // These are added for the mistakes that need them.
    CompositeKey,
    Returns,
    Nulls,
    Timed,
    ComparesNothing,
}

#[derive(Clone, Copy, Debug)]
pub struct Mistake {
    pub kind: &'static str,
    pub day: usize,
    pub until: usize,
    /// Which of its forms it takes, from 0 to 2.
    pub form: usize,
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
pub struct Mixture {
    pub rules: Vec<Rule>,
    pub trade: usize,
    /// The partitions before this one have expired.
    pub first_kept: usize,
    pub mistake: Option<Mistake>,
}

impl Mixture {
    pub fn random(random: &mut Rng) -> Mixture {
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
                    mistake: None,
                };
            }
        }
    }

    pub fn has(&self, rule: Rule) -> bool {
        self.rules.contains(&rule)
    }

    fn pick<'a>(&self, rule: Rule, with: &'a str, without: &'a str) -> &'a str {
        if self.has(rule) { with } else { without }
    }

    /// Each day's rows.
    fn partitions(&self, random: &mut Rng) -> Vec<Vec<Row>> {
        let value = |column: usize, random: &mut Rng| match column {
            0 => format!("139{:08}", random.u32(..100_000_000)),
            1 if self.has(Rule::Nulls) && random.bool() => String::new(),
            1 => ["ab", "cd", "ef", "gh", "ij"][random.usize(..5)].to_owned(),
            2 => (f64::from(random.u32(100..9000)) / 4.0).to_string(),
            _ => format!("r{}", random.u8(..12)),
        };
        let deletes =
            [Rule::SoftDeletes, Rule::Binlog, Rule::Snapshots].iter().any(|rule| self.has(*rule));
        let (mut live, mut next_key, mut days) = (BTreeMap::<String, Row>::new(), 0, Vec::new());
        let mut gone: Vec<Row> = Vec::new();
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
            for mut row in gone.drain(..).filter(|_| self.has(Rule::Returns)) {
                (row.is_deleted, row.time) = (false, time(12, random));
                events.push(row.clone());
                live.insert(row.key.clone(), row);
            }
            gone.extend(live.extract_if(.., |_, row| row.is_deleted).map(|(_, row)| row));
            for _ in 0..if day == 0 { 90 } else { 6 } {
                next_key += 1;
                let values = [0, 1, 2, 3].map(|column| value(column, random));
                let is_test = self.has(Rule::Filtered) && random.u8(..6) == 0;
                let row = Row {
                    key: match self.has(Rule::CompositeKey) {
                        true => {
                            format!("K{},{}", 7000 + next_key / 3, ["N", "S", "W"][next_key % 3])
                        }
                        false => format!("K{}", 7000 + next_key),
                    },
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
            if let Some((first, second)) = row.key.split_once(',') {
                fields[0].1 = first.into();
                fields.insert(1, ("zone_id", second.into()));
            }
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
                    .zip(
                        values
                            .into_iter()
                            .map(|value| Some(value).filter(|value| !value.is_empty()).into()),
                    )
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

    /// The form of the mistake, if it is of this kind and in force on this day.
    fn slips(&self, kind: &str, day: usize) -> Option<usize> {
        let mistake = self.mistake.filter(|mistake| mistake.kind == kind)?;
        (mistake.day..=mistake.until).contains(&day).then_some(mistake.form)
    }

    /// The columns that a report of the mistake must name.
    pub fn columns_of(&self, mistake: &Mistake) -> Vec<&'static str> {
        let places: &[usize] = match (mistake.kind, mistake.form) {
            ("wrong-values", 2) => &[1, 2],
            ("wrong-values", _) => &[1],
            ("column-not-compared" | "null-blind-compare" | "past-rewritten", _) => &[2],
            _ => &[],
        };
        places.iter().map(|place| self.name(*place)).collect()
    }

    /// The days that run in a day's place.
    fn runs_on(&self, day: usize) -> Vec<usize> {
        let is_absent =
            self.slips("skipped-day", day).or(self.slips("out-of-order", day)).is_some();
        let late = self
            .slips("rerun-old-day", day.wrapping_sub(1))
            .or(self.slips("out-of-order", day.wrapping_sub(1)));
        let runs = [
            (!is_absent).then_some(day),
            self.slips("run-twice", day).map(|_| day),
            late.map(|_| day - 1),
        ];
        runs.into_iter().flatten().collect()
    }

    /// Makes the table `day`, of the rows that a night merges.
    fn staging_sql(&self, day: usize, own_day: &str) -> String {
        let pick = |rule, with, without| self.pick(rule, with, without);
        let slip =
            |kind, with, without| if self.slips(kind, day).is_some() { with } else { without };
        let start = pick(Rule::DatedByColumn, "date(time)", own_day);
        let (secret, code) = (
            pick(Rule::Hashed, "secret_md5", "secret"),
            pick(Rule::UpperCased, "upper(code)", "code"),
        );
        let amount = pick(Rule::RespelledAmount, "printf('%.2f', amount)", "amount");
        let read = day - usize::from(self.slips("wrong-partition", day).is_some());
        let (winner, shift) =
            (slip("wrong-event", "min", "max"), slip("wrong-date", "-1 day", "0 day"));
        let (dropped, gone) = (
            slip("rows-dropped", "key >= 'K7020'", "false"),
            slip("missed-delete", "gone", "false"),
        );
        format!(
            "drop table if exists day;
             create table day as
             select key, {secret} secret, nullif({code}, '') code, {amount} amount, remark, gone,
                    date({start}, '{shift}') start
             from ods where dt = {read} and not test and not {dropped} and time =
                 (select {winner}(time) from ods own where own.dt = {read} and own.key = ods.key and not {gone});"
        )
    }

    fn nightly_sql(&self, day: usize) -> String {
        let pick = |rule, with, without| self.pick(rule, with, without);
        let slip =
            |kind, with, without| if self.slips(kind, day).is_some() { with } else { without };
        let (today, own_day) =
            (date(day), format!("'{}'", date(day + usize::from(self.has(Rule::NextDay)))));
        let staging = self.staging_sql(day, &own_day);
        let same_code = slip(
            "column-not-compared",
            "true",
            slip(
                "null-blind-compare",
                "coalesce(dim.code = day.code, true)",
                "dim.code is day.code",
            ),
        );
        let same_amount = pick(Rule::Carried, "true", "dim.amount = day.amount");
        let same_remark = pick(Rule::Overwritten, "true", "dim.remark = day.remark");
        let compares =
            slip("needless-versions", "false", pick(Rule::ComparesNothing, "false", "true"));
        let is_same = format!(
            "{compares} and dim.secret is day.secret and {same_code} and {same_amount} and {same_remark}"
        );
        let first_start = pick(Rule::Backdated, "'1900-01-01'", "start");
        let back = slip(
            "end-off-by-one",
            pick(Rule::ExclusiveEnds, "-1 day", "0 day"),
            pick(Rule::ExclusiveEnds, "0 day", "-1 day"),
        );
        let shift = slip("wrong-date", "-1 day", "0 day");
        let (starts_at, ends_at) = (
            pick(Rule::Timed, " 02:00:00", ""),
            slip("two-clocks", " 02:00:04", pick(Rule::Timed, " 02:00:00", "")),
        );
        let absent = slip("missed-delete", "false", pick(Rule::Snapshots, "true", "false"));
        let is_open = format!("finish = '{OPEN}'");
        let closes = slip("never-closed", "false", slip("closed-all-rows", "true", &is_open));
        let same_key = slip(
            "partial-key",
            "substr(dim.key, 1, 5) = substr(news.key, 1, 5)",
            "dim.key = news.key",
        );
        let rewrites = slip(
            "past-rewritten",
            ", code = iif(gone or news.code is null, dim.code, news.code)",
            "",
        );
        let overwrites = pick(Rule::Overwritten, "true", "false");
        let values = match self.slips("wrong-values", day) {
            None => "secret, code",
            Some(form) => ["null, code", "substr(secret, 1, 6), code", "code, secret"][form],
        };
        let copies = slip("join-fan-out", "select 1 copy union select 2", "select 1 copy");
        let inserts =
            slip("died-midway", "false", slip("never-reopened", "key not in was_gone", "true"));
        let keeps = slip("history-lost", "false", "true");
        format!(
            "delete from dim where not {keeps}; {staging}
             drop table if exists news; drop table if exists was_gone;
             create table news as select * from day where gone or not exists
                 (select 1 from dim where dim.key = day.key and {is_open} and {is_same});
             create table was_gone as select key from dim except select key from dim where {is_open};
             update dim set finish = date({own_day}, '{shift}', '{back}') || '{ends_at}'
             where {absent} and {closes} and key not in (select key from day) and key not in was_gone;
             update dim set finish = date(news.start, '{back}') || '{ends_at}' {rewrites} from news
             where {same_key} and {closes};
             update dim set remark = day.remark from day
             where {overwrites} and dim.key = day.key and not gone;
             insert into dim (key, secret, code, amount, remark, number, loaded, start, finish)
             select key, {values}, amount, remark,
                    1 + (select count(*) from dim where dim.key = news.key),
                    datetime('{today}', '1 day', '150 minutes'),
                    iif(key in (select key from dim), start, {first_start}) || '{starts_at}', '{OPEN}'
             from news, ({copies}) where not gone and {inserts} and (copy = 1 or lower(code) = 'ab')
             order by key;"
        )
    }

    fn name(&self, place: usize) -> &'static str {
        let (source, own, _) = TRADES[self.trade];
        let is_renamed = self.has(if place == 0 { Rule::RenamedKey } else { Rule::RenamedColumns });
        if is_renamed { own[place] } else { source[place] }
    }

    fn history(&self, database: &Connection) -> String {
        let (.., [.., start, end]) = TRADES[self.trade];
        let name = |place: usize| self.name(place);
        let key = [name(0), self.pick(Rule::CompositeKey, ",zone_id", "")].concat();
        let flag = format!("iif(finish = '{OPEN}', 'Y', 'N')");
        let columns = [
            (self.has(Rule::SurrogateKey), "xh", "surrogate"),
            (true, &key, "key"),
            (true, name(1), "coalesce(secret, '')"),
            (true, name(2), "coalesce(code, '')"),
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
        let sql = format!(
            "select coalesce(group_concat({} || char(10), ''), '') from dim",
            values.join(" || ',' || ")
        );
        format!(
            "{}\n{}",
            names.join(","),
            database.query_row(&sql, [], |row| row.get::<_, String>(0)).unwrap()
        )
    }

    /// Runs the job. Returns the history after each night.
    pub fn build(&self, sandbox: &Sandbox, random: &mut Rng) -> Vec<String> {
        let database = Connection::open_in_memory().unwrap();
        let tables = "create table ods (dt, key, secret, secret_md5, code, amount, remark, test, gone, time);
            create table dim (surrogate integer primary key, key, secret, code, amount, remark,
              number, loaded, start, finish);
            create index ods_key on ods (key); create index dim_key on dim (key);";
        database.execute_batch(tables).unwrap();
        let mut histories = Vec::new();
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
            self.runs_on(day)
                .into_iter()
                .for_each(|day| database.execute_batch(&self.nightly_sql(day)).unwrap());
            histories.push(self.history(&database));
        }
        histories
    }

    /// The history less the values that no one could predict, which must still be as they should.
    pub fn comparable(&self, history: &str) -> Vec<String> {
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
        let histories = mixture.build(&sandbox, &mut random);
        let [behind, sound] = [DAYS - 1 - PENDING, DAYS - 1].map(|day| histories[day].clone());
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
