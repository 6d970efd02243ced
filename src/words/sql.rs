//! What `lalian sql` says, and the errors that its scripts raise in the warehouse.

messages! {
    settings_written(path, folder) =>
        "wrote {path}; once the script has run, open the export with `lalian check {folder}`",
        "已写入 {path}；脚本运行完后，用 `lalian check {folder}` 打开导出的数据";
    feed_assumed() =>
        "the partitions are taken to hold changes; if each holds every row, add --feed snapshots",
        "分区按增量处理；如果每个分区都是全量，请加 --feed snapshots";
    raised_day_format() =>
        "lalian: the day column is spelled in another way. Say how with --day-format.",
        "lalian：分区日期列的写法不同。请用 --day-format 指定。";
    raised_date_format() =>
        "lalian: the history spells its dates in another way. Say how with --date-format.",
        "lalian：拉链表的日期写法不同。请用 --date-format 指定。";
    raised_types() =>
        "lalian: a column is text in only one of the tables. Cast it in a view of the \
         partitions. Column: ",
        "lalian：某列只在其中一张表里是文本类型。请在分区表的视图中转换类型。列：";
    raised_created() =>
        "lalian: a value of --created is not a date such as 2020-06-21. Cast it in a view. Value: ",
        "lalian：--created 列的值不是 2020-06-21 这样的日期。请在视图中转换。值：";
    raised_empty() =>
        "lalian: the partition is empty or missing. Load it, then run again.",
        "lalian：分区为空或不存在。请先加载，再重新运行。";
    raised_null_key() =>
        "lalian: a row of the partition has a NULL key. Mend or remove it.",
        "lalian：分区中有主键为 NULL 的行。请修正或删除。";
    raised_conflict() =>
        "lalian: two different rows for one key. Say which is later with --order-by. Key: ",
        "lalian：同一个键有两条不同的行。请用 --order-by 指定先后。键：";
    raised_older() =>
        "lalian: the history has later days than this one. Roll it back first.",
        "lalian：拉链表已包含更晚的日期。请先回滚。";
    raised_merged() =>
        "lalian: this day was merged already, from other rows. Roll back to the day before.",
        "lalian：这一天已经用不同的数据合并过。请先回滚到前一天。";
    raised_skipped() =>
        "lalian: an earlier partition was never merged. Merge it first, or use --allow-gaps. Day: ",
        "lalian：有更早的分区还没有合并。请先合并它，或使用 --allow-gaps。日期：";
    raised_no_copy() =>
        "lalian: the copy of the day before is missing. Merge that day, or use --allow-gaps.",
        "lalian：缺少前一天的整表副本。请先合并那一天，或使用 --allow-gaps。";
    raised_mass_delete() =>
        "lalian: the snapshot closes over 20% of the open keys. If it is whole, use \
         --allow-deletes.",
        "lalian：快照会关闭超过 20% 的开链键。确认快照完整后请使用 --allow-deletes。";
    raised_broken() =>
        "lalian: a chain would still be broken. Find the day with the suspects job, and roll \
         back to before it. Key: ",
        "lalian：回滚后仍有损坏的链。请用 suspects 任务找出是哪一天，再回滚到它之前。键：";
    structure_only() =>
        "only the chains are checked; to compare them with partitions, give --partition-table",
        "只检查拉链结构；如需与分区比对，请加 --partition-table";
    raised_moved() =>
        "lalian: the rows of a key have changed since lalian read them. Export the table again, \
         and make a new patch. Key: ",
        "lalian：某个键的行在 lalian 读取之后发生了变化。请重新导出并生成补丁。键：";
    raised_columns() =>
        "lalian: the history has other columns, or another order. Give them all with --columns.",
        "lalian：拉链表的列或列顺序不同。请用 --columns 按顺序给出全部列。";
    raised_exists() =>
        "lalian: the history already exists, and has rows. Use the merge job.",
        "lalian：拉链表已存在且有数据。请使用 merge 任务。";
    raised_no_later_copy() =>
        "lalian: no copy is of that day or later, so there is nothing to roll back.",
        "lalian：没有那一天或更晚的副本，无需回滚。";
    raised_miscount() =>
        "lalian: old partitions outlived the overwrite. Drop them, and keep the _lalian_next \
         table until the history equals it.",
        "lalian：覆盖写入后仍残留旧分区。请删除它们，并在拉链表与 _lalian_next \
         表一致之前保留后者。";
}

errors! {
    Usage:
    no_description() => "there is no table here to write SQL for", "这里没有可用来生成 SQL 的表",
        hint "name a sample of it, or describe it with --columns A,B,.. and --key A",
             "请指定一份样例数据，或用 --columns A,B,.. 和 --key A 描述它";
    no_rows_to_patch() => "a patch is made from the table's rows", "生成补丁需要表的数据",
        hint "name an export of the table, or of its suspects", "请指定这张表（或其可疑键）的导出";
    only_repair() =>
        "for PostgreSQL, only the repair job is written",
        "PostgreSQL 只支持 repair 任务",
        hint "export the table, and run this job in lalian", "请导出这张表，用 lalian 执行该任务";
    unknown_partition_column(name) => "the history has no column {name}", "拉链表没有 {name} 列",
        hint "correct --partitioned-by, or for whole copies give --copy-column",
             "请修正 --partitioned-by；每天一份整表副本请用 --copy-column";
    copies_and_folders() =>
        "on Hive, whole copies cannot be partitioned by other columns too",
        "在 Hive 上，整表副本不能再按其他列分区",
        hint "use --dialect spark", "请使用 --dialect spark";
    no_key() => "without rows, the key cannot be inferred", "没有数据，无法推断主键",
        hint "name it with --key COL", "请用 --key 列名 指定";
    repeated_column(name) => "the column {name} is named twice", "列 {name} 出现了两次",
        hint "name each column once in --columns", "请在 --columns 中每列只写一次";
    unknown_flag_words(name) =>
        "without rows, it is not known how {name} says yes and no",
        "没有数据，无法得知 {name} 如何表示是与否",
        hint "give its value on open versions, as in --current-flag {name}=Y",
             "请给出它在开链记录上的取值，如 --current-flag {name}=Y";
    not_a_flag_word(word) =>
        "{word} is not a known word for yes",
        "{word} 不是已知的表示“是”的取值",
        hint "use true, 1, Y, T, yes, active, 是 or 有效 in --current-flag",
             "请在 --current-flag 中使用 true、1、Y、T、yes、active、是 或 有效";
    bad_table_name(text) => "\"{text}\" is not a table's name", "\"{text}\" 不是表名",
        hint "write TABLE or DB.TABLE, with backticks around a part that has a dot in it",
             "请写成 表名 或 库名.表名；含点号的部分用反引号括起来";
    unwritable_name(name) =>
        "the name \"{name}\" is empty or has a control character in it",
        "名称 \"{name}\" 为空或含有控制字符",
        hint "give the name that it has in the warehouse, with --columns or the table's flag",
             "请用 --columns 或表名选项给出它在数仓中的名称";
    substituted_name(name) =>
        "the engine would take part of the name {name} for a variable or a statement",
        "引擎会把名称 {name} 的一部分当作变量或语句",
        hint "rename it, or read it through a view that does", "请改名，或通过改了名的视图读取";
    own_column(name, prefix) =>
        "the script keeps names that begin with {prefix} for itself, and {name} is one",
        "以 {prefix} 开头的名称由脚本自用，{name} 与之冲突",
        hint "rename the column", "请给这一列改名";
    own_table(name) =>
        "the script has a table of its own called {name}",
        "脚本内部已有名为 {name} 的表",
        hint "write the table's database too, as DB.{name}", "请加上库名，写成 库名.{name}";
    same_table() => "the history and the partitions are the same table", "拉链表和分区表是同一张表",
        hint "name one with --history-table and the other with --partition-table",
             "请分别用 --history-table 和 --partition-table 指定";
    copy_column_is_stored(name) =>
        "{name} cannot both date the copies and be a column of each",
        "{name} 不能既是副本的日期列，又是副本中的普通列",
        hint "leave it out of --columns", "请把它从 --columns 中去掉";
    unsortable_dates(example) =>
        "SQL cannot compare dates that are spelled like {example}",
        "SQL 无法比较形如 {example} 的日期",
        hint "if the warehouse holds them as days in another way, say which with --date-format",
             "如果数仓里是按天的其他写法，请用 --date-format 指定";
    not_of_date_type() =>
        "the dates or the open end are not spelled as a DATE or a TIMESTAMP is",
        "日期或开链结束日期的写法不符合 DATE 或 TIMESTAMP 类型",
        hint "leave out --date-type, or add --date-format yyyy-MM-dd and --open-end 9999-12-31",
             "请去掉 --date-type，或加上 --date-format yyyy-MM-dd 和 --open-end 9999-12-31";
    journal() => "this job cannot be written for --feed journal", "这个任务不支持 --feed journal",
        hint "for a version a day, use --feed changes with --order-by COL and --day-column COL",
             "若每天一个版本即可，请用 --feed changes 加 --order-by 列名 和 --day-column 列名";
    timed() =>
        "this job cannot be written for versions that start within a day",
        "这个任务不支持在一天之内开始的版本",
        hint "merge with the tool that keeps the table; `lalian sql asof` and `rollback` do work",
             "请用维护这张表的工具合并；`lalian sql asof` 和 `rollback` 仍然可用";
    delete_marker(name) =>
        "this job cannot be written for a table that marks deletes in {name}",
        "这个任务不支持用 {name} 标记删除的表",
        hint "merge with the tool that keeps the table", "请用维护这张表的工具合并";
    learned_rule(rule) =>
        "the SQL cannot follow this part of the table's job: {rule}",
        "SQL 无法实现该表任务的这一部分：{rule}",
        hint "merge with `lalian merge`, or read the partitions through a view that applies it",
             "请用 `lalian merge` 合并，或通过实现了该规则的视图读取分区";
    not_for_job(flag) => "{flag} does not apply to this job", "{flag} 不适用于这个任务",
        hint "leave it out; `lalian sql --help` says where it applies",
             "请去掉它；`lalian sql --help` 说明了适用范围";
    needs_copies(flag) =>
        "{flag} applies only to a history with a whole copy per day",
        "{flag} 只适用于每天一份整表副本的拉链表",
        hint "name the column that dates the copies with --copy-column COL",
             "请用 --copy-column 列名 指定副本的日期列";
    export_in_use(folder) =>
        "{folder} holds other files, which the export could overwrite",
        "{folder} 中有其他文件，导出可能会覆盖它们",
        hint "name a new folder with --export DIR", "请用 --export 目录 指定一个新目录";
    export_is_remote(text) =>
        "--export is a folder on this machine, and {text} is not",
        "--export 应是本机目录，而 {text} 不是",
        hint "give that address as --export-uri", "请用 --export-uri 指定该地址";
    broken_template(why) =>
        "a SQL template could not be filled in: {why}",
        "SQL 模板无法生成：{why}",
        hint "this is a fault in lalian, and worth reporting", "这是 lalian 自身的缺陷，欢迎反馈";
}
