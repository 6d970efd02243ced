//! What column names suggest about the role of a column. They propose and break ties, and no more.

use super::Schema;

/// The columns that `convert` adds to a journal or an incremental table, which replay knows.
pub const CHANGE_TYPE: &str = "change_type";
pub const CHANGE_TIME: &str = "change_time";
pub const DELETE: &str = "delete";

/// Start and end columns that tools write, which outrank any others.
const TOOL_PAIRS: [(&str, &str); 3] =
    [("dbtvalidfrom", "dbtvalidto"), ("dltvalidfrom", "dltvalidto"), ("startat", "endat")];
const STARTS: [&str; 12] = [
    "start",
    "begin",
    "from",
    "eff",
    "effective",
    "since",
    "开始",
    "生效",
    "起始",
    "开链",
    "有效起",
    "strt",
];
const ENDS: [&str; 15] = [
    "end",
    "to",
    "exp",
    "expiry",
    "expire",
    "expiration",
    "until",
    "thru",
    "结束",
    "失效",
    "终止",
    "截止",
    "闭链",
    "关链",
    "有效止",
];
const DAYS: [&str; 14] = [
    "dt",
    "ds",
    "pt",
    "dateid",
    "partitiondate",
    "datadate",
    "bizdate",
    "etldate",
    "snapshotdate",
    "statdate",
    "loaddate",
    "day",
    "date",
    "日期",
];

/// A name's words in lower case, split at separators and capitals.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for c in name.chars() {
        spaced.extend((c.is_uppercase() && after_lower).then_some(' '));
        spaced.extend(c.to_lowercase());
        after_lower = c.is_lowercase();
    }
    spaced
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}

fn mentions(name: &str, stems: &[&str]) -> bool {
    let is_stem = |word: &str, stem: &&str| {
        let rest = word.strip_prefix("valid").unwrap_or(word).strip_prefix(stem);
        rest.is_some_and(|rest| ["", "date", "dt", "time", "ts"].contains(&rest))
            || (!stem.is_ascii() && word.contains(stem))
    };
    words(name).iter().any(|word| stems.iter().any(|stem| is_stem(word, stem)))
}

pub fn is_start(name: &str) -> bool {
    mentions(name, &STARTS) && !is_end(name)
}

pub fn is_end(name: &str) -> bool {
    mentions(name, &ENDS)
}

pub fn is_tool_pair(start: &str, end: &str) -> bool {
    TOOL_PAIRS.contains(&(&Schema::fold(start), &Schema::fold(end)))
}

/// How surely two names are a history's own start and end, and not a contract's, say.
pub fn pair_rank(start: &str, end: &str) -> u8 {
    let is_plain = |name: &str| {
        words(name).len() <= 2
            && words(name)
                .first()
                .is_some_and(|word| mentions(word, &STARTS) || mentions(word, &ENDS))
    };
    match words(end).first().map(String::as_str) {
        _ if is_tool_pair(start, end) => 4,
        Some("dw" | "scd" | "valid" | "row" | "etl" | "record") => 3,
        _ if is_plain(start) && is_plain(end) => 2,
        _ => 1,
    }
}

pub fn is_id(name: &str) -> bool {
    let last = words(name).pop().unwrap_or_default();
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| last.ends_with(ending));
    ["key", "pkey", "pk", "no", "code", "sku", "uuid"].contains(&last.as_str())
        || (ends_in(&["id", "编号", "编码", "代码", "主键", "账号", "工号"])
            && !ends_in(&["paid", "valid"]))
}

/// Columns that the job writes about a row, and that say nothing about its key.
pub fn is_bookkeeping(name: &str) -> bool {
    let (words, folded) = (words(name), Schema::fold(name));
    words.len() > 1 && ["dbt", "dlt", "etl", "scd"].contains(&words[0].as_str())
        || words.last().is_some_and(|last| last == "sk")
        || ["surrogate", "代理键", "rowhash", "hashdiff", "rowmd5"]
            .iter()
            .any(|part| folded.contains(part))
        || ["dt", "ds", "loaddate", "loadtime", "loadts", "dwloadtime", "dwinserttime"]
            .contains(&folded.as_str())
}

pub fn is_surrogate(name: &str) -> bool {
    let folded = Schema::fold(name);
    words(name).last().is_some_and(|last| last == "sk")
        || ["surrogate", "代理键"].iter().any(|part| folded.contains(part))
}

pub fn is_version_number(name: &str) -> bool {
    words(name).iter().any(|word| {
        ["version", "ver", "revision", "rev", "bbh"].contains(&word.as_str())
            || word.contains("版本")
    })
}

pub fn is_load_time(name: &str) -> bool {
    words(name).iter().any(|word| {
        ["load", "loaded", "dw", "ingested"].contains(&word.as_str())
            || word.contains("加载")
            || word.contains("入库")
    })
}

/// Columns that only say when a row was last touched.
pub fn is_audit_time(name: &str) -> bool {
    let folded = Schema::fold(name);
    ["update", "modif", "更新", "修改"].iter().any(|part| folded.contains(part))
}

pub fn is_current_flag(name: &str) -> bool {
    let folded = Schema::fold(name);
    let bare = folded.trim_start_matches("dw").trim_start_matches("scd").trim_start_matches("is");
    [
        "current",
        "currentflag",
        "currentind",
        "currentrow",
        "currflag",
        "currind",
        "latest",
        "是否当前",
        "是否最新",
        "当前标志",
    ]
    .contains(&bare)
}

/// Names that may be a flag for open rows, or as well an attribute of the key.
pub fn may_be_current_flag(name: &str) -> bool {
    ["isactive", "activeflag", "isvalid", "validflag", "dp", "status", "是否有效"]
        .contains(&Schema::fold(name).as_str())
}

pub fn is_delete_marker(name: &str) -> bool {
    Schema::fold(name) == "dbtisdeleted"
}

/// Names for the kind of change, as change-data capture writes it.
pub fn is_operation(name: &str) -> bool {
    let name = name.rsplit('.').next().unwrap_or(name);
    [
        "op",
        "type",
        "action",
        "event",
        "eventtype",
        "rowkind",
        "optype",
        "operation",
        "cdcop",
        "cdcoperation",
        "changetype",
        "opflag",
        "操作类型",
    ]
    .contains(&Schema::fold(name).as_str())
}

pub fn is_deleted_flag(name: &str) -> bool {
    [
        "isdeleted",
        "isdelete",
        "isdel",
        "deleted",
        "delflag",
        "deleteflag",
        "fivetrandeleted",
        "是否删除",
    ]
    .contains(&Schema::fold(name).as_str())
}

/// The columns that may hold a partition row's day, likeliest first.
pub fn day_columns(names: &[String]) -> impl Iterator<Item = &String> {
    DAYS.iter().filter_map(|day| names.iter().find(|name| Schema::fold(name) == *day))
}

/// Names for columns that have none.
pub fn numbered(index: usize) -> String {
    format!("col{}", index + 1)
}
