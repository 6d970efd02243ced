//! The words by which flags choose among the engine's kinds, kept here so that the engine knows no
//! command line.

use clap::ValueEnum;
use clap::builder::PossibleValue;

use super::{Feed, Runs, Unchanged};
use crate::table::stamp::DateOrder;
use crate::table::{Ends, Quoting};

macro_rules! choices {
    ($kind:ty { $($variant:ident => $word:literal, $help:literal;)+ } $(but not $skipped:ident)?) => {
        impl ValueEnum for $kind {
            fn value_variants<'a>() -> &'a [Self] {
                &[$(Self::$variant),+]
            }

            fn to_possible_value(&self) -> Option<PossibleValue> {
                match self {
                    $(Self::$variant => Some(PossibleValue::new($word).help($help)),)+
                    $(Self::$skipped => None,)?
                }
            }
        }
    };
}

choices!(Ends {
    Inclusive => "inclusive", "The end is the last valid day";
    Exclusive => "exclusive", "The end is the next version's start";
});

choices!(DateOrder {
    DayFirst => "day-first", "31/12/2024";
    MonthFirst => "month-first", "12/31/2024";
});

choices!(Feed {
    Changes => "changes", "New and changed rows; absence means nothing";
    Snapshots => "snapshots", "Every row; an absent key closes";
    Journal => "journal", "A row per change, dated by a column";
});

choices!(Unchanged {
    Skip => "skip", "Opens nothing";
    Version => "version", "Opens a version like any other row";
});

choices!(Runs {
    Daily => "daily", "A run takes all of a day's partitions";
    Hourly => "hourly", "Each partition is a run";
});

choices!(Quoting {
    Doubled => "doubled", "Standard CSV";
    Backslash => "backslash", "Spark's CSV";
    Escapes => "escapes", "Hive's ESCAPED BY";
    None => "none", "Plain Hive text";
} but not Nul);
