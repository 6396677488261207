//! The trait of components. Its derive chooses the storage, and how changes are detected.

use super::{Reflect, Rules, Storage, Tracking};
use crate::Entity;

/// Data that an entity can have. Derive it on any `Send + Sync + 'static` type.
///
/// | `#[component(...)]` | Effect |
/// | --- | --- |
/// | `split` | A run of memory for each field, for fast loops |
/// | `sparse` | Kept beside the tables, so that adding or removing it moves no row |
/// | `tracked` | Exact [changes](super::Tracked) for each entity |
/// | `require(A, B = B(1))` | Adds each that the entity lacks, as its `Default` or as given |
/// | `hooks(f, g)` | [Observers](crate::react) of this component, in every world |
/// | `relationship` | Makes it a [link](crate::relation) to other entities |
/// | `name`, `transient`, `via` | As for [`Reflect`](trait@Reflect). A transient component is sparse |
///
/// `#[component(split)]` stores each scalar field in its own run of memory, so that a
/// [`kernel`](macro@crate::kernel) vectorises and touches only the fields that it uses. It needs a
/// struct or an enum with `Copy` fields and no destructor, and changes no code that uses the component, except
/// code that asks for [slices](crate::Query::slices). Values are copied in and out of storage, so do
/// not split a type whose values have to be unique.
///
/// `#[component(name = "...")]` sets the stable name, which is otherwise the type's path. The order
/// of tables follows from these names, so set one if a type may move between modules or crates.
///
/// ```
/// use swathe::prelude::*;
///
/// #[derive(Component)]
/// #[component(split)]
/// struct Body { position: Vec3, velocity: Vec3 }
///
/// #[derive(Component)]
/// struct Inventory(Vec<String>);
///
/// #[derive(Component)]
/// enum Mood { Calm, Angry { at: Entity } }
///
/// let mut world = World::new();
/// let body = Body { position: Vec3::ZERO, velocity: Vec3::X };
/// let hero = world.spawn((body, Inventory(vec!["rope".into()]), Mood::Calm));
/// world.get_mut::<Body>(hero)?.position.y = 3.0;
/// assert_eq!(world.get::<Body>(hero)?.position.y, 3.0);
/// # Ok::<(), swathe::Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component",
    note = "add `#[derive(Component)]` to it, or wrap it in a struct that has that"
)]
pub trait Component: Reflect + Send + Sync {
    /// [`Whole`](crate::component::Whole), [`Split`](crate::component::Split) or [`Sparse`](crate::component::Sparse).
    type Storage: Storage<Self>;
    #[doc(hidden)]
    type Tracking: Tracking<Self>;
    /// Whether it declares hooks or requirements.
    #[doc(hidden)]
    const REACTIVE: bool = false;
    #[doc(hidden)]
    const RELATIONSHIP: Option<Rules> = None;

    #[doc(hidden)]
    fn targets(&self) -> &[Entity] {
        &[]
    }

    #[doc(hidden)]
    fn declare(_: &mut dyn std::any::Any) {}
}
