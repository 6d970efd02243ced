//! The words of a check's report.

messages! {
    run_twice(day) => "{day} ran twice", "{day} 的任务跑了两次";
    rerun_old_day(day, later) => "{day} ran again after {later}", "{day} 在 {later} 之后被重跑";
    out_of_order(day, later) =>
        "{day} ran out of order, after {later}",
        "{day} 乱序执行，排在了 {later} 之后";
    a_later_day() => "a later day", "更晚的日期";
    skipped_day(day) => "{day} never ran", "{day} 漏跑";
    duplicate_key(day) => "{day} has a key twice in its partition", "{day} 的分区里有重复主键";
    loaded_twice(day) => "{day} had its partition loaded twice", "{day} 的分区被重复加载";
    null_key(days) =>
        "{days} let in NULL keys, which never close",
        "{days} 混入了 NULL 主键，永远不会闭链";
    null_blind(days) =>
        "{days} missed changes to or from NULL",
        "{days} 用 <> 比较，漏掉了涉及 NULL 的变更";
    closed_all(days) =>
        "{days} closed every row, not just the open one",
        "{days} 闭链时没有限定开链记录，改动了全部历史";
    never_closed(days) => "{days} did not close the old versions", "{days} 没有给旧版本闭链";
    off_by_one(days) => "{days} closed versions a day off", "{days} 闭链日期差了一天";
    died_midway(day) =>
        "{day} died after closing, before inserting",
        "{day} 的任务中途失败：已闭链，未插入新版本";
    history_lost(day) => "{day} started from an empty history", "{day} 从空表开始合并，历史丢失";
    missed_delete(days) => "{days} left deleted keys open", "{days} 没有给已删除的键闭链";
    rows_dropped(days) => "{days} lost some of its rows", "{days} 有些行没有进入拉链表";
    guard_dropped(days, column) =>
        "{days} lost rows to a guard on {column}",
        "{days} 有些行被 {column} 的过滤条件丢弃";
    needless_versions(day) =>
        "From {day}, versions pile up with no change",
        "从 {day} 起，没有变化也在不断新增版本";
    unexplained_on(day) =>
        "{day} went wrong in a way that no known mistake explains",
        "{day} 出了错，已知的错误都解释不了";
    unexplained() => "Unexplained by any known mistake", "已知的错误都解释不了";

    short_run_twice() => "ran twice", "跑了两次";
    short_rerun_old_day() => "rerun later", "事后重跑";
    short_out_of_order() => "out of order", "乱序";
    short_skipped_day() => "never ran", "漏跑";
    short_duplicate_key() => "duplicate key", "主键重复";
    short_loaded_twice() => "loaded twice", "重复加载";
    short_null_key() => "NULL key", "NULL 主键";
    short_null_blind() => "blind to NULL", "漏比 NULL";
    short_closed_all() => "closed all rows", "全部闭链";
    short_never_closed() => "never closed", "没有闭链";
    short_off_by_one() => "end a day off", "闭链差一天";
    short_died_midway() => "died midway", "中途失败";
    short_history_lost() => "history lost", "历史丢失";
    short_missed_delete() => "missed deletes", "漏删";
    short_rows_dropped() => "rows dropped", "丢行";
    short_needless_versions() => "needless versions", "多余的版本";
    short_unexplained() => "unexplained", "原因不明";

    confirmed(headline, keys) =>
        "{headline}: {keys}, confirmed by replay",
        "{headline}：{keys}，已通过回放证实";
    unconfirmed(headline, keys) =>
        "{headline}: {keys}, likely but not confirmed",
        "{headline}：{keys}，疑似，未经证实";
    plain_cause(headline, keys) => "{headline}: {keys}", "{headline}：{keys}";
    wrong_today(keys) => "{keys} wrong today", "{keys}的当前数据有误";
    wrong_in_the_past(keys) => "{keys} wrong for past dates", "{keys}的历史数据有误";
    harmless(keys) =>
        "{keys} with stray rows, harmless to as-of queries",
        "{keys}有多余的行，不影响按日期查询";
    semicolon() => "; ", "；";
    cost_line(cost) => "cost  {cost}", "影响  {cost}";
    keys_line(keys) => "keys  {keys}", "例如  {keys}";
    or_line(others) => "or    {others}", "或者  {others}";
    mend_line(how) => "mend  {how}", "修复  {how}";
    mend_guard(command, column) =>
        "{command}, or if the guard is meant, check with --created {column}",
        "{command}；如果过滤是有意的，检查时加上 --created {column}";
    mend_null_keys() =>
        "delete the rows without a key from the partitions and the history, and filter them in \
         the job",
        "从分区和拉链表中删除主键为 NULL 的行，并在任务中过滤";
    mend_conflict(command) =>
        "{command} --order-by COLUMN, or delete the wrong row from the partition first",
        "{command} --order-by 列名，或先从分区中删除错误的那一行";
    look_first(show, command) =>
        "look with {show}. If the job has a rule of its own (--ignore, --deleted-when, --key), \
         give it; if not, {command}",
        "先用 {show} 查看。如果任务另有规则（--ignore、--deleted-when、--key），请加上；否则执行 \
         {command}";

    sound(title, rows, keys) =>
        "{title}: no faults in {rows} of {keys}",
        "{title}：{keys}、{rows}，没有发现问题";
    broken(title, faulty, keys, causes) =>
        "{title}: {faulty} of {keys} broken, by {causes}",
        "{title}：{keys}中有 {faulty} 个出错，共 {causes}";
    verified(days, count) =>
        "Verified against the partitions: {days} ({count}).",
        "已对照分区核实：{days}（{count}）。";
    none_verified() =>
        "Not verified: none of the partitions has been merged yet.",
        "未核实：所有分区都还没有合并。";
    no_partitions() =>
        "Not verified: without partitions only the structure is checked, and a skipped day \
         cannot be seen.",
        "未核实：没有分区，只能检查结构，看不出漏跑。";
    no_history() =>
        "There is no history to verify; the partitions alone were checked.",
        "没有拉链表可供核实，只检查了分区。";
    before_base(day) =>
        "Not verified: the days before {day}, which have no partitions.",
        "未核实：{day} 之前的日期没有分区。";
    missing(days) => "Not verified, for lack of a partition: {days}.", "缺少分区，未核实：{days}。";
    pending(days) =>
        "Not merged yet: {days}. If they should be, say so with --through.",
        "尚未合并：{days}。如果本应已合并，请用 --through 指明。";
    unaligned() =>
        "Not verified: no version is what a partition's row gives. `lalian job` shows what was \
         learned.",
        "未核实：没有任何版本能由分区的行得到。`lalian job` 会显示学到的任务。";
    not_compared(columns) =>
        "Not compared: {columns}. Give their expressions under [column] in lalian.toml.",
        "未比对的列：{columns}。请在 lalian.toml 的 [column] 下给出它们的表达式。";
    unverified(title, rows, keys) =>
        "{title}: not verified; the structure of {rows} of {keys} is in order",
        "{title}：未能核实；{keys}、{rows}的结构正常";
    errors_heading() => "Errors", "错误";
    notes_heading() => "Notes", "备注";

    is_inverted() => "ends before it starts", "结束早于开始";
    is_overlap() => "two versions are valid at once", "两个版本同时有效";
    is_several_open() => "more than one open version", "有多条开链记录";
    is_duplicate() => "the same row twice", "同一行出现两次";
    is_null_key() => "the key is NULL", "主键为 NULL";
    is_bad_date() => "a date cannot be read", "日期无法识别";
    is_flag_mismatch() => "the current flag contradicts the end", "当前标志与结束日期矛盾";
    is_differs() => "not what the partitions give", "与分区回放的结果不一致";
    is_gap() => "a gap between versions", "版本之间断链";
    is_no_open() => "no open version", "没有开链记录";
    is_key_spelling() => "like another key but for spaces or zeros", "与另一个键只差空格或前导零";
    is_redundant() => "a version repeats the one before", "版本与上一版本相同";
    is_zero_length() => "a version of no length", "版本的有效期为零";
    is_conflict() => "different rows in one partition", "同一分区中有不同的行";
    is_mixed_open_ends() => "the open end is written in several ways", "开链标记有多种写法";
    is_pending() => "not merged yet", "尚未合并";
    is_missing_partition() => "the partition is missing", "缺少分区";
    is_unaligned() => "history and partitions keep different clocks", "拉链表与分区的时间对不上";
}
