//! Small tables that are easily misread. The snapshots hold the right rows, or the reason to stop.

use crate::sandbox::Sandbox;

const ALL: &str = "asof 1800-01-01..9000-01-01";

/// Runs each table's commands in a copy of it, and gives all that they print.
fn transcript(tables: &[(&str, &[&str])]) -> String {
    let mut text = String::new();
    for (name, commands) in tables {
        let sandbox = Sandbox::copy_of(&format!("tests/data/traps/{name}"));
        text += &format!("==== {name}\n");
        for command in *commands {
            let ran = sandbox.run(command);
            let reason = if ran.code == 2 { ran.err.as_str() } else { "" };
            let folder = sandbox.path("");
            let out = ran.out.replace(folder.file_name().unwrap().to_str().unwrap(), name);
            text += &format!("$ {command} (exit {})\n{out}{reason}", ran.code);
        }
    }
    text.replace('\u{1}', "^A")
}

#[test]
fn no_guess_decides_a_row() {
    insta::assert_snapshot!(transcript(&[
        ("busy-changes-read-as-snapshots", &["merge --date 2024-03-03"]),
        ("resend-is-no-snapshot", &["merge --date 2024-03-07"]),
        ("wrong-key", &["merge --date 2024-03-02"]),
        ("composite-key", &["merge --date 2024-03-02"]),
        ("ends-guessed-from-names", &["repair"]),
        ("sk-column-change-lost", &["merge --date 2024-03-03"]),
        ("business-column-is-current", &["merge --date 2024-03-02"]),
        ("untracked-update-time", &["merge --date 2024-03-03"]),
        ("number-like-text", &["repair"]),
        ("keys-saved-as-floats", &["merge --date 2024-03-16"]),
        ("unknown-op-drops-deletes", &["merge --date 2024-03-03"]),
        ("delta-cdf", &["merge --date 2020-06-21"]),
        ("later-row-skips-days", &["merge --date 2024-03-04"]),
        ("catch-up-skips-null-guard", &["merge --date 2024-03-03"]),
        ("renamed-column-change-lost", &["merge --date 2024-03-02"]),
        (
            "offset-rollback",
            &[
                "merge --date 2024-03-02 --day-offset 1 --in-place",
                "rollback 2024-03-02 --day-offset 1",
            ]
        ),
    ]));
}

#[test]
fn check_never_passes_what_it_did_not_compare() {
    insta::assert_snapshot!(transcript(&[
        ("check-through-passes", &["check --through 2024-03-20"]),
        ("check-empty-history", &["check --through 2024-03-02"]),
        ("check-unaligned-passes", &["check --through 2024-03-03"]),
    ]));
}

#[test]
fn no_row_or_byte_is_lost() {
    insta::assert_snapshot!(transcript(&[
        ("keep-drops-all-good-copies", &["merge --date 2024-03-03 --in-place --keep 1"]),
        ("emptied-history-kills-backup", &["merge --date 2024-03-02 --in-place"]),
        ("rows-like-log-lines", &["merge --date 2024-03-02"]),
        ("deflate-getmerge", &[ALL]),
        ("tab-text-quotes", &["merge --date 2020-06-22"]),
        ("postgres-copy-text", &["repair"]),
        ("spark-csv-escape-quote", &["merge --date 2020-06-21"]),
        ("backslash-rewrites-history", &["merge --date 2024-03-02"]),
        ("backslash-guess", &["merge --date 2020-06-21"]),
        ("draft-after-kill", &["asof current"]),
        ("emr-folder-marker", &["asof current"]),
        ("partition-value-sh", &["asof current --key ts_code"]),
        ("acid-eight-digits", &["asof current"]),
        ("trino-file-names", &["replay"]),
    ]));
}

#[test]
fn spark_does_not_take_a_backup_for_a_partition() {
    let sandbox = Sandbox::copy_of("tests/data/traps/backup-seen-by-spark");
    sandbox.ok("rollback 2020-06-20 --in-place");
    let names = sandbox.list("history");
    assert!(!names.iter().any(|name| name.starts_with('_') && name.contains('=')), "{names:?}");
}

#[test]
fn times_keep_their_zone_and_spelling() {
    insta::assert_snapshot!(transcript(&[
        ("late-events", &["merge --date 2024-03-03 --order-by ts"]),
        ("epoch-in-a-zone", &["merge --date 2024-03-02 --timezone Asia/Shanghai --ends exclusive"]),
        ("daylight-saving", &["check --timezone America/New_York"]),
        ("parquet-dst", &["asof 2020-06-20"]),
        ("parquet-auckland", &["asof 2020-06-20"]),
        ("parquet-null-end-shanghai", &["asof 2020-06-20"]),
        ("duckdb-infinity-tz", &["asof 2020-06-20"]),
        ("csv-1900-offset", &["asof 2020-06-21"]),
        ("bigquery-utc-2359", &["asof 2020-06-20"]),
        ("sqlserver-997", &["asof 2020-06-20"]),
        ("datetimeoffset", &["merge --date 2020-06-22"]),
        ("oracle-upper", &["merge --date 2020-06-22"]),
        ("oracle-timestamp", &["asof current"]),
        ("db2", &["asof current"]),
        ("pg-lmt", &["asof current"]),
        ("pg-minus-infinity", &["asof current"]),
        ("zone-name", &["asof current"]),
    ]));
}

#[test]
fn whole_files_of_every_format_are_read_or_refused_by_name() {
    const MERGE: &str = "merge --date 2020-06-21 --feed changes";
    insta::assert_snapshot!(transcript(&[
        ("bare-strings-hex", &[MERGE]),
        ("orc-char-hive", &[MERGE]),
        ("parquet-uuid", &[MERGE, "merge --date 2020-06-21 --feed changes --in-place", ALL]),
        ("nested-ambiguous", &[MERGE, "merge --date 2020-06-21 --feed changes --in-place", ALL]),
        ("databricks-sequence", &[ALL]),
        ("parquet-lzo", &[ALL]),
        ("parquet-brotli", &[ALL]),
        ("orc-writer-gmt8", &[ALL]),
        ("orc-nanoseconds", &[ALL]),
        ("history-added-column", &[ALL]),
        ("opencsvserde", &[ALL]),
        ("text-lz4", &["merge --date 2020-06-21 --feed changes --in-place", ALL]),
        ("text-snappy", &[ALL]),
    ]));
}
