//! The words of a check's report.

messages! {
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
    seen_line(example) => "seen  {example}", "现象  {example}";
    what_line(symptom) => "what  {symptom}", "说明  {symptom}";
    job_line(cure) => "job   {cure}", "任务  {cure}";
    also_line(days, keys) => "also  on {days}: {keys}", "还有  {days}：{keys}";
    cannot_mend(why) => "repair cannot: {why}", "repair 无法修复：{why}";
    mends_some(command, why) =>
        "{command}, which leaves some: {why}",
        "{command}，但有些键无法修复：{why}";
    if_meant(option) =>
        "If that was meant, check with {option}",
        "如果是有意的，检查时加上 {option}";
    or_misstated() =>
        "Or the expression under [column] in lalian.toml is not the job's.",
        "也可能是 lalian.toml 的 [column] 下的表达式与任务不符。";
    look(show) => "look with {show}", "先用 {show} 查看";
    cost_line(cost) => "cost  {cost}", "影响  {cost}";
    keys_line(keys) => "keys  {keys}", "例如  {keys}";
    or_line(others) => "or    {others}", "或者  {others}";
    mend_line(how) => "mend  {how}", "修复  {how}";
    mend_null_keys() =>
        "delete the rows without a key from the partitions and the history, and filter them in \
         the job",
        "从分区和拉链表中删除主键为 NULL 的行，并在任务中过滤";
    mend_conflict(command) =>
        "{command} --order-by COLUMN, or delete the wrong row from the partition first",
        "{command} --order-by 列名，或先从分区中删除错误的那一行";
    look_first(show, command) =>
        "look with {show}. If the partitions are right, {command}",
        "先用 {show} 查看。如果分区是对的，执行 {command}";
    sound(title, rows, keys) =>
        "{title}: no faults in {rows} of {keys}",
        "{title}：{keys}、{rows}，没有发现问题";
    sound_but_for(title, rows, keys, columns) =>
        "{title}: no faults in {rows} of {keys}, with {columns} not compared",
        "{title}：{keys}、{rows}，没有发现问题，但有 {columns}未比对";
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
    differ_in(columns) => "They differ in {columns}.", "两者在 {columns} 列上不同。";
    not_compared(columns) =>
        "Not compared: {columns}. Give their expressions under [column] in lalian.toml.",
        "未比对的列：{columns}。请在 lalian.toml 的 [column] 下给出它们的表达式。";
    unverified(title, rows, keys) =>
        "{title}: not verified; the structure of {rows} of {keys} is in order",
        "{title}：未能核实；{keys}、{rows}的结构正常";
    source_agrees(file) => "The open versions agree with {file}.", "开链记录与 {file} 一致。";
    source_differs(keys, file) =>
        "{file} disagrees on {keys}, unless the source has changed since the last run:",
        "{keys}与 {file} 不一致（除非源表在上次任务之后又有变化）：";
    errors_heading() => "Errors", "错误";
    notes_heading() => "Notes", "备注";

    is_inverted() => "ends before it starts", "结束早于开始";
    is_overlap() => "two versions are valid at once", "两个版本同时有效";
    is_several_open() => "more than one open version", "有多条开链记录";
    is_duplicate() => "the same row twice", "同一行出现两次";
    is_null_key() => "the key is NULL", "主键为 NULL";
    is_bad_date() => "a date cannot be read", "日期无法识别";
    is_flag_mismatch() => "the current flag contradicts the end", "当前标志与结束日期矛盾";
    is_repeated_id() => "another row has its generated id", "生成的 id 与另一行重复";
    is_needless() => "versions or markers pile up with no change", "没有变化却不断新增版本或标记";
    is_clock_gap() => "ends just before the next version starts", "结束时间略早于下一版本的开始";
    is_stale() => "the open version is not what the source has", "开链记录与源表不一致";
    is_quiet_run() => "no change on a day among busy ones", "前后都很忙，当天却没有变更";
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
