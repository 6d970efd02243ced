//! What is said when a result cannot be written.

errors! {
    Output:
    cannot_write(why) => "cannot be written: {why}", "无法写入：{why}",
        hint "check the folder's permissions and free space, then run again",
             "请检查目录权限和剩余空间后重试";
    cannot_swap(why) =>
        "this file system cannot swap two folders in one step ({why})",
        "该文件系统无法一步交换两个目录（{why}）",
        hint "write the table elsewhere with -o", "请用 -o 写到别处";
    folder_not_empty() => "it exists, and is not an empty folder", "该路径已存在，且不是空目录",
        hint "name a new folder with -o", "请用 -o 指定一个新目录";
    unwritable_value(value) =>
        "`{value}` cannot be written in text that has no quotes or escapes",
        "`{value}` 无法写入不带引号和转义的文本",
        hint "write the table as CSV with -o FILE.csv", "请用 -o 文件.csv 写成 CSV";
    not_of_type(value, column, kind) =>
        "the column {column} is stored as {kind}, and cannot hold a new value: {value}",
        "列 {column} 的存储类型是 {kind}，无法容纳新值：{value}",
        hint "mend the partition, or write the table as text with -o FILE.csv",
             "请修正分区，或用 -o 文件.csv 写成文本";
    parquet_failure(why) => "Parquet could not be written: {why}", "无法写出 Parquet：{why}",
        hint "check the room on the disk, or write text with -o FILE.csv",
             "请检查磁盘空间，或用 -o 文件.csv 写成文本";
    unencodable(encoding) =>
        "a value has characters that {encoding} lacks",
        "有些值含有 {encoding} 无法表示的字符",
        hint "write the table as UTF-8 with -o FILE --format csv",
             "请用 -o 文件 --format csv 写成 UTF-8";
}

errors! {
    Ambiguous:
    unknown_quoting(value) =>
        "the file does not show whether it quotes values, and `{value}` depends on that",
        "看不出该文件是否用引号包裹值，而 `{value}` 的写法取决于此",
        hint "say so with --quoting doubled or --quoting none",
             "请用 --quoting doubled 或 --quoting none 指明";
}
