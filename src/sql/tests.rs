//! Quoting, refusals and the marks of the phases. `tests/warehouse` runs the SQL itself.

use super::*;
use crate::table::{Column, Ends, Spelling};
use crate::words::Lang;

fn day() -> Day {
    Day::from_ymd(2020, 6, 21).unwrap()
}

fn merge() -> Script {
    Script::Merge { day: day(), keep: None, allow_gaps: false, allow_deletes: false }
}

fn users() -> Warehouse {
    let values = ["userid", "mobile", "regdate"].map(String::from).into();
    let mut schema =
        Schema::new(values, "start_date".into(), "end_date".into(), (0..5).map(Column).collect());
    schema.key = vec![Column(0)];
    Warehouse {
        dialect: Dialect::Spark,
        history: TableName::from_title("userhis"),
        partitions: TableName::from_title("userhis_daily"),
        schema,
        convention: Convention::default(),
        other_open_ends: Vec::new(),
        date_type: None,
        day_column: "dt".into(),
        day_format: DateFormat::Dashed,
        day_offset: 0,
        copies: None,
        feed: Feed::Changes,
        unchanged: Unchanged::Skip,
        deleted_when: None,
        folders: Vec::new(),
        is_external: false,
        computed: Vec::new(),
        filter: None,
        order_by: None,
        created: None,
    }
}

fn users_with(change: impl FnOnce(&mut Warehouse)) -> Warehouse {
    let mut table = users();
    change(&mut table);
    table
}

#[test]
fn names_are_quoted_only_where_they_must_be() {
    let cases = [
        ("start_date", "start_date", "start_date"),
        ("End", "`End`", "\"End\""),
        ("1st", "`1st`", "\"1st\""),
        ("用户 名", "`用户 名`", "\"用户 名\""),
        ("a`\"b", "`a``\"b`", "\"a`\"\"b\""),
    ];
    for (name, spark, duckdb) in cases {
        assert_eq!([Dialect::Spark.name(name), Dialect::Duckdb.name(name)], [spark, duckdb]);
    }
}

#[test]
fn values_stay_on_one_line_and_are_not_substituted() {
    let value = "it's \\ ${x};\n中";
    assert_eq!(Dialect::Spark.text(value), r"'it\'s \\ \u0024{x}\u003B\u000A中'");
    assert_eq!(Dialect::Duckdb.text(value), r"('it''s \ ${x};' || chr(10) || '中')");
}

#[test]
fn table_names_have_parts() {
    let written = |text| TableName::parse(text).map(|table| Dialect::Spark.table(&table)).ok();
    assert_eq!(written("dw.order").as_deref(), Some("dw.`order`"));
    assert_eq!(written("\"a.b\".`c``d`").as_deref(), Some("`a.b`.`c``d`"));
    assert_eq!(written("t; DROP TABLE t").as_deref(), Some("`t; DROP TABLE t`"));
    for bad in ["", "a..b", "a.", "`a", "a.b.c.d"] {
        assert_eq!(written(bad), None, "{bad}");
    }
}

#[test]
fn what_cannot_be_expressed_is_refused_by_name() {
    let day_first = Spelling::learn(&["21/06/2020"], Default::default()).unwrap();
    let marker = crate::table::Role::Generated(crate::table::Generated::DeleteMarker([
        "1".into(),
        "0".into(),
    ]));
    let cases = [
        (users_with(|table| table.feed = Feed::Journal), "--feed journal"),
        (users_with(|table| table.convention.timed = true), "within a day"),
        (users_with(|table| table.convention.start_spelling = day_first), "--date-format"),
        (users_with(|table| table.schema.set_role(Column(2), marker)), "deletes in regdate"),
        (users_with(|table| table.schema.values[1] = "${env:x}".into()), "for a variable"),
        (users_with(|table| table.order_by = Some("a\nb".into())), "control character"),
        (users_with(|table| table.schema.values[1] = "Lalian_open".into()), "Lalian_open"),
        (users_with(|table| table.history = TableName::from_title("changes")), "DB.changes"),
        (users_with(|table| table.partitions = table.history.clone()), "same table"),
        (
            users_with(|table| table.copies = Some(("regdate".into(), DateFormat::Dashed))),
            "date the copies",
        ),
        (
            users_with(|table| {
                table.date_type = Some(DateType::Date);
                table.convention.open_end = Some("9999-99-99".into());
            }),
            "--date-type",
        ),
    ];
    for (table, words) in cases {
        let error = table.script(&merge(), Lang::En).expect_err(words).to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn each_phase_is_a_few_short_lines_together() {
    for table in [
        users(),
        users_with(|table| (table.feed, table.unchanged) = (Feed::Snapshots, Unchanged::Version)),
    ] {
        let lines = table.script(&merge(), Lang::En).unwrap();
        let lit: Vec<&[Line]> = lines
            .chunk_by(|a, b| a.phase == b.phase)
            .filter(|run| run[0].phase.is_some())
            .collect();
        let phases: Vec<Phase> = lit.iter().filter_map(|run| run[0].phase).collect();
        assert_eq!(phases, [Phase::Join, Phase::Close, Phase::Append]);
        assert!(
            lit.iter().all(|run| run.len() <= 8 && run.iter().all(|line| line.text.len() <= 76))
        );
    }
}

#[test]
fn scripts_split_at_the_ends_of_lines() {
    let export = Export {
        paths: ["h".into(), "p".into()],
        limit: 9,
        compares: true,
        from: None,
        through: Some(day()),
        copy: None,
    };
    let asof = Script::AsOf { when: When::Current, copy: None };
    let jobs = [
        Script::Init { day: day() },
        merge(),
        asof,
        Script::Rollback { day: day() },
        Script::Suspects(export),
    ];
    for (dialect, lang) in
        [(Dialect::Spark, Lang::En), (Dialect::Duckdb, Lang::En), (Dialect::Duckdb, Lang::Zh)]
    {
        for job in &jobs {
            let lines = users_with(|table| table.dialect = dialect).script(job, lang).unwrap();
            assert!(lines.last().unwrap().text.ends_with(';'));
            for Line { text, .. } in lines {
                assert!(!text.trim_end_matches(';').contains(';'), "{text}");
                let is_comment = text.trim_start().starts_with("--");
                assert!(!is_comment || !text.contains([';', '\'', '"', '`']), "{text}");
            }
        }
    }
}

#[test]
fn a_date_is_the_end_of_that_day() {
    let at = When::at(day().end());
    assert_eq!(
        users().where_valid(at),
        "WHERE start_date <= '2020-06-21' AND end_date >= '2020-06-21'"
    );
    let mut table = users_with(|table| {
        (table.convention.ends, table.convention.open_end) = (Ends::Exclusive, None)
    });
    table.schema.end = "end".into();
    assert_eq!(
        table.where_valid(at),
        "WHERE start_date <= '2020-06-21' AND (`end` IS NULL OR `end` > '2020-06-21')"
    );
    table.convention.timed = true;
    assert_eq!(
        table.where_valid(at),
        "WHERE start_date < '2020-06-22' AND (`end` IS NULL OR `end` >= '2020-06-22')"
    );
}
