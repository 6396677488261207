//! Turns a [`Value`] into the bytes of a type, and says where it does not fit.

use super::{
    Data, Encoder, Fault, FieldKind, MAX_LEVELS, Schema, Shape, Value, opaque, suggest, too_deep,
};
use crate::Entity;

/// Looks at each given value first, and may put another in its place.
pub type Rewrite<'a> = &'a mut dyn FnMut(&Shape, &Value) -> Result<Option<Value>, Fault>;

/// How the hexadecimal number at the end of some steps is spelt, if that is what is there.
pub type Literal<'a> = &'a dyn Fn(&[String]) -> Option<String>;

pub struct Fit<'a> {
    schema: &'a Schema,
    /// Whether to pass over fields that the type does not have.
    pub lenient: bool,
    /// Fields that are not passed over even so.
    pub needed: &'a [String],
    pub rewrite: Option<Rewrite<'a>>,
    pub literal: Option<Literal<'a>>,
    /// The paths of a field that was passed over, and of one that was not given.
    pub lost: Option<String>,
    pub gained: Option<String>,
    /// The names that lead to the present part. After a fault, they lead to its cause.
    pub path: Vec<String>,
    /// The same, as steps within the given value, which may be written more loosely.
    pub trail: Vec<String>,
    level: usize,
}

type Parts<'v> = (Option<&'v Value>, Option<&'v Value>);

impl<'a> Fit<'a> {
    #[inline]
    pub fn new(schema: &'a Schema) -> Self {
        Self {
            schema,
            lenient: false,
            needed: &[],
            rewrite: None,
            literal: None,
            lost: None,
            gained: None,
            path: Vec::new(),
            trail: Vec::new(),
            level: 0,
        }
    }

    /// What `given` leaves out comes from `base`, or else from the type's default, or else is zero.
    #[inline]
    pub fn bytes(
        &mut self,
        shape: usize,
        given: Option<&Value>,
        base: Option<&Value>,
    ) -> Result<Vec<u8>, Fault> {
        let mut out = Encoder::default();
        (self.path, self.trail, self.level) = Default::default();
        self.write(shape, (given, base), &mut out)?;
        if out.too_deep { Err(too_deep()) } else { Ok(out.bytes) }
    }

    #[inline]
    fn part(
        &mut self,
        (name, step): (&str, Option<String>),
        shape: usize,
        parts: Parts,
        out: &mut Encoder,
    ) -> Result<(), Fault> {
        let steps = self.trail.len();
        self.path.push(name.into());
        self.trail.extend(step);
        self.write(shape, parts, out)?;
        self.path.pop();
        self.trail.truncate(steps);
        Ok(())
    }

    #[inline]
    fn write(
        &mut self,
        number: usize,
        (given, base): Parts,
        out: &mut Encoder,
    ) -> Result<(), Fault> {
        self.level += 1;
        if self.level > MAX_LEVELS {
            return Err(too_deep());
        }
        let shape = &self.schema.shapes[number];
        let parsed = self.parse(number, given)?;
        let given = parsed.as_ref().or(given);
        let rewritten = match (given, &mut self.rewrite) {
            (Some(given), Some(rewrite)) => rewrite(shape, given)?,
            _ => None,
        };
        let given = rewritten.as_ref().or(given);
        let whole = given.is_some() && matches!(shape, Shape::Scalar(_) | Shape::Text);
        let default = if base.is_none() && !whole { self.schema.default_of(number) } else { None };
        let base = base.or(default.as_ref());
        match shape {
            Shape::Scalar(kind) => scalar(*kind, given.or(base), out)?,
            Shape::Text => match given.or(base) {
                Some(Value::Text(text)) => out.text(text),
                Some(other) => return Err(expected("text", other)),
                None => out.text(""),
            },
            Shape::List(item, len) => self.list(*item, *len, (given, base), out)?,
            Shape::Boxed(inner) => item(out, |out| self.write(*inner, (given, base), out))?,
            Shape::Record(fields) => {
                let spelt = self.spelt_out(number, fields, given)?;
                self.record(fields, (spelt.as_ref().or(given), base), out)?
            }
            Shape::Variants(variants) | Shape::Named(variants) => {
                self.variant(variants, matches!(shape, Shape::Named(_)), (given, base), out)?
            }
            Shape::Opaque(_) if given.is_none_or(|given| *given == Value::Opaque) => {}
            Shape::Opaque(name) => return Err(opaque(name)),
        }
        self.level -= 1;
        Ok(())
    }

    /// What a person's text stands for, if the type has a notation.
    fn parse(&self, shape: usize, given: Option<&Value>) -> Result<Option<Value>, Fault> {
        let spelling = self.schema.manners(shape).spelling.filter(|_| !self.lenient);
        let parsed = spelling.and_then(|spelling| match given? {
            Value::Text(text) => (spelling.parse)(text),
            Value::Int(_) => (spelling.parse)(&(self.literal?)(&self.trail)?),
            _ => None,
        });
        if let (Some(spelling), Some(given), None, Some(_)) =
            (spelling, given, &parsed, self.literal)
        {
            (spelling.check)(given)?;
        }
        parsed.transpose()
    }

    /// Names the values that a person has given by position, for a struct that has private fields too.
    fn spelt_out(
        &self,
        shape: usize,
        fields: &[(String, usize)],
        given: Option<&Value>,
    ) -> Result<Option<Value>, Fault> {
        let public = self.schema.manners(shape).public;
        let named =
            |items: &[Value]| Value::record(public.iter().copied().zip(items.iter().cloned()));
        match given {
            _ if public.is_empty() || self.lenient => Ok(None),
            None | Some(Value::Record(_)) => Ok(None),
            Some(Value::List(items)) if items.len() == fields.len() => Ok(None),
            Some(Value::List(items)) if items.len() == public.len() => Ok(Some(named(items))),
            Some(alone) if public.len() == 1 => Ok(Some(named(std::slice::from_ref(alone)))),
            Some(other) => Err(expected(
                &format!("the {} fields [{}]", public.len(), public.join(", ")),
                other,
            )),
        }
    }

    /// Notes what a saved record has that its type lacks, and the reverse.
    fn compare(&mut self, fields: &[(String, usize)], given: &[(String, Value)]) {
        let path = |name: &String| [&self.path[..], std::slice::from_ref(name)].concat().join(".");
        let lost = given.iter().find(|(name, value)| {
            *value != Value::Record(Vec::new()) && fields.iter().all(|field| field.0 != *name)
        });
        let gained = fields.iter().find(|(name, shape)| {
            self.schema.shapes[*shape] != Shape::Record(Vec::new())
                && given.iter().all(|field| field.0 != *name)
        });
        self.lost = self.lost.take().or_else(|| lost.map(|field| path(&field.0)));
        self.gained = self.gained.take().or_else(|| gained.map(|field| path(&field.0)));
    }

    #[inline]
    fn list(
        &mut self,
        shape: usize,
        fixed: Option<usize>,
        (given, base): Parts,
        out: &mut Encoder,
    ) -> Result<(), Fault> {
        let old = if let Some(Value::List(items)) = base { Some(items.len()) } else { fixed };
        let (len, base) = match given {
            Some(Value::List(items)) if !self.lenient || fixed.is_none() => (items.len(), None),
            Some(Value::List(_) | Value::Record(_)) | None => (old.unwrap_or(0), base),
            Some(other) => return Err(expected("a list", other)),
        };
        if let Some(Value::Record(edits)) = given
            && let Some((name, _)) =
                edits.iter().find(|edit| !edit.0.parse().is_ok_and(|at: usize| at < len))
            && !(self.lenient && fixed.is_some())
        {
            return Err(format!("a list of {len} has no item `{name}`"));
        }
        if let Some(fixed) = fixed.filter(|&fixed| fixed != len) {
            return Err(format!("expected a list of {fixed}, found {len}"));
        }
        out.count(len);
        for name in (0..len).map(|index| index.to_string()) {
            let [given, base] = [given, base].map(|list| list.and_then(|list| list.part(&name)));
            item(out, |out| self.part((&name, Some(name.clone())), shape, (given, base), out))?;
        }
        Ok(())
    }

    #[inline]
    fn record(
        &mut self,
        fields: &[(String, usize)],
        (given, base): Parts,
        out: &mut Encoder,
    ) -> Result<(), Fault> {
        let known = |name: &String| fields.iter().any(|field| field.0 == *name);
        let wraps = matches!(fields, [(name, _)] if name == "0");
        let by_name = matches!(given, Some(Value::Record(given)) if !wraps || given.iter().all(|field| known(&field.0)));
        match given {
            Some(Value::Record(given)) if by_name => {
                // With no field in common, all that was there would be lost.
                let strict = !self.lenient
                    || (!fields.is_empty() && !given.iter().any(|field| known(&field.0)));
                if let Some((name, _)) = given
                    .iter()
                    .find(|field| !known(&field.0) && (strict || self.needed.contains(&field.0)))
                {
                    let hint = suggest(name, fields.iter().map(|field| &*field.0));
                    self.path.push(name.clone());
                    self.trail.push(name.clone());
                    return Err(format!("there is no such field; {hint}"));
                }
                if self.lenient {
                    self.compare(fields, given);
                }
            }
            Some(_) if by_name || fields.len() == 1 || (fields.is_empty() && self.lenient) => {}
            Some(Value::List(items)) if items.len() == fields.len() || self.lenient => {}
            Some(other) => {
                let names: Vec<_> = fields.iter().map(|field| &*field.0).collect();
                return Err(expected(
                    &format!("the {} fields [{}]", names.len(), names.join(", ")),
                    other,
                ));
            }
            None => {}
        }
        for (index, (name, shape)) in fields.iter().enumerate() {
            let scalar = matches!(self.schema.shapes[*shape], Shape::Scalar(_));
            let (given, step) = match given {
                Some(given) if by_name => (given.part(name), Some(name.clone())),
                Some(Value::List(items)) if fields.len() > 1 || (scalar && items.len() == 1) => {
                    (items.get(index), Some(index.to_string()))
                }
                alone => (alone, None),
            };
            self.part((name, step), *shape, (given, base.and_then(|base| base.part(name))), out)?;
        }
        Ok(())
    }

    #[inline]
    fn variant(
        &mut self,
        variants: &[(String, usize)],
        named: bool,
        (given, base): Parts,
        out: &mut Encoder,
    ) -> Result<(), Fault> {
        let short = |name: &str| {
            variants.iter().position(|variant| named && variant.0.rsplit("::").next() == Some(name))
        };
        let find = |name: &str| {
            variants.iter().position(|variant| variant.0 == name).or_else(|| short(name))
        };
        let optional = variants.len() == 2 && find("None") == Some(0) && find("Some") == Some(1);
        let (now, base) = match base {
            Some(Value::Variant(name, fields)) => (find(name), Some(&**fields)),
            _ => (None, None),
        };
        let (name, given) = match given {
            Some(Value::Variant(name, fields)) if !optional || find(name).is_some() => {
                (&**name, Some(&**fields))
            }
            Some(Value::Text(name)) if !optional || name == "None" => (&**name, None),
            Some(Value::Record(one)) if one.len() == 1 && find(&one[0].0).is_some() => {
                (&*one[0].0, Some(&one[0].1))
            }
            Some(_) if optional => ("Some", given),
            Some(Value::Record(one)) if now.is_none() && one.len() == 1 => {
                (&*one[0].0, Some(&one[0].1))
            }
            Some(Value::Record(_)) | None => {
                (variants.get(now.unwrap_or(0)).map_or("", |now| &*now.0), given)
            }
            Some(other) => return Err(expected("the name of a variant", other)),
        };
        let Some(number) = find(name) else {
            let hint = suggest(name, variants.iter().map(|variant| &*variant.0));
            return Err(format!("there is no variant `{name}`; {hint}"));
        };
        // A fault within is found under this key if there is one, and a step that is not there is passed over.
        self.trail.push(name.into());
        let ((name, shape), parts) =
            (&variants[number], (given, base.filter(|_| now == Some(number))));
        if named {
            out.text(name);
            return item(out, |out| self.write(*shape, parts, out));
        }
        out.count(number);
        self.write(*shape, parts, out)
    }
}

fn item(
    out: &mut Encoder,
    write: impl FnOnce(&mut Encoder) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let mut result = Err(String::new());
    out.item(|out| result = write(out));
    result.map_err(|fault| if fault.is_empty() { too_deep() } else { fault })
}

#[inline]
fn expected(what: &str, found: &Value) -> Fault {
    format!("expected {what}, found {}", found.brief())
}

#[inline]
fn scalar(kind: FieldKind, value: Option<&Value>, out: &mut Encoder) -> Result<(), Fault> {
    use FieldKind as K;
    let zero = match kind {
        K::Bool => false.into(),
        K::Char => '\0'.into(),
        K::Entity => Entity::NULL.into(),
        _ => 0.into(),
    };
    let value = value.unwrap_or(&zero);
    let whole = match *value {
        Value::Int(number) => Some(number),
        Value::Float(number) if number.fract() == 0.0 => Some(number as i128),
        _ => None,
    };
    let mut integer = |bytes: usize, signed: bool| {
        let min = if signed { -1 << (8 * bytes - 1) } else { 0 };
        let max = min + ((1 << (8 * bytes)) - 1);
        let fits = whole.filter(|number| (min..=max).contains(number));
        let number =
            fits.ok_or_else(|| expected(&format!("a whole number from {min} to {max}"), value))?;
        out.put(&number.to_le_bytes()[..bytes]);
        Ok(())
    };
    match (kind, value, value.as_f64()) {
        (K::U8 | K::I8, ..) => return integer(1, kind == K::I8),
        (K::U16 | K::I16, ..) => return integer(2, kind == K::I16),
        (K::U32 | K::I32, ..) => return integer(4, kind == K::I32),
        (K::U64 | K::Usize, ..) => return integer(8, false),
        (K::I64 | K::Isize, ..) => return integer(8, true),
        (K::F32, _, Some(number)) if (number as f32).is_finite() == number.is_finite() => {
            (number as f32).encode(out)
        }
        (K::F64, _, Some(number)) => number.encode(out),
        (K::Bool, Value::Bool(value), _) => value.encode(out),
        (K::Entity, Value::Entity(entity), _) => entity.encode(out),
        (K::Char, Value::Text(text), _) if text.chars().count() == 1 => {
            text.chars().for_each(|only| only.encode(out))
        }
        (K::F32, _, Some(_)) => return Err(expected("a number in the range of `f32`", value)),
        (K::F32 | K::F64, ..) => return Err(expected("a number", value)),
        (K::Bool, ..) => return Err(expected("true or false", value)),
        (K::Entity, ..) => return Err(expected("an entity", value)),
        (K::Char | K::Other, ..) => return Err(expected("one character", value)),
    }
    Ok(())
}
