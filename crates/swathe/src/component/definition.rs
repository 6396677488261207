//! Components that are described at run time.

use crate::raw::types::{Descriptor, Options, Rules, StorageKind};
use crate::reflect::FieldKind;
use crate::{Error, Result};

const MAX_FIELDS: usize = 4096;
/// For the name of a component, and for the path of a field.
const MAX_BYTES: usize = 256;

/// A component without a Rust type, for [`World::define`](crate::World::define). It is made of up to
/// 4,096 scalars, laid out as C would. Its name and paths have up to 256 bytes.
///
/// ```
/// use swathe::component::{Definition, FieldKind, StorageKind};
/// use swathe::prelude::*;
///
/// let mut world = World::new();
/// let mana = Definition::new("Mana").field("now", FieldKind::F32).field("limit.max", FieldKind::U8);
/// world.define(mana.storage(StorageKind::Split))?;
///
/// let wizard = world.spawn(());
/// world.insert_by_name(wizard, "Mana", Value::record([("now", 2.5.into())]))?;
/// world.set_field(wizard, "Mana", "limit.max", 9)?;
/// assert_eq!(world.get_field(wizard, "Mana", "")?.to_string(), "{ now: 2.5, limit: { max: 9 } }");
/// assert!(world.set_field(wizard, "Mana", "limit.max", 300).is_err());
/// # Ok::<(), swathe::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "it does nothing until a world defines it"]
pub struct Definition {
    name: String,
    fields: Vec<(String, FieldKind)>,
    pub(crate) options: Options,
}

impl Definition {
    /// A component with this stable name and no fields yet.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), fields: Vec::new(), options: Options::default() }
    }

    /// Adds a field. Dots in its path nest it; fields that share a prefix have to be neighbours.
    pub fn field(mut self, path: impl Into<String>, kind: FieldKind) -> Self {
        self.fields.push((path.into(), kind));
        self
    }

    /// Chooses the storage.
    #[inline]
    pub fn storage(mut self, storage: StorageKind) -> Self {
        self.options.storage = storage;
        self
    }

    /// Makes it a [relationship](crate::relation), whose target is its first field.
    #[inline]
    pub fn relationship(mut self, rules: Rules) -> Self {
        self.options.relationship = Some(rules);
        self
    }

    #[inline]
    pub(crate) fn build(self) -> Result<Descriptor> {
        let shown: String = self.name.chars().take(MAX_BYTES).collect();
        let refuse = |reason: String| Error::BadDefinition {
            name: shown.clone().into(),
            reason: reason.into(),
        };
        if self.name.trim().is_empty() || self.name.len() > MAX_BYTES {
            return Err(refuse(format!("a name has 1 to {MAX_BYTES} bytes")));
        }
        let paths: Vec<_> = self.fields.iter().map(|field| &*field.0).collect();
        check_paths(&paths, MAX_FIELDS).map_err(refuse)?;
        if self.options.relationship.is_some()
            && self.fields.first().is_none_or(|field| field.1 != FieldKind::Entity)
        {
            return Err(refuse("the first field of a relationship has to be an entity".into()));
        }
        let descriptor = Descriptor::of_scalars(self.name, &self.fields, self.options);
        descriptor.ok_or_else(|| refuse("its fields have to be scalars".into()))
    }
}

/// Checks that the paths are those of the leaves of a tree, in order.
#[inline]
pub(crate) fn check_paths(paths: &[&str], limit: usize) -> Result<(), String> {
    if paths.len() > limit {
        return Err(format!("it has more than {limit} fields"));
    }
    let (mut seen, mut previous) = (std::collections::HashSet::new(), "");
    for &path in paths {
        if path.len() > MAX_BYTES || path.split('.').any(str::is_empty) {
            return Err(format!(
                "a path has up to {MAX_BYTES} bytes, with a name on both sides of each dot"
            ));
        }
        let parents = path.match_indices('.').map(|(dot, _)| &path[..dot]);
        let mut new = parents
            .filter(|parent| {
                !previous.strip_prefix(parent).is_some_and(|rest| rest.starts_with('.'))
            })
            .chain([path]);
        if let Some(twice) = new.find(|&name| !seen.insert(name)) {
            return Err(format!("it has `{twice}` twice"));
        }
        previous = path;
    }
    Ok(())
}
