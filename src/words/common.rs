//! Words that every part of the program uses.

messages! {
    error(message) => "error: {message}", "错误：{message}";
    hint(message) => "hint: {message}", "提示：{message}";
    note(message) => "note: {message}", "注意：{message}";
    comma() => ", ", "、";
    open() => "open", "开链";
    start() => "start", "开始";
    end() => "end", "结束";
    source() => "from", "来源";
    and_more(count) => "and {count} more", "等，另有 {count} 个";
    span(first, last) => "{first} to {last}", "{first} 至 {last}";
}

counts! {
    keys => "key", "keys", "个键";
    rows => "row", "rows", "行";
    days => "day", "days", "天";
    runs => "run", "runs", "次任务";
    versions => "version", "versions", "个版本";
    columns => "column", "columns", "列";
    causes => "cause", "causes", "个原因";
}

messages! {
    hours(count) => "{count} h", "{count} 小时";
    minutes(count) => "{count} min", "{count} 分钟";
    seconds(count) => "{count} s", "{count} 秒";
}

/// A length of time in microseconds, in the largest unit that it fills.
pub fn duration(micros: i64) -> super::Text {
    let in_seconds = micros.unsigned_abs() as f64 / 1e6;
    let rounded = |value: f64| (value * 10.0).round() / 10.0;
    match in_seconds {
        86_400.0.. => days((in_seconds / 86_400.0).round() as u64),
        3600.0.. => hours(rounded(in_seconds / 3600.0)),
        60.0.. => minutes((in_seconds / 60.0).round()),
        1.0.. => seconds(rounded(in_seconds)),
        _ => seconds(in_seconds),
    }
}
