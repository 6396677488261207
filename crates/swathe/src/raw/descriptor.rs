//! What the store knows about a type once the type itself is erased.
//!
//! A descriptor can only be made from the type that it describes, so its sizes and functions can
//! be trusted.

use std::alloc::Layout;
use std::any::TypeId;
use std::fmt::Display;

use super::reflect::{Reflect, Visitor};
use super::storage::Storage;
use crate::{Component, Name};

/// A component's stable name, memory layout, fields, and drop and clone functions.
///
/// ```
/// use swathe::component::{Descriptor, FieldKind};
/// use swathe::prelude::*;
///
/// #[derive(Component, Clone)]
/// #[component(name = "Route")]
/// struct Route { start: Vec2, stops: Vec<Vec2> }
///
/// let route = Descriptor::of::<Route>();
/// assert_eq!(route.name(), "Route");
/// assert_eq!(route.field("start.y").unwrap().kind(), FieldKind::F32);
/// assert_eq!(route.field("stops").unwrap().kind(), FieldKind::Opaque);
/// assert!(route.drop_fn().is_some() && route.clone_fn().is_some());
/// ```
#[derive(Clone, Debug)]
pub struct Descriptor {
    name: String,
    type_name: &'static str,
    layout: Layout,
    split: bool,
    fields: Vec<Field>,
    drop: Option<unsafe fn(*mut u8)>,
    clone: Option<unsafe fn(*const u8, *mut u8)>,
}

impl Descriptor {
    /// Describes the component `T`.
    pub fn of<T: Component>() -> Self {
        /// # Safety
        /// As for [`Descriptor::drop_fn`].
        unsafe fn drop<T>(value: *mut u8) {
            // SAFETY: the caller owns the `T` at `value`.
            unsafe { value.cast::<T>().drop_in_place() }
        }

        /// # Safety
        /// As for [`Descriptor::clone_fn`].
        unsafe fn clone<T: Reflect>(from: *const u8, to: *mut u8) {
            let clone = T::cloner().expect("checked when the descriptor was made");
            // SAFETY: the caller gives a `T` to read and room for one to write.
            unsafe { to.cast::<T>().write(clone(&*from.cast())) }
        }

        let mut list = FieldList::default();
        T::visit(&mut list, 0);
        Self {
            name: T::stable_name(),
            type_name: std::any::type_name::<T>(),
            layout: Layout::new::<T>(),
            split: T::Storage::SPLIT,
            fields: list.fields,
            drop: std::mem::needs_drop::<T>().then_some(drop::<T>),
            clone: T::cloner().is_some().then_some(clone::<T>),
        }
    }

    /// The stable name: the type's path, unless `#[component(name = "...")]` gives another.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name of the Rust type, for messages.
    pub fn type_name(&self) -> Name {
        self.type_name.into()
    }

    /// The size and alignment of one whole value.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Whether each field is stored in a run of its own.
    pub fn is_split(&self) -> bool {
        self.split
    }

    /// The fields, with nested ones flattened, in the order of declaration. Padding and zero-sized
    /// fields are left out. An enum, a union or a packed struct is one opaque field.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The field with this [path](Field::path).
    pub fn field(&self, path: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.path == path)
    }

    /// The destructor, if there is one. It needs a pointer to a whole value that the caller owns.
    pub fn drop_fn(&self) -> Option<unsafe fn(*mut u8)> {
        self.drop
    }

    /// The clone function, if the type is `Clone`. It needs a pointer to a whole value, and one to
    /// aligned room for the copy.
    pub fn clone_fn(&self) -> Option<unsafe fn(*const u8, *mut u8)> {
        self.clone
    }
}

/// A field that is not divided further.
#[derive(Clone, Debug)]
pub struct Field {
    path: String,
    offset: usize,
    size: usize,
    kind: FieldKind,
    type_id: TypeId,
    type_name: &'static str,
}

impl Field {
    /// The names that lead to the field, such as `position.x` or `weights.2`.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Where the field starts in a whole value, in bytes.
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The size in bytes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// What the bytes mean.
    pub fn kind(&self) -> FieldKind {
        self.kind
    }

    /// The name of the field's Rust type.
    pub fn type_name(&self) -> Name {
        self.type_name.into()
    }

    /// Whether the field's type is `T`.
    pub fn is<T: 'static>(&self) -> bool {
        self.type_id == TypeId::of::<T>()
    }
}

/// The type of a [`Field`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "named after the Rust types")]
pub enum FieldKind {
    Bool,
    Char,
    U8,
    U16,
    U32,
    U64,
    Usize,
    I8,
    I16,
    I32,
    I64,
    Isize,
    F32,
    F64,
    Entity,
    /// Any other type. Its bytes may hold padding or pointers, so they are only ever moved.
    Opaque,
}

#[derive(Default)]
struct FieldList {
    path: Vec<String>,
    fields: Vec<Field>,
}

impl FieldList {
    fn push(&mut self, mut field: Field) {
        if field.size > 0 {
            field.path = self.path.join(".");
            self.fields.push(field);
        }
    }
}

impl Visitor for FieldList {
    fn enter(&mut self, name: &dyn Display) {
        self.path.push(name.to_string());
    }

    fn leave(&mut self) {
        self.path.pop();
    }

    fn leaf<T: 'static>(&mut self, offset: usize, kind: FieldKind) {
        let (type_id, type_name) = (TypeId::of::<T>(), std::any::type_name::<T>());
        let size = size_of::<T>();
        self.push(Field { path: String::new(), offset, size, kind, type_id, type_name });
    }
}
