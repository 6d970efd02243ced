//! What is said of a table's files, and when one cannot be read.

messages! {
    twin_ignored(file) =>
        "files such as {file} are passed over for their twins in text",
        "{file} 等文件有同名的文本文件，已跳过";
    rival_history(used, other) =>
        "reading {used}, not {other}; choose with --history",
        "读取的是 {used} 而不是 {other}，可用 --history 指定";
}

errors! {
    Input:
    missing_path(path) => "{path} does not exist", "{path} 不存在",
        hint "check the path; `lalian --help` says what it may be",
             "请检查路径；`lalian --help` 说明了可以打开哪些路径";
    unreadable(why) => "cannot be read: {why}", "无法读取：{why}",
        hint "check the file and its permissions", "请检查文件及其权限";
    changed_while_read() => "the file changed while it was being read", "文件在读取过程中被改动",
        hint "run again once the job that writes it has finished", "请等写入它的任务结束后重试";
    still_copying() => "this file is still being copied", "该文件还在复制中",
        hint "run again once the copy has finished", "请等复制完成后重试";
    table_format(format) =>
        "this is a {format} table, whose files also hold old and deleted rows",
        "这是 {format} 表，其文件中还留有旧数据和已删除的行",
        hint "export it first: INSERT OVERWRITE DIRECTORY '/tmp/history' STORED AS PARQUET \
              SELECT * FROM the_table",
        "请先导出：INSERT OVERWRITE DIRECTORY '/tmp/history' STORED AS PARQUET SELECT * FROM 表名";
    iceberg() =>
        "this is an Iceberg table, whose data files also hold old and deleted rows",
        "这是 Iceberg 表，其数据文件中还留有旧数据和已删除的行",
        hint "export it: duckdb -c \"COPY (FROM iceberg_scan('FOLDER')) TO 'history.parquet'\"",
             "请先导出：duckdb -c \"COPY (FROM iceberg_scan('目录')) TO 'history.parquet'\"";
    sqlite_file() => "this is a SQLite database", "这是 SQLite 数据库",
        hint "export the table: sqlite3 -csv -header FILE 'SELECT * FROM the_table' > history.csv",
             "请先导出：sqlite3 -csv -header 文件 'SELECT * FROM 表名' > history.csv";
    duckdb_file() => "this is a DuckDB database", "这是 DuckDB 数据库",
        hint "export the table: duckdb FILE -c \"COPY the_table TO 'history.parquet'\"",
             "请先导出：duckdb 文件 -c \"COPY 表名 TO 'history.parquet'\"";
    archive() =>
        "this is an archive or a document, and no workbook",
        "这是压缩包或文档，不是工作簿",
        hint "unpack it, and name the table within", "请先解压，再指定其中的表";
    several_sheets(names) =>
        "this workbook has rows on several sheets: {names}",
        "该工作簿有多个工作表含有数据：{names}",
        hint "save the one that holds the table as a file of its own",
             "请将所需的工作表另存为单独的文件";
    unknown_codec(codec) =>
        "this file is packed with {codec}, which lalian cannot unpack",
        "该文件使用 {codec} 压缩，lalian 无法解压",
        hint "in Hive, SET parquet.compression=SNAPPY, and copy the table with CREATE TABLE AS",
             "请在 Hive 中 SET parquet.compression=SNAPPY，再用 CREATE TABLE AS 复制这张表";
    unknown_writer_zone(zone) =>
        "this file was written in the zone {zone}, which is not in the zone database",
        "该文件写入时的时区是 {zone}，时区数据库中没有这个名称",
        hint "export it again with -Duser.timezone set to a name such as Asia/Shanghai",
             "请将 -Duser.timezone 设为 Asia/Shanghai 这样的名称后重新导出";
    sequenced_by_number() =>
        "this table's versions are in sequence by a number, and have no dates",
        "这张表的版本按序号排列，没有日期",
        hint "build it with SEQUENCE BY a timestamp, or name two date columns with --start and \
              --end",
             "请用时间戳列作为 SEQUENCE BY 重建，或用 --start 和 --end 指定两个日期列";
    other_format(format) => "{format} files are not read", "不支持 {format} 文件",
        hint "export the table as text, Parquet or ORC", "请将表导出为文本、Parquet 或 ORC";
    corrupt(why) => "the file is cut short or corrupt ({why})", "文件不完整或已损坏（{why}）",
        hint "copy it from the warehouse again", "请从数仓重新复制";
    not_in_encoding(encoding) =>
        "these bytes are not {encoding} text",
        "这些字节不是 {encoding} 文本",
        hint "name the encoding, as in --encoding gbk", "请指定编码，例如 --encoding gbk";
    unclosed_quote() => "a quote opens here and is never properly closed", "此处的引号没有正确闭合",
        hint "close the quote, and double any quote within a quoted value",
             "请补上引号；引号内的引号要写两次";
    short_row(found, expected) =>
        "short row: {found} fields where the table has {expected}",
        "该行只有 {found} 个字段，而表有 {expected} 列",
        hint "complete or remove the line; if the separator was misjudged, give --delimiter",
             "请补全或删除该行；如果分隔符判断有误，请用 --delimiter 指定";
    shifted_row(found, expected) =>
        "{found} fields where the table has {expected}: a separator inside a value has shifted \
         the columns",
        "该行有 {found} 个字段，而表只有 {expected} 列：某个值里含有分隔符，导致列错位",
        hint "quote the value, or export again with Hive's default 0x01 separator or ESCAPED BY",
             "请给该值加引号，或改用 Hive 默认的 0x01 分隔符（或 ESCAPED BY）重新导出";
    bad_date(text) => "`{text}` is not a date", "`{text}` 不是日期",
        hint "write it like 2020-06-21, with a four-digit year and not as a spreadsheet's serial \
              number; if it marks an open version, give --open-end",
        "请写成 2020-06-21 的形式（四位年份，不能是电子表格的日期序号）；如果它表示开链，请用 \
         --open-end 指定";
    no_date() => "this row has no start date", "该行没有开始日期",
        hint "give it one; if it is a total, a note or a row of units, delete it",
             "请补上日期；如果是合计、备注或单位行，请删除";
    units_row() =>
        "the first row holds words above numbers, as a row of units does",
        "第一行在数字列上写着文字，像是单位行",
        hint "delete it, or if it is a real row, move it down",
             "请删除该行；如果它确实是数据，请把它往下移";
    totals_row() => "the last row is a total", "最后一行是合计行",
        hint "delete it, or if it is a real row, move it up",
             "请删除该行；如果它确实是数据，请把它往上移";
    cut_row() => "the file stops in the middle of its last date", "文件在最后一个日期的中间断开了",
        hint "copy it again, or if the row is whole, end it with a newline",
             "请重新复制；如果该行是完整的，请在末尾加上换行";
    unmarked_utf16() =>
        "this is UTF-16 text with no byte-order mark",
        "这是没有 BOM 的 UTF-16 文本",
        hint "give --encoding utf-16le", "请加 --encoding utf-16le";
    console_vertical() =>
        "this is vertical console output, a field to a line",
        "这是纵向（每行一个字段）的控制台输出",
        hint "print it as a table: df.show(n, truncate=False), or beeline --outputformat=tsv2",
             "请按表格输出：df.show(n, truncate=False) 或 beeline --outputformat=tsv2";
    console_single_quotes() =>
        "this is Beeline's old csv output, whose single quotes are never escaped",
        "这是 Beeline 旧的 csv 输出，其中的单引号没有转义",
        hint "use beeline --outputformat=tsv2 or csv2",
             "请改用 beeline --outputformat=tsv2 或 csv2";
    console_cut_cell(cell) =>
        "the console cut this cell short: {cell}",
        "控制台截断了这个单元格：{cell}",
        hint "print it again with df.show(df.count(), truncate=False), or export it as CSV",
             "请用 df.show(df.count(), truncate=False) 重新输出，或导出为 CSV";
    console_cut_rows() =>
        "the console cut the table short: not all its rows are here",
        "控制台截断了表，这里只有部分行",
        hint "print it again with df.show(df.count(), truncate=False), or export it as CSV",
             "请用 df.show(df.count(), truncate=False) 重新输出，或导出为 CSV";
    console_ragged() => "this row does not line up with its box", "该行与表格边框对不齐",
        hint "copy the output again without wrapping or cutting lines, or export it as CSV",
             "请重新复制输出，不要折行或截断";
    lacks_column(name) => "this file has no column `{name}`", "该文件没有 `{name}` 列",
        hint "check that it belongs to this table, or name the right column with --key, --start \
              or --end",
             "请确认它属于这张表，或用 --key、--start、--end 指定正确的列";
    bad_json() => "this row is not JSON", "该行不是有效的 JSON",
        hint "complete or remove the line", "请补全或删除该行";
    json_document() =>
        "this is one JSON document, and not a JSON object to a line",
        "这是一整个 JSON 文档，而不是每行一个 JSON 对象",
        hint "save it as JSON lines, as `jq -c '.[]'` does",
             "请转成每行一个对象，例如用 `jq -c '.[]'`";
}

errors! {
    Usage:
    columns_miscounted(named, found) =>
        "{named} columns are named, but the rows have {found} fields",
        "指定了 {named} 列，但数据有 {found} 个字段",
        hint "give --columns a name for every field, start and end included",
             "请在 --columns 中为每个字段命名，包括开始和结束日期";
    no_such_copy(day, known) =>
        "the history has no whole copy for {day}",
        "拉链表没有 {day} 的整表副本",
        hint "its latest copies are: {known}", "最近的副本有：{known}";
}

errors! {
    Ambiguous:
    no_year() =>
        "this partition's name has a month and a day but no year",
        "该分区的文件名只有月和日，没有年份",
        hint "give it, as in --year 2020", "请指定年份，例如 --year 2020";
}

errors! {
    TooBig:
    row_too_long(mib) =>
        "a row is longer than the limit of {mib} MiB",
        "有一行超过了 {mib} MiB 的上限",
        hint "check that this is a table with a row to a line, or export it without the largest \
              column",
             "请确认文件是每行一条记录的表，或去掉最大的列后重新导出";
    too_many_columns(found, limit) =>
        "{found} columns are more than the limit of {limit}",
        "共有 {found} 列，超过了 {limit} 列的上限",
        hint "export only the columns that you need", "请只导出需要的列";
    too_many_files(limit) =>
        "the table has more files and blocks than the limit of {limit}",
        "文件和数据块的数量超过了 {limit} 的上限",
        hint "compact the small files, or open fewer partitions", "请合并小文件，或少打开一些分区";
    too_big(gib) =>
        "the table is larger than the limit of {gib} GiB",
        "表的大小超过了 {gib} GiB 的上限",
        hint "raise --max-size if memory allows, or bring back only the suspect keys with \
              `lalian sql suspects`",
        "内存足够时可调大 --max-size，或用 `lalian sql suspects` 只取回可疑的键";
    expands_too_far(times) =>
        "the file unpacks to more than the limit of {times} times its size",
        "文件解压后超过了自身大小 {times} 倍的上限",
        hint "if it really is a table, unpack it yourself and open that",
             "如果它确实是一张表，请先自行解压再打开";
    out_of_memory() => "the table does not fit in this machine's memory", "这张表超出了本机的内存",
        hint "run the job in the warehouse with `lalian sql`, or bring back only the suspect \
              keys with `lalian sql suspects`",
             "请用 `lalian sql` 在数仓中运行任务，或用 `lalian sql suspects` 只取回可疑的键";
}

#[cfg(not(feature = "delta"))]
errors! {
    Input:
    built_without_delta() =>
        "this is a Delta table, and this lalian was built without its reader",
        "这是 Delta 表，而当前的 lalian 编译时没有包含它的读取器",
        hint "use a released binary, or build with: cargo install --locked --path . --features \
              delta",
             "请使用发布的二进制文件，或这样编译：cargo install --locked --path . --features delta";
}

#[cfg(feature = "delta")]
errors! {
    Input:
    unread_delta(why) => "this Delta table cannot be read: {why}", "无法读取这张 Delta 表：{why}",
        hint "copy the whole folder again, with its _delta_log",
             "请连同 _delta_log 重新复制整个目录";
}
