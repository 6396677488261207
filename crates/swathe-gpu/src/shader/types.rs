//! Turns descriptors into the types of WGSL.

use std::fmt::Write;

use swathe::component::{Descriptor, Field, FieldKind};
use wgpu::naga::keywords::wgsl::{BUILTIN_IDENTIFIERS, RESERVED};

use crate::{Error, Result};

const MAX_WORDS: usize = 1024;

/// Whether a text can be a name of the user's.
pub fn is_name(text: &str) -> bool {
    let formed = text.chars().all(|c| c.is_alphanumeric() || c == '_')
        && !text.starts_with(|c: char| c.is_numeric());
    formed && !matches!(text, "" | "_") && !text.starts_with("__") && !RESERVED.contains(&text)
}

/// Whether a text can be such a name outside any struct.
pub fn is_free(text: &str) -> bool {
    is_name(text) && !text.starts_with("swathe_") && !BUILTIN_IDENTIFIERS.contains(&text)
}

/// A type in WGSL, with the words that a value of it is made of.
#[derive(Default)]
pub struct Type {
    pub name: String,
    /// The way to each word from the value, such as `.position.x`, and its scalar type.
    pub words: Vec<(String, &'static str)>,
}

impl Type {
    /// Statements that set each part of `value`, from what `word` gives for its number.
    pub fn load(&self, value: &str, word: impl Fn(usize) -> String) -> String {
        let statement = |(number, (path, scalar)): (usize, &(String, &str))| match *scalar {
            "bool" => format!("    {value}{path} = {} != 0u;\n", word(number)),
            _ => format!("    {value}{path} = bitcast<{scalar}>({});\n", word(number)),
        };
        self.words.iter().enumerate().map(statement).collect()
    }

    /// An expression for each word of `value`.
    pub fn bits(&self, value: &str) -> impl Iterator<Item = String> {
        self.words.iter().map(move |(path, _)| format!("bitcast<u32>({value}{path})"))
    }

    /// The `vec4u`s that its words take.
    pub fn vectors(&self) -> usize {
        self.words.len().div_ceil(4)
    }
}

/// The structs of one shader, each as its name and its members.
#[derive(Default)]
pub struct Types(Vec<(String, String)>);

impl Types {
    /// With `wide`, it may hold what can be converted on its way up, but not kept.
    pub fn of(&mut self, descriptor: &Descriptor, wide: bool) -> Result<Type> {
        let (name, fields) = (descriptor.type_name().to_string(), descriptor.fields());
        if fields.len() > MAX_WORDS {
            return Err(Error::Invalid(format!(
                "`{name}` has {} numbers, and the most for the GPU is 1,024",
                fields.len()
            )));
        }
        if let Some(field) = fields.iter().find(|field| scalar(field, wide).is_none()) {
            let (place, others) =
                ([&name, field.path()].join("."), if wide { ", bool, u64" } else { "" });
            let (place, ty) = (place.trim_end_matches('.'), field.type_name());
            return Err(Error::Invalid(format!(
                "`{place}` has the type `{ty}`, which cannot go to the GPU; it takes f32, i32, u32{others} and what is made of those"
            )));
        }
        let leaves = fields.iter().filter_map(|field| Some((field.path(), scalar(field, wide)?)));
        let name = name.replace(|c: char| !c.is_alphanumeric(), "_").trim_matches('_').into();
        Ok(if fields.is_empty() {
            Type::default()
        } else {
            self.node(name, &leaves.collect::<Vec<_>>())
        })
    }

    /// Each leaf is the rest of its path, and its type.
    fn node(&mut self, name: String, leaves: &[(&str, &'static str)]) -> Type {
        match *leaves {
            [("", "vec2u")] => {
                return Type {
                    name: "vec2u".into(),
                    words: vec![(".x".into(), "u32"), (".y".into(), "u32")],
                };
            }
            [("", scalar)] => {
                return Type { name: scalar.into(), words: vec![(String::new(), scalar)] };
            }
            _ => {}
        }
        fn split(path: &str) -> (&str, &str) {
            path.split_once('.').unwrap_or((path, ""))
        }
        let groups = leaves.chunk_by(|a, b| split(a.0).0 == split(b.0).0);
        let mut members: Vec<_> = groups
            .map(|group| {
                let (key, rest): (_, Vec<_>) = (
                    split(group[0].0).0,
                    group.iter().map(|leaf| (split(leaf.0).1, leaf.1)).collect(),
                );
                let inner = if key.parse::<usize>().is_ok() { "item" } else { key };
                (key, self.node(format!("{name}_{}", inner.replace('#', "")), &rest))
            })
            .collect();

        let (count, first) = (members.len(), members[0].1.name.clone());
        let alike = members.iter().all(|member| member.1.name == first);
        let numbered =
            members.iter().enumerate().all(|(place, member)| member.0.parse() == Ok(place));
        let axes =
            members.iter().map(|member| member.0).eq(["x", "y", "z", "w"].into_iter().take(count));
        let (name, path): (_, fn(&str) -> String) = match count {
            1 if numbered => return members.remove(0).1,
            _ if numbered && alike => {
                (format!("array<{first}, {count}>"), |key| format!("[{key}]"))
            }
            2..=4 if axes && alike && matches!(&*first, "f32" | "i32" | "u32") => {
                (format!("vec{count}<{first}>"), |key| format!(".{key}"))
            }
            _ => {
                let lines =
                    members.iter().map(|(key, ty)| format!("    {}: {},\n", member(key), ty.name));
                (self.declare(name, lines.collect()), |key| format!(".{}", member(key)))
            }
        };
        let words = members.iter().flat_map(|(key, ty)| {
            ty.words.iter().map(move |(rest, scalar)| (path(key) + rest, *scalar))
        });
        Type { name, words: words.collect() }
    }

    fn declare(&mut self, name: String, members: String) -> String {
        let mut name = if is_free(&name) { name } else { format!("T{name}") };
        while let Some(known) = self.0.iter().find(|known| known.0 == name) {
            if known.1 == members {
                return name;
            }
            name.push('_');
        }
        self.0.push((name.clone(), members));
        name
    }

    pub fn declarations(&self) -> String {
        self.0.iter().fold(String::new(), |mut text, (name, members)| {
            _ = writeln!(text, "struct {name} {{\n{members}}}");
            text
        })
    }
}

fn scalar(field: &Field, wide: bool) -> Option<&'static str> {
    Some(match field.kind() {
        FieldKind::F32 => "f32",
        FieldKind::I32 => "i32",
        FieldKind::U32 => "u32",
        FieldKind::Bool if wide => "bool",
        FieldKind::U64 if wide => "vec2u",
        _ => return None,
    })
}

fn member(key: &str) -> String {
    match key.trim_start_matches("r#") {
        key if is_name(key) => key.into(),
        key if key.starts_with(|c: char| c.is_numeric()) => format!("_{key}"),
        key => format!("{}_", key.trim_start_matches('_')),
    }
}
