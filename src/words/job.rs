//! What is said of a job, and of the settings that state it.

messages! {
    key_is(columns) => "key {columns}", "主键 {columns}";
    ends_inclusive() => "ends inclusive", "闭区间";
    ends_exclusive() => "ends exclusive", "左闭右开";
    open_is(marker) => "open {marker}", "开链 {marker}";
    feed_changes() => "feed changes", "增量分区";
    feed_snapshots() => "feed snapshots", "全量快照分区";
    feed_journal() => "feed journal", "流水";
    zone_is(zone) => "zone {zone}", "时区 {zone}";
    deleted_when(rule) => "deleted when {rule}", "{rule} 表示删除";
    ignoring(columns) => "ignoring {columns}", "忽略 {columns}";

    overwriting(columns) => "overwriting {columns}", "覆盖 {columns}";
    starts_offset(days) => "starts on the partition's day {days}", "在分区日期 {days} 天生效";
    starts_at_run_time() => "starts when the job runs", "在任务运行时生效";
    starts_at(time) => "starts at {time}", "在 {time} 生效";
    hourly() => "each partition is a run", "每个分区一次任务";
    only_where(condition) => "only where {condition}", "只合并 {condition} 的行";
    last_wins(column) => "a key's last row by {column} wins", "同一个键按 {column} 取最后一行";
    every_row_opens() => "every row opens a version", "每一行都开新版本";
    created_guard(column) => "rows wait for their {column}", "{column} 未到的行不合并";
    first_load_starts(time) => "the first load starts at {time}", "首次装载从 {time} 生效";
    first_versions_start(time) => "first versions start at {time}", "首个版本从 {time} 生效";
    returns_without_gap() => "a key that returns leaves no gap", "删除后重现的键不留空档";
    last_event_only() => "one version per key and run", "每个键每次任务最多一个版本";

    role_key() => "key", "主键";
    role_tracked() => "tracked", "变化即开新版本";
    role_carried() => "carried: a change opens no version", "只保存，变化不开新版本";
    role_overwritten() => "overwritten in every version", "覆盖所有版本";
    role_overwritten_while_open() => "overwritten in the open version", "只覆盖开链版本";
    role_opaque() =>
        "looked up or masked: not compared, and cannot be written",
        "查表或脱敏所得：不比对，也无法写入";
    role_unknown() =>
        "unknown: not compared, and cannot be written",
        "来源不明：不比对，也无法写入";
    role_surrogate_key() => "surrogate key", "代理键";
    role_row_id() => "row id", "行标识";
    role_version_number() => "version number", "版本号";
    role_current_flag() => "current flag", "当前标志";
    role_delete_marker() => "delete marker", "删除标记";
    role_load_time() => "load time", "装载时间";
    role_copy_of_start() => "copy of the start", "开始时间的副本";
    role_copy_of_end() => "copy of the end", "结束时间的副本";
}

errors! {
    Usage:
    bad_settings(why) => "bad setting: {why}", "设置有误：{why}",
        hint "the keys are the table options of `lalian --help`, as in key = [\"userid\"]",
             "可用的键就是 `lalian --help` 中的表选项，例如 key = [\"userid\"]";
    needs_quotes() => "a name or value in other letters than ASCII has no quotes", "含中文等字符的名称或值没有加引号",
        hint "put it in plain double quotes, as in \"毛利\" = \"售价 - 进价\"",
             "请加上英文双引号，例如 \"毛利\" = \"售价 - 进价\"";
    not_a_date(text) => "`{text}` is not a date", "`{text}` 不是日期",
        hint "write it like 2020-06-21 or \"2020-06-21 09:30\"",
             "请写成 2020-06-21 或 \"2020-06-21 09:30\" 的形式";
    typed_either_order(text) =>
        "`{text}` may have the day first or the month first",
        "无法判断 `{text}` 是日在前还是月在前",
        hint "write it like 2020-06-21, or give --date-order",
             "请写成 2020-06-21 的形式，或加上 --date-order";
    unknown_zone(text) => "`{text}` is not a time zone", "`{text}` 不是时区",
        hint "write it like Asia/Shanghai, UTC or +08:00",
             "请写成 Asia/Shanghai、UTC 或 +08:00 的形式";
    unknown_encoding(text) => "`{text}` is not a known encoding", "无法识别编码 `{text}`",
        hint "try utf-8, gbk, gb18030, big5, utf-16le or latin1",
             "可以试试 utf-8、gbk、gb18030、big5、utf-16le 或 latin1";
    bad_delimiter(text) => "`{text}` cannot be a delimiter", "`{text}` 不能作为分隔符",
        hint "give one ASCII character, or tab, or \\001", "请给出单个 ASCII 字符，或 tab、\\001";
    unknown_column(name, flag, known) =>
        "{flag}: there is no column `{name}`",
        "{flag}：没有名为 `{name}` 的列",
        hint "the columns are {known}; files without a header get names from --columns",
             "现有的列：{known}；没有表头的文件可用 --columns 命名";
    not_a_condition(text, flag) =>
        "{flag} takes COL=VALUE, not `{text}`",
        "{flag} 需要 列名=值，而不是 `{text}`",
        hint "for example, {flag} city=Beijing", "例如 {flag} city=北京";
    journal_needs_order() =>
        "a journal needs a column that dates its rows",
        "流水表需要一列来确定每行的时间",
        hint "name it with --order-by COLUMN", "请用 --order-by 列名 指定";
    bad_expression(setting, sql, why) =>
        "{setting}: `{sql}` is not an expression ({why})",
        "{setting}：`{sql}` 不是有效的表达式（{why}）",
        hint "write SQL such as concat(substr(nick, 1, 1), '*'), with backticks around a name \
              that has spaces",
             "请写成 concat(substr(nick, 1, 1), '*') 这样的 SQL；含空格的列名用反引号括起来";
    unsupported_sql(setting, sql, known) =>
        "{setting}: lalian cannot compute `{sql}`",
        "{setting}：lalian 无法计算 `{sql}`",
        hint "use operators, CASE and these functions: {known}",
             "可以使用运算符、CASE 和这些函数：{known}";
    pattern_unshown(name) =>
        "the values of {name} do not show how it is generated",
        "从 {name} 的取值看不出它是如何生成的",
        hint "check the kind that `generated` names, or leave the column out of lalian.toml",
             "请检查 generated 指定的类型，或把该列从 lalian.toml 中去掉";
}

errors! {
    Ambiguous:
    unknown_day_zone(text) =>
        "the table does not show in which zone its days begin, and has times such as `{text}`",
        "表中有 `{text}` 这样的时间，但看不出日期按哪个时区划分",
        hint "name the zone, as in --timezone Asia/Shanghai",
             "请指定时区，例如 --timezone Asia/Shanghai";
}

errors! {
    Input:
    no_key_column() =>
        "the table has only a start and an end, and no column for a key",
        "表里只有开始和结束两列，没有主键列",
        hint "a zipper table needs a key; export it with one",
             "拉链表必须有主键，请连同主键一起导出";
}
