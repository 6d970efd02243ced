//! The words that some engine may not take for a bare name.

const WORDS: &str = "\
    all alter analyse analyze and anti any array as asc asof asymmetric at authorization between \
    bigint binary bit boolean both by cache call case cast char character check cluster coalesce \
    collate collation column columns commit concurrently conf constraint create cross cube \
    current current_catalog current_database current_date current_path current_role \
    current_schema current_time current_timestamp current_user cursor database date dayofweek dec \
    decimal default deferrable delete desc describe distinct distribute div do double drop else \
    end escape except exchange execute exists extended external extract false fetch filter float \
    floor following for foreign freeze from full function generated glob grant group grouping \
    grouping_id having if ilike import in initially inner inout insert int integer intersect \
    interval into is isnull join lambda lateral leading left less like limit local localtime \
    localtimestamp macro map minus more national natural nchar none not notnull null nullif \
    numeric of offset on only or order out outer over overlaps overlay partialscan partition \
    percent pivot pivot_longer pivot_wider placing position positional preceding precision \
    preserve primary procedure qualify range reads real recursive reduce references regexp \
    returning revoke right rlike rollback rollup row rows select semi session_user set setof show \
    similar smallint some sort sql start struct substring summarize symmetric sync table \
    tablesample then time timestamp to trailing transform treat trigger trim true truncate \
    try_cast tuple union unique uniquejoin unknown unpack unpivot update user using utc_timestamp \
    values varchar variadic verbose views when where window with within xmlattributes xmlconcat \
    xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable";

pub fn is_reserved(name: &str) -> bool {
    WORDS.split(' ').any(|word| word.eq_ignore_ascii_case(name))
}
