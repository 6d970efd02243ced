//! What is said about opening, merging and mending a table.

messages! {
    key_is(columns) => "key {columns}", "主键 {columns}";
    ends_inclusive() => "ends inclusive", "闭区间";
    ends_exclusive() => "ends exclusive", "左闭右开";
    assumed(what) => "{what} (assumed; see --ends)", "{what}（假定，可用 --ends 指定）";
    open_is(marker) => "open {marker}", "开链 {marker}";
    feed_changes() => "feed changes", "增量分区";
    feed_snapshots() => "feed snapshots", "全量快照分区";
    feed_journal() => "feed journal", "流水";
    unaligned() => "partitions unaligned", "分区未对齐";
    zone_is(zone) => "zone {zone}", "时区 {zone}";
    copy_is(day) => "copy {day}", "副本 {day}";
    deleted_when(rule) => "deleted when {rule}", "{rule} 表示删除";
    backdated() => "first versions backdated", "首个版本回溯生效";
    ignoring(columns) => "ignoring {columns}", "忽略 {columns}";

    twin_ignored(file) => "files such as {file} are passed over for their twins in text", "{file} 等文件有同名的文本文件，已跳过";
    rival_history(used, other) => "reading {used}, not {other}; choose with --history", "读取的是 {used} 而不是 {other}，可用 --history 指定";
    fields_dropped(file) => "fields beyond the table's columns are dropped, first in {file}", "超出表列数的字段已丢弃，首次出现在 {file}";
    column_dropped(column) => "the partitions' column {column} is not in the history, and is dropped", "分区中的 {column} 列不在拉链表里，已丢弃";
    mass_delete(day, closed, open) => "the snapshot of {day} closes {closed} of {open}; if it holds only changes, give --feed changes",
        "{day} 的快照关闭了 {open}中的 {closed} 个；如果它只是增量，请加 --feed changes";
    left_out(rows) => "{rows} left out by the guard", "{rows}被创建时间条件过滤";

    merged(day, opened, closed, new, changed, deleted, unchanged) =>
        "{day}: opened {opened}, closed {closed} ({new} new, {changed} changed, {deleted} deleted, {unchanged} unchanged)",
        "{day}：开链 {opened}，闭链 {closed}（新增 {new}，变更 {changed}，删除 {deleted}，未变 {unchanged}）";
    nothing_to_merge(day) => "nothing to merge: the history is already up to {day}", "无需合并：拉链表已经更新到 {day}";
    nothing_changes() => "nothing to change", "没有需要改动的内容";
    repaired(keys, removed, added) => "repair: {keys} mended, {removed} removed, {added} added", "修复：{keys}，删除 {removed}，写入 {added}";
    rolled_back(day, keys, removed, added) => "rollback to {day}: {keys} changed, {removed} removed, {added} added", "回滚到 {day}：涉及 {keys}，删除 {removed}，写入 {added}";
    created(path) => "wrote {path}", "已写入 {path}";
    replaced(path, backup) => "replaced {path}; the old table is {backup}", "已替换 {path}，旧表备份在 {backup}";
    copy_dropped(path) => "dropped the old copy {path}", "已删除旧副本 {path}";
    copy_retired(backup) => "set a later copy aside as {backup}", "更晚的副本已移到 {backup}";
    converted(count, days, folder) => "wrote {count} ({days}) under {folder}", "已在 {folder} 下写入 {count}的分区（{days}）";
}

errors! {
    nothing_here() => "there is no table here", "这里没有可打开的表",
        hint "give a history file or a table's folder as PATH, or --history and --partitions", "请把拉链表文件或表目录作为 PATH，或使用 --history 和 --partitions";
    empty(path) => "{path} is empty", "{path} 是空的",
        hint "check that the export finished, and that this is the right path", "请确认导出已经完成，且路径正确";
    bad_settings(why) => "bad setting: {why}", "设置有误：{why}",
        hint "the keys are the table options of `lalian --help`, as in key = [\"userid\"]", "可用的键就是 `lalian --help` 中的表选项，例如 key = [\"userid\"]";
    settings_exist(path) => "{path} exists already", "{path} 已存在",
        hint "edit it, or write it afresh with --force", "请直接编辑，或用 --force 重新生成";
    not_a_date(text) => "`{text}` is not a date", "`{text}` 不是日期",
        hint "write it like 2020-06-21 or \"2020-06-21 09:30\"", "请写成 2020-06-21 或 \"2020-06-21 09:30\" 的形式";
    typed_either_order(text) => "`{text}` may have the day first or the month first", "无法判断 `{text}` 是日在前还是月在前",
        hint "write it like 2020-06-21, or give --date-order", "请写成 2020-06-21 的形式，或加上 --date-order";
    either_order(text) => "`{text}` may have the day first or the month first, and the column does not show which", "无法判断 `{text}` 是日在前还是月在前，整列都看不出来",
        hint "say which with --date-order day-first or --date-order month-first", "请用 --date-order day-first 或 --date-order month-first 指明";
    several_offsets(text) => "`{text}` has another offset from UTC than the dates before it", "`{text}` 的时区偏移与前面的日期不同",
        hint "name the zone in which days begin, as in --timezone Europe/Berlin", "请指定划分日期所用的时区，例如 --timezone Europe/Berlin";
    unknown_zone(text) => "`{text}` is not a time zone", "`{text}` 不是时区",
        hint "write it like Asia/Shanghai, UTC or +08:00", "请写成 Asia/Shanghai、UTC 或 +08:00 的形式";
    unknown_encoding(text) => "`{text}` is not a known encoding", "无法识别编码 `{text}`",
        hint "try utf-8, gbk, gb18030, big5, utf-16le or latin1", "可以试试 utf-8、gbk、gb18030、big5、utf-16le 或 latin1";
    bad_delimiter(text) => "`{text}` cannot be a delimiter", "`{text}` 不能作为分隔符",
        hint "give one ASCII character, or tab, or \\001", "请给出单个 ASCII 字符，或 tab、\\001";
    unknown_column(name, flag, known) => "{flag}: there is no column `{name}`", "{flag}：没有名为 `{name}` 的列",
        hint "the columns are {known}; files without a header get names from --columns", "现有的列：{known}；没有表头的文件可用 --columns 命名";
    not_a_condition(text, flag) => "{flag} takes COL=VALUE, not `{text}`", "{flag} 需要 列名=值，而不是 `{text}`",
        hint "for example, {flag} city=Beijing", "例如 {flag} city=北京";
    columns_miscounted(named, found) => "{named} columns are named, but the rows have {found} fields", "指定了 {named} 列，但数据有 {found} 个字段",
        hint "give --columns a name for every field, start and end included", "请在 --columns 中为每个字段命名，包括开始和结束日期";
    lacks_column(name) => "this file has no column `{name}`", "该文件没有 `{name}` 列",
        hint "check that it belongs to this table, or name the right column with --key, --start or --end", "请确认它属于这张表，或用 --key、--start、--end 指定正确的列";
    no_interval(columns) => "no start and end columns were found [{columns}]", "没有找到开始和结束日期列 [{columns}]",
        hint "name them with --start and --end, or give a partition with --partitions", "请用 --start 和 --end 指定；如果这是分区数据，请用 --partitions";
    neither_kind(columns) => "this has no start and end columns, and no day in its name or in a column [{columns}]", "既没有开始和结束日期列，文件名和各列中也没有所属日期 [{columns}]",
        hint "for a history give --start and --end; for a partition, --day-column or --order-by", "拉链表请用 --start 和 --end 指定；分区请用 --day-column 或 --order-by 指定";
    no_key_column() => "the table has only a start and an end, and no column for a key", "表里只有开始和结束两列，没有主键列",
        hint "a zipper table needs a key; export it with one", "拉链表必须有主键，请连同主键一起导出";
    undated() => "this partition has no day in its path or in a column", "该分区的路径和各列中都没有所属日期",
        hint "put it in a folder such as dt=2020-06-21/, or name the column with --day-column", "请放到 dt=2020-06-21/ 这样的目录下，或用 --day-column 指定日期列";
    no_year() => "this partition's name has a month and a day but no year", "该分区的文件名只有月和日，没有年份",
        hint "give it, as in --year 2020", "请指定年份，例如 --year 2020";
    journal_needs_order() => "a journal needs a column that dates its rows", "流水表需要一列来确定每行的时间",
        hint "name it with --order-by COLUMN", "请用 --order-by 列名 指定";
    mixed_dialects() => "the files disagree on how values are quoted, or on how NULL is written", "各文件的引号或 NULL 写法不一致",
        hint "export them all the same way, or give --null", "请用同一种方式导出，或用 --null 指定";
    no_such_copy(day, known) => "the history has no whole copy for {day}", "拉链表没有 {day} 的整表副本",
        hint "its latest copies are: {known}", "最近的副本有：{known}";
    no_such_key(text, columns) => "there is no key `{text}`", "没有 `{text}` 这个键",
        hint "give the value of {columns}, exactly as it is stored", "请给出 {columns} 的值，须与存储的完全一致";
    misspelled_key(text, alike) => "there is no key `{text}`", "没有 `{text}` 这个键",
        hint "keys are text; did you mean `{alike}`?", "键按文本比较；是不是 `{alike}`？";

    conflicting_rows(key, day) => "two different rows for key {key} on {day}", "键 {key} 在 {day} 有两条不同的记录",
        hint "say which is later with --order-by COLUMN, or widen the key with --key", "请用 --order-by 列名 指明哪条更晚，或用 --key 补全主键";
    tied_rows(key, day) => "two different rows for key {key} on {day} tie in --order-by", "键 {key} 在 {day} 有两条不同的记录，且 --order-by 的值相同",
        hint "order by a finer column, or delete the wrong row", "请改用更精细的排序列，或删除错误的那一行";
    null_key(day) => "a row of {day} has NULL as its key", "{day} 有一行的主键是 NULL",
        hint "give the row a key, or delete it from the partition", "请补上主键，或从分区中删除该行";
    null_key_rows(rows) => "{rows} with NULL as the key cannot be mended", "{rows}的主键是 NULL，无法修复",
        hint "give them keys, or delete them from the partitions and the history", "请补上主键，或从分区和拉链表中删除";
    unreadable_dates(key) => "key {key} has a date that cannot be read", "键 {key} 有无法识别的日期",
        hint "correct the date by hand, then run again", "请手工改正日期后重试";
    unverified_damage(key) => "key {key} is broken on a day that has no partition", "键 {key} 的问题出在没有分区的日期",
        hint "bring back that day's partition, or correct the rows by hand", "请找回那天的分区，或手工改正";
    unsure_ends() => "the table does not show whether a version is still valid on its end date", "从表中看不出结束日期当天是否仍然有效",
        hint "say so with --ends inclusive or --ends exclusive", "请用 --ends inclusive 或 --ends exclusive 指明";
    unaligned_clocks(column) => "the history and the partitions are unaligned: its times are not their days", "拉链表与分区未对齐：其时间与分区日期对不上",
        hint "if versions start at a column's time, give --order-by {column}; if a day later, --day-offset 1", "版本按某列的时间生效请用 --order-by {column}；晚一天生效请用 --day-offset 1";
    offset_clocks(days) => "the history and the partitions are unaligned: versions do not start on their partitions' days", "拉链表与分区未对齐：版本的开始日期与分区日期不一致",
        hint "if that is meant, give --day-offset {days}", "如果本来如此，请加 --day-offset {days}";
    unfillable(columns) => "new rows need values that the partitions do not have: {columns}", "新行需要的这些列在分区中没有：{columns}",
        hint "lalian does not invent them; add them to the partitions, or write NULL there with --allow-nulls", "lalian 不会编造这些值；请在分区中补上，或用 --allow-nulls 写入 NULL";
    gap(days, first) => "the partition is missing for {days}", "缺少 {days} 的分区",
        hint "load it first; if {first} really had no changes, give --allow-gaps", "请先补上分区；如果 {first} 确实没有变更，请加 --allow-gaps";
    not_arrived(days, last) => "the partition is missing for {days}", "缺少 {days} 的分区",
        hint "load it first, or merge what is here with --date {last}; if there really were no changes, give --allow-gaps",
        "请先补上分区，或用 --date {last} 合并已有的分区；如果确实没有变更，请加 --allow-gaps";
    cut_short(day, closed, open) => "the snapshot of {day} looks cut short: it would close {closed} of {open}", "{day} 的快照似乎不完整：会关闭 {open}中的 {closed} 个",
        hint "export it again; if the keys really are gone, give --allow-deletes", "请重新导出；如果这些键确实已删除，请加 --allow-deletes";
    merged_wrongly(day, keys) => "the history is already past {day}, but its partition disagrees on {keys}", "拉链表已经合并过 {day}，但有 {keys}与该分区不一致",
        hint "see why with `lalian check`, and mend it with `lalian repair`", "请用 `lalian check` 查明原因，用 `lalian repair` 修复";
    no_partitions() => "there are no partitions to merge", "没有可合并的分区",
        hint "name them with --partitions, or put them in partitions/ beside the history", "请用 --partitions 指定，或放在拉链表旁边的 partitions/ 目录";
    no_history() => "there is no history to mend", "没有可修复的拉链表",
        hint "name it with --history, or build one with `lalian replay`", "请用 --history 指定，或用 `lalian replay` 生成";
    broken_chains(day, keys, example) => "no partition reaches back to {day}, and the chains of {keys} are broken, such as {example}",
        "没有分区能回溯到 {day}，且有 {keys}的链已损坏，例如 {example}",
        hint "mend them first with `lalian repair`", "请先用 `lalian repair` 修复";
    cannot_convert(keys, example) => "the chains of {keys} are broken, such as {example}", "有 {keys}的链已损坏，例如 {example}",
        hint "see why with `lalian check`, and mend them with `lalian repair`", "请用 `lalian check` 查明原因，用 `lalian repair` 修复";
    column_taken(name) => "the table has a column `{name}` of its own", "表中已有名为 `{name}` 的列",
        hint "rename that column, and convert again", "请先给该列改名再转换";
    no_days() => "the table has no days to write", "没有可写出的日期",
        hint "check --until", "请检查 --until";
    partitions_are_text() => "partitions are written as CSV or as Hive text", "分区只能写成 CSV 或 Hive 文本",
        hint "give --format csv or --format hive", "请使用 --format csv 或 --format hive";

    output_is_input(path) => "{path} is one of the inputs, or would be read as one", "{path} 是输入文件，或会被当作输入读取",
        hint "write elsewhere; to replace the history, give --in-place", "请写到别处；要替换拉链表请用 --in-place";
    cannot_write_form() => "this form of table cannot be written back in place", "这种形式的表无法原地写回",
        hint "write a new table with -o FILE.csv, or run the job in the warehouse with `lalian sql`", "请用 -o 文件.csv 写出新表，或用 `lalian sql` 在数仓中执行";
    cannot_write_extension(extension) => "{extension} files are not written", "不支持写出 {extension} 文件",
        hint "write .csv, .tsv, .json or Hive text, or choose with --format", "请写成 .csv、.tsv、.json 或 Hive 文本，或用 --format 指定";
    two_histories(one, other) => "both {one} and {other} could be the history", "{one} 和 {other} 都可能是拉链表",
        hint "say which to replace with --history", "请用 --history 指明要替换哪一个";
    history_among_partitions() => "the history would share a folder with the partitions", "拉链表会和分区放在同一个目录里",
        hint "give it a place of its own with --history", "请用 --history 为它另选位置";
    keep_needs_copies() => "--keep is for a history that is kept as a whole copy a day", "--keep 只适用于每天保存一份整表副本的拉链表",
        hint "leave it out", "请去掉该选项";
}
