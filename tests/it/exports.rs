//! Tables as databases export them, Delta, and Parquet that is written back.

use crate::sandbox::Sandbox;

const ALL: &str = "asof 1800-01-01..9000-01-01";

fn rows(text: &str) -> Vec<&str> {
    let mut rows: Vec<&str> = text.lines().skip(1).collect();
    rows.sort_unstable();
    rows
}

#[test]
fn every_export_is_verified_and_the_lossless_ones_give_every_value() {
    let sandbox = Sandbox::copy_of("tests/data/exports");
    let expected = sandbox.read("expected_history.csv");
    let lossless = ["psql_copy.txt", "mariadb_table.txt", "mariadb_batch.tsv", "duckdb_box.txt"];
    let others = ["psql_aligned.txt", "sqlite_box.txt", "duckdb.jsonl", "openpyxl.xlsx"];
    for file in lossless.iter().chain(&others) {
        let report = sandbox
            .run(&format!("check --history {file} --partitions partitions --format json"))
            .json();
        assert_eq!(
            (&report["verdict"], report["verified"].as_array().unwrap().len()),
            (&"sound".into(), 8),
            "{file}"
        );
    }
    for file in lossless {
        assert_eq!(rows(&sandbox.run(&format!("{ALL} {file}")).out), rows(&expected), "{file}");
    }
    assert!(sandbox.run("check psql_unaligned.txt").err.contains("shifted the columns"));
}

#[test]
fn a_backslash_far_into_a_file_decides_for_all_of_it() {
    let plain: String = (0..3000).map(|id| format!("{id}\tx\t2024-03-01\t9999-12-31\n")).collect();
    let last_values = |first: &str, last: &str| {
        let row = |id: &str, value: &str| format!("{id}\t{value}\t2024-03-01\t9999-12-31\n");
        let sandbox =
            Sandbox::with(&[("t.txt", &format!("{}{plain}{}", row("a", first), row("b", last)))]);
        let out = sandbox.run("asof current t.txt --key col1").out;
        out.lines()
            .rev()
            .take(2)
            .map(|line| line.split(',').nth(1).unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert_eq!(last_values(r"a\tb", r"c\\d"), [r"c\d", "a\tb"]);
    assert_eq!(last_values(r"\\new", r"C:\dir"), [r"C:\dir", r"\\new"]);
}

#[test]
fn what_is_not_read_is_refused_with_a_way_out() {
    let sandbox = Sandbox::with(&[
        ("shop.db", "SQLite format 3\0"),
        ("shop.duckdb", "12345678DUCK@\0\0\0"),
        ("lake/metadata/v1.metadata.json", "{}"),
        ("lake/data/rows.csv", "id,start_date,end_date\n1,2024-03-01,9999-12-31\n"),
        (
            "cut.txt",
            "┌──┬──┐\n│ id │ v │\n│ int32 │ varchar │\n├──┼──┤\n│ 1 │ a │\n│ · │ · │\n└──┴──┘\n",
        ),
        ("broken.txt", " id | v\n----+---\n  1 | a +\n    | b\n"),
    ]);
    for (path, says) in [
        ("shop.db", "sqlite3 -csv"),
        ("shop.duckdb", "COPY the_table"),
        ("lake", "iceberg_scan"),
        ("lake/data", "iceberg_scan"),
        ("cut.txt", "cut the table short"),
        ("broken.txt", "does not line up"),
    ] {
        let ran = sandbox.run(&format!("check {path}"));
        assert!(ran.code == 2 && ran.err.contains(says), "{path}: {ran:?}");
    }
}

#[test]
#[cfg(feature = "delta")]
fn a_delta_table_is_its_latest_commit() {
    for (name, causes) in [("delta_merge", vec![]), ("delta_broken", vec!["run-twice 2024-02-29"])]
    {
        let sandbox = Sandbox::copy_of(&format!("tests/data/{name}"));
        assert_eq!(sandbox.run("check --format json").causes(), causes);
        let expected = sandbox.run(&format!("{ALL} expected_history.csv")).out;
        assert_eq!(sandbox.run(ALL).out.to_lowercase(), expected.to_lowercase());
        let in_place = sandbox.run("rollback 2024-02-27 --in-place");
        assert!(
            in_place.code == 2 && in_place.err.contains("cannot be written back"),
            "{in_place:?}"
        );
    }
}

#[test]
#[cfg(not(feature = "delta"))]
fn a_delta_table_names_the_feature_that_reads_it() {
    let ran = Sandbox::copy_of("tests/data/delta_merge").run("check");
    assert!(ran.code == 2 && ran.err.contains("--features delta"), "{ran:?}");
}

#[test]
fn parquet_is_written_back_with_the_rows_of_the_same_write_as_text() {
    for name in [
        "spark_parquet",
        "spark_parquet_int96_end",
        "spark_parquet_shanghai",
        "hive_parquet",
        "parquet_partitioned_end_date",
    ] {
        let sandbox = Sandbox::copy_of(&format!("tests/data/{name}"));
        let starts = sandbox.run(&format!("{ALL} --format json")).json();
        let first = starts
            .as_array()
            .unwrap()
            .iter()
            .map(|row| &row["start_date"].as_str().unwrap()[..10])
            .min();
        let rollback = format!("rollback {}", first.unwrap());
        let expected = sandbox.run(&rollback).out;
        sandbox.ok(&format!("{rollback} -o new.parquet"));
        sandbox.ok(&format!("{rollback} --in-place"));
        assert!(rows(&expected).len() > 1);
        for path in ["new.parquet", "."] {
            let found = sandbox.run(&format!("{ALL} {path} --ends inclusive"));
            assert_eq!(rows(&found.out), rows(&expected), "{name} {path} {}", found.err);
        }
    }
}

#[test]
fn a_value_that_its_column_cannot_hold_is_not_written() {
    let sandbox = Sandbox::copy_of("tests/data/traps/parquet-uuid");
    sandbox.write(
        "partitions/dt=2020-06-21/p.csv",
        "id,v\n0b1f6d0e-4c1a-4f7e-9a55-6c2e0d7b9f11,z\nnot-a-uuid,y\n",
    );
    let before = sandbox.run(ALL).out;
    let ran = sandbox.run("merge --date 2020-06-21 --feed changes --in-place");
    assert!(ran.code == 2 && ran.err.contains("`not-a-uuid`"), "{ran:?}");
    assert_eq!(sandbox.run(ALL).out, before);
}
