//! What the explorer's keys do: a line for the help, and for some a word for the footer.

messages! {
    group_time() => "Time", "时间";
    group_move() => "Moving and finding", "移动与查找";
    group_debug() => "Debugging", "排查";
    group_other() => "Other", "其他";

    step() => "step a day back, or on", "回退一天 / 合并下一天";
    step_word() => "step", "逐日";
    step_to_end() => "step to the first or last day", "跳到第一天 / 最后一天";
    slide() => "move the date slider", "移动日期滑块";
    slide_word() => "date", "日期";
    slide_far() => "move it a long way", "大幅移动滑块";
    play() => "play or pause", "播放 / 暂停";
    play_word() => "play", "播放";
    type_date() => "go to a typed date", "跳到输入的日期";
    type_date_word() => "go to", "跳转";
    keys_change() => "last or next change of key or column", "该键的上一次 / 下一次变更";
    follow_step() => "let the slider follow the step", "让滑块跟随合并日期";
    pin() => "pin a date, to see what differs", "固定日期，对比差异";
    pin_word() => "pin", "固定";
    zoom() => "zoom out or in", "缩小 / 放大";
    pan() => "pan the timeline", "平移时间线";
    zoom_to_fit() => "show all days", "显示全部日期";

    show_view() => "choose the view", "切换视图";
    next_view() => "next or last view", "下一个 / 上一个视图";
    line() => "down or up", "下移 / 上移";
    line_word() => "choose", "选择";
    half_page() => "half a page", "翻半页";
    page() => "a page", "翻一页";
    end() => "first or last", "到开头 / 到末尾";
    columns() => "columns; in Check, keys", "横向滚动或选列；检查视图中选键";
    columns_word() => "key", "选键";
    enter() => "this key's timeline, then its page", "查看该键的时间线，再按进入详情页";
    enter_word() => "go there", "查看";
    find() => "find a key or a value", "查找键或值";
    find_word() => "find", "查找";
    find_again() => "next or last match", "下一个 / 上一个匹配";
    filter() => "filter: city=x changed:city returned", "筛选：列名=值、changed:列名 等";
    filter_word() => "filter", "筛选";
    only_changed() => "only keys changed that day", "只看当天变更的键";
    only_faulty() => "only faulty keys", "只看有问题的键";

    walk() => "walk through the merge slowly", "分步演示合并";
    walk_word() => "slowly", "分步";
    fault() => "next or last fault", "下一个 / 上一个问题";
    fault_word() => "fault", "问题";
    switch_account() => "stored table or replay", "切换现表 / 回放";
    what_if() => "what if this day went wrong?", "故障模拟：这一天出了错会怎样";
    what_if_word() => "what if", "故障模拟";
    undo() => "undo a what-if or a preview", "撤销故障模拟或预览";
    undo_word() => "undo", "撤销";
    preview_repair() => "preview the repair", "预览修复";
    repair_word() => "repair", "修复";
    save() => "save to a new file", "另存为新文件";

    copy() => "copy this key's rows", "复制该键的记录";
    assumptions() => "see and correct the job", "查看和修改任务";
    reload() => "reload the files", "重新加载";
    lessons() => "take the lessons", "教程";
    cancel() => "cancel, close or clear", "取消、关闭或清除";
    suspend() => "suspend", "挂起";
    choose_column() => "follow one column", "只看一列";
    column_word() => "column", "选列";
    sort() => "sort the keys", "键的排序";
    sort_word() => "sort", "排序";
    scroll_record() => "scroll a key's record", "滚动详情页的记录";
    scroll_word() => "record", "滚动记录";
    open_word() => "open", "详情";
    change_word() => "change", "修改";
    changes_word() => "changes", "变更";
    job_word() => "job", "任务";
    save_word() => "save", "保存";
    back_word() => "back", "返回";
    clear_word() => "clear", "清除";
    help() => "this help", "帮助";
    help_word() => "help", "帮助";
    quit() => "quit", "退出";
    quit_word() => "quit", "退出";
}
