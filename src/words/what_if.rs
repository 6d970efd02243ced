//! What a day did, in each mistake that can be tried in the explorer.

messages! {
    twice() => "ran twice", "跑了两次";
    skip() => "never ran", "漏跑";
    swap(other) => "swapped places with {other}", "与 {other} 颠倒了顺序";
    double(key) => "had key {key} twice", "分区里键 {key} 出现两次";
    close_all() => "dropped the open-row condition, from then on", "起，闭链时不再限定开链记录";
    rerun(last) => "ran again after {last}", "在 {last} 之后被重跑";
    load_twice() => "had its partition loaded twice", "的分区被重复加载";
    never_close() => "looked for the wrong open end, from then on", "起，按错误的开链标记查找";
    off_by_one() => "closed a day off, from then on", "起，闭链日期差一天";
    null_blind() => "compared with <>, blind to NULL, from then on", "起，用 <> 比较，看不到 NULL";
    die() => "died between closing and appending", "在闭链之后、开链之前失败";
    lose_history() => "started from an empty history", "从空表开始合并";
    miss_deletes() => "stopped closing deleted keys", "起，不再给已删除的键闭链";
    keep_null_keys() => "let in NULL keys, from then on", "起，不再过滤 NULL 主键";
    cut_short(key) => "read its partition only up to key {key}", "只读到分区里的键 {key} 之前";
    turn_null(column) => "turned {column} into NULL, from then on", "起，{column} 被写成 NULL";
    ignore(column) => "stopped comparing {column}", "起，不再比较 {column}";
    first_event() => "took each key's first event, from then on", "起，每个键取第一条事件";
    day_early() => "dated its versions a day early", "的版本日期早了一天";
    read_other(day) => "read the partition of {day}", "读了 {day} 的分区";
    close_without(column) => "closed without matching {column}", "闭链时没有关联 {column}";
    fan_out(column, value) =>
        "joined a lookup that has {column} {value} twice",
        "关联的维表里 {column} {value} 有两条";
    never_reopen() => "left returning keys closed, from then on", "起，重新出现的键不再开链";
    second_clock() => "read the clock again to close, from then on", "起，闭链时重新读取时钟";
    always_open() => "found every row changed, from then on", "起，把每一行都当作有变化";
    reopen_alike() =>
        "reopened old versions that match, from then on",
        "起，值相同的旧版本被重新开链";
}
