//! A table's columns and the part each plays.

/// A position in a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Column(pub usize);

/// A column that says whether a version is open, with its words for yes and no.
#[derive(Clone, Debug)]
pub struct CurrentFlag {
    pub column: Column,
    pub words: [String; 2],
}

/// Every record begins with the value columns, so a partition's row can become a version as it
/// is. A stored row goes on with its start and end, and a partition's row with its controls.
#[derive(Clone, Debug, Default)]
pub struct Schema {
    pub values: Vec<String>,
    pub start: String,
    pub end: String,
    /// Columns of the partitions that steer the merge and are not stored, such as `dt`.
    pub controls: Vec<String>,
    /// The stored columns in the order that the table's files have them.
    pub file_order: Vec<Column>,
    pub key: Vec<Column>,
    /// The columns whose values make two rows of a key differ, in order.
    pub tracked: Vec<Column>,
    pub current_flag: Option<CurrentFlag>,
    /// A column that is true on the rows that stand for a delete.
    pub delete_marker: Option<Column>,
    /// Value columns that no partition has.
    pub unfed: Vec<Column>,
}

impl Schema {
    pub fn start_column(&self) -> Column {
        Column(self.values.len())
    }

    pub fn end_column(&self) -> Column {
        Column(self.values.len() + 1)
    }

    /// The name of a column of a stored row.
    pub fn name(&self, column: Column) -> &str {
        match self.values.get(column.0) {
            Some(name) => name,
            None if column == self.start_column() => &self.start,
            None => &self.end,
        }
    }

    pub fn names(&self, columns: &[Column]) -> Vec<String> {
        columns.iter().map(|&column| self.name(column).to_owned()).collect()
    }

    /// The value columns that are not part of the key.
    pub fn attributes(&self) -> impl Iterator<Item = Column> + '_ {
        (0..self.values.len()).map(Column).filter(|column| !self.key.contains(column))
    }

    /// The value column with this name, whatever its case and spacing.
    pub fn find(&self, name: &str) -> Option<Column> {
        Self::position(&self.values, name).map(Column)
    }

    /// Where `name` is in `names`: exactly, or else whatever its case and spacing.
    pub fn position(names: &[String], name: &str) -> Option<usize> {
        names.iter().position(|known| known == name).or_else(|| {
            let folded = Self::fold(name);
            names.iter().position(|known| Self::fold(known) == folded)
        })
    }

    /// A name without the case, spaces and underscores that differ from file to file.
    pub fn fold(name: &str) -> String {
        name.chars().filter(|c| !c.is_whitespace() && !matches!(c, '_' | '-')).flat_map(char::to_lowercase).collect()
    }
}
