//! What the explorer asks in order to open a table.

messages! {
    which_table() => "Which table?", "打开哪张表？";
    which_order() => "Does the day come first in these dates?", "这些日期是日在前还是月在前？";
    day_first() => "day first: 01/02/2024 is 1 February", "日在前：01/02/2024 是 2 月 1 日";
    month_first() => "month first: 01/02/2024 is 2 January", "月在前：01/02/2024 是 1 月 2 日";
    which_encoding() =>
        "This is not UTF-8. Which reads rightly?",
        "文件不是 UTF-8，哪种编码读起来是对的？";
    which_start() => "In which column does a version start?", "哪一列是版本的开始时间？";
    which_end() => "In which column does a version end?", "哪一列是版本的结束时间？";
    which_zone() => "In which zone do the table's days begin?", "这张表按哪个时区划分日期？";
    another() => "type another", "输入其他值";
}
