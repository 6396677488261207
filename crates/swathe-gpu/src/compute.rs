//! What a GPU system declares.

use std::panic::Location;
use std::sync::{Arc, Mutex};

use swathe::Name;
use swathe::component::{Descriptor, FieldKind, StorageKind};
use swathe::mirror::Scalars;
use swathe::prelude::*;
use swathe::query::DynamicQuery;

use crate::device::lock;
use crate::error::Fault;
use crate::grid::Settings;
use crate::run::Runner;
use crate::shader::{self, Snippet};
use crate::stream::Parts;
use crate::{Error, Grid, Result, Stream};

pub struct Variable {
    pub name: String,
    pub descriptor: Descriptor,
    pub write: bool,
}

type Fill = dyn Fn(&World, &mut Vec<u32>) -> Result<(), Fault> + Send + Sync;
type Report = dyn Fn(&mut World, Vec<Entity>) -> Result<(), Fault> + Send + Sync;

/// A value or a list that comes from the CPU for each run.
pub struct Input {
    pub name: String,
    pub descriptor: Descriptor,
    pub list: bool,
    /// Appends the words of each value, padded to a multiple of four.
    pub fill: Box<Fill>,
}

/// A system whose [`body`](Self::body), in WGSL, runs on the GPU for each entity that has its components. Add it to a
/// schedule like any other. The world needs a [`Gpu`](crate::Gpu).
///
/// Each Rust type has one in WGSL:
///
/// | Rust | WGSL |
/// | --- | --- |
/// | `f32`, `i32`, `u32` | The same |
/// | `Vec2`, `Vec3`, `Vec4`, `Rot3`, and any struct of `x` and `y`, perhaps with `z` and `w` | `vec2f` and its like |
/// | Another struct | A struct. A field whose name WGSL reserves, such as `target`, gains a `_` |
/// | A tuple struct or an array of one | That one |
/// | A longer array, or a tuple struct of one type | An array |
/// | Another tuple struct | A struct of `_0`, `_1` and so on |
/// | `bool` and `u64`, but not in a component, an item or a stream | `bool`, and a `vec2u` with the low half first |
///
/// Any other field is refused by name, as is a type with over 1,024 numbers, or a component that is sparse or has a destructor. A mistake in the
/// declaration or the WGSL is returned by [`check`](Self::check), and by each run.
#[must_use = "a system does nothing until a schedule or a world runs it"]
pub struct Compute {
    pub(crate) name: Name,
    pub(crate) query: DynamicQuery,
    /// Each adds a condition that names a type and holds, so that planning makes the world know that type.
    register: Vec<fn(Systems) -> Systems>,
    pub(crate) components: Vec<Variable>,
    pub(crate) inputs: Vec<Input>,
    pub(crate) functions: Vec<Snippet>,
    pub(crate) body: Option<Snippet>,
    pub(crate) fills: Option<(Arc<Settings>, Descriptor)>,
    pub(crate) searches: Option<(Arc<Settings>, Descriptor)>,
    pub(crate) emits: Option<(Arc<Mutex<Parts>>, Descriptor)>,
    pub(crate) reports: Option<Box<Report>>,
    /// The first that was found while it was declared.
    pub(crate) mistake: Option<String>,
}

fn describe<T: Reflect + Send + Sync>() -> Descriptor {
    Scalars::<T>::default().descriptor().clone()
}

fn push_words<T: Reflect + Send + Sync>(scalars: &Scalars<T>, value: &T, words: &mut Vec<u32>) {
    let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte));
    scalars.each(value, |bytes| words.extend(bytes.chunks(4).map(word)));
    words.resize(words.len().next_multiple_of(4), 0);
}

impl Compute {
    /// One with this name in messages and profiles, and for `before` and `after`.
    pub fn new(name: impl Into<Name>) -> Self {
        let (query, register, components, inputs, functions, body) = Default::default();
        let (fills, searches, emits, reports, mistake) = Default::default();
        Self {
            name: name.into(),
            query,
            register,
            components,
            inputs,
            functions,
            body,
            fills,
            searches,
            emits,
            reports,
            mistake,
        }
    }

    fn refuse(&mut self, wrong: bool, reason: impl FnOnce() -> String) {
        self.mistake = self.mistake.take().or_else(|| wrong.then(reason));
    }

    fn term<T: Component>(mut self, add: fn(DynamicQuery, String) -> DynamicQuery) -> Self {
        let descriptor = Descriptor::of::<T>();
        self.refuse(descriptor.storage() == StorageKind::Sparse, || {
            format!(
                "`{}` is sparse, and only what is in tables goes to the GPU",
                descriptor.type_name()
            )
        });
        self.register.push(|system| system.run_if(|_: Query<With<T>>| true));
        Self { query: add(self.query, descriptor.name().into()), ..self }
    }

    fn component<T: Component>(mut self, name: &str, write: bool) -> Self {
        let (descriptor, ty) = (Descriptor::of::<T>(), Name::of::<T>());
        self.refuse(descriptor.fields().is_empty(), || {
            format!("`{ty}` has no fields; ask for it by `with`")
        });
        self.refuse(
            descriptor.drop_fn().is_some()
                && descriptor.fields().iter().all(|field| field.kind() != FieldKind::Other),
            || format!("`{ty}` has a destructor, which would see stale values"),
        );
        let twice = self.components.iter().any(|known| known.descriptor.is::<T>());
        self.refuse(twice, || format!("`{ty}` is asked for twice"));
        self.components.push(Variable { name: name.into(), descriptor, write });
        self.term::<T>(if write { DynamicQuery::write } else { DynamicQuery::read })
    }

    /// Gives the body the entity's `T` as the constant `name`.
    pub fn read<T: Component>(self, name: &str) -> Self {
        self.component::<T>(name, false)
    }

    /// Gives the body the entity's `T` as the variable `name`.
    pub fn write<T: Component>(self, name: &str) -> Self {
        self.component::<T>(name, true)
    }

    /// Leaves out the entities that have no `T`.
    pub fn with<T: Component>(self) -> Self {
        self.term::<T>(DynamicQuery::with)
    }

    /// Leaves out the entities that have a `T`.
    pub fn without<T: Component>(self) -> Self {
        self.term::<T>(DynamicQuery::without)
    }

    fn input<T: Reflect + Send + Sync>(
        mut self,
        name: &str,
        list: bool,
        fill: impl Fn(&World, &mut dyn FnMut(&T)) -> Result<(), Fault> + Send + Sync + 'static,
    ) -> Self {
        let scalars = Scalars::<T>::default();
        let descriptor = scalars.descriptor().clone();
        let fill = move |world: &World, words: &mut Vec<u32>| {
            fill(world, &mut |value| push_words(&scalars, value, words))
        };
        self.inputs.push(Input { name: name.into(), descriptor, list, fill: Box::new(fill) });
        self
    }

    /// Gives the body a resource as the constant `name`.
    pub fn resource<T: Resource>(mut self, name: &str) -> Self {
        self.register.push(|system| system.run_if(|_: Option<Res<T>>| true));
        self.input(name, false, |world, push| Ok(world.resource::<T>().map(push)?))
    }

    /// Gives the body what `value` returns before each run, as the constant `name`.
    pub fn value<T: Reflect + Send + Sync>(
        self,
        name: &str,
        value: impl Fn(&World) -> Result<T, Fault> + Send + Sync + 'static,
    ) -> Self {
        self.input(name, false, move |world, push| value(world).map(|value| push(&value)))
    }

    /// Gives the body what `list` returns before each run, through the functions `name(index)` and `name_len()`. Past the
    /// end, each value is zero.
    ///
    /// Resources, values and lists share 64 KiB, or what the device allows a uniform buffer. Each value takes a multiple of
    /// 16 bytes.
    pub fn list<T: Reflect + Send + Sync>(
        self,
        name: &str,
        list: impl Fn(&World) -> Result<Vec<T>, Fault> + Send + Sync + 'static,
    ) -> Self {
        self.input(name, true, move |world, push| {
            list(world).map(|list| list.iter().for_each(push))
        })
    }

    /// Empties a grid, and lets the body put its entity there with `insert(position, item)`, or with `insert(position)` if
    /// the grid has no items. The last call counts, and a position that is not finite is left out.
    pub fn fills<T: Reflect + Send + Sync>(mut self, grid: &Grid<T>) -> Self {
        self.refuse(self.fills.is_some(), || "a system fills only one grid".into());
        Self { fills: Some((grid.0.clone(), describe::<T>())), ..self }
    }

    /// Lets the body call `search(position)`, and then `next()` until that is false. Each time that it is true, `other` is a
    /// point within the grid's radius, with its `offset`, `distance_squared`, `entity` and `item`. The entity's own point is
    /// left out.
    pub fn searches<T: Reflect + Send + Sync>(mut self, grid: &Grid<T>) -> Self {
        self.refuse(self.searches.is_some(), || "a system searches only one grid".into());
        Self { searches: Some((grid.0.clone(), describe::<T>())), ..self }
    }

    /// Empties a stream, and lets the body add one value to it with `emit(value)`. The last call counts.
    pub fn emits<T: Reflect + Send + Sync>(mut self, stream: &Stream<T>) -> Self {
        self.refuse(self.emits.is_some(), || "a system has only one stream".into());
        Self { emits: Some((stream.0.clone(), describe::<T>())), ..self }
    }

    /// Lets the body call `report()`. After each run, `take` gets the entities that did, in the order of iteration, to
    /// despawn them for example. The system then waits for the GPU, and reads back one bit for each entity.
    pub fn reports(
        mut self,
        take: impl Fn(&mut World, Vec<Entity>) -> Result<(), Fault> + Send + Sync + 'static,
    ) -> Self {
        self.refuse(self.reports.is_some(), || "a system has only one function for reports".into());
        Self { reports: Some(Box::new(take)), ..self }
    }

    /// Adds functions, constants and structs in WGSL. They see the resources, values and lists, and the components that are
    /// written. Pass them anything else.
    #[track_caller]
    pub fn functions(mut self, wgsl: impl Into<String>) -> Self {
        self.functions.push(Snippet::new(wgsl.into(), Location::caller()));
        self
    }

    /// Sets the statements in WGSL that run for each entity. They may `return` early. `entity` is the
    /// [index](Entity::index) of its id.
    #[track_caller]
    pub fn body(mut self, wgsl: impl Into<String>) -> Self {
        self.refuse(self.body.is_some(), || "a system has only one body".into());
        Self { body: Some(Snippet::new(wgsl.into(), Location::caller())), ..self }
    }

    /// Checks the declaration and the WGSL, with no device. It returns the whole shader, as it is for wgpu's default limits.
    pub fn check(&self) -> Result<String> {
        shader::Shader::new(self, &wgpu::Limits::default()).map(|shader| shader.source)
    }
}

#[doc(hidden)]
pub struct OnGpu;

impl IntoSystems<OnGpu> for Compute {
    fn into_systems(self) -> Systems {
        let (name, register, runner) =
            (self.name.clone(), self.register.clone(), Mutex::new(Runner::default()));
        let system = move |world: &mut World| -> Result {
            let reported = lock(&runner).run(&self, world)?;
            self.reports
                .as_ref()
                .map_or(Ok(()), |take| take(world, reported).map_err(Error::callback))
        };
        register.into_iter().fold(system.named(name), |system, register| register(system))
    }
}
