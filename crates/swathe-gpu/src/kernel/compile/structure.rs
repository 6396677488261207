//! Turns statements that each have a guard back into nested `if`s.

use std::collections::{BTreeSet, HashMap};

use swathe::device::{Action, Graph, Node, Op, Statement};

/// A statement, with its place among all those of the program.
pub struct Timed<'a> {
    pub time: usize,
    pub statement: &'a Statement,
    /// Those of a loop.
    pub body: Vec<Timed<'a>>,
}

pub fn timed<'a>(statements: &'a [Statement], clock: &mut usize) -> Vec<Timed<'a>> {
    let mut all = Vec::new();
    for statement in statements {
        *clock += 1;
        let time = *clock;
        let body = if let Action::Loop(body, _) = &statement.action {
            timed(body, clock)
        } else {
            Vec::new()
        };
        all.push(Timed { time, statement, body });
    }
    all
}

pub struct Line<'a> {
    /// That of its first statement.
    pub time: usize,
    pub kind: Kind<'a>,
    /// The body of a loop, or the two sides of an `if`.
    pub blocks: Vec<Vec<Line<'a>>>,
}

#[derive(Clone, Copy)]
pub enum Kind<'a> {
    Do(&'a Action),
    If(Node),
}

pub struct Builder<'g> {
    pub graph: &'g mut Graph,
    pub is_kept: &'g dyn Fn(&Action) -> bool,
}

impl Builder<'_> {
    pub fn block<'a>(&mut self, statements: &[Timed<'a>]) -> Vec<Line<'a>> {
        let kept: Vec<_> =
            statements.iter().filter(|timed| (self.is_kept)(&timed.statement.action)).collect();
        self.lines(&kept, Node::ONES).0
    }

    /// The lines for a block in which `known` holds, and what holds at its end.
    fn lines<'a>(&mut self, mut left: &[&Timed<'a>], mut known: Node) -> (Vec<Line<'a>>, Node) {
        let mut lines = Vec::new();
        while let [first, rest @ ..] = left {
            let (time, body, Statement { guard, action }) =
                (first.time, &first.body, first.statement);
            if self.graph.and(known, *guard) == Node::ZERO {
                left = rest;
                continue;
            }
            if self.graph.implies(known, *guard) {
                let blocks =
                    if let Action::Loop(..) = action { vec![self.block(body)] } else { Vec::new() };
                lines.push(Line { time, kind: Kind::Do(action), blocks });
                known = if matches!(action, Action::Break | Action::Fail(_)) {
                    Node::ZERO
                } else {
                    known
                };
                left = rest;
                continue;
            }
            let (condition, [yes, no]) = self.best_condition(left, known);
            let (holds, fails) =
                (self.graph.and(known, condition), self.graph.without(known, condition));
            let (then, after_then) = self.lines(&left[..yes], holds);
            // What follows a jump needs no `else`.
            let end = if after_then == Node::ZERO { yes } else { yes + no };
            let (otherwise, after_otherwise) = self.lines(&left[yes..end], fails);
            lines.push(Line { time, kind: Kind::If(condition), blocks: vec![then, otherwise] });
            (known, left) = (self.graph.or(after_then, after_otherwise), &left[end..]);
        }
        (lines, known)
    }

    /// Of the conditions that the first guard starts with, the one whose `if` and `else` take most statements, and their numbers.
    fn best_condition(&mut self, statements: &[&Timed], known: Node) -> (Node, [usize; 2]) {
        let (guard, mut best) =
            (self.graph.given(statements[0].statement.guard, known), (Node::ONES, [0, 0]));
        let atoms: BTreeSet<_> =
            branches(self.graph, guard).into_iter().map(|branch| self.graph.top(branch)).collect();
        for atom in atoms {
            let later = |graph: &Graph, part| (graph.top(part) > atom).then_some(Node::ONES);
            let condition = replace(self.graph, guard, &later, &mut HashMap::new());
            let (holds, fails) =
                (self.graph.and(known, condition), self.graph.without(known, condition));
            let mut run = |statements: &[&Timed], other| {
                statements
                    .iter()
                    .take_while(|timed| self.graph.and(timed.statement.guard, other) == Node::ZERO)
                    .count()
            };
            let yes = run(statements, fails);
            let no = run(&statements[yes..], holds);
            if fails != Node::ZERO && (yes + no, yes) >= (best.1[0] + best.1[1], best.1[0]) {
                best = (condition, [yes, no]);
            }
        }
        best
    }
}

/// The parts of a condition that are not constant, itself included.
pub fn branches(graph: &Graph, condition: Node) -> BTreeSet<Node> {
    let (mut found, mut left) = (BTreeSet::new(), vec![condition]);
    while let Some(part) = left.pop() {
        if graph[part].op == Op::Branch && found.insert(part) {
            left.extend(&graph[part].arguments[1..]);
        }
    }
    found
}

/// A condition with a constant in place of each part that `with` has one for.
pub fn replace(
    graph: &mut Graph,
    condition: Node,
    with: &dyn Fn(&Graph, Node) -> Option<Node>,
    memo: &mut HashMap<Node, Node>,
) -> Node {
    let Some([atom, yes, no]) = graph.arguments(condition, Op::Branch) else { return condition };
    if let Some(known) = with(graph, condition).or(memo.get(&condition).copied()) {
        return known;
    }
    let [yes, no] = [yes, no].map(|side| replace(graph, side, with, memo));
    *memo.entry(condition).or_insert(graph.branch(atom, yes, no))
}
