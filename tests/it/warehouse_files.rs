//! Tables as Spark, Hive, Beeline, dbt, dlt and SQLMesh really wrote them, opened with no options.

use crate::sandbox::{Ran, Sandbox, project};

fn run(command: &str, name: &str) -> Ran {
    Sandbox::new().run(&format!("{command} '{}'", project("tests/data").join(name).display()))
}

#[test]
fn each_mistake_of_the_two_jobs_is_named_and_confirmed() {
    let verdicts: [(&str, &[&str]); 18] = [
        ("article1_clean", &[]),
        ("article1_unchanged_row", &[]),
        ("article1_dup_key", &["duplicate-key 2020-06-21"]),
        ("article1_loaded_twice", &["loaded-twice 2020-06-22"]),
        ("article1_null_key", &["null-key 2020-06-21"]),
        ("article1_out_of_order", &["out-of-order 2020-06-21"]),
        ("article1_rerun_last", &["run-twice 2020-06-22"]),
        ("article1_rerun_old_day", &["rerun-old-day 2020-06-21"]),
        ("article1_skipped_day", &["skipped-day 2020-06-21"]),
        (
            "article1_three_faults",
            &["skipped-day 2020-06-28", "duplicate-key 2020-06-26", "run-twice 2020-06-24"],
        ),
        ("article2_clean", &[]),
        ("article2_rerun", &[]),
        ("article2_died_midway", &["died-midway 2020-04-08"]),
        ("article2_dup_key", &["duplicate-key 2020-04-07"]),
        ("article2_guard_drops", &["rows-dropped 2020-04-07"]),
        ("article2_out_of_order", &["history-lost 2020-04-08"]),
        ("article2_skipped_day", &["history-lost 2020-04-08"]),
        ("article2_unchanged_null_key", &["null-key 2020-04-07"]),
    ];
    for (name, causes) in verdicts {
        let ran = run("check --format json", name);
        assert_eq!(
            (ran.causes(), ran.code),
            (causes.iter().map(|cause| cause.to_string()).collect(), (!causes.is_empty()).into()),
            "{name}"
        );
    }
    assert_eq!(run("check --format json", "article1_unchanged_row").kinds(), ["redundant"]);
    assert_eq!(run("check --created col5", "article2_guard_drops").code, 0);
}

#[test]
fn a_history_alone_names_what_its_symptoms_allow() {
    let verdicts = [
        ("article1_dup_key", "duplicate-key 2020-06-21?"),
        ("article1_loaded_twice", "loaded-twice 2020-06-22?"),
        ("article1_null_key", "null-key 2020-06-21?"),
        ("article1_out_of_order", "out-of-order 2020-06-21?"),
        ("article1_rerun_last", "run-twice 2020-06-22?"),
        ("article1_rerun_old_day", "rerun-old-day 2020-06-21?"),
    ];
    for (name, cause) in verdicts {
        assert_eq!(
            run("check --format json", &format!("{name}/history")).causes(),
            [cause],
            "{name}"
        );
    }
}

#[test]
fn every_form_gives_the_same_rows() {
    let expected = std::fs::read_to_string(project("tests/data/members.csv")).unwrap();
    let names = std::fs::read_dir(project("tests/data"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let tables = names.filter(|name| {
        ["hive_", "spark_", "parquet_", "orc_"].iter().any(|kind| name.starts_with(kind))
            && name != "hive_text_comma"
    });
    let consoles =
        ["csv2", "csv2_quoted", "table", "tsv2"].map(|form| format!("console_beeline/{form}.txt"));
    let others = [
        "console_df_show/show_full.txt",
        "console_spark_sql/no_header.txt",
        "console_spark_sql/with_header.txt",
    ]
    .map(String::from);
    for name in tables.chain(consoles).chain(others) {
        // Values stay as each engine spelled them, and Spark's CSV has only milliseconds.
        let plain = |text: &str| {
            let rows = text
                .split_once('\n')
                .unwrap_or_default()
                .1
                .replace(".000Z", "")
                .replace("Z,", ",")
                .replace(".0,", ",")
                .replace(".123456", ".123");
            (1..=29).fold(rows, |rows, day| {
                rows.replace(&format!("-{day:02}T"), &format!("-{day:02} "))
            })
        };
        assert_eq!(
            plain(&run("asof 2024-01-01..2024-12-31", &name).out),
            plain(&expected),
            "{name}"
        );
        let check = run("check --format json", &name);
        let days = if project("tests/data").join(&name).join("daily").exists() { 5 } else { 0 };
        assert_eq!(
            (check.code, check.json()["verified"].as_array().unwrap().len()),
            (0, days),
            "{name}"
        );
    }
    assert_eq!(run("asof current", "snappy_multiblock").out.lines().count(), 20_001);
}

#[test]
fn lossy_forms_are_refused_by_name() {
    let refusals = [
        ("hive_text_comma", "shifted the columns"),
        ("console_df_show/show_default.txt", "cut this cell short"),
        ("console_df_show/show_vertical.txt", "vertical"),
        ("console_beeline/vertical.txt", "vertical"),
        ("console_beeline/csv.txt", "single quotes"),
    ];
    for (name, says) in refusals {
        let ran = run("check", name);
        assert!(ran.code == 2 && ran.err.contains(says), "{name}: {ran:?}");
    }
}

#[test]
fn other_tools_histories_pass_but_for_dbts_own_overlaps() {
    let names = std::fs::read_dir(project("tests/data"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    for name in
        names.filter(|name| ["dbt_", "dlt_", "sqlmesh_"].iter().any(|tool| name.starts_with(tool)))
    {
        let overlaps =
            ["dbt_timestamp_invalidate", "dbt_timestamp_new_record"].contains(&name.as_str());
        for path in [name.clone(), format!("{name}/history.parquet")] {
            let ran = run("check --format json", &path);
            assert_eq!(
                (ran.code, ran.kinds().contains(&"overlap".into())),
                (overlaps.into(), overlaps),
                "{path}"
            );
        }
        let causes = run("check --format json", &name).causes();
        assert!(causes.iter().all(|cause| cause.starts_with("wrong-date")), "{name}: {causes:?}");
        let verified =
            run("check --format json", &name).json()["verified"].as_array().unwrap().len();
        // For some of these jobs the last day changes nothing, so nothing shows that it ran.
        assert!(verified >= 4, "{name}");
    }
    assert!(
        !run("asof current", "dbt_check_new_record").out.contains("007,"),
        "a delete marker is not a row"
    );
}

#[test]
fn a_cut_file_of_any_format_is_refused_and_a_damaged_one_never_crashes() {
    let mut random = fastrand::Rng::with_seed(1);
    for name in [
        "hive_text_gzip",
        "hive_text_deflate",
        "hive_text_bzip2",
        "hive_text_snappy",
        "hive_orc",
        "spark_orc",
        "spark_parquet",
    ] {
        let sandbox = Sandbox::copy_of(&format!("tests/data/{name}/history"));
        let part = sandbox
            .list("")
            .into_iter()
            .max_by_key(|part| sandbox.path(part).metadata().unwrap().len())
            .unwrap();
        let whole = std::fs::read(sandbox.path(&part)).unwrap();
        for cut in [whole.len() / 2, whole.len() - 3] {
            sandbox.write(&part, &whole[..cut]);
            sandbox.refuses("asof current .", &[&part, "cut short or corrupt"]);
        }
        for _ in 0..12 {
            let mut damaged = whole.clone();
            damaged[random.usize(..whole.len())] = random.u8(..);
            sandbox.write(&part, damaged);
            assert!([0, 2].contains(&sandbox.run("asof current .").code), "{name}");
        }
    }
}
