//! A field that is not divided further, and the functions that encode, decode and remap its values.

use std::any::{TypeId, type_name};

use crate::reflect::{Data, Decoder, Describe, Encoder, Fault, FieldKind, Remap, Schema, opaque};
use crate::{Entity, Name, Simd};

/// A field that is not divided further.
#[derive(Clone, Debug)]
pub struct Field {
    pub(in crate::raw) path: String,
    pub(in crate::raw) offset: usize,
    size: usize,
    pub(in crate::raw) align: usize,
    kind: FieldKind,
    type_id: TypeId,
    type_name: &'static str,
    /// `None` if the type is not `Reflect`.
    pub(in crate::raw) codec: Option<Codec>,
}

impl Field {
    /// The codec has to be that of `T`, or of a transparent wrapper around it.
    pub(in crate::raw) fn new<T: 'static>(
        offset: usize,
        kind: FieldKind,
        codec: Option<Codec>,
    ) -> Self {
        let (size, align, type_id, type_name) =
            (size_of::<T>(), align_of::<T>(), TypeId::of::<T>(), type_name::<T>());
        Self { path: String::new(), offset, size, align, kind, type_id, type_name, codec }
    }

    /// An unnamed field at offset 0. `None` if the kind is not a scalar.
    #[inline]
    pub(in crate::raw) fn scalar(kind: FieldKind) -> Option<Self> {
        macro_rules! by_kind {
            ($($kind:ident $ty:ty),+) => {
                match kind {
                    $(FieldKind::$kind => Some(Self::new::<$ty>(0, kind, Some(Codec::of::<$ty>()))),)+
                    FieldKind::Other => None,
                }
            };
        }
        by_kind!(
            Bool bool, Char char, F32 f32, F64 f64, Entity Entity,
            U8 u8, U16 u16, U32 u32, U64 u64, Usize usize, I8 i8, I16 i16, I32 i32, I64 i64, Isize isize
        )
    }

    /// The names that lead to the field, such as `position.x` or `weights.2`.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Where the field starts in a whole value, in bytes.
    #[inline]
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The size in bytes.
    #[inline]
    pub fn size(&self) -> usize {
        self.size
    }

    /// What the bytes mean.
    #[inline]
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

    /// Whether it is a scalar whose bytes in memory are those that it is encoded as.
    #[inline]
    pub(crate) fn is_plain(&self) -> bool {
        use FieldKind::*;
        let plain = match self.kind {
            Bool | Char | Entity | U8 | U16 | U32 | U64 | I8 | I16 | I32 | I64 | F32 | F64 => true,
            Usize | Isize => self.size >= 8,
            Other => false,
        };
        cfg!(target_endian = "little") && plain
    }

    /// Whether it is plain, and any bytes are a valid value.
    pub(crate) fn is_number(&self) -> bool {
        use FieldKind::*;
        self.is_plain()
            && matches!(
                self.kind,
                U8 | U16 | U32 | U64 | Usize | I8 | I16 | I32 | I64 | Isize | F32 | F64
            )
    }

    /// Adds the field's type to a schema, and returns its number there.
    pub(crate) fn describe(&self, schema: &mut Schema) -> usize {
        match &self.codec {
            Some(codec) => (codec.describe)(schema),
            None => schema.push_opaque(self.type_name, self.size),
        }
    }

    /// An empty list of values for this field.
    pub(crate) fn stage(&self) -> Result<Staged, Fault> {
        let codec = self.codec.ok_or_else(|| opaque(self.type_name))?;
        Ok(Staged { list: (codec.list)(), ty: self.type_id })
    }

    /// Whether the values are of the field's type.
    pub(in crate::raw) fn accepts(&self, staged: &Staged) -> bool {
        self.type_id == staged.ty
    }
}

/// Places of one field that are `stride` bytes apart.
#[derive(Clone, Copy)]
pub struct Run {
    pub(in crate::raw) first: *mut u8,
    pub(in crate::raw) stride: usize,
    pub(in crate::raw) len: usize,
}

impl Run {
    /// Appends the bytes of each value.
    ///
    /// # Safety
    /// The caller may read the run, whose values are scalars of `size` bytes.
    pub(in crate::raw) unsafe fn gather(self, size: usize, bytes: &mut Vec<u8>) {
        bytes.reserve(self.len * size);
        // SAFETY: scalars have no padding, and there is room for all of them.
        unsafe {
            self.transfer::<true>(size, bytes.as_mut_ptr().add(bytes.len()));
            bytes.set_len(bytes.len() + self.len * size);
        }
    }

    /// Fills the run from the front of `bytes`.
    ///
    /// # Safety
    /// The caller may write the run, whose values are numbers of `size` bytes.
    pub(in crate::raw) unsafe fn scatter(self, size: usize, bytes: &mut &[u8]) {
        let front = bytes.split_off(..self.len * size).expect("a value for each place");
        // SAFETY: those are enough bytes, and they are only read.
        unsafe { self.transfer::<false>(size, front.as_ptr().cast_mut()) };
    }

    /// # Safety
    /// The caller may copy `size` bytes for each place, to `packed` with `OUT` and otherwise from it.
    #[inline(always)]
    unsafe fn transfer<const OUT: bool>(self, size: usize, packed: *mut u8) {
        // SAFETY: the caller's promise is the same.
        let copy = move |place: *mut u8, at: usize, len: usize| unsafe {
            if OUT {
                place.copy_to_nonoverlapping(packed.add(at), len)
            } else {
                place.copy_from_nonoverlapping(packed.add(at), len)
            }
        };
        // With a constant stride, the loop picks the field out of whole vectors.
        macro_rules! strided {
            ($stride:literal) => {
                Simd::Avx2.run(
                    #[inline(always)]
                    move || {
                        (0..self.len).for_each(|row| {
                            copy(self.first.wrapping_add(row * $stride), row * 4, 4)
                        })
                    },
                )
            };
        }
        match size {
            _ if self.stride == size => copy(self.first, 0, self.len * size),
            4 if OUT && self.stride == 8 => strided!(8),
            4 if OUT && self.stride == 12 => strided!(12),
            4 if OUT && self.stride == 16 => strided!(16),
            4 => self.places().enumerate().for_each(|(row, place)| copy(place, row * 4, 4)),
            8 => self.places().enumerate().for_each(|(row, place)| copy(place, row * 8, 8)),
            _ => self.places().enumerate().for_each(|(row, place)| copy(place, row * size, size)),
        }
    }

    /// A pointer to each value. Using them is up to the caller.
    #[inline(always)]
    pub(in crate::raw) fn places<T>(self) -> impl ExactSizeIterator<Item = *mut T> {
        (0..self.len).map(move |row| self.first.wrapping_add(row * self.stride).cast())
    }
}

/// The functions need a run of values of the type, which the caller may read or, for `remap`, write.
#[derive(Clone, Copy, Debug)]
pub struct Codec {
    describe: Describe,
    pub(in crate::raw) encode: unsafe fn(Run, &mut Encoder),
    pub(in crate::raw) remap: unsafe fn(Run, Remap),
    pub(in crate::raw) heap: unsafe fn(Run) -> usize,
    list: fn() -> Box<dyn List>,
}

impl Codec {
    /// The functions for `T`.
    #[inline(always)]
    pub(in crate::raw) fn of<T: Data>() -> Self {
        Self {
            describe: Schema::add::<T>,
            // SAFETY: the caller may read the run.
            encode: |run, out| run.places::<T>().for_each(|value| unsafe { &*value }.encode(out)),
            // SAFETY: the caller may write the run.
            remap: |run, map| run.places::<T>().for_each(|value| unsafe { &mut *value }.remap(map)),
            // SAFETY: the caller may read the run.
            heap: |run| run.places::<T>().map(|value| unsafe { &*value }.heap()).sum(),
            list: || Box::new(Vec::<T>::new()),
        }
    }
}

trait List {
    fn len(&self) -> usize;
    fn decode(&mut self, count: usize, input: &mut Decoder) -> Result<(), Fault>;
    /// # Safety
    /// As for [`Staged::put`].
    unsafe fn put(&mut self, runs: &mut dyn Iterator<Item = Run>, swap: bool);
}

impl<T: Data> List for Vec<T> {
    fn len(&self) -> usize {
        self.len()
    }

    fn decode(&mut self, count: usize, input: &mut Decoder) -> Result<(), Fault> {
        T::decode_many(count, input, self)
    }

    unsafe fn put(&mut self, runs: &mut dyn Iterator<Item = Run>, swap: bool) {
        let mut from = self.as_mut_ptr();
        // SAFETY: the runs have a place for each value, and no more. A value that is moved is
        // forgotten here, and one that is swapped is replaced by the place's own.
        unsafe {
            for run in runs {
                let pairs = run.places::<T>().enumerate().map(|(row, to)| (from.add(row), to));
                match swap {
                    true => pairs.for_each(|(from, to)| to.swap(from)),
                    false if run.stride == size_of::<T>() => {
                        from.copy_to_nonoverlapping(run.first.cast(), run.len)
                    }
                    false => pairs.for_each(|(from, to)| to.write(from.read())),
                }
                from = from.add(run.len);
            }
            self.set_len(if swap { self.len() } else { 0 });
        }
    }
}

/// Values of one field that are not yet in a column.
pub struct Staged {
    list: Box<dyn List>,
    ty: TypeId,
}

impl Staged {
    /// The number of values.
    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// Adds `count` values from their bytes.
    pub fn decode(&mut self, count: usize, input: &mut Decoder) -> Result<(), Fault> {
        self.list.decode(count, input)
    }

    /// Moves the values out, or with `swap` exchanges them for those that are there.
    ///
    /// # Safety
    /// The runs are of a field that accepts this, and have `len` places in all, which the caller may
    /// write. With `swap`, they hold values.
    pub(in crate::raw) unsafe fn put(&mut self, runs: &mut dyn Iterator<Item = Run>, swap: bool) {
        // SAFETY: the caller's promise is the same.
        unsafe { self.list.put(runs, swap) }
    }
}
