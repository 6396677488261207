//! What a save says about a type.

use std::collections::HashSet;

use crate::component::{Definition, check_paths};
use crate::raw::types::{Descriptor, Options, Policy, Rules, StorageKind, nest};
use crate::reflect::{Decoder, Encoder, Fault, FieldKind, Schema, Shape};

/// A file holds the places of these, so they may only be added to.
const SCALARS: [FieldKind; 15] = {
    use FieldKind::*;
    [Bool, Char, U8, U16, U32, U64, Usize, I8, I16, I32, I64, Isize, F32, F64, Entity]
};
const STORAGES: [StorageKind; 3] = [StorageKind::Whole, StorageKind::Split, StorageKind::Sparse];
const POLICIES: [Policy; 3] = [Policy::Unlink, Policy::Cascade, Policy::Restrict];

const MAX_NAME: usize = 4096;

pub struct Layout {
    pub name: String,
    /// The revision of the program that wrote these values.
    pub revision: u32,
    /// Present if it was defined at run time.
    defined: Option<Options>,
    pub schema: Schema,
    /// The shapes that are written. The rest lead from `root` to the fields.
    written: usize,
    pub root: usize,
    pub fields: Vec<(String, usize)>,
}

fn place<T: PartialEq>(all: &[T], item: &T) -> usize {
    all.iter().position(|other| other == item).expect("each is listed")
}

fn pick<T: Copy>(all: &[T], place: usize) -> Result<T, Fault> {
    all.get(place).copied().ok_or_else(|| format!("a type has the unknown option {place}"))
}

fn write_parts(parts: &[(String, usize)], out: &mut Encoder) {
    out.count(parts.len());
    for (name, shape) in parts {
        out.text(name);
        out.count(*shape);
    }
}

pub fn read_name(input: &mut Decoder) -> Result<String, Fault> {
    let name = input.text()?;
    if name.len() > MAX_NAME {
        Err(format!("a name has more than {MAX_NAME} bytes"))
    } else {
        Ok(name.into())
    }
}

impl Layout {
    fn new(
        name: String,
        revision: u32,
        defined: Option<Options>,
        mut schema: Schema,
        fields: Vec<(String, usize)>,
    ) -> Self {
        let (written, paths) = (
            schema.shapes.len(),
            fields.iter().map(|(path, shape)| (&**path, *shape)).collect::<Vec<_>>(),
        );
        Self { name, revision, defined, written, root: nest(&mut schema, &paths), schema, fields }
    }

    pub fn of(descriptor: &Descriptor, revision: u32) -> Self {
        let mut schema = Schema::default();
        let fields = descriptor
            .fields()
            .iter()
            .map(|field| (field.path().into(), field.describe(&mut schema)))
            .collect();
        let options = Options {
            storage: descriptor.storage(),
            relationship: descriptor.relationship(),
            ..Options::default()
        };
        Self::new(
            descriptor.name().into(),
            revision,
            descriptor.is_defined().then_some(options),
            schema,
            fields,
        )
    }

    /// How to define it again, if it was defined at run time.
    pub fn definition(&self, name: &str) -> Option<Definition> {
        let mut definition = Definition::new(name);
        definition.options = self.defined?;
        self.fields.iter().try_fold(definition, |definition, (path, shape)| {
            match self.schema.shapes[*shape] {
                Shape::Scalar(kind) => Some(definition.field(path, kind)),
                _ => None,
            }
        })
    }

    pub fn write(&self, out: &mut Encoder) {
        out.text(&self.name);
        out.count(self.revision as usize);
        out.count(self.defined.map_or(0, |options| 1 + place(&STORAGES, &options.storage)));
        let rules = self.defined.and_then(|options| options.relationship);
        out.count(rules.map_or(0, |rules| {
            2 + 2 * place(&POLICIES, &rules.policy) + usize::from(rules.acyclic)
        }));
        out.count(self.written);
        for shape in &self.schema.shapes[..self.written] {
            let (tag, numbers, parts) = match shape {
                Shape::Scalar(kind) => (0, vec![place(&SCALARS, kind)], None),
                Shape::Text | Shape::Opaque(_) => (1, vec![], None),
                Shape::List(item, len) => (2, vec![*item, len.map_or(0, |len| len + 1)], None),
                Shape::Boxed(inner) => (3, vec![*inner], None),
                Shape::Record(parts) => (4, vec![], Some(parts)),
                Shape::Variants(parts) => (5, vec![], Some(parts)),
                Shape::Named(parts) => (6, vec![], Some(parts)),
            };
            [tag].into_iter().chain(numbers).for_each(|number| out.count(number));
            parts.into_iter().for_each(|parts| write_parts(parts, out));
        }
        write_parts(&self.fields, out);
    }

    pub fn read(input: &mut Decoder) -> Result<Self, Fault> {
        let (name, revision) =
            (read_name(input)?, input.count()?.try_into().map_err(|_| "a revision is too large")?);
        let (storage, rules) = (input.count()?.checked_sub(1), input.count()?.checked_sub(2));
        let relationship = rules
            .map(|rules| {
                pick(&POLICIES, rules / 2).map(|policy| Rules::new(policy, rules % 2 == 1))
            })
            .transpose()?;
        let defined = storage
            .map(|storage| pick(&STORAGES, storage))
            .transpose()?
            .map(|storage| Options { storage, relationship, ..Options::default() });

        let (count, mut schema) = (input.len(size_of::<Shape>())?, Schema::default());
        let shape = |input: &mut Decoder| {
            Some(input.count()?)
                .filter(|&shape| shape < count)
                .ok_or_else(|| Fault::from("a type refers to a shape that it lacks"))
        };
        let parts = |input: &mut Decoder| {
            (0..input.len(64)?)
                .map(|_| Ok((read_name(input)?, shape(input)?)))
                .collect::<Result<Vec<_>, Fault>>()
        };
        for _ in 0..count {
            schema.push(match input.count()? {
                0 => Shape::Scalar(pick(&SCALARS, input.count()?)?),
                1 => Shape::Text,
                2 => Shape::List(shape(input)?, input.count()?.checked_sub(1)),
                3 => Shape::Boxed(shape(input)?),
                4 => Shape::Record(parts(input)?),
                5 => Shape::Variants(parts(input)?),
                6 => Shape::Named(parts(input)?),
                tag => return Err(format!("a type has the unknown shape {tag}")),
            });
        }
        let fields = parts(input)?;
        let paths: Vec<_> = fields.iter().map(|field| &*field.0).collect();
        if paths != [""] {
            check_paths(&paths, usize::MAX).map_err(|fault| format!("in `{name}`, {fault}"))?;
            input.spend(
                paths
                    .iter()
                    .map(|path| path.len().saturating_mul(64))
                    .fold(0, usize::saturating_add),
            )?;
        }
        Ok(Self::new(name, revision, defined, schema, fields))
    }

    /// Whether bytes of one of its shapes mean the same as those of a shape of this program.
    pub fn agrees(&self, shape: usize, schema: &Schema, other: usize) -> bool {
        let (mut left, mut seen) = (vec![(shape, other)], HashSet::new());
        while let Some(pair) = left.pop() {
            match (&self.schema.shapes[pair.0], &schema.shapes[pair.1]) {
                _ if !seen.insert(pair) => {}
                (Shape::List(a, len), Shape::List(b, other)) if len == other => left.push((*a, *b)),
                (Shape::Boxed(a), Shape::Boxed(b)) => left.push((*a, *b)),
                (Shape::Record(a), Shape::Record(b))
                | (Shape::Variants(a), Shape::Variants(b))
                | (Shape::Named(a), Shape::Named(b))
                    if a.iter().map(|part| &part.0).eq(b.iter().map(|part| &part.0)) =>
                {
                    left.extend(a.iter().zip(b).map(|(a, b)| (a.1, b.1)));
                }
                (a @ (Shape::Scalar(_) | Shape::Text), b) if a == b => {}
                _ => return false,
            }
        }
        true
    }
}
