//! The entities of a scene as they are written, with their prefabs and overrides worked out.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use toml::de::DeTable;

use super::source::{Source, TomlItem};
use crate::raw::types::Descriptor;
use crate::reflect::suggest;
use crate::{Error, Result, Value, World};

/// How deeply children and prefabs may nest.
const MAX_DEPTH: usize = 64;
/// The most entries and values that may be worked out. Each use of a prefab counts again.
const MAX_WORK: usize = 1 << 22;
const KEYS: [&str; 5] = ["name", "prefab", "count", "children", "without"];

/// What one entry says about a component. Later layers override earlier ones, field by field.
#[derive(Clone)]
pub struct Layer<'a> {
    pub item: &'a TomlItem<'a>,
    pub value: Rc<Value>,
}

#[derive(Clone)]
pub struct SceneNode<'a> {
    /// The entry, for messages.
    pub item: &'a TomlItem<'a>,
    pub name: Option<&'a str>,
    pub count: u64,
    pub components: Vec<(Arc<Descriptor>, Vec<Layer<'a>>)>,
    pub children: Vec<SceneNode<'a>>,
}

impl SceneNode<'_> {
    fn size(&self) -> usize {
        1 + self.components.iter().map(|component| component.1.len()).sum::<usize>()
            + self.children.iter().map(Self::size).sum::<usize>()
    }

    fn depth(&self) -> usize {
        1 + self.children.iter().map(Self::depth).max().unwrap_or(0)
    }
}

pub struct Reader<'a, 'w> {
    source: Source<'a>,
    world: &'w World,
    prefabs: Option<&'a DeTable<'a>>,
    /// `None` while it is being worked out.
    known: HashMap<&'a str, Option<SceneNode<'a>>>,
    depth: usize,
    work: usize,
}

impl<'a, 'w> Reader<'a, 'w> {
    pub fn new(source: Source<'a>, world: &'w World, prefabs: Option<&'a DeTable<'a>>) -> Self {
        Self { source, world, prefabs, known: HashMap::new(), depth: 0, work: 0 }
    }

    fn spend(&mut self, item: &TomlItem, work: usize, depth: usize) -> Result {
        self.work += work;
        match (self.work > MAX_WORK, self.depth + depth > MAX_DEPTH) {
            (true, _) => Err(self.source.at(item, format_args!("with its prefabs written out, the scene has more than {MAX_WORK} entries and values"))),
            (_, true) => Err(self.source.at(item, format_args!("children and prefabs are nested more than {MAX_DEPTH} deep"))),
            _ => Ok(()),
        }
    }

    /// `used` is where the name stands.
    pub fn prefab(&mut self, name: &'a str, used: &TomlItem) -> Result<SceneNode<'a>> {
        if !self.known.contains_key(name) {
            let names = self.prefabs.into_iter().flatten().map(|(name, _)| &**name.get_ref());
            let unknown = || {
                self.source
                    .at(used, format_args!("there is no prefab `{name}`; {}", suggest(name, names)))
            };
            let item = self.prefabs.and_then(|prefabs| prefabs.get(name)).ok_or_else(unknown)?;
            self.known.insert(name, None);
            let node = self.node(item, None)?;
            self.known.insert(name, Some(node));
        }
        let node = self.known[name].clone().ok_or_else(|| {
            self.source.at(used, format_args!("the prefab `{name}` holds itself"))
        })?;
        self.spend(used, node.size(), node.depth()).map(|()| node)
    }

    /// Reads entries into a list of siblings. One with the name of an `inherited` sibling overrides that.
    pub fn siblings(
        &mut self,
        item: &'a TomlItem<'a>,
        key: &str,
        nodes: &mut Vec<SceneNode<'a>>,
    ) -> Result {
        let mut inherited: HashMap<_, _> = nodes
            .iter()
            .enumerate()
            .filter_map(|(place, node)| Some((node.name?, Some(place))))
            .collect();
        for item in self.source.list(item, key)? {
            let name = self
                .source
                .table(item, "an entity")?
                .get("name")
                .map(|name| self.source.text(name, "name"))
                .transpose()?;
            match name.and_then(|name| Some((name, inherited.insert(name, None)?))) {
                Some((name, None)) => {
                    return Err(self
                        .source
                        .at(item, format_args!("the name `{name}` is already taken here")));
                }
                Some((_, Some(place))) => {
                    nodes[place] = self.node(item, Some(nodes[place].clone()))?
                }
                None => nodes.push(self.node(item, None)?),
            }
        }
        Ok(())
    }

    fn component(&self, name: &str) -> Result<&'w Arc<Descriptor>, String> {
        let registry = self.world.store.registry();
        registry.resolve(name).map(|id| registry.descriptor(id)).map_err(|error| match KEYS.iter().find(|key| strsim::osa_distance(key, &name.to_lowercase()) <= 2) {
            Some(key) if name.len() < 12 && !matches!(&error, Error::Unknown { hint, .. } if hint.starts_with("did")) => format!("`{name}` is not a component; did you mean `{key}`?"),
            _ => error.to_string(),
        })
    }

    fn node(
        &mut self,
        item: &'a TomlItem<'a>,
        base: Option<SceneNode<'a>>,
    ) -> Result<SceneNode<'a>> {
        let (source, table) = (self.source, self.source.table(item, "an entity or a prefab")?);
        self.spend(item, table.len() + base.as_ref().map_or(1, SceneNode::size), 1)?;
        self.depth += 1;
        let base = match table.get("prefab") {
            Some(prefab) => Some(self.prefab(source.text(prefab, "prefab")?, prefab)?)
                .map(|node| SceneNode { name: None, ..node }),
            None => base,
        };
        let mut node = base.map_or(
            SceneNode { item, name: None, count: 1, components: Vec::new(), children: Vec::new() },
            |base| SceneNode { item, ..base },
        );
        for (key, item) in table {
            match &**key.get_ref() {
                "prefab" => {}
                "count" => node.count = source.whole(item, "count")?,
                "children" => self.siblings(item, "children", &mut node.children)?,
                "name" => {
                    let name = Some(source.text(item, "name")?)
                        .filter(|name| !name.contains('/') && !["", ".", ".."].contains(name));
                    node.name = Some(name.ok_or_else(|| {
                        source.at(item, "a name cannot be empty, `.` or `..`, or hold a `/`")
                    })?);
                }
                "without" => {
                    for item in source.list(item, "without")? {
                        let unwanted = self
                            .component(source.text(item, "without")?)
                            .map_err(|reason| source.at(item, reason))?;
                        node.components.retain(|component| !Arc::ptr_eq(&component.0, unwanted));
                    }
                }
                name => {
                    let descriptor =
                        self.component(name).map_err(|reason| source.at(key, reason))?;
                    let layer = Layer { item, value: Rc::new(source.value(item)?) };
                    match node
                        .components
                        .iter_mut()
                        .find(|component| Arc::ptr_eq(&component.0, descriptor))
                    {
                        Some(component) => component.1.push(layer),
                        None => node.components.push((descriptor.clone(), vec![layer])),
                    }
                }
            }
        }
        self.depth -= 1;
        Ok(node)
    }
}
