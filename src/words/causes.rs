//! The words of each cause: its headline, its short name, what it leaves, and its cure in the job.

use super::Text;

/// What fills a headline's blanks.
#[derive(Default)]
pub struct Blanks {
    pub day: Text,
    /// The same, or its first and last days if it lasted.
    pub days: Text,
    /// The day after which it ran.
    pub later: Text,
    pub columns: Text,
    /// The columns as an aside, or nothing.
    pub within: Text,
    /// The form that the mistake took, as an aside, or nothing.
    pub detail: Text,
}

pub struct Words {
    pub headline: fn(&Blanks) -> Text,
    pub short: fn() -> Text,
    pub symptom: fn() -> Text,
    pub cure: fn() -> Text,
}

macro_rules! causes {
    ($($name:ident($($blank:ident),*) => $en:literal, $zh:literal;
        short $short_en:literal, $short_zh:literal;
        symptom $symptom_en:literal, $symptom_zh:literal;
        cure $cure_en:literal, $cure_zh:literal;)*) => {
        $(pub const $name: Words = {
            messages! {
                headline($($blank),*) => $en, $zh;
                short() => $short_en, $short_zh;
                symptom() => $symptom_en, $symptom_zh;
                cure() => $cure_en, $cure_zh;
            }
            Words { headline: |blanks| headline($(&blanks.$blank),*), short, symptom, cure }
        };)*
    };
}

causes! {
    RUN_TWICE(day) =>
        "{day} ran twice",
        "{day} 的任务跑了两次";
        short "ran twice", "跑了两次";
        symptom
            "A run happened again, straight away or while the first was still going. Rows \
             start on D and end on D-1, new rows are doubled, or that day's closed rows are \
             lost.",
            "任务紧接着又跑了一次，或两次同时在跑。出现 D 日开始、D-1 日结束的行，新增行成对出现，或当天闭链的行丢失。";
        cure
            "Open a version only where values changed, and allow one run at a time.",
            "只在值有变化时开链，同一时间只允许一个任务在跑。";

    SKIPPED_DAY(day) =>
        "{day} never ran",
        "{day} 漏跑";
        short "never ran", "漏跑";
        symptom
            "A run never happened. The history looks sound, but for a day with no changes.",
            "某天的任务没有跑。拉链表看起来正常，只是那天没有任何变更。";
        cure
            "Catch up missed days in order.",
            "按顺序补跑漏掉的日期。";

    OUT_OF_ORDER(day, later) =>
        "{day} ran out of order, after {later}",
        "{day} 乱序执行，排在了 {later} 之后";
        short "out of order", "乱序";
        symptom
            "A day ran once, after a later one. Old values are current again, and later \
             versions end before they start.",
            "某天排在更晚的日期之后才跑。旧值重新生效，之后的版本结束早于开始。";
        cure
            "Make each day wait for the one before.",
            "让每天的任务依赖前一天。";

    DUPLICATE_KEY(day) =>
        "{day} has a key twice in its partition",
        "{day} 的分区里有重复主键";
        short "duplicate key", "主键重复";
        symptom
            "The partition holds a key twice. It has two open versions, and a join doubles \
             its older rows.",
            "分区里同一个键有两行。该键有两条开链记录，关联还会让旧记录翻倍。";
        cure
            "Keep one row for each key.",
            "每个键只保留一行。";

    CLOSED_ALL_ROWS(days) =>
        "{days} closed every row, not just the open one",
        "{days} 闭链时没有限定开链记录，改动了全部历史";
        short "closed all rows", "全部闭链";
        symptom
            "The close was not limited to the open row. A key's old versions share one end, \
             and overlap.",
            "闭链没有限定开链记录。同一个键的旧版本结束日期相同，互相重叠。";
        cure
            "Add the open-end condition to the close.",
            "闭链时加上开链条件。";

    RERUN_OLD_DAY(day, later) =>
        "{day} ran again after {later}",
        "{day} 在 {later} 之后被重跑";
        short "rerun later", "事后重跑";
        symptom
            "An old day ran again after later ones. Old values are current again, and later \
             versions end before they start.",
            "较早的一天事后被重跑。旧值重新生效，之后的版本结束早于开始。";
        cure
            "Roll back before a rerun, then merge every later day.",
            "重跑前先回滚，再依次合并之后的每一天。";

    LOADED_TWICE(day) =>
        "{day} had its partition loaded twice",
        "{day} 的分区被重复加载";
        short "loaded twice", "重复加载";
        symptom
            "The whole partition was loaded twice, so all of that day's keys have two open \
             versions.",
            "整个分区被加载了两次，当天所有的键都有两条开链记录。";
        cure
            "Overwrite the partition when loading it.",
            "加载分区时用覆盖，不要追加。";

    NEVER_CLOSED(days) =>
        "{days} did not close the old versions",
        "{days} 没有给旧版本闭链";
        short "never closed", "没有闭链";
        symptom
            "The close matched nothing, so open versions pile up.",
            "闭链没有匹配到任何行，开链记录越积越多。";
        cure
            "Test for the open end that the table really has.",
            "按表里实际的开链标记查找。";

    END_OFF_BY_ONE(days) =>
        "{days} closed versions a day off",
        "{days} 闭链日期差了一天";
        short "end a day off", "闭链差一天";
        symptom
            "Versions were closed on D where the table closes on D-1, or the reverse, which \
             leaves overlaps or gaps of a day.",
            "本该闭在 D-1 却闭在 D，或者相反，留下一天的重叠或空缺。";
        cure
            "Keep to one kind of end.",
            "统一结束日期的口径。";

    NULL_BLIND_COMPARE(days, within) =>
        "{days} missed changes to or from NULL{within}",
        "{days} 用 <> 比较，漏掉了涉及 NULL 的变更{within}";
        short "blind to NULL", "漏比 NULL";
        symptom
            "`<>` missed a change to or from NULL. A value is stale, in a chain that looks \
             sound.",
            "`<>` 看不到涉及 NULL 的变更。链看起来正常，值却是旧的。";
        cure
            "Compare with `<=>` or `IS DISTINCT FROM`.",
            "改用 `<=>` 或 `IS DISTINCT FROM` 比较。";

    DIED_MIDWAY(day) =>
        "{day} died after closing, before inserting",
        "{day} 的任务中途失败：已闭链，未插入新版本";
        short "died midway", "中途失败";
        symptom
            "Rows were closed and the new ones never inserted, which leaves gaps and keys \
             with no open version.",
            "旧版本已闭链，新版本没有插入，留下断链和没有开链记录的键。";
        cure
            "Close and insert in one statement.",
            "用一条语句完成闭链和插入。";

    HISTORY_LOST(day) =>
        "{day} started from an empty history",
        "{day} 从空表开始合并，历史丢失";
        short "history lost", "历史丢失";
        symptom
            "The run started from an empty history, so nothing starts before that day.",
            "任务从空表开始合并，那天之前的版本全部丢失。";
        cure
            "Fail if yesterday's copy is missing.",
            "昨天的分区不存在时让任务失败。";

    MISSED_DELETE(days) =>
        "{days} left deleted keys open",
        "{days} 没有给已删除的键闭链";
        short "missed deletes", "漏删";
        symptom
            "A key left the snapshots, or had a delete event, and stayed open.",
            "键已从快照消失或已有删除事件，却仍然开链。";
        cure
            "Close the keys that a snapshot lacks, and act on delete events.",
            "给快照里没有的键闭链，并处理删除事件。";

    NULL_KEY(days) =>
        "{days} let in NULL keys, which never close",
        "{days} 混入了 NULL 主键，永远不会闭链";
        short "NULL key", "NULL 主键";
        symptom
            "A NULL key matches nothing, so open rows with no key pile up.",
            "NULL 主键关联不上任何行，没有主键的开链记录越积越多。";
        cure
            "Filter out rows with no key.",
            "过滤掉主键为 NULL 的行。";

    ROWS_DROPPED(days, detail) =>
        "{days} lost some of its rows{detail}",
        "{days} 有些行没有进入拉链表{detail}";
        short "rows dropped", "丢行";
        symptom
            "Some rows never arrived, or a snapshot was read before it was whole. Changes are \
             missing, or keys close and come back.",
            "有些行没有进入，或快照还没写完就被读取。部分变更丢失，或键被闭链后又回来。";
        cure
            "Check the job's filters, and wait for the partition to be complete.",
            "检查任务的过滤条件，等分区写完再读。";

    WRONG_VALUES(days, within, detail) =>
        "{days} wrote wrong values{within}{detail}",
        "{days} 写入了错误的值{within}{detail}";
        short "wrong values", "值错误";
        symptom
            "The versions are right, and some of their values are not: NULL, cut short, \
             swapped, or never overwritten.",
            "版本是对的，部分值不对：变成 NULL、被截断、错位，或没有被覆盖。";
        cure
            "Check those columns' casts, their order in the insert, and which rows an \
             overwrite reaches.",
            "检查这些列的类型转换、插入时的列顺序，以及覆盖的范围。";

    COLUMN_NOT_COMPARED(days, columns) =>
        "{days} missed changes to {columns}",
        "{days} 漏掉了 {columns} 的变更";
        short "column not compared", "漏比列";
        symptom
            "Changes to one column alone open no version, so its value is stale until another \
             changes.",
            "只有这一列变化时不开新版本，值一直是旧的，直到别的列变化。";
        cure
            "Add the column to the comparison, or to the hash.",
            "把这一列加入比较条件或哈希。";

    WRONG_EVENT(days, detail) =>
        "{days} took the wrong one of a key's events{detail}",
        "{days} 取错了同一个键的事件{detail}";
        short "wrong event", "取错事件";
        symptom
            "Of a key's rows in one run, another than the last became its version.",
            "同一个键在一次任务里有多行，生效的不是最后一行。";
        cure
            "Order a key's events by their time, the latest first.",
            "按事件时间倒序取第一条。";

    WRONG_DATE(days, detail) =>
        "{days} gave its versions the wrong date{detail}",
        "{days} 的版本日期不对{detail}";
        short "wrong date", "日期错误";
        symptom
            "The right versions start on another day, or at the time in another column.",
            "版本是对的，开始日期却是别的日期，或取自别的列。";
        cure
            "Take the date from the scheduler, in reruns by hand too.",
            "日期一律取调度参数，手工重跑也一样。";

    WRONG_PARTITION(days, detail) =>
        "{days} read the wrong partition{detail}",
        "{days} 读错了分区{detail}";
        short "wrong partition", "读错分区";
        symptom
            "A run read another day's partition. Its own changes are missing, and that day's \
             came again.",
            "任务读了别的日期的分区。当天的变更丢失，那天的变更又来了一遍。";
        cure
            "Take the partition from the run's date, never from a constant.",
            "分区取自任务日期，不要写死。";

    PARTIAL_KEY(days, detail) =>
        "{days} closed by only part of the key{detail}",
        "{days} 闭链时只关联了部分主键{detail}";
        short "partial key", "主键不全";
        symptom
            "The close matched on part of the key, so a change to one key closed others.",
            "闭链只关联了部分主键，一个键的变更把别的键也闭链了。";
        cure
            "Join on every column of the key.",
            "关联主键的每一列。";

    JOIN_FAN_OUT(days) =>
        "{days} doubled new rows in a join",
        "{days} 的新增行在关联时翻倍";
        short "join fan-out", "关联发散";
        symptom
            "A lookup doubled new rows, although the partition holds each key once.",
            "分区里每个键只有一行，关联维表后却变成两行。";
        cure
            "Make the lookup table unique on its join key.",
            "保证维表在关联键上唯一。";

    NEVER_REOPENED(days) =>
        "{days} left returning keys closed",
        "{days} 没有给重新出现的键开链";
        short "never reopened", "没有重新开链";
        symptom
            "A key came back and stayed closed, or stayed a delete marker.",
            "键重新出现后仍然闭链，或仍是删除标记。";
        cure
            "Compare a row only with its key's live version.",
            "只与该键当前有效的版本比较。";

    TWO_CLOCKS(days, detail) =>
        "{days} stamped ends and starts by two clocks{detail}",
        "{days} 的结束和开始时间来自两个时钟{detail}";
        short "two clocks", "两个时钟";
        symptom
            "Ends and starts come from different clocks or zones, which leaves small overlaps \
             or gaps, or deletes before the last change.",
            "结束和开始时间来自不同的时钟或时区，留下短暂的重叠或空缺，或删除早于最后一次变更。";
        cure
            "Read the clock once for a run, in the source's zone.",
            "每次任务只读一次时钟，并使用源库的时区。";

    NEEDLESS_VERSIONS(day) =>
        "From {day}, versions pile up with no change",
        "从 {day} 起，没有变化也在不断新增版本";
        short "needless versions", "多余的版本";
        symptom
            "Versions or delete markers are added although nothing changed.",
            "没有任何变化，却不断新增版本或删除标记。";
        cure
            "Compare the values before opening a version, and leave out load times and random \
             ids.",
            "开链前先比较值，不要把加载时间和随机 id 算进去。";

    PAST_REWRITTEN(days, within, detail) =>
        "{days} rewrote closed versions{within}{detail}",
        "{days} 改写了已闭链的版本{within}{detail}";
        short "past rewritten", "改写历史";
        symptom
            "A closed version was given other values, or opened again.",
            "已闭链的版本被改了值，或被重新开链。";
        cure
            "Let the close set only the end, and only of the open row.",
            "闭链只改结束日期，且只改开链记录。";

    UNEXPLAINED(days, detail) =>
        "{days} went wrong in a way that no known mistake explains{detail}",
        "{days} 出了错，已知的错误都解释不了{detail}";
        short "unexplained", "原因不明";
        symptom
            "None of the others gives the stored rows. It may be an edit by hand, or a rule \
             that lalian has not learned.",
            "其他原因都得不到现表的行。可能是手工修改，也可能是 lalian 没学到的规则。";
        cure
            "Look at the example, and at what `lalian job` has learned.",
            "查看示例，以及 `lalian job` 学到的规则。";
}

messages! {
    a_later_day() => "a later day", "更晚的日期";
    some_run() => "Some run", "某次任务";
    in_source(key, what) => "key {key}: {what}", "键 {key}：{what}";
    source_has(right, stored) =>
        "the source has {right}, the history has {stored}",
        "源表里是 {right}，拉链表里是 {stored}";
    no_open_version() => "no open version", "没有开链记录";
    no_row() => "no row", "没有这一行";
    within(columns) => " in {columns}", "（{columns}）";
    aside(detail) => " ({detail})", "（{detail}）";
    overwrote_closed() => ", and the rerun overwrote its closed rows", "，第二次覆盖了当天闭链的行";
    overlapped() => ", in runs that overlapped", "，两次同时在跑";
    guarded_by(column) => "to a guard on {column}", "被 {column} 的过滤条件丢弃";
    read_until(place) => "it read nothing from {place} on", "从 {place} 起没有读到";
    turned_null() => "turned NULL", "变成 NULL";
    swapped() => "swapped", "互相错位";
    cut_to(length) => "cut to {length} characters", "被截成 {length} 个字符";
    not_overwritten() => "not overwritten", "没有被覆盖";
    first_event() => "the first", "取了第一条";
    early(distance) => "{distance} early", "早了 {distance}";
    late(distance) => "{distance} late", "晚了 {distance}";
    dated_by(column) => "by {column}", "取自 {column}";
    dated_by_run() => "by the run", "取了任务日期";
    that_of(day) => "that of {day}", "读的是 {day}";
    without(column) => "without {column}", "缺少 {column}";
    apart(distance) => "{distance} apart", "相差 {distance}";
    at_least_apart(distance) => "at least {distance} apart", "至少相差 {distance}";
    nulls_filled() => "NULLs filled from the next", "NULL 被下一版本的值填充";
    reopened() => "reopened when their values came back", "值恢复时被重新开链";
    versions_missing(within) => "versions are missing{within}", "缺少版本{within}";
    versions_extra(within) => "there are extra versions{within}", "多出版本{within}";
    other_values(within) => "other values{within}", "值不一致{within}";
    other_starts() => "versions start at other times", "开始时间不一致";
    other_ends() => "versions end at other times", "结束时间不一致";

    seen(key, day, what) => "key {key} on {day}: {what}", "键 {key}，{day}：{what}";
    has_other(right, stored) =>
        "the partition has {right}, the history has {stored}",
        "分区里是 {right}，拉链表里是 {stored}";
    has_none(right) =>
        "the partition has {right}, the history has no version",
        "分区里是 {right}，拉链表里没有版本";
    has_extra(start, end) =>
        "the history has a version from {start} to {end} too many",
        "拉链表里多出一个版本：{start} 至 {end}";
    has_unsent(stored, right) =>
        "the history has a version with {stored}, where there should be {right}",
        "拉链表里有一个版本是 {stored}，本应是 {right}";
    starts_at(stored, right) =>
        "a version starts at {stored}, and should at {right}",
        "版本开始于 {stored}，本应是 {right}";
    ends_at(stored, right) =>
        "a version ends at {stored}, and should at {right}",
        "版本结束于 {stored}，本应是 {right}";
    stays_open(right) =>
        "a version is still open, and should end at {right}",
        "版本仍然开链，本应结束于 {right}";
    is_closed(stored) =>
        "a version ends at {stored}, and should be open",
        "版本结束于 {stored}，本应开链";
    all_have(column, value) =>
        "all of them have {column} {value}, and none of the others",
        "它们的 {column} 都是 {value}，其他键都不是";
}
