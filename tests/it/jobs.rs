//! The job is shown, can be stated, and is honoured by every command.

use serde_json::json;

use crate::sandbox::{Sandbox, sorted};

const MASK: &str =
    "[column]\nphone = \"concat(left(data.phone, 3), 'xxxx', right(data.phone, 4))\"\n";
const TONIGHT: &str = "merge --date 2024-05-10 --in-place";

fn members() -> Sandbox {
    Sandbox::copy_of("sample-data/members")
}

/// The same, under a mask that lalian does not learn.
fn members_with_unknown_mask() -> Sandbox {
    let sandbox = members();
    sandbox.write("history.csv", sandbox.read("history.csv").replace("****", "xxxx"));
    sandbox
}

#[test]
fn the_job_of_a_binlog_is_learned() {
    let report = members().run("job --format json").json();
    let job = &report["job"];
    assert_eq!(job["key"], json!(["member_id"]));
    assert_eq!(job["deleted-when"], "type=delete");
    assert_eq!(job["column"]["member_id"]["from"], "data.id");
    assert_eq!(job["column"]["member_sk"]["generated"], "surrogate-key");
    assert_eq!(
        job["column"]["phone"]["from"],
        "concat(left(data.phone, 3), '****', right(data.phone, 4))"
    );
    assert_eq!(report["reproduced"], report["keys"]);
}

#[test]
fn a_masked_column_stops_a_merge_until_its_mask_is_stated() {
    let sandbox = members_with_unknown_mask();
    assert_eq!(
        sandbox.run("job --format json").json()["job"]["column"]["phone"]["follows"],
        "data.phone"
    );
    let before = sandbox.read("history.csv");
    sandbox.refuses(TONIGHT, &["phone", "lalian.toml"]);
    assert_eq!(sandbox.read("history.csv"), before);

    sandbox.write("lalian.toml", MASK);
    sandbox.ok(TONIGHT);
    let after = sandbox.read("history.csv");
    assert!(after.lines().skip(1).all(|row| row.contains("xxxx")));
    let surrogates = after.lines().skip(1).map(|row| row.split(',').next().unwrap().to_owned());
    assert!(surrogates.eq((1..after.lines().count()).map(|number| number.to_string())));
    assert_eq!(sandbox.run("check --format json").json()["not_compared"], json!([]));
    assert_eq!(sorted(&sandbox.ok("rollback 2024-05-09")), sorted(&before));
}

#[test]
fn a_change_in_a_masked_column_is_not_taken_for_a_repeat() {
    let sandbox = members_with_unknown_mask();
    assert_eq!(sandbox.run("check --format json").kinds(), ["no-open", "pending"]);
    assert!(!sandbox.ok("init").contains("unchanged"));
}

#[test]
fn what_init_writes_gives_the_same_job() {
    for folder in ["sample-data/members", "tests/data/dbt_check_new_record", "tests/data/dlt_scd2"]
    {
        let sandbox = Sandbox::copy_of(folder);
        let learned = sandbox.run("job --format json").json();
        sandbox.ok("init");
        assert_eq!(sandbox.run("job --format json").json(), learned, "{folder}");
    }
}

#[test]
fn a_bad_name_or_expression_gets_its_file_and_line() {
    let sandbox = members();
    for (settings, word) in [
        ("\n[column]\nphoen = \"data.phone\"\n", "phoen"),
        ("\n[column]\nphone = \"md5(data.fone)\"\n", "data.fone"),
        ("\n[column]\nphone = \"mask(data.phone)\"\n", "mask"),
        ("\n[column]\nphone = \"left(data.phone,\"\n", "left"),
        ("\n\nwhere = \"tier = 1\"\n", "tier"),
    ] {
        sandbox.write("lalian.toml", settings);
        sandbox.refuses("job", &["lalian.toml:3", word]);
    }
}

#[test]
fn a_history_in_folders_by_its_end_is_written_back_in_place() {
    let sandbox = Sandbox::copy_of("tests/data/hive_partitioned_end_date");
    let all = || sandbox.ok("asof 2024-01-01..2025-01-01");
    let (rows, folders) = (all(), sandbox.list("history"));
    sandbox.ok("rollback 2024-02-29 --in-place");
    assert!(!sandbox.list("history").contains(&"end_date=2024-03-01".to_owned()));
    sandbox.ok("merge --date 2024-03-02 --in-place");
    assert_eq!((sorted(&all()), sandbox.list("history")), (sorted(&rows), folders));
}

#[test]
fn repair_leaves_what_it_cannot_explain_unless_told_to_rebuild() {
    let sandbox = Sandbox::copy_of("sample-data/userhis");
    let sound = sandbox.read("history.dat");
    let edited = sound.replace("13582222222", "13500000000");
    sandbox.write("history.dat", &edited);
    assert_eq!(sandbox.run("repair --in-place").code, 1);
    assert_eq!(sandbox.read("history.dat"), edited);
    sandbox.ok("repair --rebuild --in-place");
    assert_eq!(sorted(&sandbox.read("history.dat")), sorted(&sound));
}

#[test]
fn an_old_key_sent_again_is_not_taken_for_a_new_backdated_one() {
    let rows: String = (1..=9).map(|id| format!("{id},a,1900-01-01,9999-12-31\n")).collect();
    let changed = "10,a,1900-01-01,2024-02-29\n10,b,2024-03-01,9999-12-31\n";
    let sandbox = Sandbox::with(&[
        ("history.csv", &format!("id,v,start_date,end_date\n{rows}{changed}")),
        ("partitions/2024-02-29.csv", "id,v\n9,a\n"),
        ("partitions/2024-03-01.csv", "id,v\n10,b\n1,a\n2,a\n3,a\n9,a\n"),
        ("partitions/2024-03-02.csv", "id,v\n4,a\n5,b\n11,a\n"),
        ("lalian.toml", "first-start = \"1900-01-01\"\n"),
    ]);
    let merged = sandbox.ok("merge --date 2024-03-02");
    assert!(merged.contains("\n11,a,1900-01-01,9999-12-31") && merged.contains("\n5,b,2024-03-02"));
    sandbox.refuses("rollback 2024-02-29", &["new or only sent again"]);
    assert!(sandbox.ok("rollback 2024-02-29 --first-start same").contains("\n1,a,1900-01-01"));
}

#[test]
fn an_old_key_that_returns_to_its_first_value_is_not_taken_for_a_new_backdated_one() {
    let history = "id,v,start_date,end_date\n1,a,1900-01-01,2024-02-29\n1,b,2024-03-01,9999-12-31\n\
        2,a,1900-01-01,9999-12-31\n3,a,1900-01-01,9999-12-31\n";
    let sandbox = Sandbox::with(&[
        ("history.csv", history),
        ("partitions/2024-03-01.csv", "id,v\n1,b\n"),
        ("partitions/2024-03-02.csv", "id,v\n1,a\n"),
        ("lalian.toml", "first-start = \"1900-01-01\"\n"),
    ]);
    sandbox.ok("check");
    let merged = sandbox.ok("merge --date 2024-03-02");
    assert!(merged.contains("\n1,b,2024-03-01,2024-03-01\n"), "{merged}");
    assert!(merged.ends_with("\n1,a,2024-03-02,9999-12-31\n"), "{merged}");
}

#[test]
fn neither_a_delete_nor_a_row_sent_twice_makes_an_old_key_a_new_backdated_one() {
    let history = "id,v,start_date,end_date\n1,a,1900-01-01,2024-02-29\n1,b,2024-03-01,2024-03-01\n\
        1,a,2024-03-02,9999-12-31\n2,a,1900-01-01,2024-02-29\n3,a,1900-01-01,2024-03-02\n\
        3,b,2024-03-03,9999-12-31\n4,a,1900-01-01,9999-12-31\n";
    let sandbox = Sandbox::with(&[
        ("history.csv", history),
        ("partitions/2024-03-01.csv", "id,v,op\n1,b,U\n2,a,D\n"),
        ("partitions/2024-03-02.csv", "id,v,op\n1,a,U\n"),
        ("partitions/2024-03-03.csv", "id,v,op\n1,a,U\n3,b,U\n"),
        ("lalian.toml", "first-start = \"1900-01-01\"\n"),
    ]);
    assert!(sandbox.ok("check").contains("no faults in 7 rows of 4 keys"));
}
