//! Names and lays out what the kernels of a group read and write.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use swathe::device::{Action, Column, Item, Node, Op, Recording, Role, Statement, Type, Word};

use super::function::{self, Surroundings};
use super::names::Names;
use super::shader;
use super::text::{Text, type_name};
use super::usage::{Usage, each};
use crate::grid;

/// A word of the uniform that has the inputs.
pub enum Member {
    Word {
        kernel: usize,
        input: usize,
        word: usize,
    },
    /// Where the words of a list start.
    List {
        kernel: usize,
        input: usize,
    },
}

/// A grid that a kernel searches.
pub struct Searched {
    /// Its place among those of the recording.
    pub grid: usize,
    pub name: String,
    /// What each point carries.
    pub items: Vec<Item>,
}

pub struct Kernel {
    pub recording: Arc<Recording>,
    pub name: String,
    /// Its function, and before that those that only it calls.
    pub function: String,
    pub helpers: String,
    /// Each word that it uses, as a component of the group and its place there, with whether it writes it.
    pub fields: BTreeMap<(usize, usize), bool>,
    pub uses_ids: bool,
    /// For each word of another entity that it reads, by the parameter and the word, the place in that entity's entry.
    pub look_ups: BTreeMap<(usize, usize), usize>,
    pub grids: Vec<Searched>,
    /// The variables of each field of its totals, with whether it is a float.
    pub totals: Vec<(Vec<String>, bool)>,
    pub can_fail: bool,
    pub has_loops: bool,
}

/// A component of the entity's own.
pub struct Component {
    pub column: Column,
    /// The variable of each word that is used.
    pub variables: BTreeMap<usize, String>,
    /// The constant that says whether the table has it, if a kernel asks.
    pub presence: Option<String>,
}

#[derive(Default)]
pub struct Compiled {
    pub kernels: Vec<Kernel>,
    pub components: Vec<Component>,
    /// Each with its declaration.
    pub members: Vec<(Member, String)>,
    /// The words that an entity has in the table of look-ups.
    pub entry: usize,
    /// The kernel of each place that can fail, with the reason, and of each place that sends, with its number there.
    pub failures: Vec<(usize, &'static str)>,
    pub sites: Vec<(usize, usize)>,
    names: Names,
}

/// A function that reads a word and gives it its type.
fn getter(name: &str, parameters: &str, word: &Word, place: String) -> String {
    let value = Text::name(place).cast(Type::U32, word.ty).0;
    format!("fn {name}({parameters}) -> {} {{ return {value}; }}\n", type_name(word.ty))
}

/// That of a variable that all functions see.
pub fn declaration(name: &str, word: &Word) -> String {
    let variants =
        word.variants.iter().enumerate().map(|(number, variant)| format!("{number} is {variant}"));
    let note = variants.collect::<Vec<_>>().join(", ");
    format!(
        "var<private> {name}: {};{}{note}\n",
        type_name(word.ty),
        if note.is_empty() { "" } else { " // " }
    )
}

impl Compiled {
    pub fn new(recordings: impl Iterator<Item = Arc<Recording>>) -> Self {
        let mut this = Self::default();
        this.names.reserve(&shader::own_names());
        let parts: Vec<_> = recordings.map(|recording| this.add(recording)).collect();
        for (kernel, (usage, around)) in this.kernels.iter_mut().zip(parts) {
            kernel.function = function::print(
                &kernel.name,
                &kernel.recording.program,
                &usage,
                &around,
                &this.names,
            );
        }
        this
    }

    fn add(&mut self, recording: Arc<Recording>) -> (Usage, Surroundings) {
        let (number, program) = (self.kernels.len(), &recording.program);
        let usage = Usage::of(program);
        let mut around = Surroundings {
            first_failure: self.failures.len(),
            first_site: self.sites.len(),
            ..Default::default()
        };
        self.failures.extend(program.failures.iter().map(|&reason| (number, reason)));
        self.sites.extend((0..program.sends.len()).map(|site| (number, site)));
        self.names.reserve(
            &program.sends.iter().map(|site| format!("send_{} ", site.words)).collect::<String>(),
        );

        let (function, helpers, fields, look_ups, grids, totals) = Default::default();
        let mut kernel = Kernel {
            recording: recording.clone(),
            name: self.names.fresh(&recording.name.to_string()),
            function,
            helpers,
            fields,
            uses_ids: false,
            look_ups,
            grids,
            totals,
            can_fail: !program.failures.is_empty(),
            has_loops: usage.has_loops,
        };
        let ops = usage.ops(program);
        self.variables(&mut kernel, &usage, &mut around);
        self.inputs(&mut kernel, &ops, &mut around);
        self.look_ups(&mut kernel, &ops, &mut around);
        self.searches(&mut kernel, &ops, &mut around);
        self.kernels.push(kernel);
        (usage, around)
    }

    /// The place of a component among those of the group.
    fn component(&mut self, column: &Column) -> usize {
        let place = self
            .components
            .iter()
            .position(|known| known.column.name == column.name)
            .unwrap_or_else(|| {
                self.components.push(Component {
                    column: column.clone(),
                    variables: BTreeMap::new(),
                    presence: None,
                });
                self.components.len() - 1
            });
        if !column.words.is_empty() {
            self.components[place].column = column.clone();
        }
        place
    }

    fn variables(&mut self, kernel: &mut Kernel, usage: &Usage, around: &mut Surroundings) {
        let (recording, mut totals) = (kernel.recording.clone(), Vec::new());
        for (number, variable) in recording.program.variables.iter().enumerate() {
            let is_written = usage.written.contains(&number);
            let name = match variable.role {
                Role::Total { .. } => {
                    let name = self.names.fresh(&variable.word.name);
                    kernel.helpers += &declaration(&name, &variable.word);
                    totals.push((name.clone(), variable.word.ty));
                    name
                }
                Role::Field { component, word } if is_written || usage.read.contains(&number) => {
                    let component = self.component(&recording.components[component]);
                    *kernel.fields.entry((component, word)).or_default() |= is_written;
                    self.components[component]
                        .variables
                        .entry(word)
                        .or_insert_with(|| self.names.fresh(&variable.word.name))
                        .clone()
                }
                Role::Id(half) if usage.read.contains(&number) => {
                    kernel.uses_ids = true;
                    shader::IDS[half].into()
                }
                _ => continue,
            };
            around.variables.insert(number, name);
        }
        let mut totals = totals.into_iter();
        for &words in recording.totals.iter().flat_map(|total| &total.1) {
            let field: Vec<_> = totals.by_ref().take(words).collect();
            let is_float = field[0].1 == Type::F32;
            let as_word = |(name, ty): (String, Type)| {
                Text::name(name).cast(ty, if is_float { ty } else { Type::U32 }).0
            };
            kernel.totals.push((field.into_iter().map(as_word).collect(), is_float));
        }
    }

    fn inputs(&mut self, kernel: &mut Kernel, ops: &[Op], around: &mut Surroundings) {
        let (number, recording, mut lists) =
            (self.kernels.len(), kernel.recording.clone(), BTreeMap::new());
        for &op in ops {
            let read = match op {
                Op::Has(component) => {
                    let component = self.component(&recording.components[component]);
                    let Component { column, presence, .. } = &mut self.components[component];
                    presence
                        .get_or_insert_with(|| self.names.fresh(&format!("has {}", column.label)))
                        .clone()
                }
                Op::Input { input, word } if recording.inputs[input].is_list => {
                    let words = &recording.inputs[input].words;
                    let start = lists.entry(input).or_insert_with(|| {
                        let name = self.names.fresh(&format!("{} list", words[word].name));
                        self.members
                            .push((Member::List { kernel: number, input }, format!("{name}: u32")));
                        name
                    });
                    let name = self.names.fresh(&words[word].name);
                    let place =
                        format!("lists[inputs.{start} + item * {}u + {word}u]", words.len());
                    kernel.helpers += &getter(&name, "item: u32", &words[word], place);
                    name
                }
                Op::Input { input, word } => {
                    let Word { name, ty, .. } = &recording.inputs[input].words[word];
                    let (name, is_bool) = (self.names.fresh(name), *ty == Type::Bool);
                    let declaration =
                        format!("{name}: {}", type_name(if is_bool { Type::U32 } else { *ty }));
                    self.members.push((Member::Word { kernel: number, input, word }, declaration));
                    if is_bool { format!("bool(inputs.{name})") } else { format!("inputs.{name}") }
                }
                _ => continue,
            };
            around.reads.insert(op, read);
        }
    }

    /// An entity's entry has its generation for each query that has it, and the words that are read.
    fn look_ups(&mut self, kernel: &mut Kernel, ops: &[Op], around: &mut Surroundings) {
        let recording = kernel.recording.clone();
        for &op in ops {
            let (Op::LookUp { parameter, word }
            | Op::Carried { item: Item::LookUp { parameter, word }, .. }) = op
            else {
                continue;
            };
            for word in [0, word] {
                kernel.look_ups.entry((parameter, word)).or_insert_with(|| {
                    self.entry += 1;
                    self.entry - 1
                });
            }
            if let Op::LookUp { .. } = op {
                let (part, at) =
                    (looked_up(&recording, parameter, word), kernel.look_ups[&(parameter, word)]);
                let name = self.names.fresh(&part.name);
                kernel.helpers += &match word {
                    0 => format!(
                        "fn {name}(index: u32, generation: u32) -> bool {{\n    \
                         return index < span.slots && generation != 0u && others[index * ENTRY + {at}u] == generation;\n}}\n"
                    ),
                    _ => {
                        getter(&name, "index: u32", part, format!("others[index * ENTRY + {at}u]"))
                    }
                };
                around.reads.insert(op, name);
            }
        }
    }

    fn searches(&mut self, kernel: &mut Kernel, ops: &[Op], around: &mut Surroundings) {
        let (recording, mut unsure) = (kernel.recording.clone(), BTreeSet::new());
        let program = &recording.program;
        // No other living entity has the index of the entity's own id, so its generation need not be compared.
        let is_id = |node: Node, half| matches!(program.graph[node].op, Op::Load(variable, _) if program.variables[variable].role == Role::Id(half));
        each(&program.statements, &mut |statement| {
            if let Statement { action: Action::Search(search, words), .. } = statement
                && !(words[0] == Node::ONES || is_id(words[0], 0) && is_id(words[1], 1))
            {
                unsure.insert(*search);
            }
        });
        around.searches = program.searches.iter().map(|_| self.prefix("search")).collect();

        for (grid, parameter) in recording.grids.iter().map(|grid| grid.parameter).enumerate() {
            let searches: Vec<_> = (0..program.searches.len())
                .filter(|&search| program.searches[search] == parameter)
                .collect();
            let carried = ops.iter().filter_map(|op| match *op {
                Op::Carried { search, item } if searches.contains(&search) => Some(item),
                _ => None,
            });
            let generation =
                searches.iter().any(|search| unsure.contains(search)).then_some(Item::Generation);
            let items = Vec::from_iter(carried.chain(generation).collect::<BTreeSet<_>>());
            let name = self.prefix("grid");
            let mut getters = BTreeMap::new();
            for (place, &item) in items.iter().enumerate() {
                let plain = |name: &str| Word { name: name.into(), ty: Type::U32, variants: &[] };
                let word = match item {
                    Item::Generation => plain("other generation"),
                    Item::Number => plain("other number"),
                    Item::LookUp { parameter, word } => {
                        looked_up(&recording, parameter, word).clone()
                    }
                };
                let place = format!(
                    "{name}_items[slot * {}u + {}u][{}]",
                    items.len().div_ceil(4),
                    place / 4,
                    place % 4
                );
                let function = self.names.fresh(&word.name);
                kernel.helpers += &getter(&function, "slot: u32", &word, place);
                getters.insert(item, function);
            }
            let index = self.names.fresh("other index");
            kernel.helpers +=
                &format!("fn {index}(slot: u32) -> u32 {{ return {name}_points[slot].w; }}\n");
            for &search in &searches {
                let generation =
                    getters.get(&Item::Generation).filter(|_| unsure.contains(&search));
                kernel.helpers += &format!(
                    "\n{}",
                    grid::search(&name, &around.searches[search], generation.map(|name| &**name))
                );
                around.reads.insert(Op::Index(search), index.clone());
                around.reads.extend(
                    getters
                        .iter()
                        .map(|(&item, name)| (Op::Carried { search, item }, name.clone())),
                );
            }
            kernel.grids.push(Searched { grid, name, items });
        }
    }

    /// A name that others can be made from by adding to its end.
    fn prefix(&mut self, wish: &str) -> String {
        format!("swathe_{}", self.names.fresh(wish))
    }
}

fn looked_up(recording: &Recording, parameter: usize, word: usize) -> &Word {
    let look_up = recording.look_ups.iter().find(|look_up| look_up.parameter == parameter);
    &look_up.expect("only a query is looked up in").parts[word].word
}
