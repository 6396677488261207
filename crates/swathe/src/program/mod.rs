//! What a marked kernel does to one entity, as data that can be compiled for another device.
//!
//! The second body of a marked kernel is generic over its vectors. Run once with vectors that record what is done to them, it
//! leaves a [`Program`]: a graph of pure expressions, and a list of statements. As on lanes there are no branches. Each statement has
//! a *guard*, which is the mask that it ran under, as a condition.

#![allow(missing_docs, reason = "only `swathe-gpu` uses it")]

mod conditions;
mod fold;
mod graph;
mod recorder;

use std::any::Any;

pub use graph::{Expression, Graph, Item, Node, Op, Type};
pub(crate) use recorder::{Recorder, installed, record, with};

#[derive(Clone, Default)]
pub struct Program {
    pub graph: Graph,
    pub statements: Vec<Statement>,
    pub variables: Vec<Variable>,
    /// The values that have a name in the source.
    pub names: Vec<(Node, String)>,
    /// For each [`Action::Fail`], what has gone wrong.
    pub failures: Vec<&'static str>,
    pub sends: Vec<Site>,
    /// For each [`Action::Search`], the parameter that it searches.
    pub searches: Vec<usize>,
}

#[derive(Clone)]
pub struct Statement {
    /// Within a loop, it counts from the start of the round.
    pub guard: Node,
    pub action: Action,
}

#[derive(Clone)]
pub enum Action {
    /// The moment at which an [`Op::Load`] takes the value of its variable.
    Load(Node),
    Assign(usize, Node),
    /// With the first node that was made inside it.
    Loop(Vec<Statement>, Node),
    /// Leaves the innermost loop.
    Break,
    /// Ends the kernel, where its plain body panics.
    Fail(usize),
    Send(usize, Vec<Node>),
    /// Starts a search. Its arguments are the two words of the id to pass over, three of the centre, and the radius.
    Search(usize, Vec<Node>),
}

/// One word of a value.
#[derive(Clone)]
pub struct Word {
    pub name: String,
    pub ty: Type,
    /// The names of the variants, if it is the number of one.
    pub variants: &'static [&'static str],
}

#[derive(Clone)]
pub struct Variable {
    pub word: Word,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Local,
    /// A word of the entity's own component.
    Field {
        component: usize,
        word: usize,
    },
    /// The entity's index, or with 1 its generation.
    Id(usize),
    /// A word of what the entity adds to a total. It starts as zero.
    Total {
        parameter: usize,
        word: usize,
    },
}

/// A place in the source that sends something.
#[derive(Clone, Copy)]
pub struct Site {
    pub parameter: usize,
    pub words: usize,
    /// Decodes a message, and puts it into the parameter's outbox.
    pub(crate) deliver: fn(&dyn Any, &[u32]),
}
