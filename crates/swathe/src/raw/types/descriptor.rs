//! What the store knows about a type once the type itself is erased.
//!
//! A descriptor can only be made from the type that it describes, or from a list of scalars, so its
//! sizes and functions can be trusted. Only that of a component can be registered.

use std::alloc::Layout;
use std::any::TypeId;
use std::fmt::Display;
use std::sync::OnceLock;

use super::{
    Codec, Component, Field, Outline, Reflect, Row, RowPointer, Rules, Storage, StorageKind,
    Tracking, Visitor, Whole,
};
use crate::reflect::{Describe, FieldKind, Schema};
use crate::{Error, Name, Result};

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
/// assert_eq!(route.field("stops").unwrap().kind(), FieldKind::Other);
/// assert!(route.drop_fn().is_some() && route.clone_fn().is_some());
/// ```
#[derive(Clone, Debug)]
#[doc(alias("ComponentInfo"))]
pub struct Descriptor {
    name: String,
    type_name: Name,
    /// `None` if it was defined at run time.
    pub(in crate::raw) type_id: Option<TypeId>,
    layout: Layout,
    fields: Vec<Field>,
    /// A zero-sized field whose type is not `Reflect`, so that only its own code may make one.
    pub(in crate::raw) token: Option<&'static str>,
    /// Whether a copy of the bits is a valid, independent value.
    bitwise: bool,
    drop: Option<unsafe fn(*mut u8)>,
    clone: Option<CloneFn>,
    /// Writes the type's default to a row of a column.
    pub(in crate::raw) default: Option<unsafe fn(*mut u8, usize)>,
    options: Options,
    /// Whether the options are the type's own. A resource is described as whole, whatever it is as a component.
    pub(in crate::raw) is_component: bool,
    /// Tells a world the hooks and requirements of the component.
    pub(crate) declare: fn(&mut dyn std::any::Any),
    /// Whether `declare` does anything.
    pub(in crate::raw) declares: bool,
    /// Adds the type as a whole to a schema.
    pub(crate) describe: Option<Describe>,
    pub(crate) constant: bool,
    pub(crate) no_ids: bool,
    pub(crate) outline: OnceLock<Outline>,
}

type CloneFn = unsafe fn(*const u8, *mut u8);

/// What the attributes of a component choose.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Options {
    pub storage: StorageKind,
    pub tracked: bool,
    pub transient: bool,
    pub relationship: Option<Rules>,
}

impl Descriptor {
    /// Describes the component `T`.
    pub fn of<T: Component>() -> Self {
        let mut descriptor = Self::stored::<T, T::Storage>();
        (descriptor.options.tracked, descriptor.options.relationship) =
            (T::Tracking::EXACT, T::RELATIONSHIP);
        Self { declare: T::declare, declares: T::REACTIVE || T::Tracking::EXACT, ..descriptor }
    }

    /// Describes a type that is not in a column, such as a resource.
    pub(crate) fn of_value<T: Reflect + Send + Sync>() -> Self {
        Self { is_component: false, ..Self::stored::<T, Whole>() }
    }

    fn stored<T: Reflect, S: Storage<T>>() -> Self {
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

        /// # Safety
        /// `row` is a spare row of a column of `T` with the storage `S`.
        unsafe fn default<T: Reflect, S: Storage<T>>(column: *mut u8, row: usize) {
            let value = T::defaulter().expect("checked when the descriptor was made")();
            // SAFETY: the caller gives room for a `T`.
            unsafe { S::write(RowPointer::new::<T>(column, Row::new(row)), value) }
        }

        let mut list = FieldList::default();
        T::visit(&mut list, 0);
        let options = Options { storage: S::KIND, transient: T::TRANSIENT, ..Options::default() };
        let mut descriptor = Self::new(T::stable_name(), Layout::new::<T>(), list, options);
        (descriptor.type_name, descriptor.type_id) = (Name::of::<T>(), Some(TypeId::of::<T>()));
        descriptor.describe = Some(Schema::add::<T>);
        (descriptor.constant, descriptor.no_ids) = (T::CONSTANT, T::NO_IDS);
        descriptor.drop = std::mem::needs_drop::<T>().then_some(drop::<T>);
        descriptor.clone = T::cloner().is_some().then_some(clone::<T>);
        descriptor.default = T::defaulter().is_some().then_some(default::<T, S>);
        descriptor.bitwise =
            S::SPLIT || T::COPY || (descriptor.bitwise && descriptor.drop.is_none());
        descriptor
    }

    fn new(
        name: String,
        layout: Layout,
        FieldList { fields, token, .. }: FieldList,
        options: Options,
    ) -> Self {
        // `Reflect` lets anyone put a value together from its scalars, and a copy is no more than that.
        let bitwise =
            token.is_none() && fields.iter().all(|field| field.kind() != FieldKind::Other);
        let (type_name, outline) = (name.clone().into(), OnceLock::new());
        let (type_id, drop, clone, default) = (None, None, None, None);
        Self {
            name,
            type_name,
            type_id,
            layout,
            fields,
            token,
            bitwise,
            drop,
            clone,
            default,
            options,
            is_component: true,
            declare: |_| (),
            declares: false,
            describe: None,
            constant: false,
            no_ids: false,
            outline,
        }
    }

    /// Lays scalars out as C does. `None` if one is not a scalar.
    #[inline]
    pub(crate) fn of_scalars(
        name: String,
        scalars: &[(String, FieldKind)],
        options: Options,
    ) -> Option<Self> {
        let (mut layout, mut list) = (Layout::new::<()>(), FieldList::default());
        for (path, kind) in scalars {
            let mut field = Field::scalar(*kind)?;
            (layout, field.offset) =
                layout.extend(Layout::from_size_align(field.size(), field.align).ok()?).ok()?;
            field.path.clone_from(path);
            list.fields.push(field);
        }
        Some(Self::new(name, layout.pad_to_align(), list, options))
    }

    /// Whether columns of the two are interchangeable. Names count even for one type, since they order a table's columns.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        let alike = |(a, b): (&Field, &Field)| (a.path(), a.kind()) == (b.path(), b.kind());
        let defined_alike = || {
            self.fields.len() == other.fields.len()
                && self.fields.iter().zip(&other.fields).all(alike)
        };
        std::ptr::eq(self, other)
            || (self.type_id, self.options, &self.name)
                == (other.type_id, other.options, &other.name)
                && (self.type_id.is_some() || defined_alike())
    }

    /// The clone function that a copy needs, or `None` if the bits will do.
    pub(crate) fn copier(&self) -> Result<Option<CloneFn>> {
        match (self.bitwise, self.clone) {
            (true, _) => Ok(None),
            (false, Some(clone)) => Ok(Some(clone)),
            (false, None) => Err(Error::NotClone { subject: self.type_name() }),
        }
    }

    /// Whether it describes the Rust type `T`.
    #[inline]
    pub fn is<T: 'static>(&self) -> bool {
        self.type_id == Some(TypeId::of::<T>())
    }

    /// The Rust type, unless it was defined at run time.
    pub(crate) fn type_id(&self) -> Option<TypeId> {
        self.type_id
    }

    /// How it is stored.
    #[inline]
    pub fn storage(&self) -> StorageKind {
        self.options.storage
    }

    /// Whether its changes are recorded for each entity.
    #[inline]
    pub fn is_tracked(&self) -> bool {
        self.options.tracked
    }

    /// Whether snapshots, hashes and saves leave it out.
    pub fn is_transient(&self) -> bool {
        self.options.transient
    }

    /// Whether it was defined at run time, and has no Rust type.
    #[inline]
    pub fn is_defined(&self) -> bool {
        self.type_id.is_none()
    }

    /// Its rules, if it is a relationship.
    #[inline]
    pub fn relationship(&self) -> Option<Rules> {
        self.options.relationship
    }

    /// The stable name: the type's path, unless `#[component(name = "...")]` gives another.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name of the Rust type, for messages.
    pub fn type_name(&self) -> Name {
        self.type_name.clone()
    }

    /// The size and alignment of one whole value.
    #[inline]
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Whether each field is stored in a run of its own.
    #[inline]
    pub(crate) fn is_split(&self) -> bool {
        self.storage() == StorageKind::Split
    }

    /// The fields, with nested ones flattened, in the order of declaration. Padding and empty
    /// structs are left out. An enum, a union or a packed struct is one field.
    #[inline]
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The field with this [path](Field::path).
    pub fn field(&self, path: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.path == path)
    }

    /// The field with this path, if `is` accepts it. The error lists the fields, and names the `expected` type.
    #[inline]
    pub(crate) fn typed_field(
        &self,
        path: &str,
        is: fn(&Field) -> bool,
        expected: Name,
    ) -> Result<&Field> {
        self.field(path).filter(|field| is(field)).ok_or_else(|| {
            let fields = self
                .fields
                .iter()
                .map(|field| format!("`{}: {}`", field.path(), field.type_name()));
            let fields = fields.collect::<Vec<_>>().join(", ").into();
            Error::NoSuchField {
                component: self.type_name(),
                path: path.to_owned().into(),
                expected,
                fields,
            }
        })
    }

    /// The place among the fields of the one with this path, which has to be an `F`.
    pub(crate) fn field_number<F: 'static>(&self, path: &str) -> Result<usize> {
        self.typed_field(path, |field| field.is::<F>(), Name::of::<F>())?;
        Ok(self.fields.iter().take_while(|field| field.path != path).count())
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

    /// The error for a second type that has this one's stable name.
    #[cold]
    pub(crate) fn name_collision(&self, second: &Descriptor) -> Error {
        Error::DuplicateName {
            name: second.name().to_owned().into(),
            first: self.type_name(),
            second: second.type_name(),
        }
    }
}

#[derive(Default)]
struct FieldList {
    path: Vec<String>,
    fields: Vec<Field>,
    token: Option<&'static str>,
}

impl FieldList {
    fn push(&mut self, mut field: Field, type_name: &'static str) {
        if field.size() == 0 && field.codec.is_none() {
            self.token = Some(type_name);
        } else {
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

    fn leaf<T: 'static>(
        &mut self,
        offset: usize,
        kind: FieldKind,
        codec: impl FnOnce() -> Option<Codec>,
    ) {
        self.push(Field::new::<T>(offset, kind, codec()), std::any::type_name::<T>());
    }
}
