//! The library gives what the commands give.

use lalian::{Allow, Dataset, Day, Destination, Dialect, Settings, When, Write};

use crate::sandbox::Sandbox;

#[test]
fn writes_and_queries_are_those_of_the_commands() {
    let (sandbox, settings) = (Sandbox::copy_of("sample-data/orders-broken"), Settings::default());
    let (folder, day) = (sandbox.path(""), |day| Day::from_ymd(2024, 6, day).unwrap());
    let table = Dataset::open(&folder, &settings).unwrap();
    assert_eq!(table.learned_job().key, ["order_id"]);
    assert_eq!(
        table.repair_sql(Dialect::Hive, "dw.t").unwrap().sql,
        sandbox.run("sql repair --dialect hive --history-table dw.t").out
    );
    let changed = table.diff(When::at(day(2).end()), When::at(day(4).end())).unwrap().count();
    assert_eq!(changed + 1, sandbox.run("diff 2024-06-02 2024-06-04").out.lines().count());

    table.replay_to(sandbox.path("_replayed.csv"), None, Allow::default()).unwrap();
    assert_eq!(sandbox.read("_replayed.csv"), sandbox.run("replay").out);
    for write in [Write::Rollback(day(4)), Write::Merge(day(14))] {
        write.run(&folder, &settings, &Destination::InPlace, Allow::default()).unwrap();
    }
    assert_eq!(sandbox.run("asof 2024-01-01..2025-01-01").out, sandbox.read("_replayed.csv"));
}
