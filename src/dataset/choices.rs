//! The words by which flags choose among the engine's kinds, kept here so that the engine knows no command line.

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::merge::{Feed, Unchanged};
use crate::query::TableKind;
use crate::table::Ends;
use crate::table::stamp::DateOrder;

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

choices!(TableKind {
    Incremental => "incremental", "A partition a day, of the rows that changed";
    Full => "full", "The latest rows alone";
    Snapshot => "snapshot", "A partition a day, of every row";
    Journal => "journal", "A row per insert, update and delete";
    Slice => "slice", "The rows that have one value";
} but not Zipper);
