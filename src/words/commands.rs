//! What is said about opening, merging and mending a table.

messages! {
    unaligned() => "partitions unaligned", "分区未对齐";
    copy_is(day) => "copy {day}", "副本 {day}";
    fields_dropped(file) =>
        "fields beyond the table's columns are dropped, first in {file}",
        "超出表列数的字段已丢弃，首次出现在 {file}";
    column_dropped(column) =>
        "the partitions' column {column} is not in the history, and is dropped",
        "分区中的 {column} 列不在拉链表里，已丢弃";
    mass_delete(day, closed, open) =>
        "the snapshot of {day} closes {closed} of {open}; if it holds only changes, give --feed \
         changes",
        "{day} 的快照关闭了 {open}中的 {closed} 个；如果它只是增量，请加 --feed changes";
    left_out(rows) => "{rows} left out by the guard", "{rows}被创建时间条件过滤";
    merged(day, opened, closed, new, changed, deleted, unchanged) =>
        "{day}: opened {opened}, closed {closed} ({new} new, {changed} changed, {deleted} \
         deleted, {unchanged} unchanged)",
        "{day}：开链 {opened}，闭链 {closed}（新增 {new}，变更 {changed}，删除 {deleted}，未变 \
         {unchanged}）";
    nothing_to_merge(day) =>
        "nothing to merge: the history is already up to {day}",
        "无需合并：拉链表已经更新到 {day}";
    nothing_changes() => "nothing to change", "没有需要改动的内容";
    repaired(keys, removed, added) =>
        "repair: {keys} mended, {removed} removed, {added} added",
        "修复：{keys}，删除 {removed}，写入 {added}";
    rolled_back(day, keys, removed, added) =>
        "rollback to {day}: {keys} changed, {removed} removed, {added} added",
        "回滚到 {day}：涉及 {keys}，删除 {removed}，写入 {added}";
    created(path) => "wrote {path}", "已写入 {path}";
    replaced(path, backup) =>
        "replaced {path}; the old table is {backup}",
        "已替换 {path}，旧表备份在 {backup}";
    copy_dropped(path) => "dropped the old copy {path}", "已删除旧副本 {path}";
    copy_kept(path) => "kept the copy {path} as it is", "副本 {path} 保持不变";
    replay_gap(days) =>
        "there is no partition for {days}, so nothing changes then",
        "没有 {days} 的分区，视为当时没有变更";
    copy_retired(backup) => "set a later copy aside as {backup}", "更晚的副本已移到 {backup}";
    converted(count, days, folder) =>
        "wrote {count} ({days}) under {folder}",
        "已在 {folder} 下写入 {count}的分区（{days}）";

    assumed(what, option) => "{what} (assumed; see {option})", "{what}（假定，可用 {option} 指定）";
    not_comparing(columns) => "not comparing {columns}", "未比对 {columns}";
    job_title(table, feed, runs) => "{table}: {feed}, {runs}", "{table}：{feed}，{runs}";
    job_alone(table) => "{table}: no partitions", "{table}：没有分区";
    reproduces(right, keys) => "reproduces {right} of {keys}", "{keys}中重现了 {right} 个";
    nothing_reproduced() =>
        "not proved: no merged run was compared",
        "未证实：没有比对过任何已合并的任务";
    unused_columns(columns) => "The job does not use: {columns}", "任务未用到的列：{columns}";
    only_assumed() =>
        "Only assumed, as the rows fit another reading too:",
        "以下只是假定，数据也符合另一种解释：";
    fits_too(rival) => "the rows also fit: {rival}", "数据也符合：{rival}";
    or_else(own, rival, option) =>
        "{own}, or {rival}; say which with {option}",
        "{own}，或者{rival}；请用 {option} 指明";
    say_with(own, option) => "{own}; state it with {option}", "{own}；请用 {option} 指明";
    no_deletes() => "no row is a delete", "没有表示删除的行";
    first_like_others() => "first versions start as others do", "首个版本与其他版本一样生效";
    column_is(column, source) => "{column} = {source}", "{column} = {source}";
    guessed_time(run, time) =>
        "no file says when {run} ran, so its versions are stamped {time}",
        "没有文件记录 {run} 的运行时间，其版本记为 {time}";
    history_has(place, row) => "history  {place}  {row}", "拉链表  {place}  {row}";
    replay_gives(place, row) => "replay   {place}  {row}", "回放    {place}  {row}";
}

errors! {
    Input:
    nothing_here() => "there is no table here", "这里没有可打开的表",
        hint "give a history file or a table's folder as PATH, or --history and --partitions",
             "请把拉链表文件或表目录作为 PATH，或使用 --history 和 --partitions";
    empty(path) => "{path} is empty", "{path} 是空的",
        hint "check that the export finished, and that this is the right path",
             "请确认导出已经完成，且路径正确";
    no_interval(columns) =>
        "no start and end columns were found [{columns}]",
        "没有找到开始和结束日期列 [{columns}]",
        hint "name them with --start and --end, or give a partition with --partitions",
             "请用 --start 和 --end 指定；如果这是分区数据，请用 --partitions";
    neither_kind(columns) =>
        "this has no start and end columns, and no day in its name or in a column [{columns}]",
        "既没有开始和结束日期列，文件名和各列中也没有所属日期 [{columns}]",
        hint "for a history give --start and --end; for a partition, --day-column or --order-by",
             "拉链表请用 --start 和 --end 指定；分区请用 --day-column 或 --order-by 指定";
    undated() =>
        "this partition has no day in its path or in a column",
        "该分区的路径和各列中都没有所属日期",
        hint "put it in a folder such as dt=2020-06-21/, or name the column with --day-column",
             "请放到 dt=2020-06-21/ 这样的目录下，或用 --day-column 指定日期列";
    no_partitions() => "there are no partitions to merge", "没有可合并的分区",
        hint "name them with --partitions, or put them in partitions/ beside the history",
             "请用 --partitions 指定，或放在拉链表旁边的 partitions/ 目录";
    no_history() => "there is no history to mend", "没有可修复的拉链表",
        hint "name it with --history, or build one with `lalian replay`",
             "请用 --history 指定，或用 `lalian replay` 生成";
    no_days() => "the table has no days to write", "没有可写出的日期",
        hint "check --until", "请检查 --until";
    cannot_convert(keys, example) =>
        "the chains of {keys} are broken, such as {example}",
        "有 {keys}的链已损坏，例如 {example}",
        hint "see why with `lalian check`, and mend them with `lalian repair`",
             "请用 `lalian check` 查明原因，用 `lalian repair` 修复";
}

errors! {
    Usage:
    settings_exist(path) => "{path} exists already", "{path} 已存在",
        hint "edit it, or write it afresh with --force", "请直接编辑，或用 --force 重新生成";
    no_such_key(text, columns) => "there is no key `{text}`", "没有 `{text}` 这个键",
        hint "give the value of {columns}, exactly as it is stored",
             "请给出 {columns} 的值，须与存储的完全一致";
    misspelled_key(text, alike) => "there is no key `{text}`", "没有 `{text}` 这个键",
        hint "keys are text; did you mean `{alike}`?", "键按文本比较；是不是 `{alike}`？";
    column_taken(name) =>
        "the table has a column `{name}` of its own",
        "表中已有名为 `{name}` 的列",
        hint "rename that column, and convert again", "请先给该列改名再转换";
    partitions_are_text() =>
        "partitions are written as CSV or as Hive text",
        "分区只能写成 CSV 或 Hive 文本",
        hint "give --format csv or --format hive", "请使用 --format csv 或 --format hive";
    output_is_input(path) =>
        "{path} is one of the inputs, or would be read as one",
        "{path} 是输入文件，或会被当作输入读取",
        hint "write elsewhere; to replace the history, give --in-place",
             "请写到别处；要替换拉链表请用 --in-place";
    cannot_write_extension(extension) =>
        "{extension} files are not written",
        "不支持写出 {extension} 文件",
        hint "write .csv, .tsv, .json, .parquet or Hive text, or choose with --format",
             "请写成 .csv、.tsv、.json、.parquet 或 Hive 文本，或用 --format 指定";
    history_among_partitions() =>
        "the history would share a folder with the partitions",
        "拉链表会和分区放在同一个目录里",
        hint "give it a place of its own with --history", "请用 --history 为它另选位置";
    keep_needs_copies() =>
        "--keep is for a history that is kept as a whole copy a day",
        "--keep 只适用于每天保存一份整表副本的拉链表",
        hint "leave it out", "请去掉该选项";
}

errors! {
    Output:
    cannot_write_form() =>
        "this form of table cannot be written back in place",
        "这种形式的表无法原地写回",
        hint "write a new table with -o FILE.csv, or run the job in the warehouse with `lalian \
              sql`",
             "请用 -o 文件.csv 写出新表，或用 `lalian sql` 在数仓中执行";
    changed_meanwhile() =>
        "another program changed the history while lalian was working, so nothing was written",
        "lalian 处理期间，另一个程序改动了拉链表，因此没有写入",
        hint "run again once that program has finished", "请等该程序结束后重试";
}

errors! {
    Ambiguous:
    either_order(text) =>
        "`{text}` may have the day first or the month first, and the column does not show which",
        "无法判断 `{text}` 是日在前还是月在前，整列都看不出来",
        hint "say which with --date-order day-first or --date-order month-first",
             "请用 --date-order day-first 或 --date-order month-first 指明";
    unsure_ends() =>
        "the table does not show whether a version is still valid on its end date",
        "从表中看不出结束日期当天是否仍然有效",
        hint "say so with --ends inclusive or --ends exclusive",
             "请用 --ends inclusive 或 --ends exclusive 指明";
    two_histories(one, other) =>
        "both {one} and {other} could be the history",
        "{one} 和 {other} 都可能是拉链表",
        hint "say which to replace with --history", "请用 --history 指明要替换哪一个";
    conflicting_rows(key, day) =>
        "two different rows for key {key} on {day}",
        "键 {key} 在 {day} 有两条不同的记录",
        hint "say which is later with --order-by COLUMN, or widen the key with --key",
             "请用 --order-by 列名 指明哪条更晚，或用 --key 补全主键";
    tied_rows(key, day) =>
        "two different rows for key {key} on {day} tie in --order-by",
        "键 {key} 在 {day} 有两条不同的记录，且 --order-by 的值相同",
        hint "order by a finer column, or delete the wrong row",
             "请改用更精细的排序列，或删除错误的那一行";
    two_readings(own, rival, option) =>
        "the table fits two readings that give different rows: {own}, or {rival}",
        "这张表有两种解释，得出的结果不同：{own}，或者{rival}",
        hint "say which with {option}", "请用 {option} 指明";
    only_assumed_in_sql(own, option) =>
        "the script would rest on what the rows do not prove: {own}",
        "脚本会依赖数据无法证实的假定：{own}",
        hint "state it with {option}", "请用 {option} 指明";
    new_or_sent_again(key) =>
        "first versions are backdated, so the files do not show whether {key} was new or only \
         sent again",
        "首个版本的生效日期是回溯的，从文件看不出 {key} 是新增的键，还是只是重发",
        hint "add the partitions back to the first load, or keep all such keys with \
              --first-start same",
             "请补齐自首次装载以来的分区，或用 --first-start same 保留所有这类键";
    unsure_zone(zone) =>
        "the table's days may begin in zone {zone}, but its rows do not prove that",
        "这张表的日期可能按时区 {zone} 划分，但数据无法证实",
        hint "name the zone, as in --timezone Asia/Shanghai",
             "请指定时区，例如 --timezone Asia/Shanghai";
    lost_digits(column) =>
        "the partitions spell {column} otherwise than the history, and may have lost digits, as \
         a spreadsheet or pandas does",
        "分区中 {column} 的写法与拉链表不同，可能像电子表格或 pandas 那样丢失了数位",
        hint "export the partitions again with that column as text, or give its expression under \
              [column] in lalian.toml",
             "请把该列按文本重新导出，或在 lalian.toml 的 [column] 下给出它的表达式";
    several_open(key, columns) =>
        "key {key} has several open rows, so {columns} may be only a part of the key",
        "键 {key} 有多条开链记录，{columns} 可能只是主键的一部分",
        hint "give the whole key with --key, or mend the table first with `lalian repair`",
             "请用 --key 给出完整的主键，或先用 `lalian repair` 修复";
}

errors! {
    Unproved:
    null_key(day) => "a row of {day} has NULL as its key", "{day} 有一行的主键是 NULL",
        hint "give the row a key, or delete it from the partition",
             "请补上主键，或从分区中删除该行";
    null_key_rows(rows) =>
        "{rows} with NULL as the key cannot be mended",
        "{rows}的主键是 NULL，无法修复",
        hint "give them keys, or delete them from the partitions and the history",
             "请补上主键，或从分区和拉链表中删除";
    source_lacks_key(key) =>
        "no column of the source has the values of the key {key}",
        "源表中没有哪一列与主键 {key} 的值对得上",
        hint "give an extract of the table that the history is built from",
             "请提供拉链表所依据的那张源表的导出文件";
    repeated_id(key, column) =>
        "key {key} has a {column} that another row has too",
        "键 {key} 的 {column} 与另一行重复",
        hint "other tables may refer to it, so choose the row that gets a new one yourself",
             "别的表可能引用了它，请自行决定给哪一行换新值";
    unreadable_dates(key) =>
        "key {key} has a date that cannot be read",
        "键 {key} 有无法识别的日期",
        hint "correct the date by hand, then run again", "请手工改正日期后重试";
    unverified_damage(key) =>
        "key {key} is broken on a day that has no partition",
        "键 {key} 的问题出在没有分区的日期",
        hint "bring back that day's partition, or correct the rows by hand",
             "请找回那天的分区，或手工改正";
    gap(days, first) => "the partition is missing for {days}", "缺少 {days} 的分区",
        hint "load it first; if {first} really had no changes, give --allow-gaps",
             "请先补上分区；如果 {first} 确实没有变更，请加 --allow-gaps";
    not_arrived(days, last) => "the partition is missing for {days}", "缺少 {days} 的分区",
        hint "load it first, or merge what is here with --date {last}; if there really were no \
              changes, give --allow-gaps",
        "请先补上分区，或用 --date {last} 合并已有的分区；如果确实没有变更，请加 --allow-gaps";
    cut_short(day, closed, open) =>
        "the snapshot of {day} looks cut short: it would close {closed} of {open}",
        "{day} 的快照似乎不完整：会关闭 {open}中的 {closed} 个",
        hint "export it again; if the keys really are gone, give --allow-deletes",
             "请重新导出；如果这些键确实已删除，请加 --allow-deletes";
    merged_wrongly(day, keys) =>
        "the history is already past {day}, but its partition disagrees on {keys}",
        "拉链表已经合并过 {day}，但有 {keys}与该分区不一致",
        hint "see why with `lalian check`, and mend it with `lalian repair`",
             "请用 `lalian check` 查明原因，用 `lalian repair` 修复";
    broken_chains(day, keys, example) =>
        "no partition reaches back to {day}, and the chains of {keys} are broken, such as \
         {example}",
        "没有分区能回溯到 {day}，且有 {keys}的链已损坏，例如 {example}",
        hint "mend them first with `lalian repair`", "请先用 `lalian repair` 修复";
    unaligned_clocks() =>
        "the history and the partitions are unaligned: no version is what a partition's row gives",
        "拉链表与分区未对齐：没有任何版本能由分区的行得到",
        hint "see what was learned with `lalian job`, and state the rest with --starts-at, \
              --day-offset or lalian.toml",
             "请用 `lalian job` 查看学到的任务，其余的用 --starts-at、--day-offset 或 \
              lalian.toml 指明";
    unfillable(columns) =>
        "new rows need values that the partitions do not have: {columns}",
        "新行需要的这些列在分区中没有：{columns}",
        hint "give each its expression under [column] in lalian.toml, or write NULL there with \
              --allow-nulls",
             "请在 lalian.toml 的 [column] 下给出各列的表达式，或用 --allow-nulls 写入 NULL";
    job_misfits(keys, example) =>
        "the job does not give the stored rows of {keys}, such as {example}, and no known \
         mistake does",
        "有 {keys}的记录（例如 {example}）既不符合任务，也不符合任何已知的错误",
        hint "if the job has a rule that `lalian job` does not show, state it in lalian.toml; if \
              it was changed on purpose, give --since DATE; if the rows are wrong, mend them \
              with `lalian repair --rebuild`",
             "如果任务另有 `lalian job` 未显示的规则，请写入 lalian.toml；如果任务有意改动过，\
              请加 --since 日期；如果是记录有误，请用 `lalian repair --rebuild` 修复";
    not_understood(key) =>
        "key {key} has no proved cause, so its rows may be right by a rule that lalian does not \
         know",
        "键 {key} 的问题没有得到证实的原因，它的记录也许符合 lalian 不知道的规则",
        hint "look with `lalian show`; to replace its rows by the replay's, give --rebuild",
             "请用 `lalian show` 查看；要用回放的结果替换，请加 --rebuild";
    unknown_time(key, run) =>
        "key {key} needs the time at which {run} ran, and no row has it",
        "键 {key} 需要 {run} 的运行时间，但没有任何行记录了它",
        hint "give --rebuild to use the time of day at which the other runs happened",
             "加上 --rebuild 可按其他任务的运行时刻处理";
    would_break(key, fault) =>
        "the merge would break key {key}: {fault}",
        "合并会破坏键 {key}：{fault}",
        hint "look with `lalian show`; a row that starts after the day being merged must be \
              corrected first",
             "请用 `lalian show` 查看；开始日期晚于合并日期的行须先改正";
    empty_history() => "the history is empty", "拉链表是空的",
        hint "bring it back from its backup or the copy before it; to start a new one, delete \
              the empty file and any backup",
             "请从备份或前一份副本恢复；如果要新建，请删除这个空文件及其备份";
    lost_keys(keys, example, earlier) =>
        "the history has lost {keys} that {earlier} has, such as {example}",
        "与 {earlier} 相比，拉链表少了 {keys}，例如 {example}",
        hint "bring them back from there; if they were removed on purpose, delete {earlier}",
             "请从那里恢复；如果是有意删除的，请删掉 {earlier}";
}
