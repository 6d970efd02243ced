//! The words of the explorer's page of the job.

messages! {
    title() => "The job", "任务";
    key() => "key", "主键";
    start() => "start column", "开始列";
    end() => "end column", "结束列";
    ends() => "ends", "区间";
    inclusive() => "still valid on its end date", "结束日期当天仍有效";
    exclusive() => "ends where the next starts", "结束即下一版本的开始";
    open_end() => "open end", "开链标记";
    zone() => "time zone", "时区";
    feed() => "partitions hold", "分区内容";
    changes() => "new and changed rows", "增量：新增和变更的行";
    snapshots() => "every row; an absent key closes", "全量：缺席的键闭链";
    journal() => "a row for each change", "流水：每次变更一行";
    unchanged() => "unchanged rows", "未变的行";
    skip() => "open nothing", "不开新版本";
    version() => "open a version too", "也开新版本";
    filter() => "only rows where", "过滤条件";
    deletes() => "deleted when", "删除条件";
    winner() => "last row wins by", "取最新的依据";
    starts() => "versions start at", "版本开始于";
    by_partition() => "the partition's day", "分区的日期";
    by_run() => "the time of the run", "任务运行的时刻";
    offset() => "days later", "日期偏移";
    same_day() => "on the same day", "当天生效";
    next_day() => "the day after (T+1)", "次日生效（T+1）";
    first_start() => "first version at", "首个版本开始于";
    like_others() => "as the others do", "与其他版本相同";
    created() => "left out before", "创建日期过滤";
    through() => "merged through", "应已合并到";
    columns() => "Columns", "各列";
    tracked() => "tracked: a change opens a version", "跟踪：变化时开新版本";
    carried() => "carried: stored, but opens nothing", "携带：只存储，不开新版本";
    overwritten() => "overwritten in every version", "覆盖所有版本";
    overwritten_while_open() => "overwritten in the open version", "只覆盖开链版本";
    copied_from(column) => "copied from {column}", "取自 {column}";
    learn_it() => "learn it from the rows again", "重新从数据中学习";
    type_it() => "type it", "手动输入";
    given() => "given", "已指定";
    assumed() => "assumed", "假定";
    save_to(path) => "write the job to {path}", "把任务写入 {path}";
    replace(path) => "replace {path}, and any comments in it", "覆盖 {path}（其中的注释会丢失）";
    no_home() => "A built-in table has no folder to save in.", "内置的表没有可以保存的目录。";
}
