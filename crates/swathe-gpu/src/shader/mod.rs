//! Writes the shader around a system's body.
//!
//! Its bindings are, in order: the span, the inputs, each column that is bound alone, the columns that share a buffer, the
//! grid that it fills, the grid that it searches, the stream and the reports. All that the user does not see has a name that
//! starts with `swathe_`.

mod source;
mod types;

pub use source::Snippet;
use source::Source;
pub use types::is_free;
use types::{Type, Types};

use crate::device::{READ, UNIFORM, WRITE, declare};
use crate::grid;
use crate::span::{bound_alone, first_word};
use crate::{Compute, Error, Result};

/// A column that a shader uses.
pub struct Slot {
    /// `None` for the entities' ids.
    pub component: Option<String>,
    pub words: usize,
    pub write: bool,
}

pub struct Shader {
    pub source: String,
    pub bindings: Vec<wgpu::BufferBindingType>,
    pub slots: Vec<Slot>,
    /// How many of those are bound alone. If the device has too few bindings for the rest, they are copied to one buffer.
    pub alone: usize,
    /// The `vec4u`s of each input's value, and of all the inputs. Those start with the place and the length of each.
    pub strides: Vec<usize>,
    pub room: usize,
}

#[derive(Default)]
struct Writer {
    types: Types,
    bindings: Vec<wgpu::BufferBindingType>,
    globals: String,
    /// The body's parameters, each with its type and its argument.
    parameters: Vec<[String; 3]>,
    /// The statements before and after the body.
    before: String,
    after: String,
}

impl Shader {
    pub fn new(compute: &Compute, limits: &wgpu::Limits) -> Result<Self> {
        let body = checked(compute)?;
        let mut writer = Writer::default();
        let components =
            compute.components.iter().map(|variable| writer.types.of(&variable.descriptor, false));
        let components = components.collect::<Result<Vec<_>>>()?;
        let inputs = compute.inputs.iter().map(|input| writer.types.of(&input.descriptor, true));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        if let Some((input, _)) =
            compute.inputs.iter().zip(&inputs).find(|input| input.1.words.is_empty())
        {
            return Err(Error::Invalid(format!(
                "`{}` has no fields",
                input.descriptor.type_name()
            )));
        }

        let slots = compute.components.iter().zip(&components).map(|(variable, ty)| Slot {
            component: Some(variable.descriptor.name().into()),
            words: ty.words.len(),
            write: variable.write,
        });
        let ids = compute.fills.is_some() || compute.searches.is_some() || body.mentions("entity");
        let slots: Vec<_> =
            slots.chain(ids.then_some(Slot { component: None, words: 2, write: false })).collect();
        let others = [
            (compute.fills.is_some(), 2),
            (compute.searches.is_some(), 3),
            (compute.emits.is_some(), 1),
            (compute.reports.is_some(), 1),
        ];
        let others: usize =
            others.into_iter().map(|(has, count)| if has { count } else { 0 }).sum();
        let free = (limits.max_storage_buffers_per_shader_stage as usize).saturating_sub(others);
        let alone = bound_alone(slots.len(), free);

        let strides: Vec<_> = inputs.iter().map(Type::vectors).collect();
        let most = limits.max_uniform_buffer_binding_size.min(1 << 16) as usize / 16;
        let lists = compute.inputs.iter().any(|input| input.list);
        let room = if lists {
            most
        } else {
            (inputs.len() + strides.iter().sum::<usize>()).clamp(1, most)
        };
        writer.globals +=
            "struct swathe_Span { rows: u32, first: u32 }\nvar<private> swathe_entity: u32;\n";
        writer.bind("swathe_span", UNIFORM, "swathe_Span");
        writer.bind("swathe_inputs", UNIFORM, &format!("array<vec4u, {room}>"));
        writer.inputs(compute, &inputs);
        writer.columns(compute, &components, &slots, alone);
        writer.grids(compute)?;
        writer.outputs(compute)?;

        let Writer { types, bindings, globals, parameters, before, after } = writer;
        let list = |each: fn(&[String; 3]) -> String| {
            parameters.iter().map(each).collect::<Vec<_>>().join(", ")
        };
        let mut source = Source::default();
        source.text = format!(
            "{}{globals}\n@compute @workgroup_size(256)\nfn swathe_main(@builtin(global_invocation_id) swathe_id: vec3u) {{\n    \
             if swathe_id.x >= swathe_span.rows {{ return; }}\n    \
             let swathe_row = swathe_span.first + swathe_id.x;\n\
             {before}    swathe_body({});\n{after}}}\n\n",
            types.declarations(),
            list(|parameter| parameter[2].clone()),
        );
        compute.functions.iter().try_for_each(|functions| source.add(functions))?;
        source.text +=
            &format!("fn swathe_body({}) {{\n", list(|[name, ty, _]| format!("{name}: {ty}")));
        source.add(body)?;
        source.text += "}\n";
        Ok(Self { source: source.check()?, bindings, slots, alone, strides, room })
    }
}

/// Checks what needs no types, and returns the body.
fn checked(compute: &Compute) -> Result<&Snippet> {
    let invalid = |reason: String| Err(Error::Invalid(reason));
    if let Some(mistake) = &compute.mistake {
        return invalid(mistake.clone());
    }
    if compute
        .fills
        .iter()
        .zip(&compute.searches)
        .any(|(filled, searched)| std::sync::Arc::ptr_eq(&filled.0, &searched.0))
    {
        return invalid("a system cannot search the grid that it fills".into());
    }
    let own = [
        (true, &["entity"][..]),
        (compute.fills.is_some(), &["insert"]),
        (compute.searches.is_some(), &["search", "next", "other"]),
        (compute.emits.is_some(), &["emit"]),
        (compute.reports.is_some(), &["report"]),
    ];
    let mut taken: Vec<&str> =
        own.into_iter().filter(|own| own.0).flat_map(|own| own.1).copied().collect();
    let names = compute.components.iter().map(|variable| &variable.name);
    for name in names.chain(compute.inputs.iter().map(|input| &input.name)) {
        if !is_free(name) {
            return invalid(format!(
                "{name:?} cannot be a name here: it has to be one word that WGSL does not use itself"
            ));
        }
        if taken.contains(&name.as_str()) {
            return invalid(format!("the name `{name}` is taken"));
        }
        taken.push(name);
    }
    compute.body.as_ref().ok_or_else(|| Error::Invalid("the system has no body".into()))
}

/// One word of an array of `vec4u`, counted from the vector `start`.
fn word_of(array: &str, start: &str, word: usize) -> String {
    format!("{array}[{start} + {}u].{}", word / 4, ["x", "y", "z", "w"][word % 4])
}

impl Writer {
    fn bind(&mut self, name: &str, kind: wgpu::BufferBindingType, ty: &str) {
        self.globals += &declare(&mut self.bindings, name, kind, ty);
    }

    /// A value is a global for the user's functions, and a parameter so that the body cannot assign to it.
    fn inputs(&mut self, compute: &Compute, types: &[Type]) {
        let mut start = types.len();
        for (number, (input, ty)) in compute.inputs.iter().zip(types).enumerate() {
            let (name, Type { name: ty_name, .. }, stride) = (&input.name, ty, ty.vectors());
            if input.list {
                let load =
                    ty.load("swathe_value", |word| word_of("swathe_inputs", "swathe_start", word));
                self.globals += &format!(
                    "fn {name}_len() -> u32 {{ return swathe_inputs[{number}].y; }}\n\
                     fn {name}(swathe_index: u32) -> {ty_name} {{\n    \
                     let swathe_start = swathe_inputs[{number}].x + swathe_index * {stride}u;\n    \
                     var swathe_value: {ty_name};\n    \
                     if swathe_index >= {name}_len() {{ return swathe_value; }}\n{load}    return swathe_value;\n}}\n"
                );
                continue;
            }
            self.globals += &format!("var<private> {name}: {ty_name};\n");
            self.before +=
                &ty.load(name, |word| word_of("swathe_inputs", &format!("{start}u"), word));
            self.parameters.push([name.clone(), ty_name.clone(), name.clone()]);
            start += stride;
        }
    }

    fn columns(&mut self, compute: &Compute, types: &[Type], slots: &[Slot], alone: usize) {
        let mut skipped = 0;
        for (number, slot) in slots.iter().enumerate() {
            let array = format!("swathe_column{}", number.min(alone));
            if number <= alone {
                let shared_write = number == alone && slots[alone..].iter().any(|slot| slot.write);
                self.bind(
                    &array,
                    if slot.write || shared_write { WRITE } else { READ },
                    "array<u32>",
                );
            }
            let start = first_word("swathe_id.x", "swathe_span.rows", slot.words, skipped);
            self.before += &format!("    let swathe_at{number} = {start};\n");
            skipped += if number >= alone { slot.words } else { 0 };
            let place = |word: usize| format!("{array}[swathe_at{number} + {}u]", 256 * word);
            let Some((variable, ty)) = compute.components.get(number).zip(types.get(number)) else {
                self.before += &format!("    swathe_entity = {};\n", place(0));
                self.parameters.push(["entity", "u32", "swathe_entity"].map(Into::into));
                continue;
            };
            let (name, old) = (&variable.name, format!("swathe_old{number}"));
            self.before += &format!("    var {old}: {};\n{}", ty.name, ty.load(&old, place));
            if !slot.write {
                self.parameters.push([name.clone(), ty.name.clone(), old]);
                continue;
            }
            self.globals += &format!("var<private> {name}: {};\n", ty.name);
            self.before += &format!("    {name} = {old};\n");
            // The driver sees which fields the body leaves alone, and drops their loads and stores.
            for (word, (new, old)) in ty.bits(name).zip(ty.bits(&old)).enumerate() {
                self.after += &format!("    if {new} != {old} {{ {} = {new}; }}\n", place(word));
            }
        }
    }

    fn grids(&mut self, compute: &Compute) -> Result {
        if compute.fills.is_some() || compute.searches.is_some() {
            self.globals += include_str!("../wgsl/cells.wgsl");
        }
        if let Some((_, item)) = &compute.fills {
            let ty = self.types.of(item, false)?;
            self.bind("swathe_filled", UNIFORM, "swathe_Cells");
            self.bind("swathe_loose", WRITE, "array<vec4u>");
            self.bind("swathe_loose_items", WRITE, "array<vec4u>");
            let (parameter, keep) = match ty.words.is_empty() {
                true => Default::default(),
                false => {
                    self.globals += &format!("var<private> swathe_item: {};\n", ty.name);
                    (format!(", item: {}", ty.name), "    swathe_item = item;\n")
                }
            };
            self.globals += &format!(
                "var<private> swathe_point = vec4u(0u, 0u, 0u, swathe_NONE);\n\
                 fn insert(position: vec3f{parameter}) {{\n    \
                 let finite = swathe_is_finite(position);\n    \
                 let wrapped = bitcast<vec3u>(swathe_wrap(swathe_filled, position));\n    \
                 swathe_point = vec4u(wrapped, select(swathe_NONE, swathe_entity, finite));\n{keep}}}\n"
            );
            self.after += "    swathe_loose[swathe_row] = swathe_point;\n";
            let mut bits: Vec<_> = ty.bits("swathe_item").collect();
            bits.resize(4 * ty.vectors(), "0u".into());
            for (part, bits) in bits.chunks(4).enumerate() {
                self.after += &format!(
                    "    swathe_loose_items[swathe_row * {}u + {part}u] = vec4u({});\n",
                    ty.vectors(),
                    bits.join(", ")
                );
            }
        }
        if let Some((_, item)) = &compute.searches {
            let ty = self.types.of(item, false)?;
            for (end, kind, ty) in grid::SEARCHED {
                self.bind(&format!("swathe_grid_{end}"), kind, ty);
            }
            let member =
                if ty.words.is_empty() { String::new() } else { format!(", item: {}", ty.name) };
            // Whole vectors are loaded, since that takes fewer requests.
            let loads = (0..ty.vectors()).map(|part| {
                format!(
                    "    let part{part} = swathe_grid_items[place * {}u + {part}u];\n",
                    ty.vectors()
                )
            });
            self.globals += &format!(
                "struct swathe_Other {{ offset: vec3f, distance_squared: f32, entity: u32{member} }}\n\
                 var<private> other: swathe_Other;\n\
                 fn search(position: vec3f) {{ swathe_search_start(vec2u(swathe_entity), position, swathe_grid_cells.radius); }}\n\
                 fn next() -> bool {{\n    if !swathe_search_next() {{ return false; }}\n    let place = swathe_search.slot;\n    \
                 other.offset = swathe_search_offset(place);\n    other.distance_squared = dot(other.offset, other.offset);\n    \
                 other.entity = swathe_grid_points[place].w;\n{}{}    return true;\n}}\n{}",
                loads.collect::<String>(),
                ty.load("other.item", |word| format!("part{}[{}]", word / 4, word % 4)),
                grid::search("swathe_grid", "swathe_search", None),
            );
        }
        Ok(())
    }

    fn outputs(&mut self, compute: &Compute) -> Result {
        if let Some((_, value)) = &compute.emits {
            let ty = self.types.of(value, false)?;
            if ty.words.is_empty() {
                return Err(Error::Invalid(format!("`{}` has no fields", value.type_name())));
            }
            self.bind("swathe_stream", WRITE, "swathe_Stream");
            self.globals += &format!(
                "struct swathe_Stream {{ header: array<atomic<u32>, 8>, words: array<u32> }}\n\
                 var<private> swathe_emits: bool;\nvar<private> swathe_emitted: {0};\n\
                 fn emit(value: {0}) {{\n    swathe_emits = true;\n    swathe_emitted = value;\n}}\n",
                ty.name
            );
            self.after += &format!(
                "    if swathe_emits {{\n        let swathe_at = atomicAdd(&swathe_stream.header[1], 1u) * {}u;\n",
                ty.words.len()
            );
            for (word, bits) in ty.bits("swathe_emitted").enumerate() {
                self.after +=
                    &format!("        swathe_stream.words[swathe_at + {word}u] = {bits};\n");
            }
            self.after += "    }\n";
        }
        if compute.reports.is_some() {
            self.bind("swathe_reports", WRITE, "array<atomic<u32>>");
            self.globals +=
                "var<private> swathe_reported: bool;\nfn report() { swathe_reported = true; }\n";
            self.after += "    if swathe_reported { atomicOr(&swathe_reports[swathe_row >> 5u], 1u << (swathe_row & 31u)); }\n";
        }
        Ok(())
    }
}
