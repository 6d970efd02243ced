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
    causes => "cause", "causes", "个原因";
}
