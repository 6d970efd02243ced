//! A table's columns, and the role that each plays.

use super::Spelling;

/// A position in a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Column(pub usize);

impl Column {
    /// Columns that are in order, as ranges of neighbours.
    pub fn runs(columns: &[Column]) -> Vec<std::ops::Range<usize>> {
        let runs = columns.chunk_by(|a, b| a.0 + 1 == b.0);
        runs.map(|run| run[0].0..run[0].0 + run.len()).collect()
    }
}

/// How a column of the history gets its values.
#[derive(Clone, Debug, PartialEq)]
pub enum Role {
    /// Copied or computed from a partition's row.
    Supplied(OnChange),
    /// Follows another column in a way that cannot be computed, as a lookup or a mask does.
    Opaque {
        follows: String,
    },
    Generated(Generated),
    Unknown,
}

/// What happens when a partition brings a new value for a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnChange {
    /// A version opens.
    Tracked,
    /// Nothing, until another column opens a version.
    Carried,
    /// Every version of the key takes the value (type 1).
    Overwritten,
    /// The open version takes the value.
    OverwrittenWhileOpen,
}

/// A column that the job makes up.
#[derive(Clone, Debug, PartialEq)]
pub enum Generated {
    /// A number that is new for each row.
    SurrogateKey,
    /// A text that is new for each row, and as long as `like`: a UUID or a hash.
    RowId {
        like: String,
    },
    /// Counts a key's versions from `first`.
    VersionNumber {
        first: u32,
    },
    /// Says whether a version is open, with these words for yes and no.
    CurrentFlag([String; 2]),
    /// Says whether a row stands for a delete, with these words for yes and no.
    DeleteMarker([String; 2]),
    /// When the row was written: `lag` after its run, or where that varies, the time of writing.
    LoadTime {
        spelling: Spelling,
        lag: Option<i64>,
        is_renewed_on_close: bool,
    },
    CopyOfStart(Spelling),
    /// With what stands there while the version is open.
    CopyOfEnd {
        spelling: Spelling,
        open: Option<String>,
    },
    /// md5 of the key and the start.
    DbtScdId,
    /// A hash of the row's values.
    DltId,
    /// The run's time in epoch seconds.
    DltLoadId,
}

/// A column that says whether a version is open, with its words for yes and no.
#[derive(Clone, Debug, PartialEq)]
pub struct CurrentFlag {
    pub column: Column,
    pub words: [String; 2],
}

/// Every record begins with the value columns, so a partition's row can become a version as it
/// is. A stored row goes on with its start and end, and a partition's row with what the rules
/// need to know of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Schema {
    pub values: Vec<String>,
    pub start: String,
    pub end: String,
    /// The stored columns in the order that the table's files have them.
    pub file_order: Vec<Column>,
    pub key: Vec<Column>,
    roles: Vec<Role>,
    by_role: ByRole,
}

/// The roles again, in the form in which work on each row asks for them.
#[derive(Clone, Debug, Default, PartialEq)]
struct ByRole {
    tracked: Vec<Column>,
    has_untracked: bool,
    has_overwritten: bool,
    has_generated: bool,
    has_not_compared: bool,
    current_flags: Vec<CurrentFlag>,
    delete_marker: Option<Column>,
    row_id: Option<Column>,
}

impl Schema {
    /// A schema with no key yet, whose columns are all tracked.
    pub fn new(values: Vec<String>, start: String, end: String, file_order: Vec<Column>) -> Schema {
        let roles = vec![Role::Supplied(OnChange::Tracked); values.len()];
        let mut schema = Schema { values, start, end, file_order, ..Schema::default() };
        schema.set_roles(roles);
        schema
    }

    pub fn roles(&self) -> &[Role] {
        &self.roles
    }

    pub fn role(&self, column: Column) -> &Role {
        &self.roles[column.0]
    }

    pub fn set_role(&mut self, column: Column, role: Role) {
        let mut roles = std::mem::take(&mut self.roles);
        roles[column.0] = role;
        self.set_roles(roles);
    }

    pub fn set_roles(&mut self, roles: Vec<Role>) {
        let mut by_role = ByRole::default();
        for (column, role) in (0..).map(Column).zip(&roles) {
            by_role.has_not_compared |= matches!(role, Role::Opaque { .. } | Role::Unknown);
            by_role.has_generated |= matches!(role, Role::Generated(_));
            match role {
                Role::Supplied(OnChange::Tracked) => by_role.tracked.push(column),
                Role::Supplied(on_change) => {
                    by_role.has_untracked = true;
                    by_role.has_overwritten |= *on_change != OnChange::Carried;
                }
                Role::Generated(Generated::CurrentFlag(words)) => {
                    by_role.current_flags.push(CurrentFlag { column, words: words.clone() });
                }
                Role::Generated(Generated::DeleteMarker(_)) => by_role.delete_marker = Some(column),
                Role::Generated(Generated::SurrogateKey | Generated::DbtScdId) => {
                    by_role.row_id = Some(column)
                }
                _ => {}
            }
        }
        (self.roles, self.by_role) = (roles, by_role);
    }

    /// The columns whose values make two rows of a key differ, in order. The key is among them.
    pub fn tracked(&self) -> &[Column] {
        &self.by_role.tracked
    }

    /// Whether rows of one key with one digest are alike in every value.
    pub fn tracks_every_column(&self) -> bool {
        self.tracked().len() == self.values.len()
    }

    /// Whether any column is carried or overwritten.
    pub fn has_untracked(&self) -> bool {
        self.by_role.has_untracked
    }

    pub fn has_overwritten(&self) -> bool {
        self.by_role.has_overwritten
    }

    pub fn has_generated(&self) -> bool {
        self.by_role.has_generated
    }

    pub fn has_not_compared(&self) -> bool {
        self.by_role.has_not_compared
    }

    pub fn current_flags(&self) -> &[CurrentFlag] {
        &self.by_role.current_flags
    }

    /// The column in which no two rows may have the same value.
    pub fn row_id(&self) -> Option<Column> {
        self.by_role.row_id
    }

    /// The column that is true on the rows that stand for a delete.
    pub fn delete_marker(&self) -> Option<Column> {
        self.by_role.delete_marker
    }

    pub fn columns(&self) -> impl Iterator<Item = Column> + Clone + use<> {
        (0..self.values.len()).map(Column)
    }

    pub fn columns_where(&self, is_wanted: impl Fn(&Role) -> bool) -> Vec<Column> {
        self.columns().filter(|&column| is_wanted(self.role(column))).collect()
    }

    /// The columns that can be neither compared with the partitions nor written.
    pub fn not_compared(&self) -> Vec<Column> {
        self.columns_where(|role| matches!(role, Role::Opaque { .. } | Role::Unknown))
    }

    pub fn is_supplied(&self, column: Column) -> bool {
        matches!(self.role(column), Role::Supplied(_))
    }

    /// Whether a column says something of its key, as one that the job makes up does not.
    pub fn is_shown(&self, column: Column) -> bool {
        !matches!(self.role(column), Role::Generated(_))
    }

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
        self.columns().filter(|column| !self.key.contains(column))
    }

    /// The first attribute after so many that says something of its key, as a surrogate does not.
    pub fn label_column(&self, skipped: usize) -> Option<Column> {
        let is_telling = |column: &Column| self.is_shown(*column);
        self.attributes().skip(skipped).find(is_telling).or(self.attributes().nth(skipped))
    }

    /// The value column with this name, whatever its case and spacing.
    pub fn find(&self, name: &str) -> Option<Column> {
        Self::position(&self.values, name).map(Column)
    }

    /// Where `name` is in `names`: exactly, or else whatever its case and spacing.
    pub fn position(names: &[String], name: &str) -> Option<usize> {
        let exact = names.iter().position(|known| known == name);
        exact.or_else(|| names.iter().position(|known| folded(known).eq(folded(name))))
    }

    /// A name without the case, spaces and underscores that differ from file to file.
    pub fn fold(name: &str) -> String {
        folded(name).collect()
    }
}

fn folded(name: &str) -> impl Iterator<Item = char> {
    let is_kept = |c: &char| !c.is_whitespace() && !matches!(c, '_' | '-');
    name.chars().filter(is_kept).flat_map(char::to_lowercase)
}

/// Finds columns by name as [`Schema::position`] does, in time that does not grow with their
/// number.
#[derive(Clone, Debug, Default)]
pub struct NameIndex {
    exact: foldhash::HashMap<String, usize>,
    folded: foldhash::HashMap<String, usize>,
}

impl NameIndex {
    pub fn of(names: &[String]) -> NameIndex {
        let mut index = NameIndex::default();
        for (position, name) in names.iter().enumerate() {
            index.exact.entry(name.clone()).or_insert(position);
            index.folded.entry(Schema::fold(name)).or_insert(position);
        }
        index
    }

    pub fn get(&self, name: &str) -> Option<usize> {
        self.exact.get(name).or_else(|| self.folded.get(&Schema::fold(name))).copied()
    }
}
