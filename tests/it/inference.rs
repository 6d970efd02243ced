//! Tables whose jobs have habits that nothing declares.

use crate::sandbox::{Sandbox, sorted};

const HEADER: &str = "id,v,start_date,end_date\n";

/// A table with a history, and partitions from 2024-03-01 on.
fn table(history: &str, header: &str, days: &[&str]) -> Sandbox {
    let sandbox = Sandbox::with(&[("history.csv", &format!("{HEADER}{history}"))]);
    for (day, rows) in (1..).zip(days) {
        sandbox.write(&format!("partitions/2024-03-0{day}.csv"), format!("{header}\n{rows}"));
    }
    sandbox
}

fn lines(ids: std::ops::Range<u32>, line: impl Fn(u32) -> String) -> String {
    ids.map(|id| line(id) + "\n").collect()
}

#[test]
fn a_column_that_only_partitions_have_may_mark_deletes() {
    for (column, [keep, delete]) in
        [("op", ["U", "d"]), ("Op_Type", ["insert", "DELETE"]), ("is_deleted", ["0", "1"])]
    {
        let days = [format!("1,a,{keep}\n2,b,{keep}\n"), format!("1,a,{delete}\n")];
        let history = "1,a,2024-03-01,9999-12-31\n2,b,2024-03-01,9999-12-31\n";
        let sandbox = table(history, &format!("id,v,{column}"), &[&days[0], &days[1]]);
        sandbox.ok("merge --date 2024-03-02 --in-place");
        assert_eq!(
            sandbox.read("history.csv"),
            format!("{HEADER}{}", history.replacen("9999-12-31", "2024-03-01", 1))
        );
        sandbox.ok("check");
    }
}

#[test]
fn snapshots_in_which_every_row_changes_must_be_stated() {
    let day = |from, value: &str| lines(from..30, |id| format!("{id},{value}"));
    let history = lines(0..30, |id| format!("{id},a,2024-03-01,9999-12-31"));
    let sandbox = table(&history, "id,v", &[&day(0, "a"), &day(1, "b")]);
    // On its first night, such a table could as well be fed the changes of a busy day.
    sandbox.refuses("merge --date 2024-03-02", &["two readings", "--feed"]);

    let days: Vec<String> = (0..8).map(|number| day(2 * number, &number.to_string())).collect();
    let sandbox = table("", "id,v", &days.iter().map(String::as_str).collect::<Vec<_>>());
    sandbox.write("history.csv", sandbox.ok("replay --partitions partitions --feed changes"));
    assert_eq!(
        sandbox.run("check --format json --feed snapshots").causes(),
        ["missed-delete 2024-03-02"]
    );
}

#[test]
fn a_first_load_with_no_names_shows_its_wider_key() {
    let rows =
        lines(0..40, |id| format!("s{},p{},{},2024-03-01,9999-12-31", id / 10, id % 10, id % 3));
    let sandbox = Sandbox::with(&[("history.txt", &rows)]);
    assert!(sandbox.ok("check").contains("no faults in 40 rows of 40 keys"));
}

#[test]
fn backdated_first_versions_are_merged_rolled_back_and_repaired_as_such() {
    let first = "1,a,1900-01-01,2024-03-01\n1,b,2024-03-02,9999-12-31\n";
    let [second, third] = ["2,a,1900-01-01,9999-12-31\n", "3,a,1900-01-01,9999-12-31\n"];
    let days = ["1,a\n", "1,b\n2,a\n3,a\n", "4,a\n", "4,b\n"];
    let sandbox = table(&[first, second, third].concat(), "id,v", &days);
    assert_eq!(sandbox.ok("rollback 2024-03-01"), format!("{HEADER}1,a,1900-01-01,9999-12-31\n"));
    let merged = sandbox.ok("merge --date 2024-03-04");
    assert!(merged.contains("4,a,1900-01-01,2024-03-03\n4,b,2024-03-04,9999-12-31\n"), "{merged}");

    sandbox.write(
        "history.csv",
        [HEADER, first, second, third, "4,b,1900-01-01,9999-12-31\n"].concat(),
    );
    assert_eq!(
        sandbox.run("check --through 2024-03-04 --format json").causes(),
        ["skipped-day 2024-03-03"]
    );
    assert_eq!(sorted(&sandbox.ok("repair --through 2024-03-04")), sorted(&merged));
}

#[test]
fn a_first_load_at_the_dawn_stays_when_its_partition_has_expired() {
    let history = "1,a,1900-01-01,2024-03-01\n1,b,2024-03-02,9999-12-31\n2,a,1900-01-01,9999-12-31\n3,a,1900-01-01,9999-12-31\n";
    let sandbox = table(history, "id,v", &["", "1,b\n2,a\n"]);
    sandbox.refuses("rollback 2024-03-01", &["--first-start"]);
    assert_eq!(sandbox.ok("rollback 2024-03-01 --first-start same").lines().count(), 4);
}

#[test]
fn a_key_that_either_of_two_mistakes_would_break_is_explained() {
    let history = "1,a,2024-03-01,9999-12-31\n2,a,2024-03-01,9999-12-31\n3,a,2024-03-01,9999-12-31\n\
        4,a,2024-03-01,2024-03-01\n4,b,2024-03-02,2024-03-03\n4,c,2024-03-04,9999-12-31\n";
    let sandbox =
        table(history, "id,v", &["1,a\n2,a\n3,a\n4,a\n", "1,\n4,b\n", "2,\n3,b\n", "4,c\n"]);
    let causes = sandbox.run("check --format json").causes();
    assert_eq!(causes, ["null-blind-compare 2024-03-02", "skipped-day 2024-03-03"]);
}

#[test]
fn keys_that_a_cut_snapshot_closed_are_rows_dropped_on_its_day() {
    let whole = lines(0..12, |id| format!("{id},a"));
    let history = lines(0..12, |id| match id {
        0..9 => format!("{id},a,2024-03-01,9999-12-31"),
        _ => format!("{id},a,2024-03-01,2024-03-01\n{id},a,2024-03-03,9999-12-31"),
    });
    let sandbox = table(&history, "id,v", &[&whole, &whole, &whole]);
    assert_eq!(sandbox.run("check --format json").causes(), ["rows-dropped 2024-03-02"]);
}

#[test]
fn a_partition_as_people_save_it_merges_like_a_clean_one_or_is_refused() {
    let history = "1,5,2024-03-01,9999-12-31\n2,6,2024-03-01,9999-12-31\n";
    let with = |text: &str| {
        let sandbox = table(history, "id,v", &["1,5\n2,6\n"]);
        sandbox.write("partitions/2024-03-02.csv", text);
        sandbox
    };
    let (merge, clean) = ("merge --date 2024-03-02", "id,v\n1,7\n3,8\n");
    let alike = [
        "Daily export,2024-03-02\nid,v\n1,7\n3,8\n",
        "Report,Users\nv,id\n7,1\n8,3\n",
        "id , v\n1 , 7\n3   , 8\n",
        "\u{feff}id,v\n1,7\n\u{feff}ID,V\n3,8\n\u{1a}",
    ];
    for text in alike {
        assert_eq!(with(text).ok(merge), with(clean).ok(merge), "{text:?}");
    }
    with("id,v\n1,7\n3,8\nTotal,15\n").refuses(merge, &["2024-03-02.csv:4", "a total"]);
    with("id,v\n1,7\n合计：,7\n").refuses(merge, &["2024-03-02.csv:3", "a total"]);
    with("id,v\n-,EUR\n1,7\n").refuses(merge, &["2024-03-02.csv:2", "units"]);
    with("id,w\n1,7\n").refuses(merge, &["do not have: v"]);
    assert!(with("id,v\nShell,1\nTotal,2\n").ok(merge).contains("Total,2,2024-03-02"));
    with(clean).refuses("merge", &["--date 2024-03-02"]);
    with(clean).refuses("merge --order-by v", &["partition is missing"]);
    assert!(with(clean).ok("check").contains("2 rows of 2 keys"));
}

#[test]
fn a_history_cut_within_its_last_date_is_refused() {
    for end in ["2024-03-1", "9999-12", "2", ""] {
        let history = format!("1,a,2024-03-01,9999-12-31\n2,a,2024-03-01,{end}");
        table(&history, "", &[])
            .refuses("asof current", &["history.csv:3", "middle of its last date"]);
    }
    assert_eq!(
        table("1,a,2024-03-01,2024-03-05\n2,a,2024-03-01,", "", &[])
            .ok("asof current")
            .lines()
            .count(),
        2
    );
}

#[test]
fn odd_punctuation_is_written_back() {
    let clean =
        "id,v,w,start_date,end_date\n1,a,x,2024-03-01,2024-03-01\n1,b,x,2024-03-02,9999-12-31\n";
    let forms: [fn(&str) -> String; 5] = [
        |text| text.replace('\n', "\r"),
        |text| text.replace('\n', ",\n"),
        |text| text.replace(',', " | "),
        |text| text.replace("v,w", "v,v"),
        |text| text.lines().map(|line| format!("\"{}\"\n", line.replace(',', "\", \""))).collect(),
    ];
    for form in forms {
        let sandbox = Sandbox::with(&[("history.csv", &form(clean))]);
        sandbox.ok("rollback 2024-03-01 --in-place");
        assert_eq!(
            sandbox.read("history.csv"),
            form("id,v,w,start_date,end_date\n1,a,x,2024-03-01,9999-12-31\n")
        );
    }
}

#[test]
fn a_typed_month_or_year_means_its_end() {
    let sandbox = table(
        "1,a,2024-03-01,2024-03-30\n1,b,2024-03-31,2024-12-30\n1,c,2024-12-31,9999-12-31\n",
        "",
        &[],
    );
    for (when, value) in
        [("2024-03", "b"), ("202403", "b"), ("2024年3月", "b"), ("2024", "c"), ("2024-3-1", "a")]
    {
        assert!(
            sandbox
                .ok(&format!("asof {when} --timezone asia/shanghai"))
                .contains(&format!("\n1,{value},")),
            "{when}"
        );
    }
}

#[cfg(unix)]
#[test]
fn output_to_an_open_stream_loses_nothing_around_it() {
    let sandbox = table("1,a,2024-03-01,9999-12-31\n", "", &[]);
    for stream in ["/dev/stdout", "/dev/fd/1"] {
        sandbox.shell(&format!(
            "echo before > log; (lalian asof current -o {stream}; echo after) >> log"
        ));
        assert_eq!(
            sandbox.read("log"),
            format!("before\n{HEADER}1,a,2024-03-01,9999-12-31\nafter\n")
        );
    }
}

#[test]
fn numbers_that_recur_by_chance_are_not_the_key_of_a_large_table() {
    let mut random = fastrand::Rng::with_seed(1);
    for (key_name, is_first) in [("userid", true), ("kh", false)] {
        let sandbox = Sandbox::new();
        let line = |key: &str, rest: &str| {
            if is_first { format!("{key},{rest}\n") } else { format!("{rest},{key}\n") }
        };
        for day in 1..=4 {
            let mut keys: Vec<u32> = (0..30_000).collect();
            random.shuffle(&mut keys);
            let mut text = line(key_name, "a,b,c");
            for key in &keys[..if day == 1 { 30_000 } else { 2_500 }] {
                let [a, b] = [5_000, 100_000].map(|most| random.u32(..most));
                let c = fastrand::Rng::with_seed(u64::from(*key)).u32(..1_000_000);
                text += &line(&format!("{key:06}"), &format!("{a},{b},{c}"));
            }
            sandbox.write(&format!("partitions/2024-03-0{day}.csv"), text);
        }
        let key = || sandbox.run("job --format json").json()["job"]["key"].to_string();
        assert_eq!(key(), format!("[\"{key_name}\"]"));
        sandbox.write("history.csv", sandbox.ok("replay"));
        assert_eq!(key(), format!("[\"{key_name}\"]"));
    }
}

#[test]
fn a_large_history_alone_shows_its_key_and_its_kind_of_end() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut rows = Vec::new();
    for key in 0..30_000 {
        let (day, amount) = (random.u32(1..27), random.u32(..20_000));
        let own = format!("{:03},{:02},{amount}", key / 100, key % 100);
        rows.push(format!("{own},a,2024-02-01,2024-03-{day:02}\n"));
        rows.push(format!("{own},b,2024-03-{:02},9999-12-31\n", day + 1));
    }
    random.shuffle(&mut rows);
    let history = format!("shop_id,item_id,amount,v,start_date,end_date\n{}", rows.concat());
    let job = Sandbox::with(&[("history.csv", &history)]).run("job --format json").json();
    assert_eq!(job["job"]["key"].to_string(), r#"["shop_id","item_id"]"#);
    assert_eq!(job["job"]["ends"], "inclusive");
}

#[test]
fn the_renamed_key_of_a_large_table_is_found_although_a_glimpse_shares_few_keys() {
    // With one day merged the history has no chains, and its first column is made up.
    for merged in [3, 1] {
        let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(3));
        let mut stored: Vec<(u32, String, u32, u32)> = Vec::new();
        let mut open = vec![None; 40_000];
        for day in 1..=3 {
            let mut keys: Vec<u32> = (0..40_000).collect();
            random.shuffle(&mut keys);
            let mut text = "khh,ye,lx\n".to_owned();
            for &key in &keys[..if day == 1 { 40_000 } else { 8_000 }] {
                let values =
                    format!("{}.50,{}", random.u32(..30_000), ["a", "b"][random.usize(..2)]);
                text += &format!("{},{values}\n", key + 500_000);
                if day <= merged {
                    let closed = open[key as usize].replace(stored.len());
                    closed.into_iter().for_each(|row: usize| stored[row].3 = day - 1);
                    stored.push((key + 500_000, values, day, 0));
                }
            }
            sandbox.write(&format!("partitions/2024-03-0{day}.csv"), text);
        }
        let line = |(number, (key, values, start, end)): (usize, &(u32, String, u32, u32))| {
            let end = if *end == 0 { "9999-12-31".into() } else { format!("2024-03-0{end}") };
            format!("{},{key},{values},2024-03-0{start},{end}\n", number + 1)
        };
        let mut lines: Vec<String> = stored.iter().enumerate().map(line).collect();
        random.shuffle(&mut lines);
        sandbox
            .write("history.csv", format!("xh,kehu,ye,lx,start_date,end_date\n{}", lines.concat()));
        let report = sandbox.run("check --format json").json();
        assert_eq!(report["job"]["key"].to_string(), r#"["kehu"]"#, "{merged}");
        assert_eq!(report["verdict"], "sound");
    }
}

type KeyText = fn(u32) -> String;

/// Ten days of events with no history. Each changes one of three values, and ends with its time.
fn events(header: &str, keys: u32, key: KeyText) -> Sandbox {
    let mut random = fastrand::Rng::with_seed(u64::from(keys));
    let sizes = [keys, 3, 100_000];
    let mut values: Vec<[u32; 3]> =
        (0..keys).map(|_| sizes.map(|size| random.u32(..size))).collect();
    let sandbox = Sandbox::with(&[]);
    for day in 1..=10 {
        let mut text = format!("{header}\n");
        let changing = (0..keys).filter(|own| day == 1 || (own + day) % 4 == 0);
        let repeated =
            changing.flat_map(|own| vec![own; if day == 1 { 1 } else { 1 + own as usize % 4 }]);
        for (second, own) in (0..).zip(repeated) {
            let (row, column) = (&mut values[own as usize], random.usize(..3));
            row[column] = (row[column] + random.u32(1..sizes[column])) % sizes[column];
            let ([nick, status, price], time) = (row, 1_709_164_800 + day * 86_400 + second);
            text += &format!("{},n{nick},s{status},{price},{time}\n", key(own));
        }
        sandbox.write(&format!("partitions/2024-03-{day:02}.csv"), text);
    }
    sandbox
}

#[test]
fn events_with_no_history_show_their_key_however_many_it_has_in_a_day() {
    let shapes: [(&str, &str, KeyText); 5] = [
        ("id", "id", |own| own.to_string()),
        ("login", "login", |own| format!("u{own}")),
        ("dept_id,login", "login", |own| format!("{},u{own}", own % 9)),
        ("shop_id,sku", "shop_id,sku", |own| format!("{},p{}", own % 7, own / 7)),
        ("account_id,type", "account_id,type", |own| format!("{},t{}", own / 3, own % 3)),
    ];
    for (columns, key, values) in shapes {
        for keys in [200, 3_000] {
            let sandbox = events(&format!("{columns},nick,status,price,ts"), keys, values);
            let expected = sandbox.ok(&format!("replay --order-by ts --key {key}"));
            assert!(sandbox.ok("replay --order-by ts") == expected, "{columns} {keys}");
            sandbox.refuses("replay", &[&format!("key {key} "), "--order-by"]);
        }
    }
}

#[test]
fn events_that_bear_out_no_key_stop_where_their_id_may_be_only_a_part_of_it() {
    for keys in [70, 7_000] {
        let sandbox = Sandbox::with(&[]);
        for day in 1..4 {
            let rows =
                lines(0..keys, |own| format!("{},p{},{}", own % 7, own / 7, day * keys + own));
            sandbox.write(
                &format!("partitions/2024-03-0{day}.csv"),
                format!("shop_id,sku,seq\n{rows}"),
            );
        }
        sandbox.refuses("replay --order-by seq", &["two readings", "--key"]);
    }
}

#[test]
fn rows_that_are_only_ever_added_keep_their_id_as_their_key() {
    let sandbox = Sandbox::with(&[]);
    for day in 1..6 {
        let rows = lines(day * 20..day * 20 + 20, |id| format!("{id},s{},{id}", id % 3));
        sandbox.write(&format!("partitions/2024-03-0{day}.csv"), format!("id,status,seq\n{rows}"));
    }
    assert_eq!(sandbox.ok("replay --order-by seq").matches("9999-12-31").count(), 100);
}

#[test]
fn a_binlog_with_no_history_has_its_key_within_its_json() {
    let event = |id: u32, city: &str| format!(r#"update,"{{""id"":{id},""city"":""{city}""}}""#);
    let sandbox = Sandbox::with(&[
        (
            "partitions/2024-03-01.csv",
            &format!("type,data\n{}\n{}\n", event(1, "a"), event(2, "a")),
        ),
        ("partitions/2024-03-02.csv", &format!("type,data\n{}\n", event(1, "b"))),
    ]);
    let expected = "type,data.id,data.city,start_date,end_date\nupdate,1,a,2024-03-01,2024-03-01\n\
                    update,1,b,2024-03-02,9999-12-31\nupdate,2,a,2024-03-01,9999-12-31\n";
    assert_eq!(sandbox.ok("replay"), expected);
    assert_eq!(sandbox.ok("replay --key data.id"), expected);
    sandbox.write("history.csv", expected);
    sandbox.ok("check");
}
