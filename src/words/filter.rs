//! The words of the filter language.

errors! {
    Usage:
    not_a_term(text) => "`{text}` is not a filter", "`{text}` 不是筛选条件",
        hint "write COL=VALUE, with != > < as well, or changed:COL, deleted, returned, gap or \
              versions>5",
             "可以写 列名=值（也可用 != > <），或 changed:列名、deleted、returned、gap、versions>5";
    near_column(name, near) => "no column {name}; {near}?", "没有 {name} 列，是不是 {near}？",
        hint "correct the name, or put a value with spaces in quotes",
             "请改正列名；带空格的值可以加引号";
    no_column(name, known) => "there is no column `{name}`", "没有名为 `{name}` 的列",
        hint "the columns are {known}", "现有的列：{known}";
    not_a_count(text) => "`{text}` is not a number of versions", "`{text}` 不是版本数",
        hint "write it as in versions>5", "请写成 versions>5 这样的形式";
}
