//! The words of the explorer.

messages! {
    timeline() => "Timeline", "时间线";
    merge() => "Merge", "合并";
    snapshot() => "Snapshot", "快照";
    check() => "Check", "检查";
    tables() => "Tables", "表类型";
    stored() => "stored", "现表";
    replay() => "replay", "回放";
    what_if() => "what if", "故障模拟";
    repaired() => "repaired", "修复后";

    loading() => "Loading", "正在加载";
    reloaded() => "Reloaded.", "已重新加载。";
    saving() => "Saving", "正在保存";
    repairing() => "Working out the repair", "正在计算修复";
    searching() => "Searching", "正在查找";
    working_on(what, percent) =>
        "{what} {percent}%  (Esc cancels)",
        "{what} {percent}%（Esc 取消）";
    cancelled() => "Cancelled.", "已取消。";
    checking() => "checking", "检查中";
    still_checking() => "The check is still running.", "检查还没有结束。";
    no_faults() => "no faults", "没有问题";
    sample_welcome() =>
        "The built-in sample:  ] merges the next day  t lessons  ? help  q quit",
        "这是内置示例。按 ] 合并下一天，t 进入教程，? 查看帮助，q 退出。";
    too_small(width, height) => "Needs {width}x{height}", "至少需要 {width}x{height}";

    merged() => "merged", "已合并";
    as_of() => "as of", "查询日";
    step_of(done, all) => "({done} of {all})", "（{done}/{all}）";
    playing() => "playing", "播放中";
    pending() => "pending", "待合并";
    not_merged_yet() => "not merged yet", "尚未合并";
    no_days() => "no days", "没有日期";
    count_new(count) => "{count} new", "{count} 新增";
    count_changed(count) => "{count} changed", "{count} 变更";
    count_deleted(count) => "{count} deleted", "{count} 删除";
    count_unchanged(count) => "{count} unchanged", "{count} 未变";
    count_dropped(count) => "{count} odd", "{count} 异常";
    count_opened(count) => "{count} opened", "{count} 开链";
    count_closed(count) => "{count} closed", "{count} 闭链";

    no_rows() => "The table has no rows.", "表中没有数据。";
    not_yet_in_table(day) =>
        "This key is not in the table by {day}. Press . to go to its first day.",
        "截至 {day}，表中还没有这个键。按 . 跳到它出现的那天。";
    no_more_changes() => "This key has no more changes that way.", "该键在这个方向上没有更多变更。";
    legend_open() => "an open version", "开链版本";
    legend_closed() => "a closed version", "闭链版本";
    legend_gap() => "a gap: the key was deleted", "断链：该键已被删除";
    legend_inverted() => "ends before it starts", "结束早于开始";
    legend_crowd() => "many versions; zoom in", "版本密集，可放大查看";

    partition_of(day) => "Partition {day}", "{day} 分区";
    from_history() => "there is none; these are the history's own rows", "没有分区，以下取自拉链表";
    before() => "History before", "合并前";
    after() => "History after", "合并后";
    verdict() => "verdict", "结果";
    empty_history() => "The history is empty.", "拉链表还是空的。";
    no_rows_that_day() => "No rows on this day.", "这一天没有数据。";
    fate_new() => "new", "新增";
    fate_changed() => "changed", "变更";
    fate_unchanged() => "unchanged", "未变";
    fate_deleted() => "deleted", "删除";
    fate_absent() => "deleted (absent)", "删除（缺席）";
    fate_duplicate() => "duplicate", "重复";
    fate_left_out() => "left out", "被过滤";
    fate_not_run() => "not run", "未执行";

    phase_join() => "1 join", "1 关联";
    phase_close() => "2 close", "2 闭链";
    phase_append() => "3 append", "3 开链";
    next_phase() => "m for the next phase, j and k for another key", "按 m 进入下一步，j、k 换键";
    row_arriving() => "in the partition", "来自分区";
    row_matched() => "the open version", "开链记录";
    row_closed() => "closed", "已闭链";
    row_appended() => "appended", "已开链";
    walk_start() =>
        "The day's partition brings a row for this key.",
        "当天的分区里有这个键的一行数据。";
    walk_absent() =>
        "The snapshot has no row for this key, so it has been deleted.",
        "快照里没有这个键，说明它已被删除。";
    walk_match() =>
        "Join: the row finds the key's open version, and differs from it.",
        "关联：找到了该键的开链记录，两者不同。";
    walk_same() =>
        "Join: the row finds the key's open version, and equals it.",
        "关联：找到了该键的开链记录，两者相同。";
    walk_no_match() =>
        "Join: no version is open, so the key is new.",
        "关联：没有开链记录，这是一个新键。";
    walk_close() =>
        "Close: the old version gets its end. Its values stay as they were.",
        "闭链：给旧版本写上结束日期，其余的值不动。";
    walk_no_close() => "Close: there is nothing to close.", "闭链：没有需要闭链的记录。";
    walk_append() =>
        "Append: the row becomes the open version, starting today.",
        "开链：这一行成为新的开链记录，从当天开始生效。";
    walk_no_append() => "Append: there is nothing to append.", "开链：没有需要追加的记录。";

    as_of_title(moment) => "As of {moment}", "{moment} 的快照";
    from_to(from, to) => "From {from} to {to}", "从 {from} 到 {to}";
    differing(keys) => "differences in {keys}", "{keys}有差异";
    merged_only_through(day) =>
        "not merged yet: as it stands after {day}",
        "尚未合并：显示的是 {day} 合并后的表";
    pin_advice() =>
        "Move the slider to compare with the pinned date; p unpins.",
        "移动滑块即可与固定的日期对比；按 p 取消固定。";
    change() => "change", "变化";
    added() => "added", "新增";
    removed() => "removed", "删除";
    nothing_valid() => "No row is valid at this time.", "此时没有有效的记录。";
    nothing_differs() => "Nothing differs.", "没有差异。";

    causes_title() => "Causes", "原因";
    found_of_expected() => "found/expected", "实际/应有";
    day() => "day", "日期";
    input() => "input", "输入";
    opened() => "opened", "开链";
    closed() => "closed", "闭链";
    no_partition() => "no partition", "缺少分区";
    not_verified() => "not verified", "未核实";
    fault_of(index, all, why) =>
        "Faulty key {index} of {all}  {why}",
        "第 {index}/{all} 个问题键  {why}";

    ask_find() => "find:", "查找：";
    ask_filter() => "filter:", "筛选：";
    ask_date() => "go to date:", "跳到日期：";
    ask_file() => "save as a new file (Enter confirms):", "另存为新文件（回车确认）：";
    ask_answer() => "your answer:", "你的答案：";
    not_found(text) => "No key or value has `{text}`.", "没有键或值包含 `{text}`。";
    match_of(index, all, text) =>
        "Match {index} of {all} for `{text}`",
        "`{text}` 的第 {index}/{all} 个匹配";
    nothing_matches() =>
        "Nothing matches the filter. Esc clears it.",
        "没有符合筛选条件的数据，按 Esc 清除。";
    filtered(filter) => "only {filter}", "筛选：{filter}";
    key_has(text) => "keys with {text}", "键包含 {text}";
    value_has(text) => "values with {text}", "值包含 {text}";
    changed_on(day) => "changed on {day}", "{day} 有变更";
    faulty() => "faulty", "有问题的键";
    mended() => "mended", "被修复的键";
    copied(rows) =>
        "Copied {rows} as CSV, if the terminal allows it.",
        "已将 {rows}复制为 CSV（需要终端支持）。";
    only_one_account() =>
        "That needs both a history and partitions.",
        "需要同时有拉链表和分区才能切换。";

    of_that_day(mistake) => "{mistake}", "当天{mistake}";
    what_if_title(day) => "What if {day}", "故障模拟：{day}";
    nothing_to_replay() =>
        "This day has no partition to replay. Step on to one that has.",
        "这一天没有可回放的分区，请先逐日前进到有分区的日期。";

    would_mend(keys) => "Repair would mend {keys}", "修复将改动 {keys}";
    left_unmended(keys) => "{keys} cannot be mended", "{keys}无法修复";
    save_or_undo() => "s saves it, u goes back", "按 s 保存，u 返回";
    save_title() => "Save", "另存";
    save_repair() => "the repaired table", "修复后的表";
    save_patch(engine) => "the repair as SQL for {engine}", "用于 {engine} 的修复 SQL";
    save_snapshot(moment) => "the snapshot as of {moment}", "{moment} 的快照";
    save_step(account, day) =>
        "the history through {day} ({account})",
        "合并到 {day} 的拉链表（{account}）";
    menu_keys() => "Enter or Esc", "回车确认，Esc 取消";
    keys_title() => "Keys", "按键";
    help_scrolls() => "j and k scroll, Esc closes", "j、k 滚动，Esc 关闭";
    not_done() => "Not done", "未完成";
    any_key() => "any key closes", "按任意键关闭";

    changes() => "Changes", "变更";
    first_seen() => "first seen", "首次出现";
    came_back() => "came back", "重新出现";
    valid_at_no_time() => "valid at no time", "从未生效";
    no_change() => "no change", "没有变化";
    until_now() => "until now", "至今";
    version_of(number, all) => "Version {number} of {all}", "第 {number}/{all} 个版本";
    never_changed(columns) => "{columns} never changed", "{columns}从未变化";
    was(value) => "was {value}", "原为 {value}";
    not_in(account) => "not in the {account}", "{account}中没有";
    more(count) => "{count} more", "还有 {count}";
    column_title() => "Follow one column", "只看一列";
    all_columns() => "all columns", "所有列";
    column_is(name) => "column {name}", "列：{name}";
    sort_title() => "Sort the keys", "键的排序";
    by_key() => "by key", "按主键";
    by_versions() => "most versions first", "版本最多的在前";
    by_last_change() => "latest change first", "最近变更的在前";
    sorting() => "sorting", "排序中";
    fate_superseded() => "superseded", "被后续事件取代";
    never_ran() => "never ran", "漏跑";
    knock_on(day) => "counts skewed by {day}", "计数受 {day} 影响";
    only_repeats() => "the extra rows repeat the one before", "多出的行与上一版本相同";
    same_story() => "other rows, the same values on every date", "行数不同，各日期的值相同";
    press_to_repair() => "R previews the repair", "按 R 预览修复";
    not_repaired() =>
        "repair leaves these keys, as they may be right",
        "这些键也可能是对的，修复不会改动";
    first_keys_banner() => "The first keys only, until the rest has loaded", "目前只显示最前面的键，其余仍在加载";
    still_loading() => "that needs the whole table, which is still loading", "需要完整的表，仍在加载";
    file_has_changed(file) => "{file} has changed, and its values are missing: r reloads", "{file} 已改动，其中的值无法显示：按 r 重新加载";
    preview_banner() => "PREVIEW of the repair, not saved", "修复预览，尚未保存";
    saved_banner(file) =>
        "PREVIEW, saved as {file}; the table is unchanged",
        "修复预览，已另存为 {file}，原表未改动";
    what_if_banner() => "WHAT IF", "故障模拟";
    undo_it() => "u undoes it", "按 u 撤销";
    not_saved() => "preview", "预览";
    told_changed(keys) =>
        "{keys} changed: the old version was closed, and a new one opened",
        "{keys} 有变更：旧版本闭链，新版本开链";
    told_new(keys) => "{keys} new: a version was opened", "{keys} 是新键：开链";
    told_not_run(keys) => "the rows of {keys} were never merged", "{keys} 的行没有被合并";
    merge_next(day) => "Press ] to merge {day}.", "按 ] 合并 {day}。";
    all_merged() =>
        "Enter opens a key's page, [ steps back, and t starts the lessons.",
        "按回车查看一个键，[ 回退一天，t 进入教程。";

    lessons_title() => "Lessons", "教程";
    lesson_title(number, title) => "Lesson {number}: {title}", "第 {number} 课：{title}";
    enter_to_go_on() => "Enter: go on", "回车：继续";
    enter_to_answer() => "Enter: answer", "回车：作答";
    type_answer() => "Enter: answer  Tab: look around first", "回车：提交  Tab：先看看表";
    back_to_answer() => "Tab: back to the answer", "Tab：回到答案";
    try_again(given, hint) =>
        "Not {given}. {hint} Try once more.",
        "不是 {given}。{hint}再试一次。";
    is_more() => "It is more than that.", "比这个多。";
    is_fewer() => "It is fewer than that.", "比这个少。";
    is_later() => "It is later than that.", "比这个晚。";
    is_earlier() => "It is earlier than that.", "比这个早。";
    look_again() => "Look at the rows below.", "再看看下面的记录。";
    enter_when_done() => "Enter: done", "完成后按回车";
    enter_to_be_shown() => "Enter: try again, or be shown", "回车：再检查，或看演示";
    enter_for_next_lesson() => "Enter: next lesson", "回车：下一课";
    enter_for_lessons() => "Enter: another drill, or a lesson", "回车：再练一次或选课";
    right(why) => "Right. {why}", "答对了。{why}";
    done(why) => "Done. {why}", "完成。{why}";
    shown(why) => "Here it is. {why}", "已为你演示。{why}";
    wrong(given, answer, why) =>
        "Not {given}, but {answer}. {why}",
        "不是 {given}，而是 {answer}。{why}";
    which_mistake() => "Which mistake?", "是哪种错误？";
    find_the_fault() => "find it", "找找看";
    not_in_the_drill() =>
        "In the drill, the finding is left to you. The counts below are a start.",
        "练习中需要你自己找原因，可以先看看下面的计数。";
}

errors! {
    Usage:
    file_exists(path) => "{path} exists already", "{path} 已存在",
        hint "the explorer only saves to new files; choose another name",
             "浏览界面只会写入新文件，请换一个名字";
    no_such_lesson(number, all) => "there is no lesson {number}", "没有第 {number} 课",
        hint "they go from 1 to {all}", "课程编号为 1 到 {all}";
}
