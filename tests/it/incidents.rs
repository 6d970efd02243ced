//! Incidents on one small table of members, each of which must end with the true rows or a stop.

use std::collections::BTreeMap;

use crate::sandbox::{Sandbox, sorted};

const OPEN: &str = "9999-12-31";
const DAYS: u32 = 12;
const ALL: &str = "asof 2000-01-01..2100-01-01";

#[derive(Clone, PartialEq)]
struct Member {
    first: &'static str,
    last: &'static str,
    phone: String,
    price: u32,
    cost: u32,
    state: usize,
}

/// How the job makes its columns, and what goes wrong on one night.
#[derive(Clone, Copy, PartialEq)]
enum Night {
    Sound,
    Unmasked,
    NullPhone,
    DropsZeros,
    KeepsFlag,
    ClosesOnlyDeletes,
    MissesDeletes,
}

#[derive(Clone)]
struct Stored {
    key: String,
    values: String,
    start: u32,
    end: Option<u32>,
    is_current: bool,
}

fn day(number: u32) -> String {
    format!("2025-03-{number:02}")
}

fn money(cents: u32) -> String {
    format!("{}.{:02}", cents / 100, cents % 100)
}

/// Each day's rows: a key, its values and whether it is deleted.
fn partitions() -> Vec<Vec<(u32, Member, bool)>> {
    let mut random = fastrand::Rng::with_seed(5);
    let phone = |random: &mut fastrand::Rng| format!("13{:09}", random.u32(..1_000_000_000));
    let mut live: BTreeMap<u32, Member> = (1..=200)
        .map(|key| {
            let member = Member {
                first: ["Ann", "Bo", "Zoë"][random.usize(..3)],
                last: ["Li", "Smith", "Müller"][random.usize(..3)],
                phone: phone(&mut random),
                price: random.u32(300..600) * 10,
                cost: random.u32(30..290) * 10,
                state: random.usize(..3),
            };
            (key, member)
        })
        .collect();
    let mut days = vec![live.iter().map(|(key, own)| (*key, own.clone(), false)).collect()];
    for _ in 1..=DAYS {
        let keys = random.choose_multiple(live.keys().copied(), 40);
        let change = |(index, key): (usize, u32)| {
            let member = live.get_mut(&key).unwrap();
            match index % 3 {
                0 => member.phone = phone(&mut random),
                1 => member.price = random.u32(300..600) * 10,
                _ => member.state = (member.state + 1) % 3,
            }
            let member = member.clone();
            (key, member, index < 4 && live.remove(&key).is_some())
        };
        days.push(keys.into_iter().enumerate().map(change).collect());
    }
    days
}

fn values(member: &Member, night: Night, has_status: bool) -> String {
    let phone = match night {
        Night::Unmasked => member.phone.clone(),
        Night::NullPhone => String::new(),
        _ => format!("{}****{}", &member.phone[..3], &member.phone[7..]),
    };
    let status = if has_status { ["idle", "busy", "away"][member.state] } else { "" };
    let (name, margin) = (format!("{} {}", member.first, member.last), member.price - member.cost);
    format!("{name},{phone},{},{status}", money(margin))
}

/// The history through a day, where the night of the 8th goes as `eighth` says.
fn history(through: u32, eighth: Night, has_status: bool) -> String {
    let mut stored: Vec<Stored> = Vec::new();
    for (today, rows) in (1..=through).zip(partitions()) {
        let night = if today == 8 { eighth } else { Night::Sound };
        for (key, member, is_delete) in rows {
            let respells = night == Night::DropsZeros && !is_delete;
            let key = if respells { key.to_string() } else { format!("{key:06}") };
            let values = values(&member, night, has_status);
            let open = stored.iter_mut().rfind(|row| row.key == key && row.end.is_none());
            if let Some(open) = open {
                let stays = match night {
                    Night::ClosesOnlyDeletes => !is_delete,
                    Night::MissesDeletes => is_delete,
                    _ => false,
                };
                if open.values == values && !is_delete {
                    continue;
                }
                if !stays {
                    (open.end, open.is_current) = (Some(today), night == Night::KeepsFlag);
                }
            }
            if !is_delete {
                stored.push(Stored { key, values, start: today, end: None, is_current: true });
            }
        }
    }
    let line = |row: &Stored| {
        let (end, flag) = (row.end.map_or(OPEN.into(), day), u8::from(row.is_current));
        format!("{},{},{},{end},{flag}\n", row.key, row.values, day(row.start))
    };
    let header = "member_no,name,mobile,margin,status,valid_from,valid_to,is_current\n";
    header.to_owned() + &stored.iter().map(line).collect::<String>()
}

/// A table that is merged through the 12th, with the 13th waiting.
fn table(eighth: Night, has_status: bool) -> Sandbox {
    let sandbox = Sandbox::with(&[("history.csv", &history(DAYS, eighth, has_status))]);
    for (today, rows) in (1..).zip(partitions()) {
        let line = |(key, own, is_delete): &(u32, Member, bool)| {
            let (price, cost) = (money(own.price), money(own.cost));
            let Member { first, last, phone, state, .. } = own;
            let op = if *is_delete { "D" } else { "U" };
            format!("{key:06},{first},{last},{phone},{price},{cost},{state},{op}\n")
        };
        let text: String = rows.iter().map(line).collect();
        let header = "member_no,given,family,phone,price,cost,state,op\n";
        sandbox.write(&format!("partitions/dt={}/p.csv", day(today)), header.to_owned() + &text);
    }
    sandbox
}

#[track_caller]
fn assert_true_through(sandbox: &Sandbox, through: u32, has_status: bool) {
    assert_eq!(sorted(&sandbox.ok(ALL)), sorted(&history(through, Night::Sound, has_status)));
}

#[test]
fn a_night_is_named_and_mended_and_the_next_one_merges() {
    let nights = [
        (Night::Unmasked, "wrong-values 2025-03-08?", "mobile"),
        (Night::NullPhone, "wrong-values 2025-03-08", "mobile"),
        (Night::DropsZeros, "wrong-values 2025-03-08?", "member_no"),
        (Night::KeepsFlag, "wrong-values 2025-03-08?", "is_current"),
        (Night::ClosesOnlyDeletes, "never-closed 2025-03-08", ""),
    ];
    for (night, cause, column) in nights {
        let sandbox = table(night, false);
        let ran = sandbox.run("check --format json");
        assert_eq!(ran.causes(), [cause], "{column}");
        let found = &ran.json()["causes"][0];
        assert_eq!(found["columns"][0].as_str().unwrap_or(""), column);
        assert!(found["until"].is_null() && found["cost"]["harmless"] == 0, "{found}");
        sandbox.ok("repair --in-place");
        assert_true_through(&sandbox, DAYS, false);
        sandbox.ok("merge --date 2025-03-13 --in-place");
        assert_true_through(&sandbox, DAYS + 1, false);
    }
}

#[test]
fn a_repair_keeps_the_versions_that_only_an_unknown_column_opened() {
    let sandbox = table(Night::MissesDeletes, true);
    let ran = sandbox.run("check --format json");
    assert_eq!(ran.causes(), ["missed-delete 2025-03-08"]);
    assert_eq!(ran.json()["not_compared"][0], "status");
    sandbox.ok("repair --in-place");
    assert_true_through(&sandbox, DAYS, true);
    assert!(sandbox.ok("check").lines().next().unwrap().ends_with("with 1 column not compared"));
}

#[test]
fn an_expression_that_was_never_the_jobs_mends_nothing() {
    let sandbox = table(Night::Sound, true);
    let before = sandbox.read("history.csv");
    let status = |second: &str| {
        format!("status = \"if(state = 0, 'idle', if(state = 1, 'busy', '{second}'))\"\n")
    };
    sandbox.write("lalian.toml", format!("[column]\n{}", status("gone")));
    assert_eq!(sandbox.run("repair --in-place").code, 1);
    assert_eq!(sandbox.read("history.csv"), before);

    sandbox
        .write("lalian.toml", format!("[column]\nmargin = \"price - cost\"\n{}", status("away")));
    sandbox.ok("merge --date 2025-03-13 --in-place");
    assert_true_through(&sandbox, DAYS + 1, true);

    sandbox.write("lalian.toml", "[column]\nmobile = \"concat(left(phone, 3), '*')\"\n");
    assert!(sandbox.run("check").out.contains("is not the job's"));
    assert!(sandbox.run("check --deleted-when never").out.contains("They differ in mobile."));
}

#[test]
fn a_learned_mask_or_join_stops_at_a_row_unlike_any_before() {
    for (row, column) in [("Al,Li,1234567", "mobile"), ("Al,,13012345678", "name")] {
        let sandbox = table(Night::Sound, false);
        let file = "partitions/dt=2025-03-13/p.csv";
        sandbox.write(file, format!("{}000999,{row},9.00,1.00,0,U\n", sandbox.read(file)));
        sandbox.refuses("merge --date 2025-03-13", &["two readings", column]);
    }
}

#[test]
fn a_dry_run_is_refused_where_the_write_would_be() {
    let sandbox = table(Night::Sound, false);
    sandbox.refuses("merge --date 2025-03-13 --in-place --dry-run --keep 2", &["whole copy"]);
    let early = "000000,Al Li,130****0000,1.00,,2024-01-01,9999-12-31,1\n";
    sandbox.write("_history.csv.bak", sandbox.read("history.csv") + early);
    sandbox.refuses("merge --date 2025-03-13 --in-place --dry-run", &["lost 1 key"]);
}

#[test]
fn an_emptied_history_is_not_answered_from_its_partitions() {
    let sandbox = table(Night::Sound, false);
    sandbox.write("history.csv", "");
    for command in ["asof current", "show 000001", "convert full", "init"] {
        sandbox.refuses(command, &["the history is empty"]);
    }
    sandbox.ok("replay");
}

#[test]
fn a_rollback_leaves_that_days_own_copy_as_it_is() {
    let sandbox = table(Night::Sound, false);
    sandbox.remove("history.csv");
    let (good, last) = (history(11, Night::Sound, false), history(12, Night::Sound, false));
    let kept = last.lines().filter(|line| !line.starts_with("00000"));
    sandbox.write("history/dt=2025-03-11/h.csv", &good);
    sandbox.write("history/dt=2025-03-12/h.csv", kept.collect::<Vec<_>>().join("\n"));
    sandbox.write("lalian.toml", "date-order = \"day-first\"\n");
    sandbox.ok("rollback 11/03/2025 --in-place");
    assert_eq!(sandbox.read("history/dt=2025-03-11/h.csv"), good);
    assert_true_through(&sandbox, 11, false);
}

#[test]
fn one_cut_snapshot_does_not_make_a_feed_of_changes() {
    let sandbox = Sandbox::new();
    let row = |today: u32, key: u32| format!("{key},v{}\n", if key <= 6 { today } else { 0 });
    let write = |today: u32, keys: u32| {
        let rows: String = (1..=keys).map(|key| row(today, key)).collect();
        sandbox.write(&format!("partitions/dt={}/p.csv", day(today)), format!("id,value\n{rows}"));
    };
    (1..=6).for_each(|today| write(today, 30));
    sandbox.write("history.csv", sandbox.ok("replay"));
    write(6, 3);
    assert_eq!(sandbox.run("job --format json").json()["job"]["feed"], "snapshots");
    sandbox.refuses("repair --rebuild", &["cut short"]);
    assert!(sandbox.run("replay").err.contains("closes 27 of 30"));
}

#[test]
fn nothing_is_given_under_a_key_that_is_only_assumed() {
    let sandbox = Sandbox::with(&[
        ("partitions/dt=2025-03-01/p.csv", "a,b,c\n1,11,x\n2,12,x\n3,13,x\n4,14,x\n"),
        ("partitions/dt=2025-03-02/p.csv", "a,b,c\n1,12,y\n2,14,y\n"),
    ]);
    for command in ["replay", "asof current", "rollback 2025-03-02"] {
        sandbox.refuses(command, &["--key"]);
    }
    let table = lalian::Dataset::open(sandbox.path(""), &Default::default()).unwrap();
    assert!(table.as_of(lalian::When::Current).is_err() && table.versions("1").is_err());
    assert!(table.learned_job().key.is_empty());
    sandbox.refuses("sql merge", &["do not prove", "--key"]);
    assert!(!sandbox.ok("sql merge --key a --deleted-when never").contains(", never"));
}

#[test]
fn keys_that_are_broken_and_keys_that_are_stale_add_up() {
    let sandbox = Sandbox::with(&[(
        "history.csv",
        "id,v,start_date,end_date\n1,a,2025-03-01,2025-03-01\n1,b,2025-03-02,9999-12-31\n\
         2,a,2025-03-01,9999-12-31\n3,a,2025-03-01,9999-12-31\n4,a,2025-03-01,9999-12-31\n",
    )]);
    sandbox.write("_source.csv", "id,v\n1,b\n2,z\n3,a\n4,a\n");
    let check = "check history.csv --key id --source _source.csv";
    assert!(sandbox.run(check).out.lines().next().unwrap().contains("1 of 4 keys broken"));
    sandbox.write("history.csv", sandbox.read("history.csv") + "4,a,2025-03-01,9999-12-31\n");
    assert_eq!(sandbox.run(&format!("{check} --format json")).json()["broken_keys"], 2);
}
