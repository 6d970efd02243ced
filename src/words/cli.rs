//! What only the command line says.

messages! {
    reading() => "reading", "正在读取";
    working() => "working", "正在处理";
    waiting(path) =>
        "waiting for another lalian to finish with {path}",
        "另一个 lalian 正在写 {path}，等待中";
    dry_run() => "dry run: nothing was written", "试运行：没有写入任何内容";
    not_mended(keys) => "{keys} could not be mended:", "有 {keys}无法修复：";
    key_heading(key, versions) => "{key}: {versions}", "{key}：{versions}";
    day_end(day) =>
        "a date means the end of that day; for another instant, write \"{day} 00:00\"",
        "日期表示当天结束时；要查其他时刻，请写成 \"{day} 00:00\"";
    crashed(why) =>
        "lalian stopped on a fault of its own, which is worth reporting: {why}",
        "lalian 因自身缺陷而停止，欢迎反馈：{why}";
    file_options() => "Where the files do not show it", "文件本身看不出来时";
    job_options() => "To overrule the job that is learned", "覆盖学到的任务规则";
    table_options() => "Table options", "表选项";
    examples() => "Examples:
  lalian                                   explore the built-in sample
  lalian warehouse/userhis                 explore a folder with history/ and partitions/
  lalian check warehouse/userhis           name the day and the mistake that broke it
  lalian repair warehouse/userhis -o fixed.csv
  lalian asof 2020-06-21 history.csv       the rows valid on a date
  lalian show 004 history.csv              one key's timeline
  lalian merge warehouse/userhis --in-place
  lalian learn                             take the lessons

Exit codes: 0 done, or no error found; 1 errors found or left; 2 could not run; 3 not verified.", "示例：
  lalian                                   浏览内置示例
  lalian warehouse/userhis                 浏览含 history/ 和 partitions/ 的目录
  lalian check warehouse/userhis           查出是哪天、哪种错误弄坏了表
  lalian repair warehouse/userhis -o fixed.csv
  lalian asof 2020-06-21 history.csv       查询某天有效的记录
  lalian show 004 history.csv              查看一个键的时间线
  lalian merge warehouse/userhis --in-place
  lalian learn                             开始上课

退出码：0 完成或没有错误；1 发现或遗留错误；2 无法运行；3 未能核实。";
}

errors! {
    Usage:
    job_formats() => "the job is no table of rows", "任务不是一张表",
        hint "give --format json, or leave it out", "请使用 --format json，或去掉该选项";
    backwards(text) => "the range {text} ends before it starts", "范围 {text} 的结束早于开始",
        hint "write the earlier date first", "请把较早的日期写在前面";
    needs_folder() => "this kind of table has a partition a day", "这种表每天一个分区",
        hint "name a new folder for them with -o DIR", "请用 -o 目录 指定一个新目录";
    needs_where() => "a slice is the rows that have one value", "切片表只包含某个取值的行",
        hint "name it with --where COL=VALUE", "请用 --where 列名=值 指定";
    not_for_kind(flag) => "{flag} does not apply to this kind of table", "{flag} 不适用于这种表",
        hint "leave it out; `lalian convert --help` says where it applies",
             "请去掉它；`lalian convert --help` 说明了适用范围";
    no_terminal() => "the explorer needs a terminal", "浏览界面需要在终端中运行",
        hint "over SSH use `ssh -t`; in a script use `lalian check`, `asof` or `show`",
             "通过 SSH 运行请用 `ssh -t`；在脚本中请用 `lalian check`、`asof` 或 `show`";
}
