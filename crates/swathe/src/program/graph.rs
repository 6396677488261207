//! Pure expressions. Equal ones are one node, and a node's arguments are older than it.

use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node(pub u32);

impl Node {
    /// Zero, and `false`.
    pub const ZERO: Self = Self(0);
    /// All ones, and `true`.
    pub const ONES: Self = Self(1);
}

/// How a value is best held. Every value but a wide one is a word, which any operation may read as another type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// A constant, or a choice among constants.
    Any,
    /// As a word it is all ones or all zeros.
    Bool,
    U32,
    I32,
    F32,
    /// Two words, the low one first.
    Wide,
}

/// A word that a grid keeps with each point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Item {
    Generation,
    /// Its place in the order of iteration.
    Number,
    /// An [`Op::LookUp`] of the point's entity.
    LookUp {
        parameter: usize,
        word: usize,
    },
}

/// Integers wrap. A division by zero gives any value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Constant(u32),
    /// A variable itself, which only the recorder handles.
    Variable(usize),
    /// Its value at one moment. The second number tells the moments apart.
    Load(usize, u32),

    /// A word of what the CPU sends for each run. Its argument, if it has one, is the item of a list.
    Input {
        input: usize,
        word: usize,
    },
    /// Whether the entity has an optional component.
    Has(usize),
    /// From the two words of an id: word 0 is whether a query has it, and the rest are its value.
    LookUp {
        parameter: usize,
        word: usize,
    },
    /// How many a search finds.
    Count(usize),
    /// The slot of the neighbour with a given number, or all ones if there are fewer.
    Seek(usize),
    /// These three are of the neighbour in a slot.
    Index(usize),
    Offset {
        search: usize,
        axis: usize,
    },
    Carried {
        search: usize,
        item: Item,
    },

    /// A test that a condition depends on.
    Atom,
    /// A condition, as an atom and the conditions that are left if it holds and if it does not.
    Branch,
    /// A condition, and the values if it holds and if it does not.
    Select,

    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    /// The high word of an unsigned product.
    MulHigh,
    Div,
    Rem,
    DivSigned,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    CountOnes,
    LeadingZeros,
    Equal,
    /// Signed.
    Less,
    /// Unsigned.
    Below,

    AddF32,
    SubF32,
    MulF32,
    DivF32,
    RemF32,
    MinF32,
    MaxF32,
    MulAddF32,
    NegF32,
    AbsF32,
    SqrtF32,
    FloorF32,
    EqualF32,
    LessF32,
    AtMostF32,
    /// The method of `f32` with this name.
    Math(&'static str),

    /// These are as `as` is.
    I32ToF32,
    U32ToF32,
    I64ToF32,
    U64ToF32,
    F32ToI32,
    F32ToU32,
    F32ToI64,
    F32ToU64,

    Pair,
    Low,
    High,
    AddWide,
    SubWide,
    MulWide,
    /// These three are unsigned.
    DivWide,
    RemWide,
    SqrtWide,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Expression {
    pub op: Op,
    pub arguments: Vec<Node>,
    pub ty: Type,
}

#[derive(Clone)]
pub struct Graph {
    expressions: Vec<Expression>,
    nodes: FxHashMap<Expression, Node>,
    /// The results of `choose` and `given`.
    pub(super) memo: FxHashMap<(Node, Node, Option<Node>), Node>,
}

impl Default for Graph {
    fn default() -> Self {
        let (expressions, nodes, memo) = Default::default();
        let mut graph = Self { expressions, nodes, memo };
        assert_eq!([0, !0].map(|bits| graph.constant(bits)), [Node::ZERO, Node::ONES]);
        graph
    }
}

impl std::ops::Index<Node> for Graph {
    type Output = Expression;

    fn index(&self, node: Node) -> &Expression {
        &self.expressions[node.0 as usize]
    }
}

impl Graph {
    /// The node that will be made next.
    pub fn end(&self) -> Node {
        Node(self.expressions.len() as u32)
    }

    /// The node for an expression, as it stands.
    pub fn intern(&mut self, op: Op, ty: Type, arguments: &[Node]) -> Node {
        let (expression, next) = (Expression { op, arguments: arguments.to_vec(), ty }, self.end());
        *self.nodes.entry(expression).or_insert_with_key(|expression| {
            self.expressions.push(expression.clone());
            next
        })
    }

    pub fn constant(&mut self, bits: u32) -> Node {
        self.intern(Op::Constant(bits), Type::Any, &[])
    }

    /// The value of a constant.
    pub fn bits(&self, node: Node) -> Option<u32> {
        if let Op::Constant(bits) = self[node].op { Some(bits) } else { None }
    }

    /// The arguments of a node, if it is of this operation.
    pub fn arguments<const N: usize>(&self, node: Node, op: Op) -> Option<[Node; N]> {
        self[node].arguments[..].try_into().ok().filter(|_| self[node].op == op)
    }
}
