//! Writes give the table back as it was spelled, never guess, and leave it whole whatever happens.

use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::time::Duration;

use crate::sandbox::{Sandbox, sorted};

const MERGE: &str = "merge --date 2020-06-21 --in-place";

fn table(history: &str, partition: &str) -> Sandbox {
    Sandbox::with(&[("history.csv", history), ("partitions/dt=2020-06-21/a.csv", partition)])
}

#[test]
fn the_table_comes_back_as_it_was_spelled() {
    let cases = [
        (
            "Users\r\nTo;ID;From;V\r\n;a;2020/6/1;x\r\n2020/6/2;b;2020/6/1;x\r\n;b;2020/6/2;y\r\n;c;2020/6/20;y\r\n",
            "2020/6/21;a;2020/6/1;x\r\n",
            ";a;2020/6/21;\r\n",
        ),
        (
            "a|x|20200620|99991231\nb|\\N|20200620|99991231\n",
            "a|x|20200620|20200620\n",
            "a|\\N|20200621|99991231\n",
        ),
        (
            "id,v,start_date,end_date,is_current\na,x,2020-06-20,9999-12-31,Y\n",
            "a,x,2020-06-20,2020-06-20,N\n",
            "a,,2020-06-21,9999-12-31,Y\n",
        ),
        (
            "id,v,valid_from,valid_to\na,x,2020-06-20 23:00:00,NULL\n",
            "a,x,2020-06-20 23:00:00,2020-06-21 23:00:00\n",
            "a,NULL,2020-06-21 23:00:00,NULL\n",
        ),
        (
            "\"id\",\"v\",\"start_date\",\"end_date\"\n\"a\",\"x\",\"2020-06-20\",\"9999-12-31\"\n",
            "\"a\",\"x\",\"2020-06-20\",\"2020-06-20\"\n",
            "\"a\",\"\",\"2020-06-21\",\"9999-12-31\"\n",
        ),
    ];
    for (history, closed, opened) in cases {
        let sandbox =
            table(history, if history.contains('|') { "a|\\N\n" } else { "id\tv\na\t\n" });
        let old_row = history.split_inclusive('\n').find(|line| line.contains('x')).unwrap();
        let expected = history.replacen(old_row, closed, 1) + opened;
        sandbox.ok("merge --date 2020-06-21 -o new.csv");
        sandbox.ok(MERGE);
        assert_eq!(
            [
                sandbox.read("new.csv"),
                sandbox.read("history.csv"),
                sandbox.read("_history.csv.bak")
            ],
            [&expected, &expected, history]
        );
    }
}

#[test]
fn a_new_table_is_started_and_a_second_run_does_nothing() {
    let sandbox = Sandbox::copy_of("sample-data/userhis");
    let expected = sandbox.ok("replay");
    sandbox.remove("history.dat");
    assert!(sandbox.run(MERGE).err.contains("2020-06-21: opened 3, closed 2"));
    sandbox.write("partitions/dt=2020-06-20/userinfo0620.dat", "\"damaged");
    sandbox.refuses("merge --date 2020-06-22 --in-place", &["userinfo0620.dat:1"]);
    sandbox.remove("partitions/dt=2020-06-20");
    sandbox.ok("merge --date 2020-06-22 --in-place");
    let (modified, again) = (
        sandbox.path("history.csv").metadata().unwrap().modified().unwrap(),
        sandbox.run("merge --date 2020-06-22 --in-place"),
    );
    assert!(again.code == 0 && again.err.contains("nothing to merge"));
    assert_eq!(sandbox.path("history.csv").metadata().unwrap().modified().unwrap(), modified);
    assert_eq!(sorted(&sandbox.read("history.csv")), sorted(&expected));
}

#[test]
fn a_merge_stops_where_it_would_have_to_guess() {
    let history =
        "id,v,start_date,end_date\na,x,2020-06-20,9999-12-31\nb,x,2020-06-20,9999-12-31\n";
    let cases: [(&str, &str, &str, &[&str]); 8] = [
        (history, "id,v\na,y\n", "--date 2020-06-22", &["missing for 2020-06-22", "--allow-gaps"]),
        (&history.replace("06-20", "06-18"), "id,v\na,y\n", "", &["2020-06-19 to 2020-06-20"]),
        (history, "id,v\na,y\na,z\n", "", &["two different rows for key a", "a.csv:2", "a.csv:3"]),
        (history, "id,v\n,y\n", "", &["a.csv:2", "NULL"]),
        (history, "id,v\na,x\n", "--feed snapshots", &["cut short", "--allow-deletes"]),
        (&history.replace("06-20", "06-21"), "id,v\na,y\nb,x\n", "", &["lalian repair"]),
        (
            "region,id,v,start_date,end_date\nnorth,a,x,2020-06-20,9999-12-31\n",
            "id,v\na,y\n",
            "",
            &["region", "--allow-nulls"],
        ),
        ("id,v,eff_dt,exp_dt\na,x,2020-06-20,\n", "id,v\na,y\n", "", &["--ends"]),
    ];
    for (history, partition, flags, says) in cases {
        let sandbox = table(history, partition);
        sandbox.refuses(
            &format!(
                "merge --in-place {flags} {}",
                if flags.contains("--date") { "" } else { "--date 2020-06-21" }
            ),
            says,
        );
        assert_eq!(sandbox.read("history.csv"), history);
    }
    let sandbox = table(history, "id,v\na,y\n");
    sandbox.write("partitions/dt=2020-06-21/b.csv._COPYING_", "id,v\n");
    sandbox.refuses(MERGE, &["still being copied"]);
}

#[test]
fn a_cut_snapshot_is_known_by_the_days_before_it() {
    let snapshot = |keys: usize| {
        (0..keys).fold("id,v\n".to_owned(), |text, key| text + &format!("k{key},x\n"))
    };
    for rest in [snapshot(3), snapshot(0)] {
        let sandbox = Sandbox::with(&[
            ("partitions/2020-06-19.csv", &snapshot(20)),
            ("partitions/2020-06-20.csv", &snapshot(21)),
        ]);
        sandbox.ok("merge --date 2020-06-20 --in-place");
        sandbox.write("partitions/2020-06-21.csv", rest);
        sandbox.refuses(MERGE, &["looks cut short"]);
    }
}

#[test]
fn rows_dated_by_a_column_are_never_passed_over() {
    let history = "id,v,updated_at,start_date,end_date\na,x,2020-06-01,2020-06-20,9999-12-31\n";
    let sandbox = Sandbox::with(&[
        ("history.csv", history),
        ("today.csv", "id,v,updated_at\na,y,2020-06-20\n"),
    ]);
    let merge = "merge --date 2020-06-21 --partitions today.csv --order-by updated_at";
    assert!(sandbox.ok(merge).ends_with("a,y,2020-06-20,2020-06-21,9999-12-31\n"));
    sandbox.refuses(&format!("{merge} --feed journal"), &["lalian repair"]);
}

#[test]
fn output_never_lands_on_an_input() {
    let sandbox = Sandbox::copy_of("sample-data/userhis");
    std::os::unix::fs::symlink("history.dat", sandbox.path("link.csv")).unwrap();
    for output in [
        "history.dat",
        "./partitions/../history.dat",
        "link.csv",
        "lalian.toml",
        "partitions/dt=2020-06-22/new.csv",
    ] {
        sandbox.refuses(&format!("repair -o {output}"), &["one of the inputs"]);
    }
}

#[test]
fn a_private_table_stays_private() {
    let sandbox = Sandbox::copy_of("sample-data/userhis");
    fs::set_permissions(sandbox.path("history.dat"), Permissions::from_mode(0o640)).unwrap();
    sandbox.ok("asof current -o now.csv");
    sandbox.ok("rollback 2020-06-21 --in-place");
    let mode = |name| sandbox.path(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(
        [mode("history.dat"), mode("_history.dat.bak"), mode("now.csv") & 0o007],
        [0o640, 0o640, 0]
    );
}

#[test]
fn folders_keep_their_layout() {
    for name in [
        "article1_clean",
        "hive_text_snappy",
        "hive_text_deflate",
        "hive_text_comma_escaped",
        "spark_csv_parts",
        "hive_partitioned_end_date",
    ] {
        let (sandbox, all) =
            (Sandbox::copy_of(&format!("tests/data/{name}")), "asof 2020-01-01..2025-01-01");
        let (before, folders) = (
            sandbox.ok(all),
            sandbox
                .list("history")
                .into_iter()
                .filter(|name| name.contains('='))
                .collect::<Vec<_>>(),
        );
        let (first, last) = if name == "article1_clean" {
            ("2020-06-20", "2020-06-22")
        } else {
            ("2024-02-28", "2024-03-02")
        };
        sandbox.ok(&format!("rollback {first} --in-place"));
        assert_ne!(sandbox.ok(all), before, "{name}");
        sandbox.ok(&format!("merge --date {last} --in-place"));
        assert_eq!(sandbox.ok(all), before, "{name}");
        assert!(
            folders.iter().all(|folder| sandbox.list("history").contains(folder))
                && sandbox.path("_history.bak").is_dir(),
            "{name}"
        );
    }
    Sandbox::copy_of("tests/data/spark_orc")
        .refuses("rollback 2024-02-28 --in-place", &["cannot be written back", "-o"]);
}

#[test]
fn whole_copies_gain_one_a_day_and_keep_the_newest() {
    let sandbox = Sandbox::copy_of("tests/data/article2_clean");
    let expected = sandbox.ok("asof 2020-01-01..2021-01-01");
    ["07", "08"].iter().for_each(|day| sandbox.remove(&format!("history/date_id=2020-04-{day}")));
    sandbox.ok("merge --date 2020-04-08 --in-place --keep 2");
    assert_eq!(sandbox.list("history"), ["date_id=2020-04-07", "date_id=2020-04-08"]);
    assert_eq!(sandbox.ok("asof 2020-01-01..2021-01-01"), expected);
    sandbox.ok("rollback 2020-04-07 --in-place");
    assert_eq!(sandbox.run("check --format json").kinds(), ["pending"]);
}

#[test]
fn an_earlier_copy_brings_back_a_lost_history() {
    let sandbox = Sandbox::copy_of("tests/data/article2_skipped_day");
    sandbox.remove("ods/test_user_info_20200406");
    assert_eq!(sandbox.run("check --format json").causes(), ["history-lost 2020-04-08"]);
    sandbox.ok("repair --in-place");
    assert_eq!(
        sandbox.ok("asof 2020-01-01..2021-01-01"),
        Sandbox::copy_of("tests/data/article2_clean").ok("asof 2020-01-01..2021-01-01")
    );
}

/// A table that takes a while to merge, as a file or a folder, with its rows before and after.
fn slow_table(history: &str) -> (Sandbox, [String; 2]) {
    let rows: String =
        (0..20_000).map(|key| format!("{key:05},x,2020-06-20,9999-12-31\n")).collect();
    let sandbox = Sandbox::with(&[
        (history, &format!("id,v,start_date,end_date\n{rows}")),
        ("partitions/2020-06-21.csv", "id,v\n00007,y\n"),
    ]);
    let states = [sandbox.ok("asof 2020-06-20..2020-06-21"), sandbox.ok("replay")];
    (sandbox, states)
}

#[test]
fn a_kill_at_any_moment_leaves_the_old_table_or_the_new() {
    for history in ["history.csv", "history/part-0.csv"] {
        let (sandbox, states) = slow_table(history);
        let (original, began) = (sandbox.read(history), std::time::Instant::now());
        sandbox.ok(MERGE);
        let whole_run = began.elapsed();
        for moment in 0..std::env::var("LALIAN_TRIALS").map_or(8, |count| count.parse().unwrap()) {
            sandbox.write(history, &original);
            let mut merge = sandbox.command(MERGE).stderr(Stdio::null()).spawn().unwrap();
            std::thread::sleep(
                whole_run
                    .mul_f64(0.4 + f64::from(moment * 37 % 100) / 140.0)
                    .max(Duration::from_millis(1)),
            );
            merge.kill().and_then(|()| merge.wait()).unwrap();
            assert!(states.contains(&sandbox.ok("asof 2020-06-20..2020-06-21")));
        }
        sandbox.ok(MERGE);
        assert!(sandbox.ok("asof 2020-06-20..2020-06-21") == states[1]);
        assert!(sandbox.list("").iter().all(|name| !name.contains("draft")));
    }
}

#[test]
fn two_merges_at_once_merge_once() {
    let (sandbox, states) = slow_table("history.csv");
    let merges = [(); 2].map(|()| sandbox.command(MERGE).stderr(Stdio::piped()).spawn().unwrap());
    let said = merges
        .map(|merge| merge.wait_with_output().unwrap())
        .map(|output| (output.status.success(), String::from_utf8(output.stderr).unwrap()));
    assert_eq!(
        said.iter().filter(|(is_done, said)| *is_done && said.contains("nothing to merge")).count(),
        1,
        "{said:?}"
    );
    assert!(sandbox.ok("asof 2020-06-20..2020-06-21") == states[1]);
}

#[test]
fn a_write_that_runs_out_of_room_leaves_the_old_table() {
    for history in ["history.csv", "history/part-0.csv"] {
        let (sandbox, states) = slow_table(history);
        let ran = sandbox.shell(&format!("trap '' XFSZ; ulimit -f 100; lalian {MERGE}"));
        assert!(ran.code == 2 && ran.err.contains("cannot be written"), "{ran:?}");
        assert!(sandbox.ok("asof 2020-06-20..2020-06-21") == states[0]);
        sandbox.ok(MERGE);
        assert!(sandbox.ok("asof 2020-06-20..2020-06-21") == states[1]);
    }
}

/// Settings in the form of release 0.1, which every later release must read.
#[test]
fn released_settings_still_open() {
    let settings = r#"history = "h.txt"
partitions = ["p"]
columns = ["id", "v", "note", "made", "from", "to"]
key = ["id"]
start = "from"
end = "to"
ends = "exclusive"
open-end = "NULL"
delimiter = "|"
null = "-"
encoding = "gbk"
timezone = "Asia/Shanghai"
date-order = "day-first"
year = 2020
feed = "changes"
unchanged = "skip"
track = ["v", "note"]
ignore = ["note"]
deleted-when = "v=gone"
order-by = "made"
created = "made"
day-offset = 0
through = "2020-06-20"
max-size = 1.0
"#;
    let sandbox = Sandbox::with(&[
        ("lalian.toml", settings),
        ("h.txt", "a|x|-|2020-01-01|20.06.2020|-\n"),
        ("p/d0621.txt", "a|y|-|2020-01-01\n"),
    ]);
    sandbox.ok(MERGE);
    assert_eq!(
        sandbox.read("h.txt"),
        "a|x|-|2020-01-01|20.06.2020|21.06.2020\na|y|-|2020-01-01|21.06.2020|-\n"
    );
}

#[test]
fn another_programs_write_is_never_replaced() {
    let (sandbox, _) = slow_table("history.csv");
    let mut merge = sandbox.command(MERGE).stderr(Stdio::null()).spawn().unwrap();
    // Each row is written while the table is the old one, or else to the new one.
    let mut rows = Vec::new();
    while merge.try_wait().unwrap().is_none() {
        rows.push(format!("x{},x,2020-06-20,9999-12-31\n", rows.len()));
        let mut file = fs::File::options().append(true).open(sandbox.path("history.csv")).unwrap();
        file.write_all(rows[rows.len() - 1].as_bytes()).unwrap();
        std::thread::sleep(Duration::from_millis(2));
    }
    let history = sandbox.read("history.csv");
    assert!(rows.iter().all(|row| history.contains(row)));
}

#[test]
#[cfg(target_os = "linux")]
fn a_table_too_big_for_memory_points_to_the_warehouse() {
    let rows = "1,x,2020-06-20,9999-12-31\n".repeat(4_000_000);
    let sandbox = Sandbox::with(&[("history.csv", &format!("id,v,start_date,end_date\n{rows}"))]);
    let ran = sandbox.shell("ulimit -d 60000; RAYON_NUM_THREADS=2 lalian check");
    assert!(ran.code == 2 && ran.err.contains("lalian sql"), "{ran:?}");
}
