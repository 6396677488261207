//! The shader that runs some kernels of a group over one kind of table.
//!
//! A workgroup is a block of rows. If the kernels can fail or send, or add to a total, they *report* in the buffer `output`: its header,
//! then for each block its state and its totals, and then the messages. A block in which a row fails, or finds no room for a message,
//! stores nothing. So it can be run again with more room.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use swathe::device::Type;

use super::group::{Compiled, Kernel, Member, declaration};
use super::text::Text;
use crate::device::{READ, UNIFORM, WRITE, declare};
use crate::span::{bound_alone, first_word};
use crate::{Error, Result};

const LIBRARY: &str = include_str!("../../wgsl/library.wgsl");

/// The words that messages have claimed, and whether any block is not done.
pub const HEADER: usize = 2;

/// The variables for the entity's id.
pub const IDS: [&str; 2] = ["entity_index", "entity_generation"];

/// The uniform of each dispatch.
pub const SPAN: &str = "struct Span {
    rows: u32,
    // The number of its first block, and of the first that has to wait for a later round.
    first: u32,
    end: u32,
    // Where the messages start in `output`, and the words that they may take.
    messages: u32,
    room: u32,
    // No entity has an index from this on.
    slots: u32,
    zero: u32,
}
";

/// The words that a shader uses for itself.
pub fn own_names() -> String {
    let defined = LIBRARY.lines().filter_map(|line| line.strip_prefix("fn ")?.split('(').next());
    let others = "main span inputs lists others output row fault is_full worst terms load_row store_row shared_columns";
    defined.chain(IDS).chain([others]).collect::<Vec<_>>().join(" ")
}

/// What tells tables apart: the kernels that run on one, and the components of the group that it has.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Signature {
    pub kernels: Vec<bool>,
    pub components: Vec<bool>,
}

/// What is bound before the columns.
#[derive(Clone, Copy)]
pub enum Binding {
    Span,
    Inputs,
    Lists,
    Others,
    Output,
    /// A kernel, one of its grids, and one of that grid's buffers.
    Grid(usize, usize, usize),
}

#[derive(Default)]
pub struct Shader {
    pub source: String,
    pub bindings: Vec<Binding>,
    pub types: Vec<wgpu::BufferBindingType>,
    /// The components, or `None` for the ids, with the words of each and whether it is written.
    pub columns: Vec<Option<usize>>,
    pub words: Vec<usize>,
    pub written: Vec<bool>,
    pub alone: usize,
    pub reports: bool,
}

impl Compiled {
    /// The words of a block in `output`.
    pub fn block_words(&self) -> usize {
        1 + self.kernels.iter().map(Kernel::total_words).sum::<usize>()
    }

    /// Where the totals of a kernel are among those.
    pub fn first_total(&self, kernel: usize) -> usize {
        1 + self.kernels[..kernel].iter().map(Kernel::total_words).sum::<usize>()
    }
}

impl Kernel {
    pub fn total_words(&self) -> usize {
        self.totals.iter().map(|field| field.0.len()).sum()
    }
}

impl Shader {
    /// On a software adapter, each kernel with a loop also fails if that is cut short. That failure has the number after the last.
    pub fn new(
        group: &Compiled,
        signature: &Signature,
        limits: &wgpu::Limits,
        is_software: bool,
    ) -> Result<Self> {
        let kernels: Vec<_> =
            group.kernels.iter().enumerate().filter(|kernel| signature.kernels[kernel.0]).collect();
        let is_watched = |kernel: &Kernel| is_software && kernel.has_loops;
        let reports = kernels.iter().any(|(_, kernel)| {
            kernel.can_fail
                || is_watched(kernel)
                || !kernel.totals.is_empty()
                || !kernel.recording.program.sends.is_empty()
        });
        let mut shader = Self { reports, ..Self::default() };
        let mut globals = shader.bind_all(group, &kernels);
        let rows = shader.columns(group, signature, limits, &mut globals)?;

        let (mut source, mut calls) = (String::new(), String::new());
        for (number, kernel) in &kernels {
            _ = writeln!(source, "{}", kernel.function);
            match reports && !calls.is_empty() {
                true => _ = writeln!(calls, "if fault == 0u {{ {}(); }}", kernel.name),
                false => _ = writeln!(calls, "{}();", kernel.name),
            }
            if is_watched(kernel) {
                _ = writeln!(
                    calls,
                    "if fault == 0u && loops_are_cut_short() {{ fault = {}u; }}",
                    group.failures.len() + 1 + number
                );
            }
        }
        source += "@compute @workgroup_size(256)\nfn main(@builtin(global_invocation_id) id: vec3u) {\n    row = id.x;\n";
        source += &match reports {
            true => reporting(group, &kernels, &indented(&calls)),
            false => format!(
                "    if row < span.rows {{\n        load_row();\n{}        store_row();\n    }}\n",
                indented(&calls)
            ),
        };
        source += &format!("}}\n\n{rows}\n{globals}");
        for helpers in
            kernels.iter().map(|kernel| &kernel.1.helpers).filter(|helpers| !helpers.is_empty())
        {
            _ = write!(source, "\n{helpers}");
        }
        if kernels.iter().any(|kernel| !kernel.1.grids.is_empty()) {
            _ = write!(source, "\n{}", include_str!("../../wgsl/cells.wgsl"));
        }
        let sites = kernels.iter().flat_map(|kernel| &kernel.1.recording.program.sends);
        source
            .extend(sites.map(|site| site.words).collect::<BTreeSet<_>>().into_iter().map(sender));
        shader.source = with_library(source);
        Ok(shader)
    }

    fn bind_all(&mut self, group: &Compiled, kernels: &[(usize, &Kernel)]) -> String {
        let (mut text, reports) = (String::from(SPAN), self.reports);
        if !group.members.is_empty() {
            let members: String =
                group.members.iter().map(|member| format!("    {},\n", member.1)).collect();
            _ = write!(text, "\nstruct Inputs {{\n{members}}}\n");
        }
        text += "\nvar<private> row: u32;\n";
        if reports {
            text += "var<private> fault: u32;\nvar<private> is_full: bool;\nvar<workgroup> worst: atomic<u32>;\n";
        }
        if group.entry > 0 {
            _ = writeln!(text, "const ENTRY = {}u;", group.entry);
        }
        let is_read_list = |member: &(Member, String)| matches!(member.0, Member::List { kernel, .. } if kernels.iter().any(|own| own.0 == kernel));
        let looks_up = kernels.iter().any(|kernel| kernel.1.helpers.contains("others["));
        let mut bind = |binding, name: &str, kind, ty: &str| {
            text += &declare(&mut self.types, name, kind, ty);
            self.bindings.push(binding);
        };
        for (is_needed, binding, name, kind, ty) in [
            (true, Binding::Span, "span", UNIFORM, "Span"),
            (!group.members.is_empty(), Binding::Inputs, "inputs", UNIFORM, "Inputs"),
            (group.members.iter().any(is_read_list), Binding::Lists, "lists", READ, "array<u32>"),
            (looks_up, Binding::Others, "others", READ, "array<u32>"),
            (reports, Binding::Output, "output", WRITE, "array<atomic<u32>>"),
        ] {
            if is_needed {
                bind(binding, name, kind, ty);
            }
        }
        for &(number, kernel) in kernels {
            for (place, grid) in kernel.grids.iter().enumerate() {
                for (part, (end, kind, ty)) in crate::grid::SEARCHED.into_iter().enumerate() {
                    bind(
                        Binding::Grid(number, place, part),
                        &format!("{}_{end}", grid.name),
                        kind,
                        ty,
                    );
                }
            }
        }
        text
    }

    /// Declares the columns and the variables of the row, and returns the functions that load and store those.
    fn columns(
        &mut self,
        group: &Compiled,
        signature: &Signature,
        limits: &wgpu::Limits,
        globals: &mut String,
    ) -> Result<String> {
        let kernels = || {
            group
                .kernels
                .iter()
                .zip(&signature.kernels)
                .filter(|kernel| *kernel.1)
                .map(|kernel| kernel.0)
        };
        let mut fields = BTreeMap::<_, bool>::new();
        kernels()
            .flat_map(|kernel| &kernel.fields)
            .for_each(|(&field, is_written)| *fields.entry(field).or_default() |= is_written);
        // Of each column, the words that are used, each with its variable and type and whether it is written.
        let (mut used, mut variables) = (BTreeMap::<_, Vec<_>>::new(), String::from("\n"));
        for (&(component, word), &is_written) in &fields {
            let (name, described) = (
                &*group.components[component].variables[&word],
                &group.components[component].column.words[word],
            );
            variables += &declaration(name, described);
            if signature.components[component] {
                used.entry(Some(component)).or_default().push((
                    word,
                    name,
                    described.ty,
                    is_written,
                ));
            }
        }
        if kernels().any(|kernel| kernel.uses_ids) {
            variables.extend(IDS.map(|name| format!("var<private> {name}: u32;\n")));
            used.insert(None, (0..2).map(|half| (half, IDS[half], Type::U32, false)).collect());
        }
        for (component, is_present) in group.components.iter().zip(&signature.components) {
            variables.extend(
                component.presence.iter().map(|name| format!("const {name} = {is_present};\n")),
            );
        }

        self.columns = used.keys().copied().collect();
        self.words = used
            .keys()
            .map(|column| {
                column.map_or(2, |component| group.components[component].column.words.len())
            })
            .collect();
        self.written = used.values().map(|words| words.iter().any(|word| word.3)).collect();
        let (taken, most) = (
            self.types.iter().filter(|&&kind| kind != UNIFORM).count(),
            limits.max_storage_buffers_per_shader_stage as usize,
        );
        if taken + used.len().min(1) > most {
            return Err(Error::Invalid(format!(
                "it needs {} storage buffers, and this device binds {most}; each `Nearby` takes three",
                taken + 1
            )));
        }
        self.alone = bound_alone(used.len(), most - taken);

        let (mut loads, mut stores, mut skipped) = (String::new(), String::new(), 0);
        for (place, words) in used.values().enumerate() {
            let array = format!("swathe_column_{}", place.min(self.alone));
            if place <= self.alone {
                let shared =
                    &self.written[place..if place < self.alone { place + 1 } else { used.len() }];
                *globals += &declare(
                    &mut self.types,
                    &array,
                    if shared.contains(&true) { WRITE } else { READ },
                    "array<u32>",
                );
            }
            let start = format!(
                "    let swathe_at_{place} = {};\n",
                first_word("row", "span.rows", self.words[place], skipped)
            );
            skipped += if place >= self.alone { self.words[place] } else { 0 };
            loads += &start;
            stores.extend(self.written[place].then_some(start));
            for &(word, name, ty, is_written) in words {
                let at = format!("{array}[swathe_at_{place} + {}u]", 256 * word);
                _ = writeln!(loads, "    {name} = {};", Text::name(&at).cast(Type::U32, ty).0);
                stores.extend(
                    is_written.then(|| {
                        format!("    {at} = {};\n", Text::name(name).cast(ty, Type::U32).0)
                    }),
                );
            }
        }
        *globals += &variables;
        Ok(format!("fn load_row() {{\n{loads}}}\n\nfn store_row() {{\n{stores}}}\n"))
    }
}

fn indented(lines: &str) -> String {
    lines.lines().map(|line| format!("        {line}\n")).collect()
}

/// The body of `main`, for kernels that report. A block's state is 0 until it has run, and then 1, or the fault of its first row that failed.
fn reporting(group: &Compiled, kernels: &[(usize, &Kernel)], calls: &str) -> String {
    let (mut sums, mut stores) = (String::new(), String::new());
    for &(number, kernel) in kernels {
        let mut at = group.first_total(number);
        for (words, is_float) in &kernel.totals {
            let sum = match &words[..] {
                [word] if *is_float => format!("vec2u(sum_f32({word}))"),
                [word] => format!("sum_64(vec2u({word}, 0u))"),
                _ => format!("sum_64(vec2u({}))", words.join(", ")),
            };
            _ = writeln!(sums, "    let swathe_sum_{at} = {sum};");
            stores.extend((0..words.len()).map(|half| {
                format!(
                    "        atomicStore(&output[swathe_state + {}u], swathe_sum_{at}[{half}]);\n",
                    at + half
                )
            }));
            at += words.len();
        }
    }
    format!(
        "    let swathe_block = span.first + (row >> 8u);
    let swathe_state = {HEADER}u + swathe_block * {}u;
    let swathe_is_due = row < span.rows && swathe_block < span.end && atomicLoad(&output[swathe_state]) == 0u;
    if swathe_is_due {{
        load_row();
{calls}        if fault != 0u || is_full {{
            atomicMax(&worst, select(1u, ((255u - (row & 255u)) << 24u) | (fault + 1u), fault != 0u));
        }}
    }}
    storageBarrier();
    workgroupBarrier();
{sums}    let swathe_outcome = atomicLoad(&worst);
    if swathe_is_due && swathe_outcome == 0u {{
        store_row();
    }}
    if swathe_is_due && (row & 255u) == 0u {{
        atomicStore(&output[swathe_state], select(swathe_outcome, 1u - swathe_outcome, swathe_outcome < 2u));
{stores}        if swathe_outcome != 0u {{
            atomicStore(&output[1], 1u);
        }}
    }}
",
        group.block_words()
    )
}

/// The function that sends a message of so many words.
fn sender(words: usize) -> String {
    let parameters: String = (0..words).map(|word| format!(", word_{word}: u32")).collect();
    let stores: String = (0..words)
        .map(|word| format!("        atomicStore(&output[at + {word}u], word_{word});\n"))
        .collect();
    format!(
        "\nfn send_{words}(site: u32{parameters}) {{\n    let at = claim(site, {words}u);\n    if at != 0u {{\n{stores}    }}\n}}\n"
    )
}

/// Adds the paragraphs of the library whose functions are called.
fn with_library(mut source: String) -> String {
    let library = LIBRARY.replace('\r', "");
    let mut left: Vec<_> = library
        .split("\n\n")
        .filter_map(|part| Some((part.split_once("fn ")?.1.split_once('(')?.0, part)))
        .collect();
    loop {
        let code = source.lines().map(|line| line.split("//").next().unwrap_or_default());
        let words: BTreeSet<_> =
            code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_')).collect();
        let called: String = left
            .extract_if(.., |part| words.contains(part.0))
            .map(|part| format!("\n{}\n", part.1.trim_end()))
            .collect();
        if called.is_empty() {
            return source;
        }
        source += &called;
    }
}
