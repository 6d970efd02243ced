//! Bad input gets a message with its file, its line and a next step, and exit code 2.

use crate::sandbox::Sandbox;

const HEAD: &str = "id,v,start_date,end_date\r\na,x,2020-01-01,9999-12-31\r\n\r\n";

#[test]
fn a_bad_row_is_named_by_its_line() {
    let cases: [(&[u8], &str); 7] = [
        (b"b,x,2020-01-01\r\n", "short row"),
        (b"b,x,y,2020-01-01,9999-12-31\r\n", "shifted the columns"),
        (b"b,\"x,2020-01-01,9999-12-31\r\nc,x,2020-01-01,9999-12-31\r\n", "never properly closed"),
        (
            b"b,\"x,2020-01-01,9999-12-31\r\nc,\"y\",2020-01-01,9999-12-31\r\n",
            "never properly closed",
        ),
        (b"b,x,2020-02-30,9999-12-31\r\n", "`2020-02-30` is not a date"),
        (b"b,x,20-01-05,9999-12-31\r\n", "`20-01-05` is not a date"),
        (b"b,\xb1\xb1\xbe\xa9,2020-01-01,9999-12-31\r\n", "--encoding gbk"),
    ];
    for (rows, says) in cases {
        let sandbox = Sandbox::new();
        sandbox.write("h.csv", [HEAD.as_bytes(), rows].concat());
        sandbox.refuses("asof current h.csv", &["h.csv:4:", says]);
    }
}

#[test]
fn what_cannot_be_opened_says_why() {
    let files = [
        ("history.csv", HEAD),
        ("empty.csv", ""),
        ("plain.csv", "a,b\n1,2\n"),
        ("book.xlsx", "PK\u{3}\u{4}"),
        ("acid/delta_0000001_0000001_0000/bucket_00000", "x"),
        ("delta/_delta_log/0.json", "{}"),
        ("iceberg/metadata/v1.metadata.json", "{}"),
        ("either.csv", "id,start_date,end_date\na,01/02/2024,\n"),
        ("unsure.csv", "id,eff_date,exp_date\na,2024-01-01,2024-01-05\n"),
        (
            "offsets.csv",
            "id,start_date,end_date\na,2024-01-01T00:00:00+01:00,\nb,2024-07-01T00:00:00+02:00,\n",
        ),
        ("bad/lalian.toml", "key = \"id\"\nfede = \"changes\"\n"),
    ];
    let sandbox = Sandbox::with(&files);
    let cases: [(&str, &[&str]); 15] = [
        ("check nowhere", &["nowhere does not exist"]),
        ("check empty.csv", &["empty.csv is empty"]),
        ("check plain.csv", &["plain.csv", "--start"]),
        ("check book.xlsx", &["no workbook", "unpack"]),
        ("check acid", &["transactional", "INSERT OVERWRITE DIRECTORY"]),
        ("check delta", &["Delta"]),
        ("check iceberg", &["Iceberg"]),
        ("check either.csv", &["either.csv:2", "--date-order"]),
        ("asof 2024-01-05 unsure.csv", &["--ends"]),
        ("check offsets.csv", &["offsets.csv", "+02:00", "--timezone"]),
        ("check bad", &["lalian.toml:2", "fede"]),
        ("check --key userid", &["no column `userid`", "id, v"]),
        ("asof yesterday", &["not a date"]),
        ("asof 2020-02-01..2020-01-01", &["ends before it starts"]),
        ("", &["needs a terminal"]),
    ];
    cases.iter().for_each(|(line, says)| sandbox.refuses(line, says));
}

#[test]
fn a_comma_in_a_partitions_value_is_never_read_as_a_column() {
    let sandbox = Sandbox::with(&[
        ("p/dt=2020-01-01/000000_0", "a,x,y\nb,x,y\nc,x,y\n"),
        ("p/dt=2020-01-02/000000_0", "a,x,y\nb,x, jr,y\nc,x,y\n"),
    ]);
    sandbox.refuses("replay p", &["dt=2020-01-02/000000_0:2", "shifted"]);
}

#[test]
fn control_characters_in_a_message_are_shown_and_not_obeyed() {
    let sandbox = Sandbox::with(&[("h.csv", &format!("{HEAD}b,x,\u{1b}[2J,9999-12-31\n"))]);
    sandbox.refuses("asof current h.csv", &["\\x1b[2J"]);
}

#[cfg(target_os = "linux")]
#[test]
fn input_past_a_limit_is_refused_under_a_memory_cap() {
    let sandbox = Sandbox::with(&[(
        "wide.csv",
        &format!(
            "{}\n",
            (0..5000).map(|column| format!("c{column}")).collect::<Vec<_>>().join(",")
        )
        .repeat(2),
    )]);
    sandbox
        .write("long.csv", [HEAD, "b,", &"x".repeat(9 << 20), ",2020-01-01,9999-12-31\n"].concat());
    let megabyte =
        zstd::encode_all("a,x,2020-01-01,9999-12-31\n".repeat(40_000).as_bytes(), 0).unwrap();
    sandbox.write("bomb.csv.zst", megabyte.repeat(2_000));
    let cases = [
        ("wide.csv", "limit of 4096"),
        ("long.csv", "long.csv:4: a row is longer than the limit of 8 MiB"),
        ("bomb.csv.zst", "limit of 200 times"),
        ("long.csv --max-size 0.001", "limit of 0.001 GiB"),
        ("- < /dev/zero", "a row is longer"),
    ];
    for (arguments, says) in cases {
        let ran = sandbox.shell(&format!("ulimit -v 1500000; lalian check {arguments}"));
        assert!(ran.code == 2 && ran.err.contains(says), "{arguments}: {ran:?}");
    }
}
