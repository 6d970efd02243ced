//! The library in a few lines: `cargo run --example as_of`.

use lalian::{Dataset, Day, Settings, When};

fn main() -> lalian::Result<()> {
    let orders = Dataset::open(
        concat!(env!("CARGO_MANIFEST_DIR"), "/sample-data/orders-broken"),
        &Settings::default(),
    )?;
    let day = Day::from_ymd(2024, 6, 3).expect("a real date");
    println!("{}", orders.columns().join("  "));
    for row in orders.as_of(When::at(day.end()))?.take(3) {
        let values: Vec<&str> =
            row.values.iter().map(|value| value.as_deref().unwrap_or("NULL")).collect();
        println!("{}  from {}", values.join("  "), row.source);
    }
    for cause in orders.check(0)?.causes {
        println!(
            "{:?} on {:?} broke {} keys",
            cause.kind,
            cause.date.map(|date| date.to_string()),
            cause.keys
        );
    }
    Ok(())
}
