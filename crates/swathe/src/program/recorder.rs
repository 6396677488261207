//! Builds a program while a marked body runs. Vectors are plain words with no room for a reference, so it belongs to the thread.

use std::any::TypeId;
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::thread::LocalKey;

use super::conditions::MOST_NODES;
use super::{Action, Node, Op, Program, Role, Statement, Type, Variable, Word};

/// Loops with constant counts are written out, until this many copies of a body would be.
const MOST_COPIES: usize = 16;

thread_local! {
    static RECORDER: RefCell<Option<Recorder>> = const { RefCell::new(None) };
}

/// What is known of a variable.
#[derive(Default)]
struct State {
    /// Its present value, wherever the first node holds.
    known: Option<(Node, Node)>,
    /// Each guard and value that it was given, and the most loops that were then open.
    assigned: Vec<(Node, Node)>,
    depth: usize,
}

/// A mask that lanes wait in.
struct Collector {
    lanes: Node,
    /// The loops that were open when it was made.
    depth: usize,
}

/// A loop that is being recorded.
struct Open {
    /// The statements before it, and the guard that it has among them.
    outer: Vec<Statement>,
    entry: Node,
    first: Node,
    counter: usize,
    /// The collectors outside that it is left for. All but the first have a variable that says so.
    exits: Vec<(usize, Option<usize>)>,
}

pub struct Recorder {
    pub program: Program,
    /// The guard of the line that is running.
    pub live: Node,
    /// The parameter of each total.
    pub totals: Vec<(TypeId, usize)>,
    states: Vec<State>,
    collectors: Vec<Collector>,
    loops: Vec<Open>,
    /// The counts of the loops that are being written out.
    unrolled: Vec<usize>,
    refusal: Option<String>,
}

/// Runs `body` with a value in a thread-local, and returns it. The old one is put back even after a panic.
pub fn installed<T>(key: &'static LocalKey<RefCell<T>>, value: T, body: impl FnOnce()) -> T {
    let outer = key.replace(value);
    let outcome = catch_unwind(AssertUnwindSafe(body));
    let value = key.replace(outer);
    outcome.map_or_else(|panic| resume_unwind(panic), |()| value)
}

/// Runs `body`, and returns what it did, or the first thing that a device cannot do.
pub fn record(body: impl FnOnce()) -> Result<Program, String> {
    let (program, totals, states, collectors, loops, unrolled, refusal) = Default::default();
    let fresh = Recorder {
        program,
        live: Node::ONES,
        totals,
        states,
        collectors,
        loops,
        unrolled,
        refusal,
    };
    let Recorder { program, refusal, .. } =
        installed(&RECORDER, Some(fresh), body).expect("it stays set");
    match refusal {
        Some(reason) => Err(reason),
        None if program.graph.end().0 > MOST_NODES || program.failures.len() > u16::MAX.into() => {
            Err(format!(
                "it is too long: the most are {MOST_NODES} operations, of which {} can fail",
                u16::MAX
            ))
        }
        None => Ok(program),
    }
}

/// The recorder of the body that is running.
pub fn with<R>(work: impl FnOnce(&mut Recorder) -> R) -> R {
    RECORDER
        .with_borrow_mut(|recorder| work(recorder.as_mut().expect("a kernel is being recorded")))
}

impl Recorder {
    /// Notes that the running line cannot be compiled, unless nothing gets to it.
    pub fn refuse(&mut self, reason: impl Into<String>) {
        if self.live != Node::ZERO {
            self.refusal.get_or_insert_with(|| reason.into());
        }
    }

    pub fn apply(&mut self, op: Op, arguments: &[Node]) -> Node {
        let arguments: Vec<_> = arguments.iter().map(|&node| self.value(node)).collect();
        self.program.graph.apply(op, &arguments)
    }

    /// Adds a statement for the live lanes that are in `lanes`.
    pub fn push(&mut self, lanes: Node, action: Action) {
        let guard = self.program.graph.and(self.live, lanes);
        self.program
            .statements
            .extend((guard != Node::ZERO).then_some(Statement { guard, action }));
    }

    pub fn fail(&mut self, lanes: Node, reason: &'static str) {
        let lanes = self.value(lanes);
        if self.program.graph.and(self.live, lanes) != Node::ZERO {
            self.push(lanes, Action::Fail(self.program.failures.len()));
            self.program.failures.push(reason);
        }
    }

    /// A new variable, as the node that stands for it.
    pub fn declare(&mut self, word: Word, role: Role) -> Node {
        let (number, ty) = (self.states.len(), word.ty);
        self.program.variables.push(Variable { word, role });
        self.states.push(State::default());
        self.program.graph.intern(Op::Variable(number), ty, &[])
    }

    fn local(&mut self, name: &str, ty: Type) -> usize {
        self.declare(Word { name: name.into(), ty, variants: &[] }, Role::Local);
        self.states.len() - 1
    }

    /// The number of the variable that a node stands for.
    pub fn variable(&self, node: Node) -> Option<usize> {
        if let Op::Variable(number) = self.program.graph[node].op { Some(number) } else { None }
    }

    /// A new variable that starts with a value.
    pub fn spill(&mut self, word: Word, value: Node) -> Node {
        let (value, variable) = (self.value(value), self.declare(word, Role::Local));
        self.assign(self.states.len() - 1, Node::ONES, value);
        variable
    }

    /// The node itself, or for a variable its present value.
    pub fn value(&mut self, node: Node) -> Node {
        self.variable(node).map_or(node, |variable| self.load(variable))
    }

    fn load(&mut self, variable: usize) -> Node {
        let graph = &mut self.program.graph;
        if let Some((guard, value)) = self.states[variable].known
            && graph.implies(self.live, guard)
        {
            return value;
        }
        let ty = self.program.variables[variable].word.ty;
        let value = graph.intern(Op::Load(variable, graph.end().0), ty, &[]);
        self.states[variable].known = Some((self.live, value));
        self.push(Node::ONES, Action::Load(value));
        value
    }

    pub fn assign(&mut self, variable: usize, lanes: Node, value: Node) {
        let (mut value, graph) = (self.value(value), &mut self.program.graph);
        let (guard, state) = (graph.and(self.live, lanes), &mut self.states[variable]);
        let is_same = |(known, old)| old == value && graph.implies(guard, known);
        if state.known.is_some_and(is_same) || guard == Node::ZERO {
            return;
        }
        if graph[value].op == Op::Branch {
            value = graph.given(value, guard);
        }
        state.known = graph.bits(value).map(|_| (guard, value));
        state.assigned.push((guard, value));
        state.depth = state.depth.max(self.loops.len());
        self.push(lanes, Action::Assign(variable, value));
    }

    /// The value that the branches of an expression have left in a variable. Where it is simple, no variable is needed.
    pub fn join(&mut self, node: Node) -> Node {
        let Some(variable) = self.variable(node) else { return node };
        let (State { assigned, depth, .. }, graph) =
            (&self.states[variable], &mut self.program.graph);
        let Some((&(_, last), others)) = assigned.split_last() else { return Node::ZERO };
        let is_ready = |&value: &Node| {
            value < node || graph[value].arguments.is_empty() || graph[value].ty == Type::Any
        };
        let is_simple =
            |value: Node| is_ready(&value) || graph[value].arguments.iter().all(is_ready);
        let is_choice = graph[node].ty == Type::Bool
            || others.iter().all(|other| other.1 == last)
            || assigned.iter().all(|other| is_simple(other.1));
        if *depth > self.loops.len() || !is_choice {
            return self.load(variable);
        }
        let (mut value, mut later) = (last, assigned[others.len()].0);
        for &(guard, other) in others.iter().rev() {
            later = graph.or(later, guard);
            let test = graph.given(guard, later);
            value = graph.apply(Op::Select, &[test, other, value]);
        }
        value
    }

    pub fn collector(&mut self) -> usize {
        self.collectors.push(Collector { lanes: Node::ZERO, depth: self.loops.len() });
        self.collectors.len() - 1
    }

    pub fn collected(&mut self, collector: usize) -> &mut Node {
        &mut self.collectors[collector].lanes
    }

    /// Has some live lanes wait. If that is outside the loop, they leave it.
    pub fn collect(&mut self, collector: usize, lanes: Node) {
        let Collector { lanes: waiting, depth } = &mut self.collectors[collector];
        let Some(open) = self.loops[*depth..].last().filter(|_| lanes != Node::ZERO) else {
            *waiting = self.program.graph.or(*waiting, lanes);
            return;
        };
        let flag = match open.exits.iter().find(|exit| exit.0 == collector) {
            Some(exit) => exit.1,
            None => {
                let flag = (!open.exits.is_empty()).then(|| self.local("jumped", Type::Bool));
                self.loops.last_mut().expect("it was found above").exits.push((collector, flag));
                flag
            }
        };
        flag.into_iter().for_each(|flag| self.assign(flag, lanes, Node::ONES));
        self.push(lanes, Action::Break);
    }

    /// Starts a loop that is written out, if it has a constant count that is small enough.
    pub fn unroll(&mut self, count: Node) -> Option<usize> {
        let (count, copies) =
            (self.program.graph.bits(count)? as usize, self.unrolled.iter().product::<usize>());
        (count.saturating_mul(copies) <= MOST_COPIES).then(|| {
            self.unrolled.push(count);
            count
        })
    }

    pub fn end_unrolled(&mut self) {
        self.unrolled.pop();
    }

    /// Starts a loop whose body is recorded once, and returns the number of the round.
    pub fn open(&mut self) -> Node {
        let counter = self.local("turn", Type::U32);
        self.assign(counter, Node::ONES, Node::ZERO);
        let (outer, first) =
            (std::mem::take(&mut self.program.statements), self.program.graph.end());
        self.loops.push(Open { outer, entry: self.live, first, counter, exits: Vec::new() });
        self.live = if self.live == Node::ZERO { Node::ZERO } else { Node::ONES };
        self.forget();
        self.load(counter)
    }

    /// Ends it. Every lane has then left for a collector.
    pub fn close(&mut self) {
        let counter = self.loops.last().expect("a loop is open").counter;
        let (round, one) = (self.load(counter), self.program.graph.constant(1));
        let next = self.apply(Op::Add, &[round, one]);
        self.assign(counter, Node::ONES, next);

        let Open { outer, entry, first, exits, .. } = self.loops.pop().expect("a loop is open");
        let body = std::mem::replace(&mut self.program.statements, outer);
        self.live = entry;
        self.forget();
        exits
            .iter()
            .filter_map(|exit| exit.1)
            .for_each(|flag| self.assign(flag, Node::ONES, Node::ZERO));
        self.push(Node::ONES, Action::Loop(body, first));
        self.forget();
        for (collector, flag) in exits.into_iter().rev() {
            let taken = flag.map_or(Node::ONES, |flag| self.load(flag));
            let lanes = self.program.graph.and(self.live, taken);
            self.collect(collector, lanes);
            self.live = self.program.graph.without(self.live, taken);
        }
        self.live = Node::ZERO;
    }

    /// Another round of a loop may have changed any variable.
    fn forget(&mut self) {
        self.states.iter_mut().for_each(|state| state.known = None);
    }
}
