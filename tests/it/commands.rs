//! What each command prints, and how it exits.

use crate::sandbox::Sandbox;

fn transcript(sandbox: &Sandbox, lines: &[&str]) -> String {
    let one = |line: &&str| {
        let ran = sandbox.run(line);
        format!("$ lalian {line}\n{}{}[exit {}]\n\n", ran.out, ran.err, ran.code)
    };
    lines.iter().map(one).collect()
}

#[test]
fn the_three_days_with_no_options() {
    let lines = [
        "replay --partitions daily --until 2020-06-20",
        "replay --partitions daily --until 2020-06-21",
        "replay --partitions daily",
        "asof current .",
        "asof 2020-06-21 .",
    ];
    let sandbox = Sandbox::new();
    sandbox.copy("tests/data/article1_clean/daily", "daily");
    let replays = transcript(&sandbox, &lines[..3]);
    sandbox.copy("tests/data/article1_clean/history", "history");
    insta::assert_snapshot!(replays + &transcript(&sandbox, &lines[3..]));
}

#[test]
fn queries_in_every_format() {
    let lines = [
        "asof 2020-06-21 --format table",
        "asof 2020-06-21..2020-06-22 --where userid=005 --format json",
        "asof 2020-06-19 --format json",
        "asof 20200620 --format hive",
        "show 004 --format table",
        "show 004 --format table --ascii --lang zh",
        "show 004",
        "show 4",
        "diff 2020-06-20 2020-06-22 --format table",
        "diff 2020-06-22 2020-06-20",
        "convert full",
        "convert journal",
        "convert slice --where regdate=2020-06-01 --date 2020-06-21",
        "rollback 2020-06-21 --dry-run",
    ];
    insta::assert_snapshot!(
        transcript(&Sandbox::copy_of("sample-data/userhis"), &lines).replace('\u{1}', "^A")
    );
}

#[test]
fn reports_on_a_broken_table() {
    let lines = [
        "check",
        "check --lang zh",
        "check --format json --limit 1",
        "check history.csv",
        "repair --dry-run --format table",
        "repair --in-place",
        "check",
    ];
    let sandbox = Sandbox::copy_of("sample-data/orders-broken");
    let (text, home) = (transcript(&sandbox, &lines), sandbox.path("").canonicalize().unwrap());
    let name = home.file_name().unwrap().to_str().unwrap();
    insta::assert_snapshot!(text.replace(home.to_str().unwrap(), ".").replace(name, "orders"));
}

#[test]
fn pending_days_are_no_fault_until_they_are_asserted() {
    let sandbox = Sandbox::copy_of("sample-data/userhis");
    sandbox.ok("rollback 2020-06-21 --in-place");
    assert_eq!(sandbox.run("check --format json").kinds(), ["pending"]);
    assert_eq!(
        sandbox.run("check --format json --through 2020-06-22").causes(),
        ["skipped-day 2020-06-22"]
    );
}

#[test]
fn each_finding_has_its_kind() {
    let cases = [
        (
            "a,x,2020-01-01,2020-01-09,N\na,y,2020-01-03,2020-01-04,N\na,z,2020-01-10,9999-12-31,Y",
            "overlap",
        ),
        ("a,x,2020-01-01,9999-12-31,Y\na,y,2020-01-03,9999-12-31,Y", "several-open"),
        ("a,x,2020-01-01,9999-12-31,N", "flag-mismatch"),
        ("a,x,2020-01-32,9999-12-31,Y\nb,x,2020-01-01,9999-12-31,Y", "bad-date"),
        ("a,x,2020-01-01,2020-01-02,N\na,y,2020-01-09,9999-12-31,Y", "gap"),
        ("a,x,2020-01-01,2020-01-02,N", "no-open"),
        ("7,x,2020-01-01,9999-12-31,Y\n007 ,x,2020-01-01,9999-12-31,Y", "key-spelling"),
        ("a,x,2020-01-01,9999-12-31,Y\nb,x,2020-01-01,2999-12-31,Y", "mixed-open-ends"),
    ];
    for (rows, kind) in cases {
        let sandbox = Sandbox::with(&[(
            "history.csv",
            &format!("id,v,start_date,end_date,is_current\n{rows}"),
        )]);
        assert_eq!(sandbox.run("check --format json --ends inclusive").kinds(), [kind]);
    }
}

#[test]
fn a_t_plus_one_table_is_known_as_one() {
    let sandbox = Sandbox::copy_of("sample-data/userhis");
    sandbox.write(
        "history.dat",
        sandbox.ok("replay --day-offset 1 --history /dev/null --format hive"),
    );
    let report = sandbox.run("check --format json").json();
    assert_eq!((&report["verdict"], &report["job"]["day-offset"]), (&"sound".into(), &1.into()));
    assert_eq!(report["verified"].as_array().unwrap().len(), 3);
}

#[test]
fn rules_pick_among_a_days_rows() {
    let sandbox = Sandbox::with(&[(
        "p.csv",
        "id,v,seq,made,dt\na,x,9,2020-01-01,2020-01-01\na,y,10,2020-01-01,2020-01-01\nb,x,1,2020-01-02,2020-01-01\nc,x,1,,2020-01-01\n",
    )]);
    sandbox.refuses(
        "replay p.csv",
        &[
            "two different rows for key a on 2020-01-01",
            "p.csv:2   v=x",
            "p.csv:3   v=y",
            "--order-by",
        ],
    );
    let ran = sandbox.run("replay p.csv --order-by seq --created made");
    assert_eq!(
        ran.out,
        "id,v,seq,made,start_date,end_date\na,y,10,2020-01-01,2020-01-01,9999-12-31\n"
    );
    assert!(ran.err.contains("2 rows left out"));
}

#[test]
fn a_journal_of_times_keeps_every_change() {
    let sandbox = Sandbox::with(&[(
        "j.csv",
        "id,v,op,at\na,y,U,2020-01-01 12:00:00\na,x,I,2020-01-01 09:30:00\na,y,D,2020-01-02 08:00:00\n",
    )]);
    let replayed =
        sandbox.ok("replay j.csv --feed journal --order-by at --deleted-when op=D --open-end NULL");
    let ends: Vec<&str> =
        replayed.lines().skip(1).map(|line| line.splitn(5, ',').last().unwrap()).collect();
    assert_eq!(
        ends,
        ["2020-01-01 09:30:00,2020-01-01 12:00:00", "2020-01-01 12:00:00,2020-01-02 08:00:00"]
    );
    sandbox.write("history.csv", replayed);
    assert_eq!(
        sandbox.run("check --format json --partitions j.csv --feed journal --order-by at --deleted-when op=D").kinds(),
        ["no-open"]
    );
}

#[test]
fn init_writes_what_was_inferred_and_flags_beat_it() {
    let sandbox = Sandbox::copy_of("tests/data/sqlmesh_by_column");
    let (before, settings) = (sandbox.ok("check --format json"), sandbox.ok("init"));
    insta::assert_snapshot!(settings);
    assert_eq!(
        (sandbox.read("lalian.toml"), sandbox.ok("check --format json")),
        (settings, before)
    );
    assert_eq!(sandbox.run("check --track name,tier,credit,updated_at --ignore name").code, 1);
    sandbox.refuses("init", &["exists already", "--force"]);
}

#[test]
fn convert_keeps_the_last_days_and_fills_nulls() {
    let sandbox = Sandbox::with(&[(
        "history.csv",
        "id,v,start_date,end_date\na,,2020-01-01,2020-01-02\na,y,2020-01-03,9999-12-31\n",
    )]);
    sandbox.ok("convert snapshot -o out --keep 2 --fill v=-99");
    assert_eq!(sandbox.list("out"), ["dt=2020-01-02", "dt=2020-01-03", "lalian.toml"]);
    assert_eq!(sandbox.read("out/dt=2020-01-02/part-00000.csv"), "id,v\na,-99\n");
    sandbox.refuses("convert snapshot -o out", &["not an empty folder"]);
}

#[test]
fn a_large_tables_diff_sees_a_second_open_row_as_a_change() {
    let rows: String = (0..30_000).map(|key| format!("{key},x,2020-01-01,9999-12-31\n")).collect();
    let again: String = (0..4).map(|key| format!("{key},y,2020-01-05,9999-12-31\n")).collect();
    let sandbox = Sandbox::with(&[(
        "history.csv",
        &format!("id,v,start_date,end_date\n{rows}{again}new,z,2020-01-05,9999-12-31\n"),
    )]);
    let expected = "id,change,v_before,v_after\n0,changed,x,y\n1,changed,x,y\n2,changed,x,y\n3,changed,x,y\nnew,added,,z\n";
    assert_eq!(sandbox.ok("diff 2020-01-02 2020-01-09"), expected);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let rows: String = (0..50_000).map(|key| format!("{key},x,2020-01-01,9999-12-31\n")).collect();
    let ran = Sandbox::with(&[("history.csv", &format!("id,v,start_date,end_date\n{rows}"))])
        .shell("(lalian asof current; echo $? >&2) | head -1");
    assert_eq!((ran.out.as_str(), ran.err.as_str()), ("id,v,start_date,end_date\n", "0\n"));
}

#[test]
fn help_and_completions_come_in_both_languages() {
    let sandbox = Sandbox::new();
    assert!(
        sandbox.ok("--help").contains("Examples:")
            && sandbox.ok("merge --help --lang zh").contains("原地替换")
    );
    assert!(
        sandbox
            .shell("LANG=zh_CN.UTF-8 lalian check nowhere")
            .err
            .starts_with("错误：nowhere 不存在")
    );
    assert!(sandbox.ok("completions bash").contains("--deleted-when"));
}

#[test]
fn filter_terms_choose_the_same_keys_for_asof_and_diff() {
    let sandbox = Sandbox::new();
    let history = "id,city,fee,start_date,end_date\n\
        1,上海,9,2024-03-01,2024-03-04\n1,厦门,9,2024-03-05,9999-12-31\n\
        2,上海,10,2024-03-01,2024-03-02\n2,上海,11,2024-03-06,9999-12-31\n\
        3,New York,2,2024-03-01,9999-12-31\n4,,5,2024-03-01,2024-03-03\n";
    sandbox.write("shops.csv", history);
    let keys = |command: &str, terms: &str| {
        let ran = sandbox.run(&format!("{command} shops.csv --key id --where '{terms}'"));
        assert_eq!(ran.code, 0, "{}", ran.err);
        ran.out.lines().skip(1).map(|line| &line[..1]).collect::<String>()
    };
    for (terms, expected) in [
        ("city=上海", "12"),
        ("city!=上海", "34"),
        ("city=NULL", "4"),
        ("city=New York fee<3", "3"),
        ("fee>9", "2"),
        ("changed:city", "1"),
        ("deleted", "24"),
        ("returned", "2"),
        ("versions>1 fee<=9", "1"),
    ] {
        assert_eq!(keys("asof 2024-03-01", terms), expected, "{terms}");
    }
    assert_eq!(keys("diff 2024-03-01 2024-03-07", "changed:fee"), "2");
    assert_eq!(keys("diff 2024-03-01 2024-03-07", "city=厦门"), "1");
    let slip = sandbox.run("asof current shops.csv --where citty=上海");
    assert!(slip.code == 2 && slip.err.contains("no column citty; city?"), "{}", slip.err);
}
