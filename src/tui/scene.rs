//! A table, and whose account of it is on screen.

use std::sync::Arc;

use crate::commands::{Dataset, Revision};
use crate::merge::{Cursor, Lens, Mistake, Plan, RunId, Zipper};
use crate::table::{KeyId, Table, Version};
use crate::words::{Text, tui as say};

pub enum Account {
    Stored,
    Replay,
    WhatIf(Vec<Mistake>, Plan),
    Repair(Revision),
}

pub struct Scene {
    pub data: Arc<Dataset>,
    pub account: Account,
}

impl Scene {
    /// The table as it is: stored, or replayed where there is no history.
    pub fn plain(data: Arc<Dataset>) -> Scene {
        Scene { account: if data.has_history() { Account::Stored } else { Account::Replay }, data }
    }

    pub fn zipper(&self) -> &Zipper {
        &self.data.zipper
    }

    pub fn table(&self) -> &Table {
        self.data.table()
    }

    pub fn lens(&self) -> Lens<'_> {
        if matches!(self.account, Account::Stored) {
            Lens::Stored
        } else {
            Lens::Replay(self.plan())
        }
    }

    /// The runs that the account stands on.
    pub fn plan(&self) -> &Plan {
        if let Account::WhatIf(_, plan) = &self.account { plan } else { &self.zipper().sound }
    }

    pub fn mistakes(&self) -> &[Mistake] {
        if let Account::WhatIf(mistakes, _) = &self.account { mistakes } else { &[] }
    }

    pub fn chain<'c>(&self, key: KeyId, through: RunId, cursor: &'c mut Cursor) -> &'c [Version] {
        self.zipper().look(key, self.lens_for(key), through, cursor)
    }

    /// A repair leaves most keys as they are stored.
    pub fn lens_for(&self, key: KeyId) -> Lens<'_> {
        let is_left_alone = matches!(&self.account, Account::Repair(revision) if revision.rewrite.of_key(key).is_none());
        if is_left_alone { Lens::Stored } else { self.lens() }
    }

    pub fn is_stored(&self) -> bool {
        matches!(self.account, Account::Stored)
    }

    pub fn is_repair(&self) -> bool {
        matches!(self.account, Account::Repair(_))
    }

    /// The account to hold this one against, and its name.
    pub fn foil(&self) -> Option<(Lens<'_>, Text)> {
        match self.account {
            Account::Stored if !self.zipper().calendar.has_partitions() => None,
            Account::Stored | Account::WhatIf(..) => {
                Some((Lens::Replay(&self.zipper().sound), say::replay()))
            }
            Account::Replay => None,
            Account::Repair(_) => Some((Lens::Stored, say::stored())),
        }
    }

    pub fn name(&self) -> Text {
        match self.account {
            Account::Stored => say::stored(),
            Account::Replay => say::replay(),
            Account::WhatIf(..) => say::what_if(),
            Account::Repair(_) => say::repaired(),
        }
    }
}
