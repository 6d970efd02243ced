//! Files as people save them give the same result as clean ones.

use std::io::Write;

use crate::sandbox::Sandbox;

const CLEAN: &str = "id,city,start_date,end_date\n001,北京,2020-06-01,2020-06-20\n001,\"上海, 浦东\",2020-06-21,9999-12-31\n002,,2020-06-02,9999-12-31\n";

/// The key and the city of each row valid on two days.
fn cities(bytes: impl AsRef<[u8]>, flags: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    sandbox.write("h.csv", bytes);
    let rows = |day| {
        sandbox
            .run(&format!("asof {day} h.csv --format json {flags}"))
            .json()
            .as_array()
            .unwrap()
            .clone()
    };
    let cell = |row: &serde_json::Value, name: &str| {
        row.as_object()
            .unwrap()
            .iter()
            .find(|(column, _)| column.eq_ignore_ascii_case(name))
            .unwrap()
            .1
            .to_string()
    };
    ["2020-06-20", "2020-06-21"]
        .into_iter()
        .flat_map(rows)
        .map(|row| cell(&row, "id") + &cell(&row, "city"))
        .collect()
}

fn expected() -> [&'static str; 4] {
    [r#""001""北京""#, r#""002"null"#, r#""001""上海, 浦东""#, r#""002"null"#]
}

#[test]
fn punctuation_and_surroundings_do_not_matter() {
    let with =
        |separator: &str| CLEAN.replace(", ", "\0").replace(',', separator).replace('\0', ", ");
    let forms = [
        CLEAN.to_owned(),
        with(";"),
        with("\t"),
        with("|"),
        with(", "),
        format!("sep=;\n{}", with(";")),
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().to_owned(),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace('\n', "\n\n,,,\n  \n"),
        format!("User history\nExported,2020-07-01\n\n{CLEAN}"),
        format!("User history,,,\n{CLEAN}"),
        format!("# exported by the nightly job\n{CLEAN}"),
        CLEAN.replace("002,", "id,city,start_date,end_date\n002,"),
        CLEAN.replace("id,city,start_date,end_date", " ID ,City,Start Date,END-DATE"),
        CLEAN.replace("id,city,start_date,end_date", "t.id,t.city,t.生效日期,t.失效日期"),
        "\"id\",\"city\",\"start_date\",\"end_date\"\n\"001\",\"北京\",\"2020-06-01\",\"2020-06-20\"\n\"001\",\"上海, 浦东\",\"2020-06-21\",\"9999-12-31\"\n\"002\",\"\",\"2020-06-02\",\"9999-12-31\"\n".into(),
        "end_date,city,start_date,id\n2020-06-20,北京,2020-06-01,001\n9999-12-31,\"上海, 浦东\",2020-06-21,001\n9999-12-31,,2020-06-02,002\n".into(),
        CLEAN.replace(",,", ",NULL,").replace("9999-12-31", "NULL"),
        CLEAN.replace(",,", ",\\N,"),
    ];
    for form in forms {
        assert_eq!(cities(&form, ""), expected(), "{form}");
    }
}

#[test]
fn dates_and_open_ends_may_be_spelled_in_many_ways() {
    let days = ["2020-06-01", "2020-06-02", "2020-06-20", "2020-06-21"];
    let patterns = [
        "%Y%m%d",
        "%Y/%-m/%-d",
        "%Y年%-m月%-d日",
        "%d.%m.%Y",
        "%-m/%-d/%Y",
        "%d-%b-%Y",
        "%F 00:00:00.000",
        "%FT00:00:00+08:00",
    ];
    let open_ends = [
        "99991231",
        "9999-99-99",
        "",
        "2099-12-31",
        "4712-12-31",
        "3000-01-01",
        "9999-12-31 23:59:59",
        "9999-01-01",
    ];
    for (pattern, open_end) in patterns.into_iter().zip(open_ends) {
        let spell =
            |day: &str| day.parse::<chrono::NaiveDate>().unwrap().format(pattern).to_string();
        let form = days.iter().fold(CLEAN.replace("9999-12-31", open_end), |text, day| {
            text.replace(day, &spell(day))
        });
        assert_eq!(cities(&form, ""), expected(), "{form}");
    }
    assert_eq!(cities(CLEAN.replace("2020-06-20", "2020-06-21"), ""), expected());
    assert_eq!(cities(CLEAN.replace("2020-06-20", "2020-06-20 23:59:59"), ""), expected());
    assert_eq!(
        cities(CLEAN.replace("9999-12-31", "2050-01-01"), "--open-end 2050-01-01"),
        expected()
    );
}

#[test]
fn months_and_years_are_whole_periods() {
    for (rows, inside) in [
        ("a,x,2020-01,2020-02\na,y,2020-03,9999-12", "2020-02-29"),
        ("a,x,2018,2019\na,y,2020,9999", "2019-12-31"),
    ] {
        let sandbox =
            Sandbox::with(&[("history.csv", &format!("id,v,start_date,end_date\n{rows}\n"))]);
        assert!(sandbox.ok(&format!("asof {inside}")).contains("\na,x,"), "{rows}");
        assert!(sandbox.run("check --format json").kinds().is_empty(), "{rows}");
    }
}

#[test]
fn encodings_and_codecs() {
    let utf16: Vec<u8> =
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(cities(utf16, ""), expected());
    assert_eq!(cities(encoding_rs::GBK.encode(CLEAN).0, "--encoding gbk"), expected());
    assert_eq!(cities(zstd::encode_all(CLEAN.as_bytes(), 0).unwrap(), ""), expected());
    let member = |text: &str| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        encoder.write_all(text.as_bytes()).unwrap();
        encoder.finish().unwrap()
    };
    assert_eq!(cities([member(&CLEAN[..28]), member(&CLEAN[28..])].concat(), ""), expected());
    let sandbox = Sandbox::with(&[("h.csv", CLEAN)]);
    assert_eq!(
        sandbox.shell("cat h.csv | lalian asof current -").out,
        sandbox.ok("asof current h.csv")
    );
}

#[test]
fn what_shows_only_late_in_a_file_applies_to_all_of_it() {
    let filler: String = (0..30_000).map(|key| format!("k{key},\"a\nb\",03/04/2020,\n")).collect();
    let sandbox = Sandbox::with(&[(
        "history.csv",
        &format!(
            "id,v,start_date,end_date\n{filler}y,,03/25/2020,\nz,\"say \\\"hi\\\"\",03/25/2020,\n"
        ),
    )]);
    assert_eq!(sandbox.ok("asof 2020-03-04").matches("\"a\nb\"").count(), 30_000);
    assert!(sandbox.ok("show z").ends_with("z,\"say \"\"hi\"\"\",03/25/2020,,history.csv:60003\n"));
}

#[test]
fn partitions_may_be_laid_out_in_many_ways_and_change_their_columns() {
    let expected =
        "id,v,w,start_date,end_date\na,x,,2020-06-20,2020-06-20\na,y,1,2020-06-21,9999-12-31\n";
    let layouts = [
        ["p/dt=2020-06-20/a.csv", "p/dt=2020-06-21/a.csv"],
        ["p/2020-06-20.csv", "p/2020-06-21.CSV"],
        ["p/user_info_20200620/a.csv", "p/user_info_20200621/HIVE_UNION_SUBDIR_1/a.csv"],
        ["p/year=2020/month=6/day=20/a.csv", "p/year=2020/month=6/day=21/a.csv"],
        ["p/users0620.csv", "p/users0621.csv"],
    ];
    for [first, second] in layouts {
        let sandbox = Sandbox::with(&[
            (first, "id,v\na,x\n"),
            (second, "W;V;ID\n1;y;a\n"),
            ("p/_SUCCESS", ""),
            ("p/.a.crc", "junk"),
        ]);
        assert_eq!(sandbox.ok("replay p --year 2020").to_lowercase(), expected, "{first}");
    }
    let sandbox = Sandbox::with(&[("all.csv", "dt,id,v,w\n2020-06-21,a,y,1\n2020-06-20,a,x,\n")]);
    assert_eq!(sandbox.ok("replay all.csv"), expected);
}

#[test]
fn a_name_without_a_year_takes_it_from_the_other_inputs() {
    let sandbox = Sandbox::new();
    ["20", "21", "22"].iter().for_each(|day| {
        sandbox.copy(&format!("sample-data/userhis/partitions/dt=2020-06-{day}"), "p")
    });
    assert!(sandbox.ok("replay p").ends_with("006,13733333333,2020-06-22,2020-06-22,9999-12-31\n"));
    Sandbox::with(&[("p/users0620.csv", "id,v\na,x\n")])
        .refuses("replay p", &["no year", "--year"]);
}

#[test]
fn a_history_in_dated_folders_is_a_union_or_copies() {
    let union = Sandbox::with(&[
        ("h/dt=2020-01-01/000000_0", "a\tx\t2020-01-01\t2020-01-01\n"),
        ("h/dt=9999-12-31/000000_0", "a\ty\t2020-01-02\t9999-12-31\n"),
    ]);
    assert_eq!(union.ok("show a h").lines().count(), 3);
    let copies = Sandbox::copy_of("tests/data/hive_partitioned_date_id");
    assert_eq!(
        copies.ok("asof current --copy 2024-02-28"),
        copies
            .ok("rollback 2024-02-28")
            .lines()
            .filter(|line| !line.ends_with("-27"))
            .map(|line| format!("{line}\n"))
            .collect::<String>()
    );
}

#[test]
fn the_key_is_the_columns_under_which_rows_form_chains() {
    let cases = [
        (
            "id,customer_id,v",
            "1,c1,x,2020-01-01,2020-01-01\n2,c1,y,2020-01-02,9999-12-31\n3,c2,x,2020-01-01,9999-12-31",
            r#"["customer_id"]"#,
        ),
        ("name,user_id", "x,1,2020-01-01,2020-01-01\ny,1,2020-01-02,9999-12-31", r#"["user_id"]"#),
        (
            "shop,item,price",
            "s,a,1,2020-01-01,2020-01-01\ns,a,2,2020-01-02,9999-12-31\ns,b,3,2020-01-01,9999-12-31\ns,c,4,2020-01-01,9999-12-31\n\
                t,a,1,2020-01-01,9999-12-31\nt,b,3,2020-01-01,9999-12-31\nt,c,4,2020-01-01,9999-12-31",
            r#"["shop", "item"]"#,
        ),
        (
            "id,v",
            "a,x,2020-01-01,9999-12-31\na,y,2020-01-02,9999-12-31\na,z,2020-01-02,9999-12-31",
            r#"["id"]"#,
        ),
    ];
    for (columns, rows, key) in cases {
        let history = format!("{columns},start_date,end_date\n{rows}\n");
        let job = Sandbox::with(&[("history.csv", &history)]).run("job --format json").json();
        assert_eq!(job["job"]["key"].to_string(), key.replace(' ', ""), "{columns}");
    }
}

#[test]
fn two_spellings_are_equal_only_in_a_column_that_is_always_respelled() {
    let rows = |values: [&str; 4], dates: &str| -> String {
        (1..).zip(values).map(|(id, value)| format!("{id},{value}{dates}\n")).collect()
    };
    let stored = rows(["1438.20", "7.50", "3.00", "9.10"], ",2020-01-01,9999-12-31");
    let sandbox = Sandbox::with(&[("history.csv", &format!("id,n,start_date,end_date\n{stored}"))]);
    for (values, code) in
        [(["1438.2", "7.5", "3", "9.1"], 0), (["1438.20", "7.50", "3.00", "9.1"], 1)]
    {
        sandbox.write("partitions/2020-01-01.csv", format!("id,n\n{}", rows(values, "")));
        assert_eq!(sandbox.run("check").code, code, "{values:?}");
    }
}

#[test]
fn any_bytes_are_read_or_refused_without_a_crash() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(7));
    let seeds = [
        CLEAN.to_owned(),
        "+--+--+\n|id|start|end|\n+--+--+\n|a|2020-01-01|null|\n".into(),
        "a\u{1}\\N\u{1}20200101\u{1}99991231\n".into(),
    ];
    let pieces: [&[u8]; 14] = [
        b"\"", b"\\", b",", b"\n", b"\r", b"\0", b"\x01", b"\xff", b"|", b"\\N", b"9999", b"-",
        b" ", b"\t",
    ];
    for round in 0..std::env::var("LALIAN_TRIALS").map_or(150, |count| count.parse().unwrap()) {
        let mut bytes = seeds[round % 3].clone().into_bytes();
        for _ in 0..random.usize(1..6) {
            let at = random.usize(..=bytes.len());
            bytes.splice(
                at..(at + random.usize(..4)).min(bytes.len()),
                pieces[random.usize(..pieces.len())].iter().copied(),
            );
        }
        sandbox.write("history.csv", &bytes);
        sandbox.write("partitions/2020-06-21.csv", &bytes[..bytes.len() / 2]);
        let command = [
            "check",
            "asof 2020-06-21",
            "repair",
            "check history.csv",
            "replay partitions",
            "convert journal",
            "merge --date 2020-06-21",
        ][round % 7];
        assert!(
            (0..=3).contains(&sandbox.run(command).code),
            "{command}: {:?}",
            String::from_utf8_lossy(&bytes)
        );
    }
}
