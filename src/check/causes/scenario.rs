//! A way of writing the job, and the mistakes that were made with it.

use crate::merge::{Mistake, Plan, SqlStyle, Zipper};

#[derive(Clone, Debug, PartialEq)]
pub struct Scenario {
    pub style: SqlStyle,
    pub mistakes: Vec<Mistake>,
}

impl Scenario {
    pub fn plan(&self, zipper: &Zipper) -> Plan {
        zipper.plan(self.style, &self.mistakes)
    }

    pub fn without(&self, index: usize) -> Scenario {
        let mut rest = self.clone();
        rest.mistakes.remove(index);
        rest
    }

    pub fn with(&self, mistake: Mistake) -> Scenario {
        Scenario { style: self.style, mistakes: [&self.mistakes[..], &[mistake]].concat() }
    }
}
