//! Decides which expressions get a `let`, and where.
//!
//! An expression is worked out just before its first use, in the innermost block that has all its uses. So it may be later than in the
//! source, and a variable that it reads may have changed by then. Such a load is *pinned*: its value is copied when the source reads it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use swathe::device::{Action, Graph, Node, Op, Program, Role, Type};

use super::forms::{Form, Operand};
use super::structure::{Builder, Kind, Line, Timed, timed};
use super::usage::Usage;

/// The most operations and operands in one line.
const LONGEST: usize = 14;

/// A line, as its number in the outermost block, and then for each block on the way to it which block that is and its number there.
pub type Position = Vec<usize>;

/// What a function has to declare.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Local {
    Variable(usize),
    Pinned(Node),
}

#[derive(Default)]
pub struct Accesses {
    pub writes: Vec<Position>,
    pub reads: Vec<Position>,
}

pub struct Placement<'a> {
    pub graph: Graph,
    pub lines: Vec<Line<'a>>,
    pub forms: HashMap<Node, Form>,
    /// For a node that could have any type, the one that its first use wants.
    pub types: HashMap<Node, Type>,
    /// Those before each line, in their order.
    pub lets: HashMap<Position, Vec<Node>>,
    pub pinned: BTreeSet<Node>,
    pub locals: BTreeMap<Local, Accesses>,
    pub labels: HashMap<Node, &'a str>,
    /// The time of each line, and of a loop the first node that was made in it.
    times: HashMap<Position, (usize, Option<Node>)>,
}

/// The first line of the innermost block that has all the positions.
pub fn common(positions: &[Position]) -> Position {
    let (first, last) = (
        positions.iter().min().expect("there is one"),
        positions.iter().max().expect("there is one"),
    );
    let shared = first.iter().zip(last).take_while(|(a, b)| a == b).count();
    first[..(shared / 2 * 2 + 1).min(first.len())].to_vec()
}

/// Visits each line with its position.
fn each_line<'a>(
    lines: &[Line<'a>],
    at: &mut Position,
    visit: &mut dyn FnMut(&Position, &Line<'a>),
) {
    for (number, line) in lines.iter().enumerate() {
        at.push(number);
        visit(at, line);
        for (side, block) in line.blocks.iter().enumerate() {
            at.push(side);
            each_line(block, at, visit);
            at.pop();
        }
        at.pop();
    }
}

/// What a line needs, with the types.
pub fn needs(kind: Kind, program: &Program) -> Vec<(Node, Type)> {
    match kind {
        Kind::If(condition) => vec![(condition, Type::Bool)],
        Kind::Do(&Action::Assign(variable, value)) => {
            vec![(value, program.variables[variable].word.ty)]
        }
        Kind::Do(Action::Send(_, words)) => words.iter().map(|&word| (word, Type::U32)).collect(),
        Kind::Do(Action::Search(_, words)) => words
            .iter()
            .enumerate()
            .map(|(at, &word)| (word, if at < 2 { Type::U32 } else { Type::F32 }))
            .collect(),
        Kind::Do(_) => Vec::new(),
    }
}

impl<'a> Placement<'a> {
    pub fn new(program: &'a Program, usage: &Usage) -> Self {
        let (statements, mut moments) = (timed(&program.statements, &mut 0), Moments::default());
        moments.note(&statements);
        let labels =
            program.names.iter().map(|(node, name)| (Operand::of(&program.graph, *node), &**name));
        let labels = labels
            .filter(|label| !label.0.negated)
            .map(|(operand, name)| (operand.node, name))
            .collect();
        let (lines, forms, types, lets, pinned, locals, times) = Default::default();
        let mut this = Self {
            graph: program.graph.clone(),
            lines,
            forms,
            types,
            lets,
            pinned,
            locals,
            labels,
            times,
        };
        loop {
            let is_kept = |action: &Action| match action {
                Action::Load(load) => this.pinned.contains(load),
                Action::Assign(variable, _) => {
                    program.variables[*variable].role != Role::Local
                        || usage.read.contains(variable)
                }
                _ => true,
            };
            this.lines = Builder { graph: &mut this.graph, is_kept: &is_kept }.block(&statements);
            let stale = this.place(program, &moments);
            if stale.is_empty() {
                return this;
            }
            this.pinned.extend(stale);
        }
    }

    /// Places every expression, and returns the loads that still have to be pinned.
    fn place(&mut self, program: &Program, moments: &Moments) -> Vec<Node> {
        (self.types, self.lets, self.locals, self.times) = Default::default();
        let mut uses = BTreeMap::<Node, Vec<Position>>::new();
        each_line(&self.lines, &mut Vec::new(), &mut |at, line| {
            let first =
                if let Kind::Do(&Action::Loop(_, first)) = line.kind { Some(first) } else { None };
            self.times.insert(at.clone(), (line.time, first));
            for (node, ty) in needs(line.kind, program) {
                let node = Operand::of(&self.graph, node).node;
                uses.entry(node).or_default().push(at.clone());
                self.types.entry(node).or_insert(ty);
            }
            let written = match line.kind {
                Kind::Do(&Action::Assign(variable, _)) => Local::Variable(variable),
                Kind::Do(&Action::Load(load)) => Local::Pinned(load),
                _ => return,
            };
            self.locals.entry(written).or_default().writes.push(at.clone());
        });

        let order = self.operands_first(uses.keys().copied().collect());
        let (long, births) = self.measure(&order, &uses, moments);
        let mut stale = Vec::new();
        for &node in order.iter().rev() {
            let (form, mut spots) = (&self.forms[&node], uses.remove(&node).unwrap_or_default());
            if let Op::Load(variable, _) = form.op {
                let local = if self.pinned.contains(&node) {
                    Local::Pinned(node)
                } else {
                    Local::Variable(variable)
                };
                if local == Local::Variable(variable)
                    && spots.iter().any(|at| self.has_changed(local, births[&node], at))
                {
                    stale.push(node);
                }
                self.locals.entry(local).or_default().reads.extend(spots);
                continue;
            }
            let hoisted: Vec<_> = spots.iter().map(|at| self.outside_loops(node, at)).collect();
            let is_leaf = form.operands.is_empty() && !matches!(form.op, Op::Count(_));
            if !is_leaf && (spots.len() > 1 || hoisted != spots || long.contains(&node)) {
                spots = self.spots(hoisted, births[&node]);
                spots
                    .iter()
                    .for_each(|at| self.lets.entry(at.clone()).or_default().insert(0, node));
            }
            let ty = self.ty(node);
            for (place, operand) in form.operands.iter().enumerate() {
                uses.entry(operand.node).or_default().extend(spots.iter().cloned());
                self.types.entry(operand.node).or_insert(form.wanted(&self.graph, place, ty));
            }
        }
        // The copy of a pinned load reads its variable.
        for &load in &self.pinned {
            if let (Op::Load(variable, _), Some(copy)) =
                (self.graph[load].op, self.locals.get(&Local::Pinned(load)))
            {
                let copies = copy.writes.clone();
                self.locals.entry(Local::Variable(variable)).or_default().reads.extend(copies);
            }
        }
        stale
    }

    pub fn ty(&self, node: Node) -> Type {
        if self.graph[node].ty == Type::Any { self.types[&node] } else { self.graph[node].ty }
    }

    /// All that some nodes need, each after its operands.
    fn operands_first(&mut self, roots: Vec<Node>) -> Vec<Node> {
        let (mut order, mut seen) = (Vec::new(), BTreeSet::new());
        let mut left: Vec<_> = roots.into_iter().rev().map(|node| (node, false)).collect();
        while let Some((node, is_ready)) = left.pop() {
            if is_ready {
                order.push(node);
            } else if seen.insert(node) {
                let form =
                    self.forms.entry(node).or_insert_with(|| Form::of(&mut self.graph, node));
                left.push((node, true));
                left.extend(form.operands.iter().rev().map(|operand| (operand.node, false)));
            }
        }
        order
    }

    /// The nodes that get a `let` even if they have one use, and for each node the time from which it can be worked out.
    fn measure(
        &self,
        order: &[Node],
        roots: &BTreeMap<Node, Vec<Position>>,
        moments: &Moments,
    ) -> (BTreeSet<Node>, HashMap<Node, usize>) {
        let mut counts: HashMap<_, _> =
            roots.iter().map(|(&node, uses)| (node, uses.len())).collect();
        let operands = |node: &Node| self.forms[node].operands.iter().map(|operand| operand.node);
        order.iter().flat_map(operands).for_each(|node| *counts.entry(node).or_default() += 1);
        let (mut long, mut sizes, mut births) = (BTreeSet::new(), HashMap::new(), HashMap::new());
        for &node in order {
            let mut parts: Vec<(usize, Node)> =
                operands(&node).map(|operand| (sizes[&operand], operand)).collect();
            parts.sort();
            while parts.iter().map(|part| part.0).sum::<usize>() >= LONGEST {
                long.extend(parts.pop().map(|part| part.1));
            }
            long.extend(self.labels.contains_key(&node).then_some(node));
            let is_named = long.contains(&node) || counts[&node] > 1;
            sizes.insert(
                node,
                if is_named { 1 } else { 1 + parts.iter().map(|part| part.0).sum::<usize>() },
            );
            let own = match self.graph[node].op {
                Op::Load(..) => moments.loads.get(&node).copied().unwrap_or(0),
                Op::Count(search) | Op::Seek(search) => {
                    moments.searches.get(&search).copied().unwrap_or(0)
                }
                _ => 0,
            };
            births.insert(
                node,
                operands(&node).map(|operand| births[&operand]).fold(own, usize::max),
            );
        }
        (long, births)
    }

    /// Moves a position out of the loops that began after a node was made.
    fn outside_loops(&self, node: Node, at: &Position) -> Position {
        let is_later_loop =
            |&len: &usize| self.times[&at[..len]].1.is_some_and(|first| node < first);
        at[..(1..at.len()).step_by(2).find(is_later_loop).unwrap_or(at.len())].to_vec()
    }

    /// Where to work out a value for some uses. If the place that serves them all is before its birth, there are several.
    fn spots(&self, mut uses: Vec<Position>, birth: usize) -> Vec<Position> {
        let at = common(&uses);
        if self.times[&at].0 > birth || uses.contains(&at) {
            return vec![at];
        }
        uses.sort();
        let side = |position: &Position| position.starts_with(&at).then(|| position[at.len()]);
        uses.chunk_by(|a, b| side(a) == side(b))
            .flat_map(|group| self.spots(group.to_vec(), birth))
            .collect()
    }

    /// Whether a variable may have been written between a time and a position.
    fn has_changed(&self, variable: Local, since: usize, at: &Position) -> bool {
        self.locals.get(&variable).into_iter().flat_map(|accesses| &accesses.writes).any(|write| {
            let shared = write.iter().zip(at).take_while(|(a, b)| a == b).count();
            let is_other_side = shared % 2 == 1 && shared < write.len().min(at.len());
            let is_later_loop =
                |len: usize| matches!(self.times[&at[..len]], (time, Some(_)) if time > since);
            (self.times[write].0 > since && write < at && !is_other_side)
                || (1..shared).step_by(2).any(is_later_loop)
        })
    }
}

/// The times of the loads, and of the starts of the searches.
#[derive(Default)]
struct Moments {
    loads: HashMap<Node, usize>,
    searches: HashMap<usize, usize>,
}

impl Moments {
    fn note(&mut self, statements: &[Timed]) {
        for Timed { time, statement, body } in statements {
            match statement.action {
                Action::Load(load) => _ = self.loads.insert(load, *time),
                Action::Search(search, _) => _ = self.searches.insert(search, *time),
                _ => self.note(body),
            }
        }
    }
}
