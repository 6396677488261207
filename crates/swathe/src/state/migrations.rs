//! What has changed in a program's types since its older saves were written.

use std::fmt;
use std::sync::Arc;

use crate::Value;
use crate::name::short;
use crate::reflect::Fault;

type Conversion = Arc<dyn Fn(&mut Value) -> Result<(), String> + Send + Sync>;

#[derive(Clone)]
enum Change {
    Rename(String),
    RenameModule(String),
    Discard,
    /// With the new name, if it renames a field.
    Conversion(Conversion, Option<String>),
}

/// The history of a program's saves, for [`World::set_migrations`](crate::World::set_migrations).
///
/// Adding, removing or reordering fields and variants, changing a number's type or the storage, and moving a type or a
/// system to another module need no entry here. Each entry belongs to the latest [`revision`](Self::revision), and applies, in order,
/// to saves from before that. A name is a stable name as it was then, with or without module paths.
///
/// ```
/// use swathe::files::Migrations;
/// use swathe::prelude::*;
///
/// #[derive(Component)]
/// struct Hp { points: u8 }
/// let mut old = World::new();
/// let hero = old.spawn(Hp { points: 50 });
///
/// #[derive(Component)]
/// struct Health { share: f32, shield: f32 }
/// let mut new = World::new();
/// new.register::<Health>()?;
/// new.set_migrations(
///     Migrations::new()
///         .revision(1).rename("Hp", "Health").rename_field("Health", "points", "share")
///         .revision(2).convert("Health", |health| {
///             let share = health.get_mut("share").ok_or("it has no share")?;
///             *share = (share.as_f64().unwrap_or(0.0) / 100.0).into();
///             Ok(())
///         }),
/// );
/// new.load(&old.save()?)?;
/// assert_eq!(new.get::<Health>(hero)?.share, 0.5);
/// # Ok::<(), swathe::Error>(())
/// ```
#[derive(Clone)]
#[must_use = "they do nothing until a world has them"]
pub struct Migrations {
    pub(crate) revision: u32,
    pub(crate) allowance: usize,
    steps: Vec<(u32, String, Change)>,
}

impl Default for Migrations {
    fn default() -> Self {
        Self { revision: 0, allowance: 256 << 20, steps: Vec::new() }
    }
}

/// What becomes of a saved type.
#[derive(Clone)]
pub(crate) struct Route {
    pub name: String,
    pub conversions: Vec<Conversion>,
    /// Names that fields are given. One that the type then lacks is a mistake, and not a removed field.
    pub new_fields: Vec<String>,
}

impl Migrations {
    /// Revision 0, in which nothing has changed.
    pub fn new() -> Self {
        Self::default()
    }

    /// Starts a revision. Saves are written with the last, and one from a later program is refused.
    ///
    /// # Panics
    /// Unless it is above the one before.
    #[track_caller]
    pub fn revision(self, revision: u32) -> Self {
        assert!(
            revision > self.revision,
            "revision {revision} has to be above the one before it, {}",
            self.revision
        );
        Self { revision, ..self }
    }

    #[track_caller]
    fn step(mut self, name: &str, change: Change) -> Self {
        assert!(
            self.revision > 0,
            "the change of `{name}` would apply to no save\nhelp: call `revision(1)` first"
        );
        self.steps.push((self.revision, name.into(), change));
        self
    }

    /// A component, resource, event or system has a new name; give a system's with its path.
    /// Like the other entries, it panics before any revision.
    #[track_caller]
    pub fn rename(self, old: &str, new: &str) -> Self {
        self.step(old, Change::Rename(new.into()))
    }

    /// All that was in the module `old`, or below it, is now in `new`. Give both with their paths, as in `game::ai`. It
    /// is only needed for things whose names are not unique without their paths.
    #[track_caller]
    pub fn rename_module(self, old: &str, new: &str) -> Self {
        self.step(old, Change::RenameModule(new.into()))
    }

    /// A component, resource, event or system is gone, and its saved values are to be dropped.
    #[track_caller]
    pub fn discard(self, name: &str) -> Self {
        self.step(name, Change::Discard)
    }

    /// The field at the path `old` is now called `new`, within the same struct. The path goes through lists,
    /// options and variants without naming them, as in `items.weight`.
    #[track_caller]
    pub fn rename_field(self, name: &str, old: &str, new: &str) -> Self {
        let (parent, old) = old.rsplit_once('.').unwrap_or(("", old));
        let [parent, old, new] =
            [parent, old, new.rsplit('.').next().unwrap_or(new)].map(String::from);
        let field = Some(new.clone());
        let convert = move |value: &mut Value| rename(value, &parent, &old, Some(&new));
        self.step(name, Change::Conversion(Arc::new(convert), field))
    }

    /// The field at a path is gone, and its saved values are to be dropped. It is only needed if the type has gained a
    /// field as well, since that looks like a rename.
    #[track_caller]
    pub fn discard_field(self, name: &str, path: &str) -> Self {
        let [parent, old] =
            <[&str; 2]>::from(path.rsplit_once('.').unwrap_or(("", path))).map(String::from);
        self.convert(name, move |value| rename(value, &parent, &old, None))
    }

    /// Each saved value of a type goes through `convert`. An error refuses the save.
    #[track_caller]
    pub fn convert(
        self,
        name: &str,
        convert: impl Fn(&mut Value) -> Result<(), String> + Send + Sync + 'static,
    ) -> Self {
        self.step(name, Change::Conversion(Arc::new(convert), None))
    }

    /// Loading may take this many bytes of memory, and 64 more for each byte of the save. The default is 256 MiB.
    pub fn allowance(self, allowance: usize) -> Self {
        Self { allowance, ..self }
    }

    /// `None` if the type is discarded.
    pub(crate) fn route(&self, name: &str, revision: u32) -> Option<Route> {
        let mut route =
            Route { name: name.into(), conversions: Vec::new(), new_fields: Vec::new() };
        for (_, name, change) in self.steps.iter().filter(|step| step.0 > revision) {
            let is_meant =
                |found: &str| name == found || *name == short(found) || short(name) == found;
            // A name can hold others: those of type arguments, and that of the function around a closure.
            match change {
                Change::Rename(new) if is_meant(&route.name) => route.name.clone_from(new),
                Change::Rename(new) => {
                    let is_path = |word: &str| word.contains("::") || route.name.contains('<');
                    route.name = map_paths(&route.name, |word| {
                        (is_path(word) && is_meant(word)).then(|| new.clone())
                    });
                }
                Change::RenameModule(new) => {
                    route.name = map_paths(&route.name, |path| {
                        Some(format!("{new}::{}", path.strip_prefix(name)?.strip_prefix("::")?))
                    });
                }
                Change::Discard if is_meant(&route.name) || paths(&route.name).any(is_meant) => {
                    return None;
                }
                Change::Conversion(convert, field) if is_meant(&route.name) => {
                    route.conversions.push(convert.clone());
                    route.new_fields.extend(field.clone());
                }
                Change::Discard | Change::Conversion(..) => {}
            }
        }
        Some(route)
    }
}

fn is_in_path(c: char) -> bool {
    c.is_alphanumeric() || "_:".contains(c)
}

fn paths(name: &str) -> impl Iterator<Item = &str> {
    name.split(|c| !is_in_path(c))
        .map(|path| path.trim_end_matches(':'))
        .filter(|path| path.contains("::"))
}

/// Replaces each path in a name for which there is a new one.
fn map_paths(name: &str, new: impl Fn(&str) -> Option<String>) -> String {
    let parts = name.split_inclusive(|c| !is_in_path(c)).map(|part| {
        let path = part.trim_end_matches(|c| !is_in_path(c)).trim_end_matches(':');
        let new = Some(path).filter(|path| !path.is_empty()).and_then(&new);
        new.map_or_else(|| part.into(), |new| new + &part[path.len()..])
    });
    parts.collect()
}

/// Without a new name, it takes the field out.
fn rename(value: &mut Value, parent: &str, old: &str, new: Option<&str>) -> Result<(), Fault> {
    let (step, rest) = parent.split_once('.').unwrap_or((parent, ""));
    let wanted = if parent.is_empty() { old } else { step };
    match value {
        Value::List(items) => items.iter_mut().try_for_each(|item| rename(item, parent, old, new)),
        Value::Variant(_, fields) => rename(fields, parent, old, new),
        Value::Record(fields) => match fields.iter().position(|field| field.0 == wanted) {
            Some(place) if parent.is_empty() => {
                match new {
                    Some(new) if new != old && fields.iter().any(|field| field.0 == new) => {
                        return Err(format!(
                            "a migration renames `{old}` to `{new}`, which it has already; rename or discard that one first"
                        ));
                    }
                    Some(new) => fields[place].0 = new.into(),
                    None => _ = fields.remove(place),
                }
                Ok(())
            }
            Some(place) => rename(&mut fields[place].1, rest, old, new),
            None if fields.first().is_some_and(|field| field.0 == "0") => {
                fields.iter_mut().try_for_each(|field| rename(&mut field.1, parent, old, new))
            }
            // A still older save may not have the field at all, so only a near miss is a mistake.
            None => match fields.iter().find(|field| {
                field.0.len() < 64
                    && field.0.len() > 3
                    && Some(&*field.0) != new
                    && strsim::osa_distance(&field.0, wanted) == 1
            }) {
                Some(near) => Err(format!(
                    "a migration renames `{wanted}`, which it lacks; did you mean `{}`?",
                    near.0
                )),
                None => Ok(()),
            },
        },
        _ => Ok(()),
    }
}

impl Route {
    pub fn convert(&self, value: &mut Value) -> Result<(), Fault> {
        self.conversions.iter().try_for_each(|convert| convert(value))
    }
}

impl fmt::Debug for Migrations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Migrations").field("revision", &self.revision).finish_non_exhaustive()
    }
}
