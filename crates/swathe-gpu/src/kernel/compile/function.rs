//! Prints a program as a WGSL function.

use std::collections::HashMap;
use std::fmt::Write;

use swathe::device::{Action, Node, Op, Program, Type};

use super::forms::{Form, Operand};
use super::names::Names;
use super::placement::{Accesses, Local, Placement, Position, common, needs};
use super::structure::{Kind, Line};
use super::text::{Text, type_name};
use super::usage::Usage;

/// What a function finds around it in the shader.
#[derive(Default)]
pub struct Surroundings {
    /// The variables that are not its own.
    pub variables: HashMap<usize, String>,
    /// For each operation that reads something from outside, a name, or with arguments a function.
    pub reads: HashMap<Op, String>,
    /// The start of the names that each search has.
    pub searches: Vec<String>,
    /// The numbers that its first failure and its first site of a send have in the shader.
    pub first_failure: usize,
    pub first_site: usize,
}

struct Printer<'a> {
    program: &'a Program,
    placement: &'a Placement<'a>,
    around: &'a Surroundings,
    names: Names,
    locals: HashMap<Local, String>,
    /// The locals that are declared before a line, and the word with which a line declares the one that it writes.
    declared: HashMap<Position, Vec<Local>>,
    keywords: HashMap<Position, &'static str>,
    lets: HashMap<Node, String>,
    unnamed: usize,
    out: String,
}

/// `names` has all the shader's own.
pub fn print(
    name: &str,
    program: &Program,
    usage: &Usage,
    around: &Surroundings,
    names: &Names,
) -> String {
    let (placement, out) = (&Placement::new(program, usage), format!("fn {name}() {{\n"));
    let (locals, declared, keywords, lets) = Default::default();
    let mut printer = Printer {
        program,
        placement,
        around,
        names: names.clone(),
        locals,
        declared,
        keywords,
        lets,
        unnamed: 0,
        out,
    };
    placement.locals.iter().for_each(|(&local, accesses)| printer.declare(local, accesses));
    printer.block(&placement.lines, &mut Vec::new());
    printer.out + "}\n"
}

/// The operator of an operation whose operands have the type of its result.
fn operator(op: Op) -> Option<&'static str> {
    use Op::*;
    Some(match op {
        Add | AddF32 => "+",
        Sub | SubF32 => "-",
        Mul | MulF32 => "*",
        Div | DivSigned | DivF32 => "/",
        Rem => "%",
        And => "&",
        Or => "|",
        Xor => "^",
        ShiftLeft => "<<",
        ShiftRight | ShiftRightSigned => ">>",
        _ => return None,
    })
}

/// The function of WGSL or of the library that does an operation.
fn function(op: Op) -> Option<&'static str> {
    use Op::*;
    Some(match op {
        MulHigh => "mul_high",
        CountOnes => "countOneBits",
        LeadingZeros => "countLeadingZeros",
        RemF32 => "remainder",
        MinF32 => "min",
        MaxF32 => "max",
        MulAddF32 => "fma",
        AbsF32 => "abs",
        SqrtF32 => "sqrt",
        FloorF32 => "floor",
        Math("ln") => "log",
        Math("atan2") => "angle_of",
        Math("asin") => "arc_sine",
        Math("acos") => "arc_cosine",
        Math(name) => name,
        I32ToF32 | U32ToF32 => "f32",
        I64ToF32 => "from_i64",
        U64ToF32 => "from_u64",
        F32ToI32 => "to_i32",
        F32ToU32 => "to_u32",
        F32ToI64 => "to_i64",
        F32ToU64 => "to_u64",
        Pair => "vec2u",
        AddWide => "add_64",
        SubWide => "sub_64",
        MulWide => "mul_64",
        DivWide => "div_64",
        RemWide => "rem_64",
        SqrtWide => "sqrt_64",
        _ => return None,
    })
}

impl Printer<'_> {
    fn variable(&self, local: Local) -> usize {
        match local {
            Local::Variable(variable) => variable,
            Local::Pinned(load) => {
                let Op::Load(variable, _) = self.placement.graph[load].op else {
                    unreachable!("only loads are pinned")
                };
                variable
            }
        }
    }

    fn declare(&mut self, local: Local, Accesses { writes, reads }: &Accesses) {
        let (variable, around) = (self.variable(local), &self.around.variables);
        let name = &self.program.variables[variable].word.name;
        let wish = match (local, around.get(&variable)) {
            (Local::Variable(_), Some(global)) => {
                return drop(self.locals.insert(local, global.clone()));
            }
            (Local::Variable(_), None) => name.clone(),
            (Local::Pinned(load), _) => self
                .placement
                .labels
                .get(&load)
                .map_or(format!("old {name}"), |&label| label.into()),
        };
        self.locals.insert(local, self.names.fresh(&wish));
        let at = common(&[&writes[..], reads].concat());
        if writes.first() == Some(&at) && !reads.contains(&at) {
            self.keywords.insert(at, if writes.len() == 1 { "let " } else { "var " });
        } else {
            self.declared.entry(at).or_default().push(local);
        }
    }

    fn write(&mut self, at: &Position, line: &str) {
        _ = writeln!(self.out, "{}{line}", "    ".repeat(at.len() / 2 + 1));
    }

    fn block(&mut self, lines: &[Line], at: &mut Position) {
        let outer = self.lets.clone();
        for (number, line) in lines.iter().enumerate() {
            at.push(number);
            for local in self.declared.remove(at).unwrap_or_default() {
                let ty = type_name(self.program.variables[self.variable(local)].word.ty);
                self.write(at, &format!("var {}: {ty};", self.locals[&local]));
            }
            for &node in self.placement.lets.get(at).into_iter().flatten() {
                self.lets.remove(&node);
                let value =
                    self.operand(Operand { node, negated: false }, self.placement.ty(node)).0;
                let name = self.name_of(node);
                self.write(at, &format!("let {name} = {value};"));
                self.lets.insert(node, name);
            }
            self.line(line, at, "");
            at.pop();
        }
        self.lets = outer;
    }

    fn name_of(&mut self, node: Node) -> String {
        match (self.placement.labels.get(&node), self.placement.graph[node].op) {
            (Some(label), _) => self.names.fresh(label),
            (None, Op::Seek(_)) => self.names.fresh("neighbour"),
            (None, _) => {
                self.unnamed += 1;
                self.names.fresh(&format!("t{}", self.unnamed))
            }
        }
    }

    fn inner(&mut self, line: &Line, side: usize, at: &mut Position) {
        at.push(side);
        self.block(&line.blocks[side], at);
        at.pop();
    }

    fn line(&mut self, line: &Line, at: &mut Position, before: &str) {
        let graph = &self.placement.graph;
        let needed = needs(line.kind, self.program).into_iter();
        let mut values: Vec<_> =
            needed.map(|(node, ty)| self.operand(Operand::of(graph, node), ty)).collect();
        let keyword = self.keywords.get(at).copied().unwrap_or_default();
        let text = match line.kind {
            Kind::If(_) => {
                self.write(at, &format!("{before}if {} {{", values[0].0));
                return self.sides(line, at);
            }
            Kind::Do(Action::Loop(..)) => {
                self.write(at, "loop {");
                self.inner(line, 0, at);
                "}".into()
            }
            Kind::Do(&Action::Assign(variable, value)) => {
                let name = &self.locals[&Local::Variable(variable)];
                self.update(variable, value)
                    .unwrap_or_else(|| format!("{keyword}{name} = {};", values[0].0))
            }
            Kind::Do(&Action::Load(load)) => {
                let [copy, variable] =
                    [Local::Pinned(load), Local::Variable(self.variable(Local::Pinned(load)))];
                format!("{keyword}{} = {};", self.locals[&copy], self.locals[&variable])
            }
            Kind::Do(Action::Break) => "break;".into(),
            Kind::Do(&Action::Fail(failure)) => {
                let reason =
                    self.program.failures[failure].replace(|c: char| !c.is_ascii_graphic(), " ");
                self.write(
                    at,
                    &format!("fault = {}u; // {reason}", self.around.first_failure + failure + 1),
                );
                "return;".into()
            }
            Kind::Do(&Action::Send(site, ref words)) => {
                values.insert(0, Text::literal((self.around.first_site + site) as u32, Type::U32));
                Text::call(&format!("send_{}", words.len()), values).0 + ";"
            }
            Kind::Do(&Action::Search(search, _)) => {
                let (except, centre) = (
                    Text::call("vec2u", values[..2].to_vec()),
                    Text::call("vec3f", values[2..5].to_vec()),
                );
                Text::call(
                    &format!("{}_start", self.around.searches[search]),
                    [except, centre, values[5].clone()],
                )
                .0 + ";"
            }
        };
        self.write(at, &text);
    }

    /// The blocks of an `if`, and its last brace.
    fn sides(&mut self, line: &Line, at: &mut Position) {
        self.inner(line, 0, at);
        let (only, start) = ([&at[..], &[1, 0]].concat(), self.out.len());
        let is_bare =
            !self.placement.lets.contains_key(&only) && !self.declared.contains_key(&only);
        match &line.blocks[1][..] {
            [] => self.write(at, "}"),
            [next @ Line { kind: Kind::If(_), .. }] if is_bare => {
                self.line(next, &mut only.clone(), "} else ");
                let lines: String = self
                    .out
                    .split_off(start)
                    .split_inclusive('\n')
                    .map(|line| &line[4..])
                    .collect();
                self.out += &lines;
            }
            _ => {
                self.write(at, "} else {");
                self.inner(line, 1, at);
                self.write(at, "}");
            }
        }
    }

    /// An assignment such as `x += 1.0`, if it has that form.
    fn update(&self, variable: usize, value: Node) -> Option<String> {
        let (Placement { graph, forms, pinned, .. }, ty) =
            (self.placement, self.program.variables[variable].word.ty);
        let form = forms.get(&value).filter(|_| {
            !self.lets.contains_key(&value) && graph[value].ty == ty && ty != Type::Bool
        })?;
        let (operator, [left, right]) = (operator(form.op)?, form.operands[..].try_into().ok()?);
        let Operand { node, .. } = left;
        let is_own = matches!(graph[node].op, Op::Load(read, _) if read == variable)
            && !pinned.contains(&node);
        (is_own && !self.rounds(form)).then(|| {
            let right = self.operand(right, form.wanted(graph, 1, ty));
            format!("{} {operator}= {};", self.locals[&Local::Variable(variable)], right.0)
        })
    }

    /// Whether it adds a number so large that the purpose is to round.
    fn rounds(&self, form: &Form) -> bool {
        let mut constants =
            form.operands.iter().filter_map(|operand| self.placement.graph.bits(operand.node));
        matches!(form.op, Op::AddF32 | Op::SubF32)
            && constants.any(|bits| f32::from_bits(bits).abs() >= 4_194_304.0)
    }

    fn operand(&self, Operand { node, negated }: Operand, wanted: Type) -> Text {
        let (own, name) = (self.placement.graph[node].ty, self.lets.get(&node));
        let ty = if own == Type::Any && name.is_none() { wanted } else { self.placement.ty(node) };
        let form = &self.placement.forms[&node];
        let text = match name {
            Some(name) => Text::name(name),
            None if negated && matches!(form.op, Op::Equal | Op::Less | Op::Below) => {
                return self.comparison(form, true).cast(ty, wanted);
            }
            None => self.expression(node, form, ty),
        };
        if negated { text.prefixed('!') } else { text }.cast(ty, wanted)
    }

    fn operands(&self, form: &Form, ty: Type) -> Vec<Text> {
        let each = |(place, &operand)| {
            self.operand(operand, form.wanted(&self.placement.graph, place, ty))
        };
        form.operands.iter().enumerate().map(each).collect()
    }

    fn comparison(&self, form: &Form, negated: bool) -> Text {
        let (graph, [left, right]) =
            (&self.placement.graph, [0, 1].map(|place| form.operands[place].node));
        let [a, b] = self.operands(form, Type::Bool).try_into().ok().expect("it has two operands");
        let infinity = graph.bits(right).filter(|&bits| f32::from_bits(bits).is_infinite());
        // The operator, and the one with the sides exchanged.
        let operators = match (form.op, negated, infinity) {
            (Op::EqualF32, ..) if left == right => return Text::call("is_nan", [a]).prefixed('!'),
            (Op::EqualF32, _, Some(bits)) => {
                return a.cast(Type::F32, Type::U32).binary("==", Text::literal(bits, Type::U32));
            }
            (Op::LessF32, _, Some(0x7f80_0000)) => return Text::call("below_infinity", [a]),
            (Op::Equal | Op::EqualF32, false, _) => ["=="; 2],
            (Op::Equal, true, _) => ["!="; 2],
            (Op::AtMostF32, ..) => ["<=", ">="],
            (_, false, _) => ["<", ">"],
            (_, true, _) => [">=", "<="],
        };
        if graph.bits(left).is_some() {
            b.binary(operators[1], a)
        } else {
            a.binary(operators[0], b)
        }
    }

    fn expression(&self, node: Node, form: &Form, ty: Type) -> Text {
        use Op::*;
        if matches!(form.op, Equal | Less | Below | EqualF32 | LessF32 | AtMostF32) {
            return self.comparison(form, false);
        }
        let mut operands = self.operands(form, ty).into_iter();
        let mut next = || operands.next().expect("it has that operand");
        let search = |search: usize, end: &str| format!("{}_{end}", self.around.searches[search]);
        match form.op {
            Constant(bits) => Text::literal(bits, ty),
            Load(..) if self.placement.pinned.contains(&node) => {
                Text::name(&self.locals[&Local::Pinned(node)])
            }
            Load(variable, _) => Text::name(&self.locals[&Local::Variable(variable)]),
            Select => Text::call("select", operands.rev()),
            And if ty == Type::Bool => next().binary("&&", next()),
            Or if ty == Type::Bool => next().binary("||", next()),
            Xor if form.operands[1].node == Node::ONES => next().prefixed('~'),
            NegF32 => next().prefixed('-'),
            Low => next().member("x"),
            High => next().member("y"),
            Count(number) => Text::call(&search(number, "count"), []),
            Seek(number) => Text::call(&search(number, "seek"), operands),
            Offset { search: number, axis } => {
                Text::call(&search(number, "offset"), operands).member(["x", "y", "z"][axis])
            }
            op => match (operator(op), function(op)) {
                (Some(operator), _) if self.rounds(form) => {
                    Text::call("rounded", [next().binary(operator, next())])
                }
                (Some(operator), _) => next().binary(operator, next()),
                (_, Some(function)) => Text::call(function, operands),
                _ if form.operands.is_empty() => Text::name(&self.around.reads[&op]),
                _ => Text::call(&self.around.reads[&op], operands),
            },
        }
    }
}
