//! The kinds of warehouse table.

messages! {
    incremental() => "incremental", "增量表";
    full() => "full", "全量表";
    snapshot() => "snapshot", "快照表";
    zipper() => "zipper", "拉链表";
    journal() => "journal", "流水表";
    slice() => "slice", "切片表";

    incremental_holds() =>
        "a partition a day, of the rows that changed",
        "每天一个分区，只存当天变化的行";
    full_holds() => "the latest rows, overwritten every day", "只存最新数据，每天覆盖";
    snapshot_holds() => "a partition a day, of every row", "每天一个分区，存当天的全部数据";
    zipper_holds() =>
        "each version once, with its start and end",
        "每个版本只存一次，带开始和结束日期";
    journal_holds() => "a row per insert, update and delete", "每次新增、修改、删除各记一行";
    slice_holds() => "the rows that have one value", "只存某个维度取值的行";
    sliced_by(column, value) =>
        "only the rows with {column} = {value}; h and l choose the column",
        "只含 {column} = {value} 的行；按 h、l 换列";

    asks_now() => "rows now", "当前数据";
    asks_past() => "rows on a past date", "某天的数据";
    asks_changes() => "a day's changes", "某天的变更";
    with_work(question) => "{question}, with work", "{question}（需计算）";

    in_a_year() => "a year later", "一年后";
    stored_by(day) => "Stored in all by {day}", "截至 {day} 的存储量";
    saving(percent) =>
        "zipper {percent}% below snapshots",
        "比快照表节省 {percent}%";
    only_appends() => "rows only ever arrive, as in a log table", "数据只增不改，如同日志表";
    no_rows_on(day) => "It has no rows for {day}.", "{day} 没有数据。";
}
